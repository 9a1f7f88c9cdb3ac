//! Reductions and scans.
//!
//! Reducing across rows is lane-wise arithmetic on slices. Reducing along the lanes folds each
//! result's registers into one, and then several of those at once: every step interleaves two
//! registers and combines the halves, so eight sums of eight lanes take seven additions.

use veclift_ir::dialect::arith::{ArithOp, Flags};

use super::{Dims, Registers, Vector, for_each_offset, lane_dimension, row_major};
use crate::legalize::emitter::Emitter;
use crate::legalize::number::Element;
use crate::lir::{Type, Value};

/// An associative and commutative op.
#[derive(Clone, Copy)]
pub struct Combiner {
    pub op: ArithOp,
    /// Floats are added and multiplied in order unless these allow reassociation.
    pub flags: Flags,
    /// The bits of the element that changes no other.
    pub neutral: u64,
}

impl Combiner {
    pub(super) fn may_reorder(self, element: Element) -> bool {
        let is_exact = !matches!(self.op, ArithOp::AddF | ArithOp::MulF);
        let has_own_lanes = !element.is_half() && element != Element::BOOL;
        has_own_lanes && (is_exact || self.flags.contains(Flags::REASSOC))
    }
}

/// Some dimensions of a shape.
#[derive(Default)]
struct Part {
    sizes: Dims,
    strides: Dims,
}

/// The dimensions that are not reduced, and those that are.
fn partition(shape: &[usize], reduced: &[bool]) -> [Part; 2] {
    let mut parts = [Part::default(), Part::default()];
    for (dim, stride) in row_major(shape).into_iter().enumerate() {
        let part = &mut parts[usize::from(reduced[dim])];
        part.sizes.push(shape[dim]);
        part.strides.push(stride);
    }
    parts
}

impl Emitter {
    /// Combines `source` along the `reduced` dimensions, starting from `acc` if there is one.
    pub fn reduce_dims(
        &mut self,
        combiner: Combiner,
        source: &Vector,
        shape: &[usize],
        reduced: &[bool],
        acc: Option<Vector>,
    ) -> Vector {
        let [kept, mut folded] = partition(shape, reduced);
        let mut result = acc;
        let mut include = |e: &mut Self, part: Vector| {
            result = Some(match &result {
                Some(acc) => e.combine(combiner.op, combiner.flags, acc, &part),
                None => part,
            });
        };
        let along_lanes = lane_dimension(shape).is_some_and(|dim| reduced[dim]);
        if along_lanes && combiner.may_reorder(source.element) {
            let lane_dim = lane_dimension(&folded.sizes).expect("the lanes are reduced");
            folded.sizes.truncate(lane_dim);
            let part = self.reduce_lanes(combiner, source, &kept, &folded);
            include(self, part);
        } else if let Some(flag) = self.reduce_mask(combiner.op, source, &kept) {
            let part = Vector::scalar(self, Element::BOOL, flag);
            include(self, part);
        } else {
            // One transposition, so that each step takes whole rows.
            let sizes: Dims = folded.sizes.iter().chain(&kept.sizes).copied().collect();
            let strides: Dims = folded.strides.iter().chain(&kept.strides).copied().collect();
            let slices = self.view(source, &sizes, 0, &strides);
            let (length, strides) = (kept.sizes.iter().product(), row_major(&kept.sizes));
            for offset in (0..source.grid.elements()).step_by(length) {
                let part = self.view(&slices, &kept.sizes, offset, &strides);
                include(self, part);
            }
        }
        result.expect("a vector is not empty")
    }

    fn reduce_mask(&mut self, op: ArithOp, mask: &Vector, kept: &Part) -> Option<Value> {
        match op {
            _ if mask.element != Element::BOOL || lane_dimension(&kept.sizes).is_some() => None,
            ArithOp::AndI => Some(self.all_set(mask)),
            ArithOp::OrI => Some(self.any_set(mask)),
            _ => None,
        }
    }

    /// For each index of `kept`, combines all lanes of the rows that `rows` picks.
    fn reduce_lanes(
        &mut self,
        combiner: Combiner,
        source: &Vector,
        kept: &Part,
        rows: &Part,
    ) -> Vector {
        let (element, grid) = (source.element, source.grid);
        let mut tree = Tree { e: self, combiner, element };
        let mut partials = Registers::new();
        for_each_offset(&kept.sizes, [&kept.strides], |[first]| {
            let mut starts = Dims::new();
            for_each_offset(&rows.sizes, [&rows.strides], |[row]| {
                starts.push(grid.locate(first + row).0)
            });
            partials.push(tree.fold_rows(source, &starts));
        });
        let ty = tree.e.ty(partials[0]);
        let totals: Vec<Vector> = partials
            .chunks(ty.lanes())
            .map(|chunk| {
                let totals = tree.totals(chunk);
                Vector::of_register(tree.e, element, totals)
            })
            .collect();
        self.pick(&totals, &kept.sizes, |index| (index / ty.lanes(), index % ty.lanes()))
    }

