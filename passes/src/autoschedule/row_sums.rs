//! Sums a large image with its channels last row by row, and then the rows.
//!
//! ```text
//! sum[c] += x[h, w, c]
//!   =>
//! rows[h, c] += x[h, w, c]
//! sum[c] += rows[h, c]
//! ```
//!
//! The first op can follow the one that makes the image, block by block and on the same thread.

use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::{CombiningKind, IteratorKind, memref};
use veclift_ir::{
    AffineExpr, AffineMap, Cursor, Module, OpId, Remark, Rewriter, Target, Value, Values,
};

use crate::analysis::Aliases;
use crate::nest::Nest;
use crate::nest::slices::rebuild;
use crate::nest::vectorize::CACHE_LINE;
use crate::query::structured;

/// With fewer pixels in a row, the sums of the rows would not be much smaller than the image.
const SHORTEST_ROW: i64 = 16;

/// An image that takes less than this share of L2 is still near when it is complete.
const IMAGES_IN_L2: i64 = 4;

pub fn split(rw: &mut Rewriter, op: OpId, target: &Target) {
    let Some((image, loops)) = summed_image(rw, op, target) else { return };
    let fields = Structured { named: None, ..structured(rw, op).clone() };
    let [.., row, column, _] = loops[..] else { unreachable!("an image has three loops") };
    let kept: Vec<_> = loops.iter().copied().filter(|&dim| dim != column).collect();
    let start = rw.previous(op).filter(|&start| is_fill(rw, start));

    let mut sizes = rw.before(op).sizes(image);
    sizes.remove(loops.len() - 2);
    let scalar = rw.scalar(image);
    let rows = rw.alloc(&sizes, scalar.into());
    let zero = rw.number(CombiningKind::Add.neutral(scalar));
    rw.fill(zero, rows);
    let mut along_rows = fields.clone();
    along_rows.outputs[0] = rows;
    along_rows.maps[fields.inputs.len()] = AffineMap::projection(loops.len(), kept.iter().copied());
    along_rows.iterators[row] = IteratorKind::Parallel;
    rebuild(rw, op, along_rows);

    // The body also has an argument for each input that only gives sizes, as a pooling's window does.
    let mut maps = vec![AffineMap::identity(kept.len()); fields.inputs.len()];
    let position = |dim| kept.iter().position(|&it| it == dim).map_or(0.into(), AffineExpr::dim);
    let renaming = AffineMap::new(kept.len(), 0, (0..loops.len()).map(position));
    maps.push(fields.output_maps()[0].after(&renaming));
    let inputs = Values::from_elem(rows, fields.inputs.len());
    let iterators = kept.iter().map(|&dim| fields.iterators[dim]).collect();
    let total = rebuild(rw, op, Structured { inputs, maps, iterators, ..fields });
    if let Some(start) = start {
        rw.move_to(start, Cursor::Before(total));
    }
    let span = rw.span(op);
    rw.remark(|| Remark::applied("vectorize", span, "sums each row of the image first"));
    rw.erase(op);
}

/// The image that `op` sums over its pixels, and the loop along each of its dimensions.
fn summed_image(module: &Module, op: OpId, target: &Target) -> Option<(Value, Vec<usize>)> {
    let fields = structured(module, op);
    if fields.outputs.len() != 1 || fields.loop_count() < 3 || module.children(op).count() != 2 {
        return None;
    }
    // The body runs again on the rows' sums, so it must neither negate nor multiply its term.
    module.get::<Arith>(module.children(op).next()?).filter(|step| step.op == ArithOp::AddF)?;
    let nest = Nest::typed(module, op, false);
    let [image] = &nest.main.inputs[..] else { return None };
    module.defined_by::<memref::Alloc>(image.value)?;
    let loops: Vec<_> = image.indexing.map.plain_dims().collect();
    let [.., row, column, channel] = loops[..] else { return None };
    let [rows, columns, channels] = [row, column, channel].map(|dim| nest.extents[dim].in_type());
    let scalar = module.scalar(image.value);
    let pixel_bytes = channels.checked_mul(scalar.bytes() as i64)?;
    let is_large = columns >= SHORTEST_ROW
        && pixel_bytes >= CACHE_LINE
        && rows.checked_mul(columns)?.checked_mul(pixel_bytes)?
            > target.l2_bytes as i64 / IMAGES_IN_L2;
    let is_plain_sum = image.indexing.map.is_permutation()
        && nest.reduction_loops().eq([row.min(column), row.max(column)])
        && !nest.float_sums(module).is_empty()
        && fields
            .operands()
            .all(|(it, _)| module.ty(it).is_memref() && module.scalar(it) == scalar);
    let is_apart = || !Aliases::default().may_alias(module, image.value, fields.outputs[0]);
    (is_large && is_plain_sum && is_apart()).then_some((image.value, loops))
}

/// Whether `op` starts the sums that follow it.
fn is_fill(module: &Module, op: OpId) -> bool {
    let (Some(fill), Some(next)) = (module.get::<Structured>(op), module.next(op)) else {
        return false;
    };
    fill.outputs == structured(module, next).outputs
        && fill.inputs.iter().all(|&input| module.ty(input).is_scalar())
        && module.children(op).count() == 1
}
