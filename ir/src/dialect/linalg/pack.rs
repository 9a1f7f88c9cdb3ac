//! Conversion to and from tiled layouts.

use crate::dialect::prelude::*;

op_struct! {
    /// Splits `inner_dims` into tiles, which become the last dimensions.
    pub struct Pack = "linalg.pack" {
        pub source: Value,
        pub dest: Value,
        pub padding: Option<Value>,
        pub inner_tiles: Vec<Mixed>,
        pub inner_dims: Shape,
        /// Empty for the identity.
        pub outer_permutation: Shape,
    }
}

impl Definition for Pack {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
        report(Effect::Write(self.dest));
    }
}

op_struct! {
    /// The inverse of packing.
    pub struct Unpack = "linalg.unpack" {
        pub source: Value,
        pub dest: Value,
        pub inner_tiles: Vec<Mixed>,
        pub inner_dims: Shape,
        /// Empty for the identity.
        pub outer_permutation: Shape,
    }
}

impl Definition for Unpack {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
        report(Effect::Write(self.dest));
    }
}
