//! Turns a convolution over an input that is stuffed with zeros into a dense one for each phase of
//! its output. That is how exporters write a transposed convolution.
//!
//! ```text
//! %s = insert_slice %x into fill(0) step 2        %y[2q]     = %x[q] * %w[0] + %x[q + 1] * %w[2]
//! %y[o] = sum of %s[o + t] * %w[t]           =>   %y[2q + 1] = %x[q + 1] * %w[1]
//! ```
//!
//! The terms that go are zeros only if the weights are finite, and change nothing only if the sum
//! does not start as -0. So both must be constants.

use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::linalg::Index;
use veclift_ir::dialect::tensor::{self, ExpandShape, InsertSlice};
use veclift_ir::dialect::{Group, require};
use veclift_ir::*;

use super::classify::*;
use super::edit::element;
use super::remark;
use crate::Options;
use crate::build::*;
use crate::elements::*;
use crate::nest::slices::rebuild;
use crate::numbers::{advance, div_ceil, gcd};
use crate::query::*;

/// Each dense convolution is compiled by itself.
const MOST_PHASES: i64 = 64;

/// Keeps the arithmetic on positions far from overflow.
const MOST_DISTANCE: i64 = 1 << 16;

pub fn split(rw: &mut Rewriter, op: OpId, options: &Options) -> bool {
    let Some(convolution) = Convolution::of(rw, op) else { return false };
    let init = structured(rw, op).outputs[0];
    let start = filled_with(rw, init);
    if options.strict_fp && start.is_none() && rw.scalar(init).is_float() {
        return false;
    }
    let (zero, add) = (Number::zero(rw.scalar(init)), convolution.add);
    let first = start.unwrap_or_else(|| rw.number(zero));
    let sums = (convolution.build(rw, op, first), convolution.order);
    let inputs = [sums, (init, AffineMap::identity(rw.ty(init).rank()))];
    let empty = empty_like(rw, init);
    let result = match start {
        Some(_) => map_into(rw, &inputs[..1], empty, |_, elements| elements[0]),
        None => map_into(rw, &inputs, empty, |rw, elements| rw.arith(add, &elements[..2])),
    };
    remark(rw, op, true, || "skips the zeros of its input, with one op for each phase".into());
    rw.replace(op, &[result]);
    true
}

struct Convolution {
    add: ArithOp,
    stuffing: InsertSlice,
    /// A reshape between the stuffing and the op, which splits the channels into groups.
    grouping: Option<ExpandShape>,
    axes: Vec<Axis>,
    filter: Filter,
    /// From the result's dimensions to those of the phases' sums. These have their channels last, so
    /// that a phase writes whole vectors.
    order: AffineMap,
}

/// Tap `t` of output `o` reads position `o + t * dilation`. Element `i` is at `offset + i * stride`.
struct Axis {
    /// The dimensions of the stuffing, the image, the filter and the result.
    stuffed: usize,
    image: usize,
    filter: usize,
    result: usize,
    offset: i64,
    stride: i64,
    dilation: i64,
    taps: i64,
}

/// The taps that meet elements, for the outputs whose remainder by the stride is `first_output`.
#[derive(Clone, Copy)]
struct Phase {
    first_output: i64,
    first_tap: i64,
    taps: i64,
    /// What the first tap of the first output meets. Outside the input there are zeros.
    first_element: i64,
}

impl Axis {
    /// How many taps lie between two of one phase.
    fn tap_stride(&self) -> i64 {
        self.stride / gcd(self.stride, self.dilation)
    }

    /// How many elements do.
    fn element_stride(&self) -> i64 {
        self.dilation * self.tap_stride() / self.stride
    }

    fn phase(&self, first_output: i64) -> Phase {
        let position = |tap| first_output + tap * self.dilation - self.offset;
        let first = (0..self.taps.min(self.stride)).find(|&tap| position(tap) % self.stride == 0);
        let Some(first_tap) = first else {
            return Phase { first_output, first_tap: 0, taps: 0, first_element: 0 };
        };
        let taps = div_ceil(self.taps - first_tap, self.tap_stride());
        Phase { first_output, first_tap, taps, first_element: position(first_tap) / self.stride }
    }

    /// How many zeros the phases read before the first element.
    fn low(&self) -> i64 {
        (0..self.stride).map(|at| -self.phase(at).first_element).fold(0, i64::max)
    }

