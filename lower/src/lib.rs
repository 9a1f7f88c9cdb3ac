//! Internal to veclift: legalization and the two back ends.
