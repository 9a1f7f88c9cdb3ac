//! The errors and the special cases of the math functions.

mod reference;
mod sweep;

use std::f64::consts::FRAC_PI_2;

use ndarray::{Array1, Array2};
use reference::Wide;
use veclift::{Backend, Jit, Program};
use veclift_dice::{Dice, for_each_seed};

/// Each function, with the bounds in ULP that `docs/math.md` states for `f32` and for `f64`.
const BOUNDS: [(&str, f64, f64); 25] = [
    ("exp", 2.4, 1.4),
    ("exp2", 1.3, 1.3),
    ("expm1", 2.4, 2.9),
    ("log", 1.4, 1.8),
    ("log2", 3.0, 3.0),
    ("log10", 3.3, 3.3),
    ("log1p", 1.8, 1.9),
    ("powf", 1.7, 1.7),
    ("sin", 2.5, 2.5),
    ("cos", 2.5, 2.5),
    ("tan", 3.6, 3.6),
    ("asin", 2.5, 2.5),
    ("acos", 1.4, 1.4),
    ("atan", 2.4, 2.6),
    ("atan2", 2.4, 2.6),
    ("sinh", 2.3, 2.4),
    ("cosh", 2.2, 1.8),
    ("tanh", 2.9, 3.2),
    ("asinh", 2.6, 2.6),
    ("acosh", 2.9, 2.9),
    ("atanh", 2.9, 2.9),
    ("erf", 3.4, 2.8),
    ("erfc", 3.7, 3.8),
    ("cbrt", 1.1, 1.1),
    ("rsqrt", 1.5, 1.5),
];

/// What holds for every function, also where the reference is only the interpreter's result.
const LIMIT: f64 = 4.0;

/// Whole tiles, single registers and a rest, on every target.
const SAMPLES: usize = 499;

fn is_binary(function: &str) -> bool {
    matches!(function, "powf" | "atan2")
}

/// Code that computes `%result` from `%x` and `%y`, which have the type `!own`.
struct Case {
    body: String,
    is_single: bool,
    /// The interpreter; vectors and scalars on the default back end; and Cranelift.
    programs: [Program; 4],
}

