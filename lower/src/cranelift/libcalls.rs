//! The functions that Cranelift calls in place of instructions that an old x86-64 lacks.

use cranelift_codegen::ir::LibCall;

pub fn address(call: LibCall) -> Option<usize> {
    macro_rules! forward {
        ($function:ident($($arg:ident),*): $ty:ty) => {{
            extern "C" fn forward($($arg: $ty),*) -> $ty {
                libm::$function($($arg),*)
            }
            forward as *const () as usize
        }};
    }
    Some(match call {
        LibCall::CeilF32 => forward!(ceilf(x): f32),
        LibCall::CeilF64 => forward!(ceil(x): f64),
        LibCall::FloorF32 => forward!(floorf(x): f32),
        LibCall::FloorF64 => forward!(floor(x): f64),
        LibCall::TruncF32 => forward!(truncf(x): f32),
        LibCall::TruncF64 => forward!(trunc(x): f64),
        LibCall::NearestF32 => forward!(roundevenf(x): f32),
        LibCall::NearestF64 => forward!(roundeven(x): f64),
        LibCall::FmaF32 => forward!(fmaf(a, b, c): f32),
        LibCall::FmaF64 => forward!(fma(a, b, c): f64),
        _ => return None,
    })
}
