//! Hoisting on random loops of accesses over aliasing views and tensor chains.

mod program;
mod reasons;
mod views;

use veclift::ndarray::{Array1, Array2};
use veclift::{Backend, Jit, Program, Tensor};
use veclift_dice::{Dice, for_each_seed};

/// The bytes of every result and argument after a call, unless it failed.
type Outcome = Option<Vec<Vec<u8>>>;

const CASES: usize = 60;

#[test]
fn random_loops_keep_their_meaning() {
    let cases = for_each_seed(CASES, check);
    if cases.len() >= CASES {
        let valid_calls: usize = cases.iter().map(|case| case.valid_calls).sum();
        let hoisted = cases.iter().filter(|case| case.has_hoisted_pair).count();
        assert!(valid_calls > 3 * cases.len(), "only {valid_calls} calls are valid");
        assert!(hoisted > cases.len() / 6, "only {hoisted} programs have a hoisted pair");
    }
}

/// How much a case has put to the test.
pub struct Coverage {
    valid_calls: usize,
    has_hoisted_pair: bool,
}

pub fn check(dice: &mut Dice) -> Coverage {
    let text = program::generate(dice);
    dice.show(&text);
    let calls: Vec<_> = (0..4).map(|_| program::parameters(dice)).collect();
    let compile = |backend, text: &str| {
        let program = Jit::new().backend(backend).threads(1).compile(text);
        program.unwrap_or_else(|error| panic!("{error}\n{text}"))
    };
    let original = compile(Backend::Interp, &text);
    let expected = run(&original, &calls);
    // A pass alone may drop an invalid access. Compiled code must report it.
    let compare = |what: &str, program: &Program, must_fail: bool| {
        for ((found, expected), call) in run(program, &calls).iter().zip(&expected).zip(&calls) {
            let agrees = found == expected || expected.is_none() && !must_fail;
            assert!(agrees, "{what} differs for {call:?}\n{program}");
        }
    };
    let after = |passes| original.run_passes(passes).unwrap();
    let optimised = after(&["hoist"]).to_string();
    compare("hoist", &compile(Backend::Interp, &optimised), false);
    compare("forward", &after(&["forward"]), false);
    compare("hoist after clean-up", &after(&["expand", "canonicalize", "hoist"]), false);
    compare("the best back end", &compile(Backend::Auto, &text), true);
    // Inlining settles most aliasing, so only this runs the tests of versioned loops natively.
    compare("hoist, then Cranelift", &compile(Backend::Cranelift, &optimised), false);
    Coverage {
        valid_calls: expected.iter().flatten().count(),
        has_hoisted_pair: carried_vectors(&optimised) > carried_vectors(&text),
    }
}

fn carried_vectors(text: &str) -> usize {
    text.lines().filter(|line| line.contains("iter_args") && line.contains("vector<")).count()
}

fn run(program: &Program, calls: &[[i32; 5]]) -> Vec<Outcome> {
    let kernel = program.function("main").unwrap_or_else(|error| panic!("{error}\n{program}"));
    let numbers = |rows, scale: i32| {
        let array =
            Array2::from_shape_fn((rows, 8), |(row, column)| (row * 8 + column + 1) as i32 * scale);
        Tensor::copy_of(&array).unwrap()
    };
    let call = |parameters: &[i32; 5]| {
        let parameters = Tensor::copy_of(&Array1::from_vec(parameters.into())).unwrap();
        let mut arguments = vec![numbers(18, 7), numbers(6, -11), parameters];
        let results: Vec<Tensor> = kernel.call(&mut arguments).ok()?;
        Some(results.iter().chain(&arguments).map(|tensor| tensor.as_bytes().into()).collect())
    };
    calls.iter().map(call).collect()
}
