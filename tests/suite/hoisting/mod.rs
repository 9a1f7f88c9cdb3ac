//! Hoisting on random loops of accesses over aliasing views and tensor chains.
//!
//! `VECLIFT_HOIST_CASES=100000 cargo test --release --test suite hoisting` runs more of them, and
//! `VECLIFT_HOIST_FIRST` chooses the first seed.

mod program;
mod reasons;
mod views;

use veclift::ndarray::{Array1, Array2};
use veclift::{Backend, Jit, Program, Tensor};

/// The bytes of every result and argument after a call, unless it failed.
type Outcome = Option<Vec<Vec<u8>>>;

#[test]
fn random_loops_keep_their_meaning() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first, count) = (setting("VECLIFT_HOIST_FIRST", 0), setting("VECLIFT_HOIST_CASES", 60));
    let (mut valid_calls, mut hoisted) = (0, 0);
    for seed in first..first + count {
        let mut random = fastrand::Rng::with_seed(seed);
        let text = program::generate(&mut random);
        let calls: Vec<_> = (0..4).map(|_| program::parameters(&mut random)).collect();
        let compile = |backend, text: &str| {
            let program = Jit::new().backend(backend).threads(1).compile(text);
            program.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"))
        };
        let original = compile(Backend::Interp, &text);
        let expected = run(&original, &calls);
        // A pass alone may drop an invalid access. Compiled code must report it.
        let check = |what: &str, program: &Program, must_fail: bool| {
            for ((found, expected), call) in run(program, &calls).iter().zip(&expected).zip(&calls)
            {
                let agrees = found == expected || expected.is_none() && !must_fail;
                assert!(agrees, "seed {seed}: {what} differs for {call:?}\n{text}\n{program}");
            }
        };
        let after = |passes| original.run_passes(passes).unwrap();
        let optimised = after(&["hoist"]).to_string();
        check("hoist", &compile(Backend::Interp, &optimised), false);
        check("forward", &after(&["forward"]), false);
        check("hoist after clean-up", &after(&["expand", "canonicalize", "hoist"]), false);
        check("the best back end", &compile(Backend::Auto, &text), true);
        // Inlining settles most aliasing, so only this runs the tests of versioned loops natively.
        check("hoist, then Cranelift", &compile(Backend::Cranelift, &optimised), false);
        valid_calls += expected.iter().flatten().count() as u64;
        hoisted += u64::from(carried_vectors(&optimised) > carried_vectors(&text));
    }
    println!("{count} programs, {valid_calls} valid calls, {hoisted} programs with a hoisted pair");
    assert!(count < 50 || valid_calls > 3 * count && hoisted > count / 6);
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
