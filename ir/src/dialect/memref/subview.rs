//! Windows of a buffer.

use super::layout;
use crate::dialect::prelude::*;

op_struct! {
    /// A window, possibly without some dimensions of size 1.
    pub struct SubView = "memref.subview" {
        pub source: Value,
        pub slice: Slice,
    }
    syntax "$source$slice $attrs : $type(source) to $result"
}

impl Definition for SubView {
    view_source!(source);
    sizes!(Window(slice));

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, result) = (v.memref(self.source)?, v.memref(v.result_value()?)?);
        let kept = v.window(source, &self.slice, result)?;
        v.view_layout(result, &layout::of_window(&v.strided(source)?, &self.slice, &kept))
    }

    simplify!(rewrites: [with_constants], folds: [of_everything]);
}
