//! The error of the math functions: in `f32` against `f64`, and in `f64` against the interpreter.

use ndarray::Array1;
use veclift::{Backend, Jit};
use veclift_dice::{Dice, for_each_seed};

/// Each function of our own, with the bound in ULP that `docs/math.md` states.
const BOUNDS: [(&str, f32); 13] = [
    ("exp", 2.0),
    ("exp2", 2.0),
    ("expm1", 2.1),
    ("log", 1.1),
    ("log2", 2.1),
    ("log10", 3.6),
    ("log1p", 1.7),
    ("tanh", 2.6),
    ("erf", 3.2),
    ("sin", 2.1),
    ("cos", 2.1),
    ("rsqrt", 1.5),
    ("powf", 2.1),
];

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

fn worst_error(function: &str, backend: Backend, [stride, floats]: [i64; 2]) -> f32 {
    let [second, wide_second] = if function == "powf" { [", %y", ", %wide_y"] } else { [""; 2] };
    let text = SWEEP.replace("FUNCTION", function).replace("WIDE_SECOND", wide_second);
    let program = Jit::new().backend(backend).compile(&text.replace("SECOND", second)).unwrap();
    program.function("main").unwrap().call((stride as i32, (floats / 16 / stride) as i32)).unwrap()
}

#[test]
fn sampled_errors_are_within_4_ulp() {
    for (function, _) in BOUNDS {
        for (backend, stride) in [(Backend::Auto, 16_411), (Backend::Cranelift, 1 << 16)] {
            let error = worst_error(function, backend, [stride, ALL_FLOATS]);
            assert!(error <= 4.0, "{function} on {backend:?} is off by {error} ULP");
        }
    }
}

#[test]
#[ignore = "takes minutes in a release build"]
fn every_error_is_within_the_bounds() {
    let errors = BOUNDS.map(|(function, bound)| {
        let sample = match function {
            // Larger arguments go to the library.
            "sin" | "cos" => [1, 2 * i64::from(262_144f32.to_bits()) + 16],
            "powf" => [17, ALL_FLOATS],
            _ => [1, ALL_FLOATS],
        };
        let error = worst_error(function, Backend::Auto, sample);
        println!("{function}: {error:.3} ULP");
        error <= bound
    });
    assert_eq!(errors, [true; BOUNDS.len()]);
}

/// The function on each pair of `xs` and `ys`, computed in the type `element`.
fn evaluate(jit: Jit, function: &str, element: &str, [xs, ys]: [&Array1<f64>; 2]) -> Array1<f64> {
    let operands = if function == "powf" { "%a, %b" } else { "%a" };
    let [narrow, widen] = if element == "f32" { ["truncf", "extf"] } else { ["bitcast"; 2] };
    let text = format!(
        "!wide = tensor<?xf64>
         !own = tensor<?x{element}>
         func.func @main(%x: !wide, %y: !wide) -> !wide {{
           %a = arith.{narrow} %x : !wide to !own
           %b = arith.{narrow} %y : !wide to !own
           %result = math.{function} {operands} : !own
           %wide = arith.{widen} %result : !own to !wide
           return %wide : !wide
         }}"
    );
    jit.compile(&text).unwrap().function("main").unwrap().call((xs.view(), ys.view())).unwrap()
}

fn is_same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

/// Lanes and scalars also give the same bits, so that a loop's tail agrees with its body.
#[test]
fn special_values_are_exact() {
    let positive =
        [0.0, 5e-324, 1e-45, 0.5, 1.0, 2.0, 2.5, 3.0, 800.0, 16_777_215.0, 3e38, f64::INFINITY];
    let values: Vec<f64> = positive.iter().flat_map(|&x| [x, -x]).chain([f64::NAN]).collect();
    let xs: Array1<f64> = values.iter().flat_map(|&x| values.iter().map(move |_| x)).collect();
    let ys: Array1<f64> = values.iter().flat_map(|_| values.iter().copied()).collect();
    for ((function, _), element) in BOUNDS.iter().flat_map(|row| [(row, "f32"), (row, "f64")]) {
        let jits = [Jit::new().backend(Backend::Interp), Jit::new(), Jit::new().vectorize(false)];
        let [exact, lanes, scalars] = jits.map(|jit| evaluate(jit, function, element, [&xs, &ys]));
        for (index, &exact) in exact.iter().enumerate() {
            let got = lanes[index];
            let call = format!("{function}({:e}, {:e}) in {element}", xs[index], ys[index]);
            let is_ordinary = exact.is_finite() && exact != 0.0 && exact.abs() != 1.0;
            let is_close = is_ordinary && (got - exact).abs() <= 5e-7 * exact.abs() + 2e-45;
            assert!(is_same(got, exact) || is_close, "{call} is {got:e}, not {exact:e}");
            assert!(is_same(got, scalars[index]), "{call} differs as a scalar");
        }
    }
}

#[test]
fn doubles_are_close_to_the_library() {
    for_each_seed(1, check_doubles);
}

fn check_doubles(dice: &mut Dice) {
    let number = |index: usize| match [0.0, 1.0, 4.0, 40.0, 1500.0][index % 5] {
        0.0 => f64::from_bits(dice.bits()),
        width => width * (dice.fraction() - 0.5) + f64::from(dice.flip()),
    };
    let xs: Array1<f64> = (0..1000).map(number).collect();
    for function in ["exp", "expm1", "log", "log2", "log10", "log1p", "tanh"] {
        let jits = [Jit::new().backend(Backend::Interp), Jit::new()];
        let [exact, got] = jits.map(|jit| evaluate(jit, function, "f64", [&xs, &xs]));
        let differing = exact.iter().zip(&got).filter(|&(&a, &b)| !is_same(a, b));
        let worst = differing.map(|(a, b)| a.to_bits().abs_diff(b.to_bits())).max().unwrap_or(0);
        println!("{function}: {worst} ULP");
        assert!(worst <= 4, "{function} is off by {worst} ULP");
    }
}
