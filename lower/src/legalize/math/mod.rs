//! Math functions on `f32` and `f64`.
//!
//! The common ones are branch-free code of our own, the same for scalars and vectors, so a loop's
//! tail agrees with its body. The polynomials are minimax fits of the relative error, and
//! `docs/math.md` has the measured errors.

mod exponential;
mod formula;
mod library;
mod logarithm;
mod power;
mod trigonometric;

pub use formula::{Formula, Group};
use veclift_ir::dialect::arith::ArithOp::{self, *};

use super::emitter::Emitter;
use super::number::Element;
use super::vector::Vector;

impl Emitter {
    /// Applies a math function. One of a single operand ignores `y`.
    pub fn math(&mut self, function: ArithOp, x: &Vector, y: &Vector) -> Vector {
        match function {
            // These cost less than a copy to the frame and back.
            CopySign | Round | Rsqrt => self.unrolled_math(function, x, y),
            _ => self.roll([x, y], |e, [x, y]| e.unrolled_math(function, x, y)),
        }
    }

    fn unrolled_math(&mut self, function: ArithOp, x: &Vector, y: &Vector) -> Vector {
        let (is_single, fuses) = (x.element == Element::F32, self.isa().fma);
        let inline: fn(&mut Formula, Group) -> Group = match function {
            Exp => |f, x| f.exp(x),
            ExpM1 => |f, x| f.expm1(x),
            Tanh => |f, x| f.tanh(x),
            Log => |f, x| f.log(x),
            Log2 => |f, x| f.log2(x),
            Log10 => |f, x| f.log10(x),
            Log1p => |f, x| f.log1p(x),
            Rsqrt => |f, x| f.rsqrt(x),
            Round => |f, x| f.round(x),
            Exp2 if is_single => |f, x| f.exp2(x),
            Erf if is_single => |f, x| f.erf(x),
            Sin if is_single && fuses => |f, x| f.sin(x),
            Cos if is_single && fuses => |f, x| f.cos(x),
            PowF if is_single => return self.pow(x, y),
            CopySign => return self.formula(x.element, [x, y], |f, [x, y]| f.copysign(x, y)),
            _ => return self.map(x.element, [x, y], |e, [x, y]| e.call_library(function, x, y)),
        };
        self.formula(x.element, [x], |formula, [x]| inline(formula, x))
    }
}
