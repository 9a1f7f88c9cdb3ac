//! The tile of a window that slides, as in a depthwise convolution or a pooling.
//!
//! Its loads are what is scarce, since most straddle two cache lines. So the tile is tall, and the
//! loop that slides down its rows is innermost, where they share what they read.
//!
//! Where the lanes are channels, the rows of a tile are neighbouring pixels. Tiles then follow each
//! other down the image, so that each finds all but one line of its window in L1.

use smallvec::smallvec;
use veclift_ir::{Module, Target};

use super::UNROLLED_STEPS;
use crate::autoschedule::plan::contraction::exceeds_l2;
use crate::nest::Nest;
use crate::nest::vectorize::{Rest, Strip, Tiling};
use crate::numbers::div_ceil;

/// A tile grows wider than one register only while this many rows share their loads.
const FEWEST_ROWS: i64 = 6;

/// For a weight, and for loads that are yet to be shuffled.
const SPARE_REGISTERS: i64 = 4;

/// Changes the tiling of a nest that has such a window. `lanes` of its values fill a register.
pub fn reshape(module: &Module, nest: &Nest, tiling: &mut Tiling, lanes: i64, target: &Target) {
    let (parallel, reductions) = tiling.order.split_at(nest.parallel_loops().count());
    let (&[.., rows, along], Some(&columns)) = (parallel, tiling.strips.last()) else { return };
    if columns.dim != along
        || nest.accumulators().count() != 1
        || nest.main.tables(module).next().is_some()
        || nest.main.outputs[0].stride(module, along) != 1
        || !nest.admits_lanes(rows, [along].into_iter())
    {
        return;
    }
    let slides = |&window: &usize| {
        let mut inputs = nest.main.inputs.iter().filter(|input| input.uses(along));
        nest.extents[window].in_type() <= tiling.unroll
            && inputs.any(|input| nest.slide(input, rows, window).is_some())
    };
    let Some(position) = reductions.iter().rposition(slides) else { return };
    if position + 1 < reductions.len() && nest.combining_kinds(module).is_none() {
        return;
    }
    let depth = parallel.len();
    let slides_along = |dim: usize| {
        let mut inputs = nest.main.inputs.iter();
        inputs.any(|input| reductions.iter().any(|&it| nest.slide(input, dim, it).is_some()))
    };
    let has_channels = !slides_along(along) && depth > 2 && slides_along(parallel[depth - 3]);
    let is_large = nest.main.inputs.iter().any(|input| exceeds_l2(module, input, target));
    let is_long = nest.points(nest.reduction_loops()) > UNROLLED_STEPS;
    let has_weights = nest.main.inputs.iter().any(|input| input.uses(along) && !input.uses(rows));
    let window = tiling.order.remove(depth + position);
    tiling.order.push(window);
    tiling.slides = true;

    // Each accumulator has a row of the input beside it, which the next step reads again.
    let registers = target.vector_registers() as i64;
    let mut accumulators = (registers - SPARE_REGISTERS) / 2;
    let mut across = accumulators / FEWEST_ROWS;
    // No prefetcher follows a walk down the image. A long window hides that, and a short one gains
    // from it only if its weights stay near and its image is in L2.
    if has_channels && (is_long || has_weights && !is_large) {
        tiling.order[depth - 3..depth].rotate_left(1);
        // Nothing is shuffled, and each register across needs weights of its own.
        accumulators = registers / 2 - 1;
        across = accumulators / 2 / nest.steps(rows);
    } else if !has_channels {
        tiling.unroll = nest.extents[window].in_type();
    }
    let across = div_ceil(columns.width, lanes).min(across).max(1);
    let extent = nest.steps(rows);
    let mut height = accumulators / across;
    if module.known(nest.extents[rows]).is_some() {
        height = div_ceil(extent, div_ceil(extent, height));
    }
    tiling.strips = smallvec![
        Strip { dim: rows, width: height, rest: Rest::Narrower(1) },
        Strip { width: columns.width.min(across * lanes), ..columns },
    ];
}
