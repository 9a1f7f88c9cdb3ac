//! Machine code against the interpreter, on random scalar and vector ops of every shape and type.

mod arithmetic;
mod edges;
mod math;
mod movement;
mod program;
mod views;

use program::Program;
use veclift::{Backend, Jit};
use veclift_dice::{Dice, for_each_seed};

use crate::support::Printed;

macro_rules! generators {
    ($($module:ident::$name:ident * $cases:literal,)*) => {
        #[allow(dead_code, reason = "the fuzzer picks from them")]
        pub const GENERATORS: &[fn(&mut Program)] = &[$($module::$name),*];

        $(#[test]
        fn $name() {
            for_each_seed($cases, |dice| check($module::$name, dice));
        })*
    };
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

pub fn check(generate: fn(&mut Program), dice: &mut Dice) {
    let mut program = Program::new(dice);
    generate(&mut program);
    let text = program.text();
    dice.show(&text);
    let expected = output(&text, Backend::Interp);
    for backend in [Backend::Auto, Backend::Cranelift] {
        assert_eq!(output(&text, backend), expected, "on {backend:?}");
    }
}

fn output(text: &str, backend: Backend) -> String {
    let printed = Printed::default();
    let jit = Jit::new().backend(backend).print_to(printed.clone());
    let outcome = jit.compile(text).and_then(|program| program.function("main")?.call::<()>(()));
    outcome.unwrap_or_else(|error| panic!("{backend:?}: {error}\n{text}"));
    printed.take()
}
