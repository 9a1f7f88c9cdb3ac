//! The sine, cosine and tangent, from `x = n pi / 2 + r` with `|r| <= pi / 4`.
//!
//! All three begin with the same instructions, which the builder emits once for one argument.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use veclift_ir::dialect::arith::ArithOp;

use super::{Formula, Group};
use crate::lir::{FloatCond, Unary};

/// Floats whose sum is pi / 2. All are positive, so that a zero keeps its sign.
struct Reduction {
    parts: &'static [f64],
    /// Beyond it their bits do not suffice.
    limit: f64,
}

const FUSED: Reduction =
    Reduction { parts: &[FRAC_PI_2 - 7.55e-8, 7.5497894e-8, 5.3903025e-15], limit: 262_144.0 };
const FUSED_DOUBLE: Reduction =
    Reduction { parts: &[FRAC_PI_2, 6.123233995736765e-17, 1.0828566739219139e-32], limit: 1e12 };
/// Without FMA, all parts but the last are so short that their products with `n` are exact.
const UNFUSED: Reduction =
    Reduction { parts: &[1.5703125, 0.0004837513, 7.5495336e-8, 2.563344e-12], limit: 6400.0 };
const UNFUSED_DOUBLE: Reduction = Reduction {
    parts: &[1.570796325802803, 9.920935791635221e-10, 5.17018297889025e-19, 2.90385597397936e-28],
    limit: 1.3e7,
};

/// (sin(r) - r) / r^3 in r^2.
const SIN: [f64; 3] = [-0.16666654, 0.008332101, -0.00019506672];
const SIN_DOUBLE: [f64; 6] = [
    -0.1666666666666663,
    0.008333333333321891,
    -0.0001984126982942647,
    2.7557313569429564e-6,
    -2.5050740165811656e-8,
    1.589581407156754e-10,
];
/// cos(r) in r^2.
const COS: [f64; 4] = [1.0, -0.49999875, 0.04165514, -0.0013583202];
const COS_DOUBLE: [f64; 8] = [
    1.0,
    -0.5,
    0.041666666666666595,
    -0.0013888888888873333,
    2.4801587288992867e-5,
    -2.755731421354835e-7,
    2.0875704831624092e-9,
    -1.1358716150657822e-11,
];
/// (tan(r) - r) / r^3 in r^2.
const TAN: [f64; 6] = [0.33333114, 0.1333992, 0.053318076, 0.024763914, 0.0025831226, 0.009703729];
const TAN_DOUBLE: [f64; 14] = [
    0.33333333333332776,
    0.13333333333414846,
    0.053968253926554015,
    0.02186948961186355,
    0.008863219122417264,
    0.003592289468205443,
    0.0014547555345249218,
    0.000595075236592527,
    0.00022234821531889353,
    0.0001365917278649962,
    -2.6480747433950477e-5,
    8.954028013649392e-5,
    -4.492452224515242e-5,
    2.0874900488121756e-5,
];

impl Formula<'_> {
    pub fn sin(&mut self, x: Group) -> Group {
        let (n, r) = self.reduce_by_half_pi(x);
        let sine = self.sine_in_quadrant(n, r);
        self.unless_huge(x, sine, ArithOp::Sin)
    }

    pub fn cos(&mut self, x: Group) -> Group {
        let (n, r) = self.reduce_by_half_pi(x);
        let next = self.int_add(n, 1);
        let cosine = self.sine_in_quadrant(next, r);
        self.unless_huge(x, cosine, ArithOp::Cos)
    }

    pub fn tan(&mut self, x: Group) -> Group {
        let (n, r) = self.reduce_by_half_pi(x);
        let square = self.mul(r, r);
        let tangent = self.odd_polynomial(r, square, self.by_type(&TAN, &TAN_DOUBLE));
        let turned = self.div(-1.0, tangent);
        let (is_odd, _) = self.quadrant(n);
        let tangent = self.select(is_odd, turned, tangent);
        self.unless_huge(x, tangent, ArithOp::Tan)
    }

    fn reduction(&self) -> Reduction {
        if self.e.isa().fma {
            self.by_type(FUSED, FUSED_DOUBLE)
        } else {
            self.by_type(UNFUSED, UNFUSED_DOUBLE)
        }
    }

    /// An integer with the low bits of `n`, and `r`.
    fn reduce_by_half_pi(&mut self, x: Group) -> (Group, Group) {
        let rounded = self.mul_add(x, FRAC_2_PI, self.rounder());
        let n = self.sub(rounded, self.rounder());
        let r = self.reduction().parts.iter().fold(x, |r, part| self.mul_add(n, -part, r));
        (self.bits(rounded), r)
    }

    /// `sin(n pi / 2 + r)`.
    fn sine_in_quadrant(&mut self, n: Group, r: Group) -> Group {
        let square = self.mul(r, r);
        let quotient = self.polynomial(square, self.by_type(&SIN, &SIN_DOUBLE));
        // The cube of -0 must be +0, or its product with the negative quotient would cancel `r`.
        let cube = self.mul_add(square, r, 0.0);
        let sine = self.mul_add(quotient, cube, r);
        let cosine = self.polynomial(square, self.by_type(&COS, &COS_DOUBLE));
        let (is_odd, sign) = self.quadrant(n);
        let result = self.select(is_odd, cosine, sine);
        self.xor(result, sign)
    }

    /// Whether `n` is odd, and its second bit as a sign. At the top of a float, those two bits
    /// make a 0 or a 2 of either sign.
    fn quadrant(&mut self, n: Group) -> (Group, Group) {
        let top = self.shl(n, self.width() - 2);
        let top = self.float(top);
        (self.compare(top, FloatCond::Une, 0.0), self.sign(top))
    }

    fn unless_huge(&mut self, x: Group, result: Group, function: ArithOp) -> Group {
        let limit = self.reduction().limit;
        let negated = self.unary(Unary::Fneg, x);
        let margin = self.mul_add(negated, x, limit * limit);
        self.library_where_negative(margin, function, [x, x], result)
    }
}
