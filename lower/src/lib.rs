//! Internal to veclift: legalization and the two back ends.

pub mod legalize;
pub mod lir;
