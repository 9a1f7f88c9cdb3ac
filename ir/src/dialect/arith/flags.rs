//! The permissions and claims on an arithmetic op.

use std::ops::{BitAnd, BitOr};

/// Fast-math and overflow flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u16);

impl Flags {
    pub const NONE: Self = Self(0);
    pub const REASSOC: Self = Self(1);
    pub const NNAN: Self = Self(1 << 1);
    pub const NINF: Self = Self(1 << 2);
    pub const NSZ: Self = Self(1 << 3);
    pub const ARCP: Self = Self(1 << 4);
    /// A multiply and an add that both have this flag may fuse.
    pub const CONTRACT: Self = Self(1 << 5);
    pub const AFN: Self = Self(1 << 6);
    pub const FAST: Self = Self((1 << 7) - 1);
    pub const NSW: Self = Self(1 << 7);
    pub const NUW: Self = Self(1 << 8);
    pub const EXACT: Self = Self(1 << 9);

    pub fn contains(self, flags: Self) -> bool {
        self & flags == flags
    }

    pub fn without(self, flags: Self) -> Self {
        Self(self.0 & !flags.0)
    }
}

impl BitOr for Flags {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Flags {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
