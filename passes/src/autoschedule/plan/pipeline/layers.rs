//! The blocks of a pipeline through the layers of a network: a window over pixels whose channels
//! lie together, with the contraction before it and the one after it.
//!
//! A contraction is too dear to compute twice, so the blocks take one of two forms.
//!
//! ```text
//! for c in 0..576 by 48:                  for s in 0..56 by 4:
//!   wide[.., c..] = x * w[.., c..]          move the last 2 rows of `wide` to its top
//!   y[.., c..] = depthwise(wide)            wide[2..6] = x[s + 1..s + 5] * w
//!   mean[c..] = sum(y[.., c..])             y[s..s + 4] = depthwise(wide) * v
//! ```
//!
//! Blocks of channels have nothing in common, but a contraction that sums over the channels cannot
//! join them. Blocks of rows *roll*: each takes the rows that it shares from the one before it.

use veclift_ir::{AffineExpr, Module, Target, Value};

use super::windows::{self, Place};
use super::{Blocks, Buffers, Kernel, blocks, buffers};
use crate::analysis::{Aliases, Indices, root_of};
use crate::autoschedule::plan::contraction::factors::{factors, plain_operand};
use crate::autoschedule::plan::contraction::is_contraction;
use crate::autoschedule::plan::rows::{self, leading_loops};
use crate::autoschedule::plan::{Size, Split};
use crate::nest::vectorize::CACHE_LINE;
use crate::nest::{Nest, Operand, Stage};
use crate::numbers::div_ceil;

/// Keeps the search linear: two pads and a contraction lie ahead of the window.
const MOST_KERNELS: usize = 16;

/// How many cache lines of each pixel a block of channels takes, best first. These are the widths
/// that suit a micro-kernel.
const CHANNEL_LINES: [i64; 3] = [3, 4, 2];

/// Fewer blocks of channels would leave threads idle.
const FEWEST_BLOCKS: i64 = 4;

/// A contraction reads its weights for each block, which takes this many pixels to repay.
const FEWEST_PIXELS: i64 = 32;

/// The pipeline at the start of `kernels`, if there is one and it pays: its buffers and its blocks.
pub fn plan(
    module: &Module,
    aliases: &mut Aliases,
    kernels: &[Kernel],
    target: &Target,
) -> Option<(Buffers, Blocks)> {
    let can_join = |kernel: &&Kernel| kernel.is_reorderable() && kernel.edges.is_none();
    let kernels = &kernels[..kernels.iter().take(MOST_KERNELS).take_while(can_join).count()];
    around_window(module, aliases, kernels, target)
        .or_else(|| before_convolution(module, aliases, kernels, target))
}

/// A dense convolution with the kernels that copy its image into a padded one, of which only a few
/// rows then ever exist.
fn before_convolution(
    module: &Module,
    aliases: &mut Aliases,
    kernels: &[Kernel],
    target: &Target,
) -> Option<(Buffers, Blocks)> {
    let last = kernels.iter().position(|kernel| kernel.nest.has_reduction())?;
    let nest = &kernels[last].nest;
    let image = nest.main.inputs.iter().find(|input| !input.is_whole)?;
    let channel = leading_loops(module, nest.last_output()).last()?;
    if last == 0 || image.uses(channel) || !is_contraction(module, nest) {
        return None;
    }
    let kernels = &kernels[..=last];
    let buffers = Buffers::of(module, aliases, kernels)?;
    if !buffers.temporaries.contains(&root_of(module, image.value)) {
        return None;
    }
    let blocks = blocks(module, kernels, &buffers, last, Form::Rows, target)?;
    Some((buffers, blocks))
}

