//! The test suite's random chains of linalg ops, with the fuzzer making the choices.

#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../tests/suite/random/mod.rs"]
mod random;
#[allow(dead_code)]
#[path = "../../tests/support/mod.rs"]
mod support;

use libfuzzer_sys::fuzz_target;
use random::{Dice, Side};
use veclift::Jit;

fuzz_target!(|choices: &[u8]| {
    let dice = &mut Dice::new(0, choices);
    let case = random::generate(dice);
    if std::env::var_os("VECLIFT_SHOW").is_some() {
        eprintln!("{case}");
    }
    if let Err(why) = case.check(&Jit::new().threads(1), dice.pick(&[Side::End, Side::Start])) {
        panic!("{why}\n{case}");
    }
});