    /// How many of all `outputs` a phase has, and how many elements they read.
    fn sizes(&self, rw: &mut Rewriter, phase: Phase, outputs: Mixed) -> (Mixed, Mixed) {
        let rounded = rw.add(outputs, self.stride - 1 - phase.first_output);
        let count = rw.div(rounded, self.stride);
        (count, rw.add(count, (phase.taps - 1).max(0) * self.element_stride()))
    }
}

impl Convolution {
    fn of(module: &Module, op: OpId) -> Option<Self> {
        let fields = structured(module, op);
        let (&[image, filter], &[init]) = (&fields.inputs[..], &fields.outputs[..]) else {
            return None;
        };
        let grouping = module.defined_by::<ExpandShape>(image);
        let stuffed = grouping.map_or(image, |grouping| grouping.source);
        let stuffing = module.defined_by::<InsertSlice>(stuffed)?;
        let Slice { offsets, sizes, strides } = &stuffing.slice;
        require(module.constant(filled_with(module, stuffing.dest)?)?.to_f64() == 0.0)?;
        require(module.ty(stuffing.source).rank() == sizes.len())?;
        require(fields.maps[1..].iter().all(|map| map.projected_permutation().is_some()))?;

        let mut axes = Vec::new();
        for dim in (0..sizes.len()).filter(|&dim| strides[dim] != Mixed::Static(1)) {
            let group = grouping.map_or(Group::from_slice(&[dim]), |it| it.groups[dim].clone());
            let &[at] = &group[..] else { return None };
            let (offset, stride) = (module.known(offsets[dim])?, module.known(strides[dim])?);
            require((0..MOST_DISTANCE).contains(&offset) && (1..=MOST_PHASES).contains(&stride))?;
            let (output, tap, dilation) = window_loops(module, op, at)?;
            let position = fields.maps[1].position_of(tap)?;
            let taps = module.ty(filter).shape()[position];
            require((1..MOST_DISTANCE).contains(&taps))?;
            let result = fields.maps[2].position_of(output)?;
            let (stuffed, image, filter) = (dim, at, position);
            axes.push(Axis { stuffed, image, filter, result, offset, stride, dilation, taps });
        }
        let phases = axes.iter().map(|axis| axis.stride).fold(1, i64::saturating_mul);
        require((2..=MOST_PHASES).contains(&phases) && is_detached(module, op))?;
        require(!module.ty(module.result(op)).shape().contains(&0))?;
        let add = sum_of_products(module, op)?;
        require(add == ArithOp::AddI || lacks_negative_zeros(module, init))?;
        let filter = Filter::of(module, filter)?;
        let loops: Group = fields.maps[2].plain_dims().collect();
        let mut order: Group = (0..loops.len()).collect();
        order.sort_by_key(|&dim| fields.maps[1].uses_dim(loops[dim]));
        let order = AffineMap::projection(loops.len(), order);
        Some(Self {
            add,
            stuffing: stuffing.clone(),
            grouping: grouping.cloned(),
            axes,
            filter,
            order,
        })
    }

    /// The sums of all phases, each of which begins as `start`.
    fn build(&self, rw: &mut Rewriter, op: OpId, start: Value) -> Value {
        let init = structured(rw, op).outputs[0];
        let outputs = sizes_of(rw, init);
        let image = self.dense_image(rw, &outputs);
        let outputs = spelt_as(rw, &Shape::from(rw.ty(init).shape()), &outputs);
        let reordered = |list: &[Mixed]| self.order.plain_dims().map(|dim| list[dim]).collect();
        let sizes: Vec<_> = reordered(&outputs);
        let mut result = rw.empty(&sizes, rw.ty(init).element());
        let periods: Shape = self.axes.iter().map(|axis| axis.stride).collect();
        let mut point = vec![0; periods.len()];
        for _ in 0..periods.iter().product() {
            let phases: Vec<_> = self.axes.iter().zip(&point).map(|(a, &at)| a.phase(at)).collect();
            advance(&mut point, &periods);
            let mut window = Slice::corner(rw.sizes(image));
            let mut slice = Slice::corner(outputs.clone());
            for (axis, &phase) in self.axes.iter().zip(&phases) {
                let (count, span) = axis.sizes(rw, phase, slice.sizes[axis.result]);
                window.offsets[axis.image] = (axis.low() + phase.first_element).into();
                window.sizes[axis.image] = span;
                slice.offsets[axis.result] = phase.first_output.into();
                slice.sizes[axis.result] = count;
                slice.strides[axis.result] = axis.stride.into();
            }
            if slice.sizes.contains(&Mixed::Static(0)) {
                continue;
            }
            for list in [&mut slice.offsets, &mut slice.sizes, &mut slice.strides] {
                *list = reordered(list);
            }
            let empty = rw.empty(&slice.sizes, rw.ty(init).element());
            let mut part = rw.fill(start, empty);
            if phases.iter().all(|phase| phase.taps > 0) {
                let window = rw.window(image, window);
                part = self.phase(rw, op, &phases, window, rw.result(part));
            }
            let source = rw.result(part);
            result = rw.updated(InsertSlice { source, dest: result, slice }, result);
        }
        result
    }

