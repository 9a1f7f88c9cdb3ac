//! Math functions that generated code takes from the `libm` crate, one register for each call.

use crate::legalize::emitter::Emitter;
use crate::lir::{Address, Lane, Value};

/// The room for one operand: the widest register.
const OPERAND_BYTES: usize = 64;

/// Two registers in the caller's frame. The result replaces the first.
type Operands<T, const LANES: usize> = [[T; LANES]; 2];

macro_rules! library {
    ($($name:ident($($operand:ident),*) $single:ident $double:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Library {
            $($name,)*
        }

        impl Library {
            fn address(self, lane: Lane) -> usize {
                match (self, lane) {$(
                    (Library::$name, Lane::F32) => library!(@host f32, $single($($operand),*)),
                    (Library::$name, _) => library!(@host f64, $double($($operand),*)),
                )*}
            }
        }
    };
    (@host $float:ty, $function:ident($($operand:ident),*)) => {{
        const LANES: usize = OPERAND_BYTES / size_of::<$float>();
        extern "C" fn host(operands: &mut Operands<$float, LANES>, count: usize) {
            for lane in 0..count {
                let [$($operand,)* ..] = [operands[0][lane], operands[1][lane]];
                operands[0][lane] = libm::$function($($operand),*);
            }
        }
        host as *const () as usize
    }};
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
    Exp(x) expf exp,
    Exp2(x) exp2f exp2,
    Expm1(x) expm1f expm1,
    Log(x) logf log,
    Log10(x) log10f log10,
    Log1p(x) log1pf log1p,
    Log2(x) log2f log2,
    Pow(x, y) powf pow,
    Remainder(x, y) fmodf fmod,
    Sin(x) sinf sin,
    Sinh(x) sinhf sinh,
    Tan(x) tanf tan,
    Tanh(x) tanhf tanh,
}

impl Library {
    /// Applies the function to every lane. One of a single operand ignores `y`.
    pub fn call(self, e: &mut Emitter, x: Value, y: Value) -> Value {
        let ty = e.ty(x);
        let operands = e.scratch(2 * OPERAND_BYTES);
        e.store(operands, x);
        e.store(Address::new(operands, OPERAND_BYTES as i64), y);
        let function = e.i64(self.address(ty.lane()) as i64);
        let count = e.i64(ty.lanes() as i64);
        e.call_indirect(function, &[operands, count], None);
        e.load(ty, operands)
    }
}
