//! Runs a random test on its seeds.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::Dice;

/// After this many, further failures would only repeat them.
const MAX_FAILURES: usize = 5;

/// Runs `test` on as many seeds as `cases`, unless the environment asks for others, and returns
/// what it gave for each.
///
/// # Panics
/// If the test does for any seed, and then with the variables that repeat it.
#[track_caller]
pub fn for_each_seed<T>(cases: usize, test: impl FnMut(&mut Dice) -> T) -> Vec<T> {
    let first = variable("VECLIFT_SEED").unwrap_or(0);
    let cases = variable("VECLIFT_CASES").unwrap_or(cases as u64);
    run(first..first.saturating_add(cases), test)
}

fn variable(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("expected a number in {name}, found `{text}`")))
}

#[track_caller]
fn run<T>(seeds: Range<u64>, mut test: impl FnMut(&mut Dice) -> T) -> Vec<T> {
    let mut outcomes = Vec::new();
    let mut failed = Vec::new();
    for seed in seeds {
        let mut dice = Dice::seeded(seed);
        match catch_unwind(AssertUnwindSafe(|| test(&mut dice))) {
            Ok(outcome) => outcomes.push(outcome),
            Err(_) => {
                eprintln!("that was seed {seed}:\n{}", dice.shown);
                failed.push(seed);
            }
        }
        if failed.len() == MAX_FAILURES {
            break;
        }
    }
    if let Some(first) = failed.first() {
        panic!("seeds {failed:?} fail; VECLIFT_SEED={first} VECLIFT_CASES=1 repeats the first");
    }
    outcomes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "seeds [7] fail; VECLIFT_SEED=7 VECLIFT_CASES=1")]
    fn a_failure_names_its_seed() {
        let unlucky = Dice::seeded(7).bits();
        run(5..10, |dice| assert_ne!(dice.bits(), unlucky));
    }
}
