//! Machine code against the interpreter, on random scalar and vector ops of every shape and type.

mod arithmetic;
mod edges;
mod math;
mod movement;
mod program;
mod views;

use program::Program;
use veclift::{Backend, Jit};

use crate::support::Printed;

macro_rules! generators {
    ($($module:ident::$name:ident * $cases:literal,)*) => {$(
        #[test]
        fn $name() {
            agrees_with_the_interpreter($module::$name, $cases);
        }
    )*};
}

generators! {
    arithmetic::integer * 60,
    arithmetic::float * 40,
    arithmetic::compare_and_select * 20,
    arithmetic::cast * 50,
    arithmetic::reduction * 20,
    arithmetic::multi_reduction * 20,
    arithmetic::scan * 5,
    arithmetic::outer_product * 10,
    arithmetic::contraction * 20,
    movement::transpose_and_reshape * 15,
    movement::broadcast * 10,
    movement::extract_and_insert * 10,
    movement::strided_slices * 10,
    movement::shuffle * 10,
    movement::interleave * 5,
    movement::bitcast * 10,
    movement::transfers * 40,
    movement::masked_accesses * 15,
}

/// `VECLIFT_CASES` in the environment overrides the number of cases.
fn agrees_with_the_interpreter(generate: fn(&mut Program), cases: u64) {
    let cases = std::env::var("VECLIFT_CASES").map_or(cases, |cases| cases.parse().unwrap());
    for seed in 0..cases {
        let mut program = Program::new(seed);
        generate(&mut program);
        let text = program.text();
        let expected = output(&text, Backend::Interp);
        for backend in [Backend::Auto, Backend::Cranelift] {
            assert_eq!(output(&text, backend), expected, "seed {seed} on {backend:?}:\n{text}");
        }
    }
}

fn output(text: &str, backend: Backend) -> String {
    let printed = Printed::default();
    let jit = Jit::new().backend(backend).print_to(printed.clone());
    let outcome = jit.compile(text).and_then(|program| program.function("main")?.call::<()>(()));
    outcome.unwrap_or_else(|error| panic!("{backend:?}: {error}\n{text}"));
    printed.take()
}