fn around_window(
    module: &Module,
    aliases: &mut Aliases,
    kernels: &[Kernel],
    target: &Target,
) -> Option<(Buffers, Blocks)> {
    let window = kernels.iter().position(|kernel| slides_over_pixels(module, kernel))?;
    let contracts = |index: &usize| is_contraction(module, &kernels[*index].nest);
    let producers = (0..window).filter(contracts).count();
    let consumer = (window + 1..kernels.len()).find(contracts);
    let sum = Some(window + 1).filter(|&next| {
        consumer != Some(next) && kernels.get(next).is_some_and(|it| it.nest.has_reduction())
    });
    let consumer = consumer.filter(|&last| narrows(module, &kernels[last].nest));

    // The position of the last kernel, in the order of preference.
    let (channels, rows) = match producers {
        0 => (vec![], vec![consumer]),
        1 => (vec![sum, Some(window)], vec![consumer, sum, Some(window)]),
        _ => return None,
    };
    let channels = channels.into_iter().flatten().map(|last| (last, Form::Channels));
    let rows = rows.into_iter().flatten().map(|last| (last, Form::Rows));
    channels.chain(rows).find_map(|(last, form)| {
        let kernels = &kernels[..=last];
        let buffers = Buffers::of(module, aliases, kernels)?;
        let blocks = blocks(module, kernels, &buffers, window, form, target)?;
        Some((buffers, blocks))
    })
}

enum Form {
    Channels,
    Rows,
}

/// Whether a kernel reads a temporary through a window that stands still along the lanes.
pub fn slides_over_pixels(module: &Module, kernel: &Kernel) -> bool {
    let slides = |input: &Operand| {
        let Some((channel, pixel)) = input.indexing.map.results().split_last() else {
            return false;
        };
        pixel.iter().any(is_compound)
            && channel.as_dim().is_some_and(|dim| !kernel.nest.is_reduction(dim))
            && buffers::is_fresh(module, root_of(module, input.value), kernel)
    };
    kernel.nest.main.inputs.iter().any(slides)
        && kernel.nest.has_reduction()
        && !is_contraction(module, &kernel.nest)
}

fn is_compound(index: &AffineExpr) -> bool {
    matches!(index, AffineExpr::Binary(..))
}

/// Whether a contraction takes each pixel by itself, and gives it no more channels. One that widens
/// is better off with what reads its result.
fn narrows(module: &Module, nest: &Nest) -> bool {
    let channels = leading_loops(module, nest.last_output()).last();
    nest.main.inputs.iter().all(|input| input.is_whole)
        && nest.points(channels.into_iter()) <= nest.points(nest.reduction_loops())
}

/// The blocks, if they pay. `window` is the position of the kernel that slides.
fn blocks(
    module: &Module,
    kernels: &[Kernel],
    buffers: &Buffers,
    window: usize,
    form: Form,
    target: &Target,
) -> Option<Blocks> {
    let nest = &buffers.nests[window];
    let indices = || nest.main.inputs.iter().flat_map(|input| input.indexing.map.results());
    let is_still = |&dim: &usize| !indices().any(|it| is_compound(it) && it.uses_dim(dim));
    let loops: Vec<_> = leading_loops(module, nest.last_output()).collect();
    let batches = loops.iter().position(|dim| !is_still(dim))?;
    let (&channels, plane) = loops[batches..].split_last()?;
    let layers = Layers {
        module,
        kernels,
        buffers,
        target,
        images: nest.points(loops[..batches].iter().copied()).max(1),
        batches,
        plane: plane.iter().map(|&dim| Size::extent(module, nest, dim)).collect(),
        pixels: nest.points(plane.iter().copied()),
    };
    let channels = module.known(nest.extents[channels])?;
    let line = CACHE_LINE / module.scalar(nest.last_output().value).bytes() as i64;
    if layers.pixels < FEWEST_PIXELS || channels < line {
        return None;
    }
    match form {
        Form::Channels => layers.of_channels(channels, line),
        Form::Rows => layers.of_rows(),
    }
}

struct Layers<'a> {
    module: &'a Module,
    kernels: &'a [Kernel],
    buffers: &'a Buffers,
    target: &'a Target,
    /// How many leading loops count images, and their estimated number.
    batches: usize,
    images: i64,
    /// The sizes of one image of the window's result, and their estimated product.
    plane: Vec<Size>,
    pixels: i64,
}

