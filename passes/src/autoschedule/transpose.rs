//! Gives a nest a transposed copy of one of its inputs.
//!
//! ```text
//! c[m, n] += a[k, m] * b[k, n]
//!   =>
//! t[m, k] = a[k, m]
//! c[m, n] += t[m, k] * b[k, n]
//! ```

use veclift_ir::{AffineMap, Remark, Rewriter, Values};

use super::plan::contraction::Transposition;
use crate::nest::{Indexing, Nest, Operand, Stage};

/// Lets `nest` read a new buffer, and returns the nest that has to fill that first.
pub fn apply(rw: &mut Rewriter, nest: &mut Nest, transposition: &Transposition) -> Nest {
    let Transposition { element, loops } = transposition;
    let mut inputs = nest.main.inputs.iter_mut();
    let input = inputs.find(|input| input.element == Some(*element)).expect("an input to copy");
    let position = |&dim: &usize| input.indexing.map.position_of(dim).expect("a plain index");
    let sizes: Vec<_> = loops.iter().map(|dim| rw.size(input.value, position(dim))).collect();
    let buffer = rw.alloc(&sizes, rw.ty(input.value).element());
    let map = AffineMap::projection(nest.extents.len(), loops.iter().copied());
    let transposed = Operand::new(buffer, map);
    let original =
        std::mem::replace(input, Operand { element: Some(*element), ..transposed.clone() });

    let span = nest.main.span;
    rw.remark(|| {
        Remark::applied("vectorize", span, "a factor is transposed ahead of the contraction")
    });

    let stage = Stage {
        inputs: vec![original],
        outputs: vec![transposed],
        ops: Default::default(),
        yields: Values::from_slice(&[*element]),
        positions: Indexing::new(AffineMap::new(nest.extents.len(), 0, [])),
        is_disjoint: false,
        span,
    };
    let mut copy = Nest::around(nest.extents.clone(), stage, false);
    copy.keep_loops(loops);
    copy.extents = sizes;
    copy
}
