//! The error of the math functions: in `f32` against `f64`, and in `f64` against the interpreter.

use ndarray::Array1;
use veclift::{Backend, Jit};

/// Each function of our own, with the bound in ULP that `docs/math.md` states.
const BOUNDS: [(&str, f64); 13] = [
    ("exp", 4.0),
    ("exp2", 4.0),
    ("expm1", 4.0),
    ("log", 4.0),
    ("log2", 4.0),
    ("log10", 4.0),
    ("log1p", 4.0),
    ("tanh", 4.0),
    ("erf", 4.0),
    ("sin", 4.0),
    ("cos", 4.0),
    ("rsqrt", 4.0),
    ("powf", 4.0),
];

/// The largest error over the floats whose bits are multiples of `%stride`. A wrong NaN or a zero
/// of the wrong sign is an infinite error. An infinity counts as 2^128.
const SWEEP: &str = "
!f = vector<8xf32>
!d = vector<8xf64>
!q = vector<8xi64>
func.func @main(%stride: i64, %blocks: i64) -> f64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %lanes = arith.constant dense<[0, 1, 2, 3, 4, 5, 6, 7]> : !q
  %eight = arith.constant dense<8> : !q
  %zero = arith.constant dense<0.0> : !d
  %inf = arith.constant dense<0x7FF0000000000000> : !d
  %top = arith.constant dense<0x47F0000000000000> : !d
  %bottom = arith.constant dense<0xC7F0000000000000> : !d
  %largest = arith.constant dense<0x47E0000000000000> : !d
  %least = arith.constant dense<0x3810000000000000> : !d
  %epsilon = arith.constant dense<0x3E80000000000000> : !d
  %exponent = arith.constant dense<0x7FF0000000000000> : !q
  %scramble = arith.constant dense<0x1E3779B97F4A7C15> : !q
  %spread = arith.constant dense<1.7e-17> : !d
  %strides = vector.broadcast %stride : i64 to !q
  %worst, %end = scf.for %i = %c0 to %blocks step %c1 iter_args(%so_far = %zero, %n = %lanes) -> (!d, !q) : i64 {
    %wide_bits = arith.muli %n, %strides : !q
    %bits = arith.trunci %wide_bits : !q to vector<8xi32>
    %x = arith.bitcast %bits : vector<8xi32> to !f
    %wide_x = arith.extf %x : !f to !d
    // For `powf`: an exponent that puts the result anywhere in the range, or just outside.
    %random = arith.muli %n, %scramble : !q
    %real = arith.sitofp %random : !q to !d
    %target = arith.mulf %real, %spread : !d
    %log = math.log2 %x : !f
    %narrow_target = arith.truncf %target : !d to !f
    %y = arith.divf %narrow_target, %log : !f
    %wide_y = arith.extf %y : !f to !d

    %result = math.FUNCTION %x SECOND : !f
    %exact = math.FUNCTION %wide_x WIDE_SECOND : !d
    %got = arith.extf %result : !f to !d
    %got_finite = math.clampf %got to [%bottom, %top] : !d
    %exact_finite = math.clampf %exact to [%bottom, %top] : !d
    %difference = arith.subf %got_finite, %exact_finite : !d
    %distance = math.absf %difference : !d
    %exact_bits = arith.bitcast %exact : !d to !q
    %binade_bits = arith.andi %exact_bits, %exponent : !q
    %any_binade = arith.bitcast %binade_bits : !q to !d
    %binade = math.clampf %any_binade to [%least, %largest] : !d
    %ulp = arith.mulf %binade, %epsilon : !d
    %error = arith.divf %distance, %ulp : !d

    %got_nan = math.isnan %got : !d
    %exact_nan = math.isnan %exact : !d
    %wrong_nan = arith.xori %got_nan, %exact_nan : vector<8xi1>
    %got_bits = arith.bitcast %got : !d to !q
    %differs = arith.cmpi ne, %got_bits, %exact_bits : !q
    %is_zero = arith.cmpf oeq, %exact, %zero : !d
    %wrong_zero = arith.andi %is_zero, %differs : vector<8xi1>
    %wrong = arith.ori %wrong_nan, %wrong_zero : vector<8xi1>
    %counted = arith.select %wrong, %inf, %error : vector<8xi1>, !d
    %next = arith.maxnumf %so_far, %counted : !d
    %later = arith.addi %n, %eight : !q
    scf.yield %next, %later : !d, !q
  }
  %max = vector.reduction <maxnumf>, %worst : !d into f64
  return %max : f64
}";

fn worst_error(function: &str, backend: Backend, stride: i64) -> f64 {
    let [second, wide_second] = if function == "powf" { [", %y", ", %wide_y"] } else { [""; 2] };
    let text = SWEEP.replace("FUNCTION", function).replace("WIDE_SECOND", wide_second);
    let program = Jit::new().backend(backend).compile(&text.replace("SECOND", second)).unwrap();
    program.function("main").unwrap().call((stride, (1i64 << 29) / stride)).unwrap()
}

#[test]
fn sampled_errors_are_within_the_bounds() {
    for (function, bound) in BOUNDS {
        for (backend, stride) in [(Backend::Auto, 16_411), (Backend::Cranelift, 1 << 16)] {
            let error = worst_error(function, backend, stride);
            assert!(error <= bound, "{function} on {backend:?} is off by {error} ULP");
        }
    }
}

#[test]
#[ignore = "takes a minute or two for each function"]
fn every_error_is_within_the_bounds() {
    let errors = BOUNDS.map(|(function, bound)| {
        let error = worst_error(function, Backend::Auto, 1);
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
    let count = std::env::var("VECLIFT_CASES").map_or(1000, |cases| cases.parse().unwrap());
    let mut rng = fastrand::Rng::with_seed(0);
    let mut number = |index: usize| match [0.0, 1.0, 4.0, 40.0, 1500.0][index % 5] {
        0.0 => f64::from_bits(rng.u64(..)),
        width => width * (rng.f64() - 0.5) + f64::from(rng.bool()),
    };
    let xs: Array1<f64> = (0..count).map(&mut number).collect();
    for function in ["exp", "expm1", "log", "log2", "log10", "log1p", "tanh"] {
        let jits = [Jit::new().backend(Backend::Interp), Jit::new()];
        let [exact, got] = jits.map(|jit| evaluate(jit, function, "f64", [&xs, &xs]));
        let differing = exact.iter().zip(&got).filter(|&(&a, &b)| !is_same(a, b));
        let worst = differing.map(|(a, b)| a.to_bits().abs_diff(b.to_bits())).max().unwrap_or(0);
        println!("{function}: {worst} ULP");
        assert!(worst <= 4, "{function} is off by {worst} ULP");
    }
}
