//! torch-mlir writes a crop as a `tensor.pad` by a negative amount, which MLIR gives no meaning.
//!
//! ```text
//! %r = tensor.pad %x low[-1] high[2]    =>    %r = tensor.pad %x[1:] low[0] high[2]
//! ```

use crate::prelude::*;

pub fn is_crop(module: &Module, op: OpId) -> bool {
    let cuts = |pad: &tensor::Pad| pad.low.iter().chain(&pad.high).any(|&it| cut(it) < 0);
    module.get(op).is_some_and(cuts)
}

pub fn translate(rw: &mut Rewriter, op: OpId) {
    let mut pad = rw.get::<tensor::Pad>(op).expect("a pad").clone();
    let mut kept = Slice::corner(shape_of(rw, pad.source));
    for dim in 0..kept.sizes.len() {
        kept.offsets[dim] = rw.sub(0, cut(pad.low[dim]));
        for amount in [&mut pad.low[dim], &mut pad.high[dim]] {
            if cut(*amount) < 0 {
                kept.sizes[dim] = rw.add(kept.sizes[dim], *amount);
                *amount = Mixed::Static(0);
            }
        }
    }
    pad.source = rw.window(pad.source, kept);
    rw.update(op, |fields| *fields = pad);
}

/// An amount that is spelt as a negative number, or else 0.
fn cut(amount: Mixed) -> i64 {
    if let Mixed::Static(number) = amount { number.min(0) } else { 0 }
}
