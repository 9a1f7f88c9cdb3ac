//! The test suite's random tests, with the fuzzer making the choices.
//!
//! The first choice is among the tests. `VECLIFT_ONLY=hoisting` keeps it to those of one module,
//! and `VECLIFT_SHOW=1` prints each program.

#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../tests/suite"]
mod suite {
    pub mod folds;
    pub mod generics;
    pub mod hoisting;
    pub mod lowering;
    pub mod random;
    pub mod rounding;
    pub mod schedules;
    pub mod tensors;
    pub mod unwritten;
}
#[allow(dead_code)]
#[path = "../../tests/support/mod.rs"]
mod support;

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use suite::*;
use veclift_dice::Dice;

type Test = fn(&mut Dice);

const TESTS: &[(&str, Test)] = &[
    ("folds", folds::check_folds),
    ("folds", folds::check_pattern_sets),
    ("folds", folds::check_unrolling),
    ("folds", folds::check_back_ends),
    ("generics", generics::check),
    ("hoisting", |dice| _ = hoisting::check(dice)),
    ("lowering", |dice| lowering::check(dice.pick(lowering::GENERATORS), dice)),
    ("rounding", rounding::elementwise::check),
    ("schedules", |dice| _ = schedules::check(dice)),
    ("tensors", tensors::check_passes),
    ("tensors", tensors::check_compiled),
    ("tensors", tensors::lifetimes::check),
    ("unwritten", |dice| _ = unwritten::reductions::check(dice)),
    ("unwritten", unwritten::tilings::check_exact),
    ("unwritten", |dice| _ = unwritten::tilings::check_sloppy(dice)),
];

static CHOSEN: LazyLock<Vec<Test>> = LazyLock::new(|| {
    let only = std::env::var("VECLIFT_ONLY").ok();
    let mut tests = Vec::new();
    for &(module, test) in TESTS {
        if only.as_ref().is_none_or(|only| only == module) {
            tests.push(test);
        }
    }
    assert!(!tests.is_empty(), "VECLIFT_ONLY names no module with a random test");
    tests
});

fuzz_target!(|choices: &[u8]| {
    let mut dice = Dice::steered(choices);
    let test = dice.pick(&CHOSEN);
    test(&mut dice);
});
