//! Math functions on `f32` and `f64`.
//!
//! All are inline code of our own, the same for scalars and vectors, so a loop's tail agrees with
//! its body. A few have a path out of line for unusual lanes, which leaves the other lanes as they
//! are. `docs/math.md` has the measured errors.
//!
//! The polynomials are minimax fits, weighted by their effect on the relative error of the result:
//! Lawson's iteration on Chebyshev nodes, against values of 300 bits. The coefficients were rounded
//! one at a time from the constant term up, and the rest fitted again after each.

mod algebraic;
mod arc;
mod erf;
mod exact;
mod exponential;
mod formula;
mod hyperbolic;
mod library;
mod logarithm;
mod power;
mod products;
mod trigonometric;

pub use formula::{Formula, Group};
use products::SmallExponent;
use veclift_ir::dialect::arith::ArithOp::{self, *};

use super::emitter::Emitter;
use super::number::Element;
use super::vector::Vector;

impl Emitter {
    /// Applies a math function. One of a single operand ignores `y`.
    pub fn math(&mut self, function: ArithOp, x: &Vector, y: &Vector) -> Vector {
        if matches!(function, PowF | FPowI)
            && let Some(exponent) = self.uniform_number(y).and_then(SmallExponent::new)
        {
            return self.roll([x], |e, operands| {
                e.formula(x.element, operands, |f, [x]| f.small_power(x, exponent))
            });
        }
        match function {
            FPowI => self.integer_pow(x, y),
            // These cost less than a copy to the frame and back.
            CopySign | Round | Rsqrt => self.unrolled_math(function, [x, y]),
            _ => self.roll([x, y], |e, operands| e.unrolled_math(function, operands)),
        }
    }

    fn unrolled_math(&mut self, function: ArithOp, operands: [&Vector; 2]) -> Vector {
        self.formula(operands[0].element, operands, |f, [x, y]| match function {
            Exp => f.exp(x),
            Exp2 => f.exp2(x),
            ExpM1 => f.expm1(x),
            Log => f.log(x),
            Log2 => f.log2(x),
            Log10 => f.log10(x),
            Log1p => f.log1p(x),
            PowF => f.pow(x, y),
            Sin => f.sin(x),
            Cos => f.cos(x),
            Tan => f.tan(x),
            Asin => f.asin(x),
            Acos => f.acos(x),
            Atan => f.atan(x),
            Atan2 => f.atan2(x, y),
            Sinh => f.sinh(x),
            Cosh => f.cosh(x),
            Tanh => f.tanh(x),
            Asinh => f.asinh(x),
            Acosh => f.acosh(x),
            Atanh => f.atanh(x),
            Erf => f.erf(x),
            Erfc => f.erfc(x),
            Cbrt => f.cbrt(x),
            Rsqrt => f.rsqrt(x),
            RemF => f.remainder(x, y),
            Round => f.round(x),
            CopySign => f.copysign(x, y),
            _ => unreachable!("{function:?} is not a math function"),
        })
    }

    /// The constant that every lane holds, if there is one.
    fn uniform_number(&self, vector: &Vector) -> Option<f64> {
        let mut constants = vector.registers.iter().map(|&value| self.function().constant(value));
        let bits = constants.next()??;
        if !constants.all(|other| other == Some(bits)) {
            return None;
        }
        Some(match vector.element {
            Element::F32 => f32::from_bits(bits as u32).into(),
            Element::F64 => f64::from_bits(bits),
            integer => {
                let unused = 64 - integer.bits();
                ((bits << unused) as i64 >> unused) as f64
            }
        })
    }
}
