//! What all random tests share: one source of choices, and one way to name a case.
//!
//! A random test is a function that takes [`Dice`], makes a program from their choices, and panics
//! if the program goes wrong. `cargo test` calls it through [`for_each_seed`], and a fuzz target
//! with [`Dice::steered`].
//!
//! | variable | meaning |
//! |---|---|
//! | `VECLIFT_SEED` | the first seed, instead of 0 |
//! | `VECLIFT_CASES` | how many seeds each test tries, instead of its own number |
//! | `VECLIFT_SHOW` | if set, each case is printed before it runs, which finds one that crashes |

mod dice;
mod seeds;

pub use dice::Dice;
pub use seeds::for_each_seed;
