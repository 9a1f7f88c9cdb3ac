//! Internal to veclift: analyses and transformations.
