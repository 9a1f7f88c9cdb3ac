//! The source of a generator's choices.

use std::fmt::Display;
use std::io::{self, Write};
use std::ops::RangeInclusive;

/// Makes choices from a seed, or from a fuzzer's bytes.
pub struct Dice {
    steering: std::vec::IntoIter<u8>,
    seed: u64,
    rng: fastrand::Rng,
    /// What [`Dice::show`] was given.
    pub(crate) shown: String,
}

impl Dice {
    pub fn seeded(seed: u64) -> Dice {
        let rng = fastrand::Rng::with_seed(seed);
        Dice { steering: Vec::new().into_iter(), seed, rng, shown: String::new() }
    }

    /// Follows the bytes, and after the last one a fixed seed.
    pub fn steered(bytes: &[u8]) -> Dice {
        Dice { steering: Vec::from(bytes).into_iter(), ..Dice::seeded(0) }
    }

    /// Records the program that the choices have made, for the report of a failure.
    pub fn show(&mut self, program: impl Display) {
        self.shown = program.to_string();
        if std::env::var_os("VECLIFT_SHOW").is_some() {
            // Unlike `eprintln!`, this is not captured, and so outlives a crash.
            let _ = writeln!(io::stderr(), "// seed {}\n{program}", self.seed);
        }
    }

    /// Every other choice is made from this one. It takes only as many of a fuzzer's bytes as it
    /// needs, so that a change to one byte changes one choice.
    fn up_to(&mut self, most: u64) -> u64 {
        if self.steering.len() == 0 {
            return self.rng.u64(..=most);
        }
        let bytes = (u64::BITS - most.leading_zeros()).div_ceil(8);
        let mut number = 0;
        for byte in self.steering.by_ref().take(bytes as usize) {
            number = number << 8 | u64::from(byte);
        }
        most.checked_add(1).map_or(number, |count| number % count)
    }

    pub fn bits(&mut self) -> u64 {
        self.up_to(u64::MAX)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        assert!(bound > 0, "there is nothing to choose from");
        self.between(0, bound - 1)
    }

    /// Both ends are included.
    pub fn between(&mut self, least: usize, most: usize) -> usize {
        assert!(least <= most, "there is nothing to choose from");
        least + self.up_to((most - least) as u64) as usize
    }

    pub fn integer(&mut self, range: RangeInclusive<i64>) -> i64 {
        assert!(!range.is_empty(), "there is nothing to choose from");
        let (least, most) = range.into_inner();
        least.wrapping_add_unsigned(self.up_to(most.abs_diff(least)))
    }

    /// At least 0, and below 1.
    pub fn fraction(&mut self) -> f64 {
        let steps = 1 << f64::MANTISSA_DIGITS;
        self.up_to(steps - 1) as f64 / steps as f64
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub fn flip(&mut self) -> bool {
        self.one_in(2)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// `None` if there are no choices.
    pub fn try_pick<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        (!choices.is_empty()).then(|| self.pick(choices))
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for end in (1..items.len()).rev() {
            items.swap(end, end - self.below(end + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fuzzer_reaches_both_ends_of_a_range_of_any_width() {
        let mut dice = Dice::steered(&[0, 6, 3, 231, 255, 255, 255, 255, 255, 255, 255, 255, 1]);
        assert_eq!([dice.integer(-3..=3), dice.integer(-3..=3)], [-3, 3]);
        assert_eq!(dice.below(1000), 999);
        assert_eq!(dice.integer(i64::MIN..=i64::MAX), i64::MAX);
        assert_eq!(dice.pick(&["only"]), "only");
        assert!(dice.flip());
        assert_eq!(dice.bits(), Dice::seeded(0).bits());
    }
}
