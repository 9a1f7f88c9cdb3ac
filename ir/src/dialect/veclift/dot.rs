//! The dot product of the narrow integers within a word.

use crate::dialect::DotKind;
use crate::dialect::prelude::*;

op_struct! {
    /// Lane by lane on vectors of `i32`: `acc` plus the products of the parts of `lhs` with those of
    /// `rhs`, wrapping.
    pub struct Dot = "veclift.dot" {
        pub lhs: Value,
        pub rhs: Value,
        pub acc: Value,
        pub kind: DotKind,
    }
}

impl Definition for Dot {
    fn verify(&self, v: &Verifier) -> Result<()> {
        let words = v.vector(self.lhs)?;
        v.same("the lanes", &words.element(), &Scalar::I32.into())?;
        v.same("the second operand", v.ty(self.rhs), words)?;
        v.same("the accumulator", v.ty(self.acc), words)?;
        v.expect_result(words)
    }
}

impl DotKind {
    /// How many parts a word has.
    pub fn parts(self) -> i64 {
        if self == Self::Pairs { 2 } else { 4 }
    }

    pub fn part(self) -> Scalar {
        if self == Self::Pairs { Scalar::I16 } else { Scalar::I8 }
    }

    /// The word whose parts are all 1.
    pub fn ones(self) -> u32 {
        if self == Self::Pairs { 0x0001_0001 } else { 0x0101_0101 }
    }

    /// The sum of the products of two words' parts.
    pub fn apply(self, lhs: u32, rhs: u32) -> i64 {
        let bits = self.part().bits();
        let signed = |word: u32, start: u32| i64::from((word << start) as i32 >> (32 - bits));
        let mut sum = 0;
        for start in (0..32).step_by(bits as usize) {
            let left = match self {
                Self::MixedQuads => i64::from(lhs << start >> (32 - bits)),
                _ => signed(lhs, start),
            };
            sum += left * signed(rhs, start);
        }
        sum
    }
}
