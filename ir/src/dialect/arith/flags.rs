//! The permissions and claims on an arithmetic op.

use std::ops::{BitAnd, BitOr};

use crate::text::{AttributeField, Parser, Printer};
use crate::{Attribute, Result};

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

/// The keywords of `fastmath<...>`, with the one that stands for several first.
const FAST_MATH: &[(&str, Flags)] = &[
    ("fast", Flags::FAST),
    ("reassoc", Flags::REASSOC),
    ("nnan", Flags::NNAN),
    ("ninf", Flags::NINF),
    ("nsz", Flags::NSZ),
    ("arcp", Flags::ARCP),
    ("contract", Flags::CONTRACT),
    ("afn", Flags::AFN),
];

const OVERFLOW: &[(&str, Flags)] = &[("nsw", Flags::NSW), ("nuw", Flags::NUW)];

impl Flags {
    fn from_keyword(keyword: &str) -> Option<Self> {
        let mut all = FAST_MATH.iter().chain(OVERFLOW).chain(&[("none", Self::NONE)]);
        all.find(|(name, _)| *name == keyword).map(|(_, flags)| *flags)
    }

    /// The keywords of `table` that are set, with commas.
    fn keywords(mut self, table: &[(&str, Self)]) -> String {
        let mut set = Vec::new();
        for &(name, flags) in table {
            if self.contains(flags) {
                set.push(name);
                self = self.without(flags);
            }
        }
        set.join(",")
    }
}

impl AttributeField for Flags {
    const EXPECTED: &str = "fast-math or overflow flags";
    const REQUIRED: bool = false;

    fn blank_value() -> Self {
        Self::NONE
    }

    fn from_attribute(attribute: &Attribute) -> Option<Self> {
        let mut keywords = attribute.as_keyword()?.split(',');
        keywords
            .try_fold(Self::NONE, |all, keyword| Some(all | Self::from_keyword(keyword.trim())?))
    }

    fn to_attribute(&self) -> Option<Attribute> {
        let text = format!("arith.fastmath<{}>", self.keywords(FAST_MATH));
        (*self & Self::FAST != Self::NONE).then(|| Attribute::Opaque(text.into()))
    }

    fn parse_inline(p: &mut Parser, _: &str) -> Result<Self> {
        let mut all = if p.eat("exact") { Self::EXACT } else { Self::NONE };
        if p.eat("fastmath") || p.eat("overflow") {
            p.list("<", ">", |p| {
                all =
                    all | Self::from_keyword(p.peek_word()).ok_or_else(|| p.expected("a flag"))?;
                p.keyword().map(drop)
            })?;
        }
        Ok(all)
    }

    fn print_inline(&self, p: &mut Printer, _: &str) {
        p.text(if self.contains(Self::EXACT) { "exact" } else { "" });
        for (name, table) in [("fastmath", FAST_MATH), ("overflow", OVERFLOW)] {
            let keywords = self.keywords(table);
            if !keywords.is_empty() {
                p.space();
                write!(p, "{name}<{keywords}>");
            }
        }
    }
}
