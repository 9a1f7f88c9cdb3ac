//! Finds concatenations, and inserts their parts in the order in which these are computed.
//!
//! ```text
//! %skip = ..    %up = ..                      %skip = ..    %up = ..
//! %a = insert %up into %empty[0:64]      =>   %a = insert %skip into %empty[64:96]
//! %b = insert %skip into %a[64:96]            %b = insert %up into %a[0:64]
//! ```
//!
//! Each part can then be computed in its window, and the whole in a window of something larger.

use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::dialect::tensor::{Empty, InsertSlice};
use veclift_ir::*;

/// A part with shorter runs of neighbouring elements would be slow to read in its window.
const LEAST_RUN: i64 = 16;

#[derive(Default)]
pub struct Concats {
    pub insertions: FxHashSet<OpId>,
    /// The `tensor.empty` that each whole starts from.
    pub starts: FxHashMap<Value, OpId>,
}

pub fn order(rw: &mut Rewriter, ops: &[OpId]) -> Concats {
    let mut concats = Concats::default();
    for &start in ops {
        let Some(chain) = chain_from(rw, start).filter(|chain| tiles(rw, chain)) else { continue };
        let (last, block) = (chain[chain.len() - 1], rw.block_of(start));
        let mut parts: Vec<_> =
            chain.iter().filter_map(|&op| rw.get::<InsertSlice>(op)).cloned().collect();
        let producer =
            |part: &InsertSlice| rw.defining_op(part.source).filter(|&op| rw.block_of(op) == block);
        let compare = |a: &InsertSlice, b: &InsertSlice| match (producer(a), producer(b)) {
            (Some(a), Some(b)) => rw.is_before(b, a).cmp(&rw.is_before(a, b)),
            (a, b) => a.is_some().cmp(&b.is_some()),
        };
        if !parts.is_sorted_by(|a, b| compare(a, b).is_le()) {
            parts.sort_by(compare);
            for (&op, part) in chain.iter().zip(parts) {
                if op != last {
                    rw.move_to(op, Cursor::Before(last));
                }
                rw.update(op, |it: &mut InsertSlice| {
                    (it.source, it.slice) = (part.source, part.slice)
                });
            }
        }
        concats
            .starts
            .extend(rw.defining_op(rw.operands(start)[1]).map(|op| (rw.result(last), op)));
        concats.insertions.extend(chain);
    }
    concats
}

/// The insertions of one block that follow each other from `start`, which is into an empty tensor.
fn chain_from(module: &Module, start: OpId) -> Option<Vec<OpId>> {
    if module.is_erased(start) {
        return None;
    }
    module.defined_by::<Empty>(module.get::<InsertSlice>(start)?.dest)?;
    let mut chain = vec![start];
    while let &[Use { op, position: 1 }] = module.uses(module.result(chain[chain.len() - 1]))
        && module.is::<InsertSlice>(op)
        && module.block_of(op) == module.block_of(start)
    {
        chain.push(op);
    }
    (chain.len() > 1).then_some(chain)
}

/// Whether the windows lie side by side along one dimension, and fill the whole.
fn tiles(module: &Module, chain: &[OpId]) -> bool {
    let shape = module.ty(module.result(chain[0])).shape();
    let slices =
        || chain.iter().filter_map(|&op| module.get::<InsertSlice>(op)).map(|it| &it.slice);
    let is_cut = |&dim: &usize| slices().any(|slice| slice.offsets[dim] != Mixed::Static(0));
    let Some(dim) = (0..shape.len()).find(is_cut) else { return false };
    let mut end = 0;
    for Slice { offsets, sizes, strides } in slices() {
        let is_whole =
            |at: usize| offsets[at] == Mixed::Static(0) && sizes[at].in_type() == shape[at];
        let run = sizes[dim..].iter().map(|size| size.in_type()).fold(1, static_product);
        if offsets[dim] != Mixed::Static(end)
            || sizes[dim].in_type() == DYNAMIC
            || (0..LEAST_RUN).contains(&run)
            || strides.iter().any(|&stride| stride != Mixed::Static(1))
            || !(0..shape.len()).all(|at| at == dim || is_whole(at))
        {
            return false;
        }
        end = end.saturating_add(sizes[dim].in_type());
    }
    end == shape[dim]
}
