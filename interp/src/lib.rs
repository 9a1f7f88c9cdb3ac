//! Internal to veclift: the reference interpreter.
