//! Internal to veclift: what compiled code runs against.
