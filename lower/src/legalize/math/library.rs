//! Math functions that generated code takes from the `libm` crate, one register for each call.

use libm::*;
use veclift_ir::dialect::arith::ArithOp;

use crate::legalize::emitter::Emitter;
use crate::lir::{Address, Lane, Value};

/// The room for one operand: the widest register.
const OPERAND_BYTES: usize = 64;

/// Two registers in the caller's frame. The result replaces the first.
type Operands<T, const LANES: usize> = [[T; LANES]; 2];

macro_rules! library {
    ($($name:ident($($operand:ident),*) $single:ident $double:ident,)*) => {
        fn address(function: ArithOp, lane: Lane) -> usize {
            match (function, lane) {
                $(
                    (ArithOp::$name, Lane::F32) => library!(@host f32, $single($($operand),*)),
                    (ArithOp::$name, _) => library!(@host f64, $double($($operand),*)),
                )*
                (ArithOp::FPowI, Lane::F64) => library!(@host f64, powi(x, y)),
                _ => unreachable!("{function:?} is not a library function"),
            }
        }
    };
    (@host $float:ty, $function:ident($($operand:ident),*)) => {{
        const LANES: usize = OPERAND_BYTES / size_of::<$float>();
        extern "C" fn host(operands: &mut Operands<$float, LANES>, count: usize) {
            for lane in 0..count {
                let [$($operand,)* ..] = [operands[0][lane], operands[1][lane]];
                operands[0][lane] = $function($($operand),*);
            }
        }
        host as *const () as usize
    }};
}

/// The exponent is the bits of an `i64`.
fn powi(base: f64, exponent: f64) -> f64 {
    veclift_ir::eval::powi(base, exponent.to_bits() as i64)
}

library! {
    Acos(x) acosf acos,
    Acosh(x) acoshf acosh,
    Asin(x) asinf asin,
    Asinh(x) asinhf asinh,
    Atan(x) atanf atan,
    Atan2(y, x) atan2f atan2,
    Atanh(x) atanhf atanh,
    Cbrt(x) cbrtf cbrt,
    Cos(x) cosf cos,
    Cosh(x) coshf cosh,
    Erf(x) erff erf,
    Erfc(x) erfcf erfc,
    Exp2(x) exp2f exp2,
    PowF(x, y) powf pow,
    RemF(x, y) fmodf fmod,
    Sin(x) sinf sin,
    Sinh(x) sinhf sinh,
    Tan(x) tanf tan,
}

impl Emitter {
    /// Applies the function to every lane. One of a single operand ignores `y`.
    pub fn call_library(&mut self, function: ArithOp, x: Value, y: Value) -> Value {
        let ty = self.ty(x);
        let operands = self.scratch(2 * OPERAND_BYTES);
        self.store(operands, x);
        self.store(Address::new(operands, OPERAND_BYTES as i64), y);
        let function = self.i64(address(function, ty.lane()) as i64);
        let count = self.i64(ty.lanes() as i64);
        self.call_indirect(function, &[operands, count], None);
        self.load(ty, operands)
    }
}
