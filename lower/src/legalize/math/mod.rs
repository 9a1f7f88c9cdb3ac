//! Math functions on one register of `f32` or `f64`.
//!
//! The common `f32` functions are branch-free code of our own, the same for scalars and vectors, so
//! a loop's tail agrees with its body. `docs/math.md` has their measured errors.

mod exponential;
mod formula;
mod library;
mod logarithm;
mod trigonometric;

pub use formula::Formula;
pub use library::Library;

use super::emitter::Emitter;
use crate::lir::{Lane, Unary, Value};

/// Applies `function`, inline if we have code for it. One of a single operand ignores `y`.
pub fn apply(e: &mut Emitter, function: Library, x: Value, y: Value) -> Value {
    if e.ty(x).lane() != Lane::F32 {
        return function.call(e, x, y);
    }
    let fused = e.isa().fma;
    let mut formula = Formula::on(e, x);
    match function {
        Library::Exp => formula.exp(x),
        Library::Exp2 => formula.exp2(x),
        Library::Expm1 => formula.expm1(x),
        Library::Tanh => formula.tanh(x),
        Library::Erf => formula.erf(x),
        Library::Log => formula.log(x),
        Library::Log2 => formula.log2(x),
        Library::Log10 => formula.log10(x),
        Library::Log1p => formula.log1p(x),
        Library::Pow => formula.pow(x, y),
        Library::Sin if fused => formula.sin(x),
        Library::Cos if fused => formula.cos(x),
        _ => function.call(e, x, y),
    }
}

impl Formula<'_> {
    pub fn rsqrt(&mut self, x: Value) -> Value {
        let root = self.unary(Unary::Sqrt, x);
        self.div(1.0, root)
    }

    /// To the nearest integer, ties away from zero.
    pub fn round(&mut self, x: Value) -> Value {
        // A whole half would carry the float just below it up to 1.
        let almost_half = match self.ty.lane() {
            Lane::F32 => f64::from(0.5f32.next_down()),
            _ => 0.5f64.next_down(),
        };
        let nudge = self.copysign(almost_half, x);
        let nudged = self.add(x, nudge);
        self.unary(Unary::Trunc, nudged)
    }
}
