//! The `f32` sine and cosine, from `|x| = n pi + r` with a whole or half `n`.

use std::f64::consts::{FRAC_1_PI, PI};

use veclift_ir::dialect::arith::ArithOp;

use super::{Formula, Group};
use crate::lir::{FloatCond, Unary};

/// Three floats whose sum is pi to 75 bits.
const PI_PARTS: [f64; 3] = [PI, -8.742278e-8, -3.430249e-15];
/// Beyond it those bits do not suffice.
const REDUCTION_LIMIT: f64 = 262_144.0;
/// (sin(r) - r) / r^3 in r^2, for |r| a little over pi / 2.
const SIN: [f64; 4] = [-0.16666658, 0.00833303, -0.00019806848, 2.5994946e-6];

/// These need fused multiply-adds.
impl Formula<'_> {
    pub fn sin(&mut self, x: Group) -> Group {
        let magnitude = self.unary(Unary::Fabs, x);
        let rounded = self.mul_add(magnitude, FRAC_1_PI, self.rounder());
        let n = self.sub(rounded, self.rounder());
        let sine = self.sine_near(magnitude, n, rounded);
        let sign = self.sign(x);
        let sine = self.xor(sine, sign);
        self.unless_huge(x, sine, ArithOp::Sin)
    }

    pub fn cos(&mut self, x: Group) -> Group {
        let magnitude = self.unary(Unary::Fabs, x);
        let turns = self.mul_add(magnitude, FRAC_1_PI, 0.5);
        let rounded = self.add(turns, self.rounder());
        let n = self.sub(rounded, self.rounder());
        let n = self.sub(n, 0.5);
        let cosine = self.sine_near(magnitude, n, rounded);
        self.unless_huge(x, cosine, ArithOp::Cos)
    }

    /// `sin(x - n pi)`, negated if the lowest bit of `parity` is set.
    fn sine_near(&mut self, x: Group, n: Group, parity: Group) -> Group {
        let r = PI_PARTS.iter().fold(x, |r, part| self.mul_add(n, -part, r));
        let square = self.mul(r, r);
        let cube = self.mul(square, r);
        let quotient = self.polynomial(square, &SIN);
        let sine = self.mul_add(quotient, cube, r);
        let parity = self.bits(parity);
        let sign = self.shl(parity, 31);
        let sign = self.float(sign);
        self.xor(sine, sign)
    }

    /// `result`, but from the library in the lanes where `x` is too large to reduce.
    fn unless_huge(&mut self, x: Group, result: Group, function: ArithOp) -> Group {
        let magnitude = self.unary(Unary::Fabs, x);
        let is_huge = self.compare(magnitude, FloatCond::Ogt, REDUCTION_LIMIT);
        self.each(|e, ty, chain| {
            let (x, is_huge, result) = (x[chain], is_huge[chain], result[chain]);
            let any = if ty.is_vector() { e.mask_bits(is_huge) } else { is_huge };
            e.unless_rarely(any, result, |e| {
                let exact = e.call_library(function, x, x);
                e.select(is_huge, exact, result)
            })
        })
    }
}
