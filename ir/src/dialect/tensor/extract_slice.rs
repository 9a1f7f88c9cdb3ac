//! Reading a window.

use crate::dialect::prelude::*;

op_struct! {
    /// A window, possibly without some dimensions of size 1.
    pub struct ExtractSlice = "tensor.extract_slice" {
        pub source: Value,
        pub slice: Slice,
    }
    syntax "$source$slice $attrs : $type(source) to $result"
}

impl Definition for ExtractSlice {
    sizes!(Window(slice));

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, result) = (v.tensor(self.source)?, v.tensor(v.result_value()?)?);
        v.window(source, &self.slice, result).map(drop)
    }

    simplify!(rewrites: [with_constants, of_cast], folds: [of_everything, of_insert, of_splat]);
}
