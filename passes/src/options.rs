//! What the user may switch off.

/// Each switch changes one thing: `hoist: false` keeps the same tiles and the same back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    pub fuse: bool,
    pub collapse: bool,
    pub vectorize: bool,
    pub hoist: bool,
    /// Sums of floats keep their order and their type, and do not fuse with their products.
    pub strict_fp: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { fuse: true, collapse: true, vectorize: true, hoist: true, strict_fp: false }
    }
}