    /// The image without the zeros between its elements, and with all that are read around them.
    fn dense_image(&self, rw: &mut Rewriter, outputs: &[Mixed]) -> Value {
        let InsertSlice { source, dest, slice } = &self.stuffing;
        let (inner, whole) = (sizes_of(rw, *source), sizes_of(rw, *dest));
        let mut low = slice.offsets.clone();
        let mut sizes = whole.clone();
        for axis in &self.axes {
            let mut end = inner[axis.stuffed];
            for phase in (0..axis.stride).map(|at| axis.phase(at)) {
                let (_, span) = axis.sizes(rw, phase, outputs[axis.result]);
                let own = rw.add(span, phase.first_element);
                end = rw.max(end, own);
            }
            low[axis.stuffed] = axis.low().into();
            sizes[axis.stuffed] = rw.add(end, axis.low());
        }
        let mut high = Vec::new();
        for dim in 0..sizes.len() {
            let end = rw.add(low[dim], inner[dim]);
            high.push(if end == sizes[dim] { 0.into() } else { rw.sub(sizes[dim], end) });
        }
        let mut image = *source;
        if low.iter().chain(&high).any(|&margin| margin != Mixed::Static(0)) {
            let shape: Shape = sizes.iter().map(|size| size.in_type()).collect();
            let zero = filled_with(rw, *dest).expect("a fill");
            let pad = pad_high(rw, image, high, zero, rw.ty(image).with_shape(&shape), false);
            rw.update(pad, |pad: &mut tensor::Pad| pad.low = low);
            image = rw.result(pad);
        }
        let Some(ExpandShape { groups, shape, .. }) = &self.grouping else { return image };
        let mut shape = shape.to_vec();
        for axis in &self.axes {
            shape[axis.image] = rw.size(image, axis.stuffed);
        }
        expand(rw, image, groups.clone(), &shape)
    }

    fn phase(
        &self,
        rw: &mut Rewriter,
        op: OpId,
        phases: &[Phase],
        image: Value,
        sums: Value,
    ) -> OpId {
        let mut fields = structured(rw, op).clone();
        let mut filter = self.filter.clone();
        let mut shape = Shape::from(rw.ty(fields.inputs[1]).shape());
        let mut indices = fields.maps[0].results().to_vec();
        for (axis, phase) in self.axes.iter().zip(phases) {
            filter.offset += phase.first_tap * filter.strides[axis.filter];
            filter.strides[axis.filter] *= axis.tap_stride();
            shape[axis.filter] = phase.taps;
            let tap = fields.maps[1].results()[axis.filter].clone() * axis.element_stride();
            indices[axis.image] = fields.maps[2].results()[axis.result].clone() + tap;
        }
        fields.maps[0] = AffineMap::new(fields.loop_count(), 0, indices);
        fields.maps[2] = self.order.after(&fields.maps[2]);
        let weights = strided_copy(&filter.stored, filter.offset, &filter.strides, &shape);
        (fields.inputs[0], fields.inputs[1]) = (image, rw.dense(weights));
        (fields.outputs[0], fields.named) = (sums, None);
        rebuild(rw, op, fields)
    }
}

/// The loops `o` and `t` and the number `d`, if an index of the image is `o + t * d` and neither
/// loop moves anything else but the output and the filter.
fn window_loops(module: &Module, op: OpId, position: usize) -> Option<(usize, usize, i64)> {
    let fields = structured(module, op);
    let form = fields.maps[0].results()[position].linear(fields.loop_count())?;
    let mut loops: Group =
        (0..fields.loop_count()).filter(|&at| form.coefficients[at] != 0).collect();
    loops.sort_by_key(|&dim| fields.is_reduction(dim));
    let &[output, tap] = &loops[..] else { return None };
    let is_private =
        |dim| fields.maps[0].results().iter().filter(|it| it.uses_dim(dim)).count() == 1;
    require(form.constant == 0 && form.coefficients[output] == 1)?;
    require(
        is_private(output) && !fields.is_reduction(output) && !fields.maps[1].uses_dim(output),
    )?;
    require(is_private(tap) && fields.is_reduction(tap) && !fields.maps[2].uses_dim(tap))?;
    let dilation = form.coefficients[tap];
    (1..MOST_DISTANCE).contains(&dilation).then_some((output, tap, dilation))
}

