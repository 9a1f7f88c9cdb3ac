//! Each `f32` function against the same in `f64`, on floats at even distances in their order.

use veclift::Jit;

use super::{BOUNDS, is_binary};

const ALL_FLOATS: i64 = 1 << 32;

/// The largest error over every `%stride`th float, by magnitude and with both signs. A wrong NaN,
/// infinity or sign is an infinite error.
const SWEEP: &str = "
!f = vector<16xf32>
!d = vector<16xf64>
!w = vector<16xi32>
!q = vector<16xi64>
!m = vector<16xi1>
func.func @main(%stride: i32, %blocks: i32) -> f32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %lanes = arith.constant dense<[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]> : !w
  %none = arith.constant dense<0> : !w
  %one = arith.constant dense<1> : !w
  %width = arith.constant dense<16> : !w
  %sign_place = arith.constant dense<31> : !w
  %zero = arith.constant dense<0.0> : !f
  %inf = arith.constant dense<0x7F800000> : !f
  %ulps_in_binade = arith.constant dense<8388608.0> : !f
  %least_binade = arith.constant dense<0x3810000000000000> : !d
  %exponent = arith.constant dense<0x7FF0000000000000> : !q
  %scramble = arith.constant dense<0x61C88647> : !w
  %spread = arith.constant dense<7.3e-8> : !f
  %strides = vector.broadcast %stride : i32 to !w
  %worst, %end = scf.for %i = %c0 to %blocks step %c1 iter_args(%so_far = %zero, %n = %lanes) -> (!f, !w) : i32 {
    %place = arith.muli %n, %strides : !w
    %magnitude = arith.shrui %place, %one : !w
    %sign = arith.shli %n, %sign_place : !w
    %bits = arith.ori %magnitude, %sign : !w
    %x = arith.bitcast %bits : !w to !f
    %wide_x = arith.extf %x : !f to !d
    // For `powf`: an exponent that puts the result anywhere in the range, or just outside.
    %random = arith.muli %n, %scramble : !w
    %real = arith.sitofp %random : !w to !f
    %target = arith.mulf %real, %spread : !f
    %log = math.log2 %x : !f
    %y = arith.divf %target, %log : !f
    %wide_y = arith.extf %y : !f to !d

    %got = math.FUNCTION %x SECOND : !f
    %exact = math.FUNCTION %wide_x WIDE_SECOND : !d
    %wide_got = arith.extf %got : !f to !d
    %difference = arith.subf %wide_got, %exact : !d
    %exact_bits = arith.bitcast %exact : !d to !q
    %binade_bits = arith.andi %exact_bits, %exponent : !q
    %any_binade = arith.bitcast %binade_bits : !q to !d
    %binade = arith.maxnumf %any_binade, %least_binade : !d
    %share = arith.divf %difference, %binade : !d
    %short_share = arith.truncf %share : !d to !f
    %signed_error = arith.mulf %short_share, %ulps_in_binade : !f
    %error = math.absf %signed_error : !f

    %rounded = arith.truncf %exact : !d to !f
    %got_bits = arith.bitcast %got : !f to !w
    %rounded_bits = arith.bitcast %rounded : !f to !w
    %changed = arith.xori %got_bits, %rounded_bits : !w
    %is_best = arith.cmpi eq, %changed, %none : !w
    %got_nan = math.isnan %got : !f
    %exact_nan = math.isnan %rounded : !f
    %both_nan = arith.andi %got_nan, %exact_nan : !m
    %is_right = arith.ori %is_best, %both_nan : !m
    %wrong_sign = arith.cmpi slt, %changed, %none : !w
    %wrong_kind = math.isnan %error : !f
    %is_wrong = arith.ori %wrong_sign, %wrong_kind : !m
    %unless_wrong = arith.select %is_wrong, %inf, %error : !m, !f
    %counted = arith.select %is_right, %zero, %unless_wrong : !m, !f
    %next = arith.maxnumf %so_far, %counted fastmath<nnan> : !f
    %later = arith.addi %n, %width : !w
    scf.yield %next, %later : !f, !w
  }
  %max = vector.reduction <maxnumf>, %worst : !f into f32
  return %max : f32
}";

fn worst_error(function: &str, stride: i64) -> f64 {
    let [second, wide_second] = if is_binary(function) { [", %y", ", %wide_y"] } else { [""; 2] };
    let text = SWEEP.replace("FUNCTION", function).replace("WIDE_SECOND", wide_second);
    let program = Jit::new().compile(&text.replace("SECOND", second)).unwrap();
    // Larger arguments go to the library.
    let is_periodic = matches!(function, "sin" | "cos" | "tan");
    let floats = if is_periodic { 2 * i64::from(270_000f32.to_bits()) } else { ALL_FLOATS };
    let blocks = floats / 16 / stride;
    let error: f32 =
        program.function("main").unwrap().call((stride as i32, blocks as i32)).unwrap();
    error.into()
}

#[test]
fn swept_errors_are_within_the_bounds() {
    for (function, bound, _) in BOUNDS {
        let error = worst_error(function, 65_537);
        assert!(error <= bound, "{function} is off by {error} ULP");
    }
}

#[test]
#[ignore = "takes minutes"]
fn every_error_is_within_the_bounds() {
    let stride = std::env::var("VECLIFT_STRIDE").map_or(1, |stride| stride.parse().unwrap());
    let results = BOUNDS.map(|(function, bound, _)| {
        let error = worst_error(function, stride);
        println!("{function}: {error:.3} ULP");
        error <= bound
    });
    assert_eq!(results, [true; BOUNDS.len()]);
}
