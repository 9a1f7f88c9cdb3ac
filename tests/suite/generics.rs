//! Random generics give the same results before and after each pass, and on both back ends.
//!
//! `VECLIFT_CASES` sets how many cases run, and `VECLIFT_SEED` the first one.

use std::panic::{AssertUnwindSafe, catch_unwind};

use veclift::Jit;

use crate::random::{Dice, Side, generate};

/// After this many, further failures would only repeat them.
const MAX_FAILURES: usize = 10;

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().expect("a number"))
}

#[test]
fn random_generics() {
    let (first, count) =
        (setting("VECLIFT_SEED").unwrap_or(0), setting("VECLIFT_CASES").unwrap_or(24));
    let failed: Vec<u64> =
        (first..first + count).filter(|&seed| !passes(seed)).take(MAX_FAILURES).collect();
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
}

fn passes(seed: u64) -> bool {
    let dice = &mut Dice::new(seed, &[]);
    let case = generate(dice);
    let off = dice.pick(&[
        "nothing",
        "nothing",
        "nothing",
        "nothing",
        "fuse",
        "collapse",
        "vectorize",
        "hoist",
        "fp",
    ]);
    let jit =
        Jit::new().fuse(off != "fuse").collapse(off != "collapse").vectorize(off != "vectorize");
    let jit = jit.hoist(off != "hoist").strict_fp(off == "fp").threads(dice.between(1, 2));
    let side = dice.pick(&[Side::End, Side::End, Side::Start]);
    // A fault at a fence ends the process, and then the last of these lines names its case.
    eprintln!("seed {seed}");
    let outcome = catch_unwind(AssertUnwindSafe(|| case.check(&jit, side)));
    let Err(why) = outcome.unwrap_or_else(|_| Err("a panic".into())) else { return true };
    eprintln!("FAILED seed {seed}, with {off} off: {why}\n{case}");
    false
}