    /// The running combination along `dim`, and its last slice.
    pub fn scan(
        &mut self,
        op: ArithOp,
        source: &Vector,
        shape: &[usize],
        dim: usize,
        exclusive_start: Option<Vector>,
    ) -> [Vector; 2] {
        let reduced: Vec<bool> = (0..shape.len()).map(|other| other == dim).collect();
        let [kept, along] = partition(shape, &reduced);
        let inner = along.strides[0];
        let skipped = usize::from(exclusive_start.is_some());
        let mut slices = Vec::from_iter(exclusive_start);
        for index in 0..shape[dim] - skipped {
            let slice = self.view(source, &kept.sizes, index * inner, &kept.strides);
            slices.push(match slices.last() {
                Some(before) => self.combine(op, Flags::NONE, before, &slice),
                None => slice,
            });
        }
        let place = |i: usize| (i / inner % shape[dim], i / inner / shape[dim] * inner + i % inner);
        [self.pick(&slices, shape, place), slices.swap_remove(shape[dim] - 1)]
    }
}

/// Combines registers in any order.
struct Tree<'a> {
    e: &'a mut Emitter,
    combiner: Combiner,
    element: Element,
}

impl Tree<'_> {
    fn pair(&mut self, a: Value, b: Value) -> Value {
        match self.element {
            Element::Int(bits) => self.e.integer(self.combiner.op, bits, a, b),
            _ => self.e.arithmetic(self.combiner.op, self.combiner.flags, a, b),
        }
    }

    fn fold(&mut self, registers: &[Value]) -> Value {
        // A short chain lets products fuse into the sums.
        if registers.len() <= 4 {
            return registers[1..].iter().fold(registers[0], |sum, &next| self.pair(sum, next));
        }
        let (left, right) = registers.split_at(registers.len() / 2);
        let (left, right) = (self.fold(left), self.fold(right));
        self.pair(left, right)
    }

    /// One register for the rows that start at these registers, with no spare lane.
    fn fold_rows(&mut self, source: &Vector, starts: &[usize]) -> Value {
        let widest = source.grid.column(0).ty;
        let mut parts = Registers::new();
        for (index, column) in source.grid.columns().enumerate() {
            let registers = starts.iter().map(|start| source.registers[start + index]);
            if column.count == widest.lanes() {
                parts.extend(registers);
                continue;
            }
            let tail = self.fold(&registers.collect::<Registers>());
            let tail = self.e.resized(tail, widest);
            let neutral = self.e.constant(widest, self.combiner.neutral);
            let lane = |lane| if lane < column.count { lane } else { widest.lanes() + lane };
            parts.push(self.e.shuffle_with(tail, neutral, lane));
        }
        self.fold(&parts)
    }

    /// The register whose lane `i` combines all lanes of `registers[i]`. The order is the same for
    /// any number of registers, so that a row's sum does not depend on how threads share the rows.
    fn totals(&mut self, registers: &[Value]) -> Value {
        let mut level = Registers::from_slice(registers);
        let block = Type::vector(self.e.ty(level[0]).lane(), 16).lanes();
        // Within each 16-byte block, `group` consecutive lanes belong to different results.
        for group in (0..block.ilog2()).map(|step| 1 << step) {
            level = level.chunks(2).map(|pair| self.merge(pair, group, block)).collect();
        }
        let (mut group, lanes) = (block, self.e.ty(level[0]).lanes());
        // Folding halves pairs the blocks as merging does only when two are left.
        while level.len() > 1 || 2 * group < lanes {
            level = level.chunks(2).map(|pair| self.merge(pair, group, 2 * group)).collect();
            group *= 2;
        }
        self.fold_to(level[0], group.min(lanes))
    }

    /// Interleaves groups of lanes from two registers, block by block, and combines both halves.
    fn merge(&mut self, pair: &[Value], group: usize, block: usize) -> Value {
        let (a, b) = (pair[0], pair[pair.len() - 1]);
        let lanes = self.e.ty(a).lanes();
        let [low, high] = [0, block / 2].map(|half| {
            self.e.shuffle_with(a, b, |lane| {
                let (base, number) = (lane / block * block, lane % block / group);
                number % 2 * lanes + base + half + number / 2 * group + lane % group
            })
        });
        self.pair(low, high)
    }

    fn fold_to(&mut self, mut register: Value, lanes: usize) -> Value {
        while self.e.ty(register).lanes() > lanes {
            let half = self.e.ty(register).half();
            let (low, high) = (self.e.resized(register, half), self.e.upper_half(register));
            register = self.pair(low, high);
        }
        register
    }
}