impl Case {
    fn new(body: &str, is_single: bool) -> Case {
        let [element, narrow, widen] =
            if is_single { ["f32", "truncf", "extf"] } else { ["f64", "bitcast", "bitcast"] };
        let text = format!(
            "!own = {element}
             !array = tensor<?xf64>
             #each = affine_map<(i) -> (i)>
             func.func @main(%xs: !array, %ys: !array) -> !array {{
               %results = linalg.generic
                   {{indexing_maps = [#each, #each, #each], iterator_types = [\"parallel\"]}}
                   ins(%xs, %ys : !array, !array) outs(%xs : !array) {{
               ^body(%wide_x: f64, %wide_y: f64, %unused: f64):
                 %x = arith.{narrow} %wide_x : f64 to !own
                 %y = arith.{narrow} %wide_y : f64 to !own
                 {body}
                 %wide = arith.{widen} %result : !own to f64
                 linalg.yield %wide : f64
               }} -> !array
               return %results : !array
             }}"
        );
        let jits = [
            Jit::new().backend(Backend::Interp),
            Jit::new(),
            Jit::new().vectorize(false),
            Jit::new().backend(Backend::Cranelift),
        ];
        let programs = jits.map(|jit| jit.compile(&text).unwrap());
        Case { body: body.to_owned(), is_single, programs }
    }

    fn of_function(function: &str, is_single: bool) -> Case {
        let operands = if is_binary(function) { "%x, %y" } else { "%x" };
        Case::new(&format!("%result = math.{function} {operands} : !own"), is_single)
    }

    fn round(&self, number: f64) -> f64 {
        if self.is_single { (number as f32).into() } else { number }
    }

    /// The distance in ULP. A wrong NaN, infinity or sign is an infinite one.
    fn error(&self, got: f64, Wide(exact, rest): Wide) -> f64 {
        let rounded = self.round(exact);
        if !rounded.is_finite() || !got.is_finite() || got.signum() != exact.signum() {
            return if is_same(got, rounded) { 0.0 } else { f64::INFINITY };
        }
        let binade = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits());
        let unit = if self.is_single {
            binade.max(f32::MIN_POSITIVE.into()) * f64::from(f32::EPSILON)
        } else {
            binade.max(f64::MIN_POSITIVE) * f64::EPSILON
        };
        ((got - exact) - rest).abs() / unit
    }

    /// Checks compiled code against the interpreter, and gives the results of both back ends.
    fn check(&self, pairs: &[(f64, f64)], limit: f64) -> [Array1<f64>; 3] {
        let xs: Array1<f64> = pairs.iter().map(|pair| pair.0).collect();
        let ys: Array1<f64> = pairs.iter().map(|pair| pair.1).collect();
        let [expected, lanes, scalars, cranelift]: [Array1<f64>; 4] = (self.programs.each_ref())
            .map(|program| program.function("main").unwrap().call((xs.view(), ys.view())).unwrap());
        for (index, &expected) in expected.iter().enumerate() {
            let call =
                || format!("{} at {:?}, single: {}", self.body, pairs[index], self.is_single);
            for got in [lanes[index], cranelift[index]] {
                let error = self.error(got, expected.into());
                assert!(error <= limit, "{} is {got:e}, not {expected:e}", call());
            }
            // So a loop's tail agrees with its body, and no lane depends on its neighbours.
            assert!(is_same(lanes[index], scalars[index]), "{} differs as a scalar", call());
        }
        [expected, lanes, cranelift]
    }

    /// Anywhere among the floats, but mostly where some function is hard to compute.
    fn argument(&self, dice: &mut Dice) -> f64 {
        let power = |dice: &mut Dice, exponents| (dice.integer(exponents) as f64).exp2();
        let size = match dice.below(8) {
            0 if self.is_single => f32::from_bits(dice.bits() as u32).into(),
            0 => f64::from_bits(dice.bits()),
            1 => dice.fraction() * power(dice, -60..=70),
            2 => 1.0 + (dice.fraction() - 0.5) * power(dice, -53..=0),
            3 => (dice.fraction() * power(dice, 1..=42)).round() * FRAC_PI_2,
            4 => dice.fraction() * dice.pick(&[12.0, 30.0, 160.0, 1100.0]),
            // The factor fills the last bits of a small fraction.
            _ => dice.fraction() * dice.pick(&[1.01, 1.5, 4.1]),
        };
        self.round(if dice.one_in(3) { -size } else { size })
    }

    /// An exponent that puts the power of `x` anywhere in the range of floats, or just outside.
    fn exponent(&self, dice: &mut Dice, x: f64) -> f64 {
        let range = if self.is_single { 155.0 } else { 1080.0 };
        let y = (2.0 * dice.fraction() - 1.0) * range / x.abs().log2();
        self.round(if x < 0.0 { y.round() } else { y })
    }

    fn samples(&self, dice: &mut Dice, is_power: bool) -> Vec<(f64, f64)> {
        let sample = |_| {
            let x = self.argument(dice);
            (
                x,
                if is_power && !dice.one_in(4) {
                    self.exponent(dice, x)
                } else {
                    self.argument(dice)
                },
            )
        };
        (0..SAMPLES).map(sample).collect()
    }

    fn special_values(&self) -> Vec<f64> {
        let (least, greatest, integers) = if self.is_single {
            (1e-45, f32::MAX.into(), 16_777_216.0)
        } else {
            (5e-324, f64::MAX, 9_007_199_254_740_992.0)
        };
        let small = [0.0, least, 3.0 * least, 0.5, 1.0, 2.0, 2.5, 3.0, 89.4, 710.4, 2000.0];
        let large = [integers / 2.0 - 0.5, integers - 1.0, integers + 2.0, greatest, f64::INFINITY];
        let sizes = small.into_iter().chain(large).map(|size| self.round(size));
        sizes.flat_map(|size| [size, -size]).chain([f64::NAN]).collect()
    }

    /// Beyond [`Case::check`], a result of 0 or 1 must be exact.
    fn check_special_values(&self, is_binary: bool, limit: f64) {
        let xs = self.special_values();
        let ys = if is_binary { &xs[..] } else { &[1.0] };
        let pairs: Vec<_> = xs.iter().flat_map(|&x| ys.iter().map(move |&y| (x, y))).collect();
        let [expected, lanes, cranelift] = self.check(&pairs, limit);
        for (index, &expected) in expected.iter().enumerate() {
            if expected == 0.0 || expected.abs() == 1.0 {
                let got = [lanes[index], cranelift[index]];
                assert_eq!(got, [expected; 2], "{} at {:?}", self.body, pairs[index]);
            }
        }
    }
}

fn is_same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

fn check_functions(is_single: bool) {
    let mut too_large = Vec::new();
    for (function, single_bound, double_bound) in BOUNDS {
        let case = Case::of_function(function, is_single);
        case.check_special_values(is_binary(function), LIMIT);
        let errors = for_each_seed(1, |dice| {
            let pairs = case.samples(dice, function == "powf");
            let [_, lanes, cranelift] = case.check(&pairs, LIMIT);
            let mut worst = 0f64;
            for (index, &(x, y)) in pairs.iter().enumerate() {
                let y = if is_binary(function) { y } else { 1.0 };
                if let Some(exact) = reference::exact(function, x, y) {
                    worst = worst.max(case.error(lanes[index], exact));
                    worst = worst.max(case.error(cranelift[index], exact));
                }
            }
            worst
        });
        let worst = errors.into_iter().fold(0.0, f64::max);
        println!("{function}: {worst:.3} ULP");
        assert!(worst > 0.0, "no sample of {function} has a reference");
        if worst > if is_single { single_bound } else { double_bound } {
            too_large.push((function, worst));
        }
    }
    assert_eq!(too_large, []);
}

#[test]
fn errors_of_singles_are_within_the_bounds() {
    check_functions(true);
}

#[test]
fn errors_of_doubles_are_within_the_bounds() {
    check_functions(false);
}

#[test]
fn remainders_are_exact() {
    for is_single in [true, false] {
        let case = Case::new("%result = arith.remf %x, %y : !own", is_single);
        case.check_special_values(true, 0.0);
        for_each_seed(4, |dice| case.check(&case.samples(dice, false), 0.0));
    }
}

#[test]
fn constant_powers_agree_with_general_ones() {
    let singles = [0.0, -0.5, 1.5, -1.5, -4.0, 5.0, -7.5, 12.0].map(|y: f64| (y, true));
    let doubles = [0.5, -1.0, -2.0, -2.5, 3.5, -5.0, 6.5, -31.0].map(|y: f64| (y, false));
    for (y, is_single) in singles.into_iter().chain(doubles) {
        let body = if y.fract() == 0.0 && is_single {
            format!("%c = arith.constant {y} : i8\n%result = math.fpowi %x, %c : !own, i8")
        } else {
            format!("%c = arith.constant {y:?} : !own\n%result = math.powf %x, %c : !own")
        };
        let case = Case::new(&body, is_single);
        case.check_special_values(false, LIMIT);
        for_each_seed(1, |dice| {
            // Half of the powers are about to overflow or to vanish.
            let ends = if is_single { [127.5, -126.0, -148.0] } else { [1023.5, -1022.0, -1073.0] };
            let mut pairs = case.samples(dice, false);
            for pair in pairs.iter_mut().step_by(2) {
                pair.0 = ((dice.pick(&ends) + 4.0 * dice.fraction() - 3.0) / y).exp2();
            }
            case.check(&pairs, LIMIT)
        });
    }
}

#[test]
fn integer_exponents_keep_all_their_bits() {
    for (bits, is_single) in [(8, true), (32, true), (32, false), (64, false)] {
        // An `f64` cannot carry the last bits of a long exponent, so they are mixed in.
        let body = format!(
            "%high = arith.fptosi %wide_y : f64 to i{bits}
             %low = arith.constant 5 : i{bits}
             %n = arith.xori %high, %low : i{bits}
             %result = math.fpowi %x, %n : !own, i{bits}"
        );
        let case = Case::new(&body, is_single);
        let most = f64::from(bits - 1).exp2().next_down();
        let specials = case.special_values();
        for_each_seed(2, |dice| {
            let mut pairs = case.samples(dice, true);
            for (x, y) in &mut pairs {
                *y = if y.is_nan() { 5.0 } else { y.clamp(-most, most) };
                if dice.one_in(8) {
                    (*x, *y) = (dice.pick(&specials), dice.pick(&[*y, 5.0, 4.0, -1.0]));
                }
            }
            case.check(&pairs, LIMIT)
        });
    }
}

/// Rows that end in a narrow register, and more registers than are unrolled.
#[test]
fn rare_lanes_are_right_in_any_shape() {
    let bodies = ["math.cos %x", "arith.remf %x, %y", "math.powf %x, %y"];
    for (body, is_single) in bodies.into_iter().zip([true, false, false]) {
        let case = Case::new(&format!("%result = {body} : !own"), is_single);
        let pairs = case.samples(&mut Dice::seeded(0), false);
        let [_, expected, _] = case.check(&pairs, LIMIT);
        let element = if is_single { "f32" } else { "f64" };
        let [narrow, widen] = if is_single { ["truncf", "extf"] } else { ["bitcast"; 2] };
        for (rows, width) in [(3, 17), (22, 18)] {
            let count = rows * width;
            let text = format!(
                "!array = tensor<{rows}x{width}xf64>
                 !wide = vector<{rows}x{width}xf64>
                 !own = vector<{rows}x{width}x{element}>
                 func.func @main(%xs: !array, %ys: !array) -> !array {{
                   %c0 = arith.constant 0 : index
                   %pad = arith.constant 0.0 : f64
                   %wide_x = vector.transfer_read %xs[%c0, %c0], %pad : !array, !wide
                   %wide_y = vector.transfer_read %ys[%c0, %c0], %pad : !array, !wide
                   %x = arith.{narrow} %wide_x : !wide to !own
                   %y = arith.{narrow} %wide_y : !wide to !own
                   %result = {body} : !own
                   %wide = arith.{widen} %result : !own to !wide
                   %results = vector.transfer_write %wide, %xs[%c0, %c0] : !wide, !array
                   return %results : !array
                 }}"
            );
            let xs = Array2::from_shape_fn((rows, width), |(i, j)| pairs[i * width + j].0);
            let ys = Array2::from_shape_fn((rows, width), |(i, j)| pairs[i * width + j].1);
            let main = Jit::new().compile(&text).unwrap().function("main").unwrap();
            let got: Array2<f64> = main.call((xs.view(), ys.view())).unwrap();
            let same = got.iter().zip(&expected).filter(|&(&a, &b)| is_same(a, b));
            assert_eq!(same.count(), count, "{body} on {rows}x{width}");
        }
    }
}

#[test]
fn the_sine_and_the_cosine_of_one_argument_share_their_work() {
    let lines = |body: &str| {
        let text = format!("func.func @main(%x: f64, %y: f64) -> (f64, f64) {{ {body} }}");
        let program = Jit::new().compile(&text).unwrap();
        program.emit("main", "lir").unwrap().lines().count()
    };
    let cosine_of = |argument: &str| {
        lines(&format!(
            "%s = math.sin %x : f64\n%c = math.cos {argument} : f64\nreturn %s, %c : f64, f64"
        ))
    };
    // The reduction and both polynomials take more than this many instructions.
    assert!(cosine_of("%x") + 18 < cosine_of("%y"));
    assert_eq!(lines("%s, %c = math.sincos %x : f64\nreturn %s, %c : f64, f64"), cosine_of("%x"));
}
