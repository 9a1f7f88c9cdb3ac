//! The functions that programs written for `mlir-runner` expect to find.

use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::{HostCall, HostError, HostFunction, print_memref};
use crate::abi::Number;
use crate::{Parameter, Passing, Signature};

/// Finds a built-in function. It is an error, which gives the right type, to declare another.
pub fn builtin(name: &str, declared: &Signature) -> Option<Result<HostFunction, String>> {
    let (expected, function) = find(name.strip_prefix("_mlir_ciface_").unwrap_or(name))?;
    let kind = |parameter: &Parameter| match parameter.passing() {
        Passing::Scalar => parameter.element.signed().to_string(),
        Passing::Vector => "vector".to_owned(),
        Passing::Ranked(_) | Passing::Unranked => "memref".to_owned(),
    };
    let list =
        |parameters: &[Parameter]| parameters.iter().map(kind).collect::<Vec<_>>().join(", ");
    let found = format!("({}) -> ({})", list(&declared.arguments), list(&declared.results));
    let mismatch =
        || format!("expected the built-in @{name} to have type {expected}, found {found}");
    Some(if found == expected { Ok(function) } else { Err(mismatch()) })
}

type Builtin = (&'static str, HostFunction);

fn find(name: &str) -> Option<Builtin> {
    Some(match name {
        "printI64" => number("(i64) -> ()", Number::Signed),
        "printU64" => number("(i64) -> ()", Number::Unsigned),
        "printF16" => number("(f16) -> ()", Number::F16),
        "printBF16" => number("(bf16) -> ()", Number::Bf16),
        "printF32" => number("(f32) -> ()", Number::F32),
        "printF64" => number("(f64) -> ()", Number::F64),
        "printOpen" => text("( "),
        "printClose" => text(" )"),
        "printComma" => text(", "),
        "printNewline" => text("\n"),
        "printFlops" => typed("(f64) -> ()", |call| {
            Ok(writeln!(std::io::stderr(), "{:.6} GFLOPS", call.scalar::<f64>(0)? / 1e9)?)
        }),
        "rtclock" => typed("() -> (f64)", |call| Ok(call.set_result(0, now().as_secs_f64())?)),
        "nanoTime" => typed("() -> (i64)", |call| Ok(call.set_result(0, now().as_nanos() as i64)?)),
        _ => return memref_function(name).or_else(|| math_function(name)),
    })
}

fn typed(
    signature: &'static str,
    function: impl Fn(&HostCall) -> Result<(), HostError> + Send + Sync + 'static,
) -> Builtin {
    (signature, Arc::new(function))
}

fn number(signature: &'static str, kind: Number) -> Builtin {
    typed(signature, move |call| {
        call.output.number(kind, call.arguments[0].0.bits(&[]).unwrap_or(0));
        Ok(())
    })
}

fn text(text: &'static str) -> Builtin {
    typed("() -> ()", move |call| {
        call.output.text(text.as_bytes());
        Ok(())
    })
}

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn memref_function(name: &str) -> Option<Builtin> {
    let suffixes = ["I8", "I16", "I32", "I64", "Ind", "F16", "BF16", "F32", "F64"];
    let (suffix, stem) = suffixes.iter().rev().find_map(|s| Some((*s, name.strip_suffix(s)?)))?;
    let with_data = match stem {
        "verifyMemRef" => return Some(typed("(memref, memref) -> (i64)", print_memref::verify)),
        "printMemrefShape" => false,
        "printMemref" | "printMemref0d" | "printMemref1d" => true,
        "printMemref2d" | "printMemref3d" | "printMemref4d" => true,
        _ => return None,
    };
    Some(typed("(memref) -> ()", move |call| {
        print_memref::print(call, with_data, suffix == "Ind");
        Ok(())
    }))
}

/// The C library's math functions, which `mlir-runner` finds in its own process.
fn math_function(name: &str) -> Option<Builtin> {
    macro_rules! table {
        ($signature:literal, $arguments:tt: $($function:ident)*) => {
            $(if name == stringify!($function) {
                return Some(typed($signature, table!(@call $function $arguments)));
            })*
        };
        (@call $function:ident ($($index:literal),*)) => {
            |call| Ok(call.set_result(0, libm::$function($(call.scalar($index)?),*))?)
        };
    }
    table!("(f64) -> (f64)", (0): acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp
        exp2 expm1 fabs floor log log10 log1p log2 round sin sinh sqrt tan tanh trunc);
    table!("(f32) -> (f32)", (0): acosf acoshf asinf asinhf atanf atanhf cbrtf ceilf cosf coshf erff
        erfcf expf exp2f expm1f fabsf floorf logf log10f log1pf log2f roundf sinf sinhf sqrtf tanf
        tanhf truncf);
    table!("(f64, f64) -> (f64)", (0, 1): atan2 fmod hypot pow);
    table!("(f32, f32) -> (f32)", (0, 1): atan2f fmodf hypotf powf);
    None
}
