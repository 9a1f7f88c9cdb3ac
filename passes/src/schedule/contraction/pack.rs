//! Copies blocks of the factors into the order in which tiles read them.
//!
//! A copy is a nest like any other, so it is vectorized, transposed in registers where the operand
//! lies the other way, and evaluates the elementwise ops that make the factor.

use veclift_ir::dialect::{IntPredicate, memref, vector};
use veclift_ir::*;

use super::plan::Plan;
use crate::build::collapse;
use crate::linalg::nest::{Access, Nest, Stage};
use crate::linalg::vectorize::{State, repeat};
use crate::schedule::streaming::build_serial;

/// A buffer as packing fills it, and as tiles read it. They differ only for pairs, where the
/// `i16`s of two steps are read as one `i32`.
#[derive(Clone, Copy)]
pub struct Packed {
    pub elements: Value,
    pub words: Value,
}

impl Packed {
    /// `paired` is the dimension that holds the innermost steps of the depth.
    pub fn allocate(rw: &mut Rewriter, plan: &Plan, sizes: &[Mixed], paired: usize) -> Self {
        if !plan.in_pairs {
            let buffer = rw.alloc(sizes, plan.scalar.into());
            return Self { elements: buffer, words: buffer };
        }
        let (mut word_sizes, mut element_sizes) = (sizes.to_vec(), sizes.to_vec());
        word_sizes[paired] = rw.div_ceil(sizes[paired], 2);
        element_sizes[paired] = rw.mul(word_sizes[paired], 2);
        // The allocation multiplies the sizes, since it fails where their product would wrap.
        let bytes = rw.alloc(&[&word_sizes[..], &[4.into()]].concat(), Scalar::I8.into());
        let source = collapse(rw, bytes, vec![(0..=sizes.len()).collect()]);
        let byte_shift = rw.index(0);
        let mut view = |sizes: &[Mixed], scalar: Scalar| {
            let shape: Shape = sizes.iter().map(|size| size.in_type()).collect();
            let sizes = sizes.iter().filter_map(|size| size.as_value()).collect();
            rw.value(memref::View { source, byte_shift, sizes }, Type::memref(&shape, scalar))
        };
        Self { elements: view(&element_sizes, Scalar::I16), words: view(&word_sizes, Scalar::I32) }
    }
}

/// A factor alone, on a block of the contraction's points.
pub fn factor_block(
    rw: &mut Rewriter,
    nest: &Nest,
    factor: &Stage,
    starts: &[Mixed],
    extents: &[Mixed],
) -> Nest {
    let mut block = Nest::around(nest.extents.clone(), factor.clone(), nest.freedom);
    for dim in nest.loops() {
        block.narrow(rw, dim, starts[dim], extents[dim]);
    }
    block
}

/// Fills `[row, depth..]`, from row `first`, with a block that spans the depth and at most `row`.
pub fn left(
    rw: &mut Rewriter,
    plan: &Plan,
    mut block: Nest,
    packed: Packed,
    first: Mixed,
    target: &Target,
) {
    let loops = [plan.rows[plan.rows.len() - 1]].into_iter().chain(plan.depth.iter().copied());
    let mut dest = Access::new(packed.elements, AffineMap::projection(block.extents.len(), loops));
    dest.indexing.origin[0] = first;
    block.main.outputs.push(dest);
    build_serial(rw, block, target);
}

/// Fills `[panel, depth.., tile_columns]` with a block that spans the depth and the column.
pub fn right(
    rw: &mut Rewriter,
    plan: &Plan,
    block: &Nest,
    packed: Packed,
    has_rest: bool,
    target: &Target,
) {
    let (columns, width) = (block.extents[plan.column], plan.tile_columns);
    let full_panels = rw.div(columns, width);
    let loops = block.extents.len();
    let dest = |panel: AffineExpr, loops| {
        let inner = plan.depth.iter().chain([&plan.column]).copied().map(AffineExpr::dim);
        Access::new(packed.elements, AffineMap::new(loops, 0, [panel].into_iter().chain(inner)))
    };

    if full_panels != Mixed::Static(0) {
        let mut full = block.clone();
        let split = |dim| match AffineExpr::dim(dim) {
            lane if dim == plan.column => AffineExpr::dim(loops) * width + lane,
            other => other,
        };
        full.main.substitute(&AffineMap::new(loops + 1, 0, (0..loops).map(split)));
        full.extents[plan.column] = width.into();
        full.extents.push(full_panels);
        full.main.outputs.push(dest(AffineExpr::dim(loops), loops + 1));
        build_serial(rw, full, target);
    }
    if has_rest {
        let start = rw.mul(full_panels, width);
        repeat(rw, [start, columns], width, &mut State::new(), |rw, start, _| {
            let rest = match rw.known(columns) {
                Some(columns) => (columns % width).into(),
                None => rw.sub(columns, start),
            };
            let mut last = block.window(rw, plan.column, start, rest);
            let mut panel = dest(0.into(), loops);
            panel.indexing.origin[0] = full_panels;
            last.main.outputs.push(panel);
            if rest.as_value().is_some() && plan.scalar.is_float() {
                clear_panel(rw, plan, &last, target);
            }
            build_serial(rw, last, target);
        });
    }
    if plan.in_pairs {
        let panels = rw.div_ceil(columns, width);
        let extents: Vec<_> =
            [panels].into_iter().chain(plan.depth.iter().map(|&d| block.extents[d])).collect();
        interleave_steps(rw, packed, width, &extents, &mut Vec::new());
    }
}

/// Lanes past the last column are computed and dropped. Stale subnormals in them would be slow.
fn clear_panel(rw: &mut Rewriter, plan: &Plan, last: &Nest, target: &Target) {
    let mut zeros = last.clone();
    zeros.extents[plan.column] = plan.tile_columns.into();
    zeros.main.inputs.clear();
    zeros.main.ops.clear();
    zeros.main.yields[0] = rw.number(Number::zero(plan.scalar));
    build_serial(rw, zeros, target);
}

/// Turns each two rows of a panel into one row of pairs, in place. An odd depth ends in zeros.
fn interleave_steps(
    rw: &mut Rewriter,
    packed: Packed,
    width: i64,
    extents: &[Mixed],
    outer: &mut Vec<Mixed>,
) {
    let (&extent, inner) = extents.split_first().expect("a loop over the depth");
    let steps = if inner.is_empty() { rw.div_ceil(extent, 2) } else { extent };
    repeat(rw, [0.into(), steps], 1, &mut State::new(), |rw, step, _| {
        if !inner.is_empty() {
            outer.push(step);
            return interleave_steps(rw, packed, width, inner, outer);
        }
        let at = |row: Mixed| [&outer[..], &[row, 0.into()]].concat();
        let along_row = AffineMap::minor_identity(outer.len() + 2, 1);
        let first = rw.mul(step, 2);
        let second = rw.add(first, 1);
        let [even, mut odd] = [first, second]
            .map(|row| rw.read(packed.elements, &at(row), along_row.clone(), &[width]));
        if extent.in_type() % 2 != 0 || extent.as_value().is_some() {
            let exists = rw.compare_indices(IntPredicate::Slt, second, extent);
            let zeros = rw.splat(&Type::vector(&[width], Scalar::I16), Number::zero(Scalar::I16));
            odd = rw.select(exists, odd, zeros);
        }
        let source =
            rw.value(vector::Interleave { even, odd }, Type::vector(&[2 * width], Scalar::I16));
        let words = rw.value(vector::BitCast { source }, Type::vector(&[width], Scalar::I32));
        rw.write(words, packed.words, &at(step), along_row);
    });
}
