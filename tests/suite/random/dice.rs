//! The source of a generator's choices.

/// Follows some given bytes, so that a fuzzer can steer, and then a seed.
pub struct Dice {
    steering: std::vec::IntoIter<u8>,
    rng: fastrand::Rng,
}

impl Dice {
    pub fn new(seed: u64, steering: &[u8]) -> Dice {
        Dice { steering: Vec::from(steering).into_iter(), rng: fastrand::Rng::with_seed(seed) }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.steering
            .next()
            .map_or_else(|| self.rng.usize(..bound), |byte| usize::from(byte) % bound)
    }

    pub fn between(&mut self, least: usize, most: usize) -> usize {
        least + self.below(most - least + 1)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for end in (1..items.len()).rev() {
            items.swap(end, end - self.below(end + 1));
        }
    }
}