/// The addition, if the body only adds the product of its inputs to its output.
fn sum_of_products(module: &Module, op: OpId) -> Option<ArithOp> {
    use ArithOp::{AddF, AddI, MulF, MulI};
    require(module.is_pure(op))?;
    let sum: &Arith = module.defined_by(module.yielded(module.body(op))[0])?;
    require(matches!(sum.op, AddF | AddI))?;
    let position = sum.args.iter().position(|&term| term == element(module, op, 2))?;
    let product: &Arith = module.defined_by(sum.args[1 - position])?;
    require(matches!(product.op, MulF | MulI))?;
    let is_factor = |input| {
        product.args.iter().any(|&arg| unwidened(module, arg) == element(module, op, input))
    };
    (is_factor(0) && is_factor(1)).then_some(sum.op)
}

fn unwidened(module: &Module, value: Value) -> Value {
    match module.defined_by(value) {
        Some(Arith { op: ArithOp::ExtF | ArithOp::ExtSI | ArithOp::ExtUI, args, .. }) => args[0],
        _ => value,
    }
}

/// Whether a tensor is made of the numbers of a constant, of which none is -0.
fn lacks_negative_zeros(module: &Module, tensor: Value) -> bool {
    const REACH: usize = 8;
    let source = |&value: &Value| {
        let op = module.defining_op(value)?;
        if module.is::<ExpandShape>(op) {
            return Some(module.operands(op)[0]);
        }
        let yielded = module.yielded(module.body(is_elementwise(module, op).then_some(op)?))[0];
        let yielded = unwidened(module, yielded);
        let position = module.arguments(module.body(op)).iter().position(|&it| it == yielded);
        Some(position.map_or(yielded, |position| module.operands(op)[position]))
    };
    std::iter::successors(Some(tensor), source).take(REACH).any(|value| {
        module.constant(value).is_some_and(|number| !is_negative_zero(number))
            || module.constant_dense(value).is_some_and(|dense| !have_negative_zero(dense))
    })
}

/// Finite constant weights, as a view of the stored ones.
#[derive(Clone)]
struct Filter {
    stored: Dense,
    offset: i64,
    strides: Shape,
}

impl Filter {
    fn of(module: &Module, filter: Value) -> Option<Self> {
        let filter = match module.constant_dense(filter) {
            Some(stored) => {
                let strides = Strided::row_major(stored.ty().shape()).strides;
                Self { stored: stored.clone(), offset: 0, strides }
            }
            None => Self::flipped(module, module.defining_op(filter)?)?,
        };
        let is_stored = !filter.stored.is_splat() && filter.stored.ty().element().is_scalar();
        (is_stored && are_finite(&filter.stored)).then_some(filter)
    }

    /// An op that looks up each dimension of a constant by one loop, forwards or backwards.
    fn flipped(module: &Module, op: OpId) -> Option<Self> {
        require(is_elementwise(module, op) && module.is_pure(op))?;
        let extract: &tensor::Extract = module.defined_by(module.yielded(module.body(op))[0])?;
        let stored = module.constant_dense(extract.source)?.clone();
        let (shape, map) =
            (module.ty(module.result(op)).shape(), &structured(module, op).output_maps()[0]);
        require(module.ty(module.result(op)).element_count() == stored.ty().element_count())?;
        let (mut offset, mut strides) = (0, Shape::from_elem(0, shape.len()));
        let layout = Strided::row_major(stored.ty().shape()).strides;
        for ((&index, &size), stride) in extract.indices.iter().zip(stored.ty().shape()).zip(layout)
        {
            let (counter, stride) = match module.defined_by(index) {
                None if module.constant_int(index) == Some(0) => continue,
                Some(Arith { op: ArithOp::SubI, args, .. }) => {
                    require(module.constant_int(args[0]) == Some(size - 1))?;
                    offset += (size - 1) * stride;
                    (args[1], -stride)
                }
                _ => (index, stride),
            };
            let position = map.position_of(module.defined_by::<Index>(counter)?.dim)?;
            require(shape[position] == size)?;
            strides[position] += stride;
        }
        Some(Self { stored, offset, strides })
    }
}