impl Layers<'_> {
    fn of_channels(&self, channels: i64, line: i64) -> Option<Blocks> {
        if self.plane.iter().any(|size| size.fixed().is_none()) {
            return None;
        }
        let fits = |width: i64| {
            let count = channels / width;
            channels % width == 0
                && count >= FEWEST_BLOCKS
                && self.image_bytes() / count <= self.target.l2_bytes as i64 / 2
        };
        let width = CHANNEL_LINES.into_iter().map(|lines| lines * line).find(|&it| fits(it))?;
        self.cut(Place::Last, width.into(), |factor| plain_operand(factor).is_some())
    }

    fn of_rows(&self) -> Option<Blocks> {
        let room = self.target.l2_bytes as i64 / 2;
        if self.image_bytes() <= room {
            return None;
        }
        let pixels = (room / (self.image_bytes() / self.pixels).max(1)).max(FEWEST_PIXELS);
        let (rows, row) = self.plane.split_first()?;
        let width = row.iter().fold(Size::ONE, |width, size| &width * size).at_least(1);
        let fewest = rows.blocks_of((&Size::from(pixels) / width).at_least(1));
        // Threads share a power of two most evenly, and else an even number.
        let count = match fewest.fixed() {
            Some(fewest) => ((fewest as u64).next_power_of_two() as i64).into(),
            None => &fewest.div_ceil(2) * 2,
        };
        let blocks = self.cut(Place::Leading(self.batches), rows.share(&count, 1), |_| true)?;
        can_roll(self.buffers).then_some(Blocks { rolls: true, ..blocks })
    }

    /// The estimated size of what the kernels touch for one image.
    fn image_bytes(&self) -> i64 {
        blocks::total_bytes(self.module, self.buffers.nests.iter()) / self.images
    }

    /// Blocks of one image and about `size` steps at `place`. Each of them reads one factor of each
    /// contraction whole, which has to stay in the cache and to pass `test`.
    fn cut(&self, place: Place, size: Size, test: impl Fn(&Stage) -> bool) -> Option<Blocks> {
        let Self { module, kernels, buffers, .. } = *self;
        let mut indices = Indices::default();
        let places = (0..self.batches).map(Place::Leading).chain([place]);
        let levels: Vec<_> = places
            .map(|place| windows::level(module, &mut indices, kernels, buffers, place))
            .collect::<Option<_>>()?;
        let (inner, outer) = levels.split_last()?;
        for (nest, window) in buffers.nests.iter().zip(&inner.windows) {
            let Some(factors) = factors(module, nest) else { continue };
            let dim = window.dim?;
            // A batch of products has versions by size, so its sums could depend on the threads.
            if nest.parallel_loops().any(|dim| factors.iter().all(|factor| factor.uses(dim))) {
                return None;
            }
            let whole = factors.iter().find(|factor| !factor.uses(dim))?;
            let bytes = |input| rows::bytes(module, nest, input, &[]);
            let bytes = whole.inputs.iter().map(bytes).fold(0, i64::saturating_add);
            let images = if place == Place::Last { self.images } else { 1 };
            if bytes / images > self.target.l2_bytes as i64 / 4 || !test(whole) {
                return None;
            }
        }
        let mut splits: Vec<_> = outer.iter().map(|level| Split::of_loop(level.dim, 1)).collect();
        // The rows that roll must not lie where they go.
        splits.push(Split::of_loop(inner.dim, size.at_least(inner.overlap).named("rows")));
        Some(Blocks { levels, splits, rolls: false })
    }
}

/// Whether the rows that a block leaves in each temporary are still as the next one would read them.
fn can_roll(buffers: &Buffers) -> bool {
    buffers.temporaries.iter().all(|&temporary| {
        let writes = |nest: &Nest| {
            nest.stages().flat_map(|stage| &stage.outputs).any(|it| it.value == temporary)
        };
        let mut from_first_reader = buffers.nests.iter().skip_while(|nest| {
            writes(nest) || nest.operands().all(|operand| operand.value != temporary)
        });
        !from_first_reader.any(writes)
    })
}

/// The innermost dimension of a temporary with a size that starts each pixel on a cache line, unless
/// its own size does.
pub fn aligned_channels(module: &Module, temporary: Value) -> Option<(usize, Size)> {
    let (&channels, pixel) = module.ty(temporary).shape().split_last()?;
    let line = CACHE_LINE / module.scalar(temporary).bytes() as i64;
    let is_ragged = channels > line && channels % line != 0;
    is_ragged.then(|| (pixel.len(), (div_ceil(channels, line) * line).into()))
}
