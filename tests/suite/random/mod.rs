//! Random programs of linalg ops, and the comparison of everything that can run them.
//! The fuzz targets use this folder too.

mod body;
mod case;
mod generics;
mod pages;

pub use case::{Case, Input, Number};
pub use generics::{generate, generate_with};
pub use pages::Side;
