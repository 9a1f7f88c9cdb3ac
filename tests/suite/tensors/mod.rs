//! Random programs on tensors give the same results before and after each pass, and when compiled.
//!
//! `VECLIFT_SEEDS=FIRST..END` runs other or more programs.

mod control;
mod copies;
mod generator;
mod lifetimes;
mod memory;
mod ops;
mod wide;

use std::ops::Range;

use veclift::ndarray::Array2;
use veclift::{Backend, Jit, Program, Tensor};

use crate::support::numbers;
use generator::{SHAPE, generate};

type Outcome = Vec<(Vec<usize>, Vec<f64>)>;

fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("VECLIFT_SEEDS") else { return default };
    let (first, end) = text.split_once("..").expect("FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn run(program: veclift::Result<Program>) -> Result<Outcome, String> {
    let x = Array2::from_shape_fn(SHAPE, |(i, j)| (i * 7 + j * j) as i32 - 9);
    let y = Array2::from_shape_fn(SHAPE, |(i, j)| (i * j) as i32 % 5 + 1);
    let call = || program?.function("main")?.call::<Vec<Tensor>>((x.view(), y.view(), 0i64));
    let results = std::panic::catch_unwind(std::panic::AssertUnwindSafe(call));
    let results = results.map_err(|_| "a panic")?.map_err(|error| error.to_string())?;
    Ok(results.iter().map(|result| (result.shape().to_vec(), numbers(result))).collect())
}

/// Compares the interpreter with each variant of each program.
fn compare(
    seeds: Range<u64>,
    variants: impl Fn(&str, u64) -> Vec<(String, veclift::Result<Program>)>,
) {
    for seed in seeds {
        let text = generate(seed);
        let expected = run(Jit::new().backend(Backend::Interp).compile(&text));
        assert!(expected.is_ok(), "seed {seed}: {expected:?}\n{text}");
        for (name, program) in variants(&text, seed) {
            let found = run(program);
            assert!(found == expected, "seed {seed}, {name}:\n{text}\n{found:?}\n{expected:?}");
        }
    }
}

#[test]
fn passes_keep_the_results() {
    let pipelines: [&[&str]; 2] = [&["bufferize"], &["canonicalize", "fuse", "bufferize"]];
    compare(seeds(0..60), |text, _| {
        let jit = Jit::new().backend(Backend::Interp);
        let after = |passes| jit.compile(&jit.compile(text)?.run_passes(passes)?.to_string());
        pipelines.map(|passes| (passes.join(","), after(passes))).into()
    });
}

#[test]
fn compiled_code_gives_the_same_results() {
    compare(seeds(1000..1012), |text, seed| {
        let jit = Jit::new().fuse(seed % 4 != 0).threads(1 + seed as usize % 2);
        vec![("compiled".into(), jit.compile(text))]
    });
}
