//! The reduction loops of one tile of accumulators.
//!
//! In a loop the accumulators live in a small buffer that each step reads and writes. Keeping them
//! in registers is the hoister's work, for generated code as for the user's.

use veclift_ir::dialect::arith::{ArithOp, Flags};
use veclift_ir::dialect::{CombiningKind, IntPredicate, func, memref, scf, vector};
use veclift_ir::*;

use super::tile::{Axis, Tile};
use super::tiling::{Coverage, Rest, State, repeat};
use crate::linalg::nest::{Indexing, Stage};
use crate::numbers::div_ceil;

pub(super) struct Reduction<'a> {
    coverage: Coverage<'a>,
    /// How the lanes along reduction loops are combined in the end, if each gathers a part.
    kinds: Option<Vec<CombiningKind>>,
    /// The axes of the running values.
    held: Tile,
    /// The running values, unless they are in the buffers that follow the outputs in the state.
    running: Option<Values>,
}

impl<'a> Reduction<'a> {
    pub fn build(
        coverage: Coverage<'a>,
        rw: &mut Rewriter,
        loops: &[usize],
        tile: &Tile,
        state: &mut State,
    ) {
        let nest = coverage.nest;
        let mut outer = tile.clone();
        outer.axes.retain(|axis| !nest.is_reduction(axis.dim));
        let has_lanes = outer.axes.len() < tile.axes.len();
        let kinds = has_lanes.then(|| nest.combining_kinds(rw)).flatten();
        let mut held = Tile::origin(nest.extents.len());
        let axes = if kinds.is_some() { &tile.axes } else { &outer.axes };
        held.axes = axes.iter().map(|axis| Axis::full(axis.dim, axis.lanes)).collect();

        let mut reduction = Self { coverage, kinds, held, running: None };
        let initial = reduction.initial_values(rw, &outer, state);
        reduction.running = Some(match &reduction.kinds {
            Some(kinds) => {
                let neutral =
                    |(kind, &value): (&CombiningKind, _)| rw.number(kind.neutral(rw.scalar(value)));
                kinds.iter().zip(&initial).map(neutral).collect()
            }
            None => initial.clone(),
        });
        reduction.loops(rw, loops, tile, state);
        let mut totals = reduction.take_running(rw, state);
        state.truncate(nest.main.outputs.len());
        reduction.combine_lanes(rw, &outer, &initial, &mut totals);
        reduction.finish(rw, &outer, &totals, state);
    }

    fn initial_values(&self, rw: &mut Rewriter, tile: &Tile, state: &State) -> Values {
        let nest = self.coverage.nest;
        let initial = |position: usize| {
            let output = &nest.main.outputs[position];
            match nest.before.iter().find(|stage| stage.outputs[0].accumulator == Some(position)) {
                Some(stage) => stage.evaluate(rw, tile, &[], nest.freedom)[0],
                None => tile.read(rw, state[position], &output.indexing),
            }
        };
        nest.accumulators().map(initial).collect()
    }

    fn loops(&mut self, rw: &mut Rewriter, loops: &[usize], tile: &Tile, state: &mut State) {
        let coverage = self.coverage;
        let Some((&dim, inner)) = loops.split_first() else { return self.step(rw, tile, state) };
        let (strip, extent) = (coverage.strip(dim), coverage.nest.extents[dim]);
        let has_lanes = tile.axes.iter().any(|axis| axis.dim == dim);
        if has_lanes && self.kinds.is_none() {
            return self.search(rw, dim, tile, state);
        }
        if self.is_straight(loops) || strip.rest == Rest::Only {
            let end = if strip.rest == Rest::Only { 1 } else { extent.in_type() };
            for start in (0..end).step_by(strip.width as usize) {
                let left = rw.sub(extent, start);
                let active = Some(left).filter(|left| left.in_type() < strip.width);
                let tile = tile.moved(start.into(), Axis { dim, lanes: strip.width, active });
                self.loops(rw, inner, &tile, state);
            }
            return;
        }
        self.store_running(rw, state);
        coverage.cover(rw, dim, tile, state, &mut |rw, tile, state| {
            self.loops(rw, inner, tile, state);
            self.store_running(rw, state);
        });
    }

    /// Whether `loops` take so few steps that they are unrolled.
    fn is_straight(&self, loops: &[usize]) -> bool {
        let steps = |&dim: &usize| match self.coverage.nest.extents[dim] {
            Mixed::Static(extent) => div_ceil(extent, self.coverage.strip(dim).width),
            Mixed::Dynamic(_) => i64::MAX,
        };
        let counts = || loops.iter().map(steps);
        let limit = self.coverage.tiling.unroll;
        counts().all(|count| count <= limit) && counts().fold(1, i64::saturating_mul) <= limit
    }

    fn step(&mut self, rw: &mut Rewriter, tile: &Tile, state: &mut State) {
        let old = self.take_running(rw, state);
        let mut new = self.coverage.step(rw, tile, &old, state);
        if let Some(mask) = tile.mask(rw, |axis| self.coverage.nest.is_reduction(axis.dim)) {
            for (new, old) in new.iter_mut().zip(old) {
                let [stepped, kept] = [*new, old].map(|value| tile.spread(rw, value));
                *new = rw.select(mask, stepped, kept);
            }
        }
        self.running = Some(new);
    }

    /// For a body that mostly leaves its accumulators alone: tries a strip of steps at once, each
    /// from the present values. If none changes anything, taking them in turn would not either.
    /// Otherwise they are taken in turn, so ties and NaNs come out exactly as in scalar code.
    fn search(&mut self, rw: &mut Rewriter, dim: usize, tile: &Tile, state: &mut State) {
        self.store_running(rw, state);
        self.coverage.cover(rw, dim, tile, state, &mut |rw, tile, state| {
            let old = self.take_running(rw, state);
            let tried = self.coverage.step(rw, tile, &old, state);
            let (start, axis) = (tile.point[dim], tile.axes[0]);
            let changes = any_differs(rw, tile, &old, &tried);
            let end = rw.add(start, axis.active.unwrap_or(axis.lanes.into()));
            let (changed_end, start_index) = (rw.index(end), rw.index(start));
            let end = rw.select(changes, changed_end, start_index);
            repeat(rw, [start, end.into()], 1, state, |rw, position, state| {
                let mut point = Tile { axes: Default::default(), ..tile.clone() };
                point.point[dim] = position;
                self.step(rw, &point, state);
                self.store_running(rw, state);
            });
        });
    }

    fn buffer_indexing(&self) -> Indexing {
        let axes = self.held.axes.iter().map(|axis| axis.dim);
        Indexing::new(AffineMap::projection(self.held.point.len(), axes))
    }

    fn take_running(&mut self, rw: &mut Rewriter, state: &State) -> Values {
        self.running.take().unwrap_or_else(|| {
            let (buffers, indexing) =
                (&state[self.coverage.nest.main.outputs.len()..], self.buffer_indexing());
            buffers.iter().map(|&buffer| self.held.read(rw, buffer, &indexing)).collect()
        })
    }

    fn store_running(&mut self, rw: &mut Rewriter, state: &mut State) {
        let (outputs, indexing) = (self.coverage.nest.main.outputs.len(), self.buffer_indexing());
        for (value, slot) in self.running.take().into_iter().flatten().zip(outputs..) {
            if slot == state.len() {
                let (shape, scalar) = (self.held.shape(), rw.scalar(value));
                state.push(if rw.ty(state[0]).is_tensor() {
                    rw.empty(
                        &shape.iter().map(|&size| size.into()).collect::<Vec<_>>(),
                        scalar.into(),
                    )
                } else {
                    stack_buffer(rw, &shape, scalar)
                });
            }
            state[slot] = self.held.write(rw, value, state[slot], &indexing);
        }
    }

    fn combine_lanes(
        &self,
        rw: &mut Rewriter,
        outer: &Tile,
        initial: &[Value],
        totals: &mut [Value],
    ) {
        let is_reduced =
            |&axis: &i64| self.coverage.nest.is_reduction(self.held.axes[axis as usize].dim);
        let dims: Shape = (0..self.held.axes.len() as i64).filter(is_reduced).collect();
        for ((total, &initial), &kind) in
            totals.iter_mut().zip(initial).zip(self.kinds.iter().flatten())
        {
            let (source, acc) = (self.held.spread(rw, *total), outer.spread(rw, initial));
            let ty = rw.ty(acc).clone();
            *total = rw.value(vector::MultiReduction { source, acc, kind, dims: dims.clone() }, ty);
        }
    }

    fn finish(&self, rw: &mut Rewriter, tile: &Tile, totals: &[Value], state: &mut State) {
        let nest = self.coverage.nest;
        for (position, &total) in nest.accumulators().zip(totals) {
            let output = &nest.main.outputs[position];
            match &nest.after {
                Some(stage) => stage.finish(rw, tile, total, nest.freedom),
                None => state[position] = tile.write(rw, total, state[position], &output.indexing),
            }
        }
    }
}

impl Stage {
    /// Runs a stage on buffers for one tile, with `total` for what it would read from the accumulator.
    pub fn finish(&self, rw: &mut Rewriter, tile: &Tile, total: Value, freedom: Flags) {
        let readers = self.accesses().filter(|access| access.accumulator.is_some());
        let given: Vec<_> = readers.filter_map(|access| Some((access.element?, total))).collect();
        for (output, value) in self.outputs.iter().zip(self.evaluate(rw, tile, &given, freedom)) {
            tile.write(rw, value, output.value, &output.indexing);
        }
    }
}

/// A buffer on the stack of the function or the parallel task that the cursor is in.
pub fn stack_buffer(rw: &mut Rewriter, shape: &[i64], scalar: Scalar) -> Value {
    let owner = rw.owner(rw.block_at(rw.cursor())).expect("the cursor is in a function");
    let has_frame = |&op: &OpId| {
        rw.is::<func::Func>(op) || rw.is::<scf::Forall>(op) || rw.is::<scf::Parallel>(op)
    };
    let entry = rw.body(rw.ancestors(owner).find(has_frame).unwrap_or(owner));
    let start = rw.first_op(entry).map_or(Cursor::End(entry), Cursor::Before);
    let alloca = memref::Alloca { sizes: Values::new(), symbols: Values::new() };
    rw.at(start, |rw| rw.value(alloca, Type::memref(shape, scalar)))
}

/// Whether any lane of `new` differs in any bit from the scalar in `old`.
fn any_differs(rw: &mut Rewriter, tile: &Tile, old: &[Value], new: &[Value]) -> Value {
    let mut differs = Values::new();
    for (&old, &new) in old.iter().zip(new) {
        let [old, new] = [old, new].map(|value| {
            let scalar = rw.scalar(value);
            let bits = if scalar.is_float() { Scalar::int(scalar.bits() as u8) } else { scalar };
            let value = rw.cast(ArithOp::Bitcast, value, bits);
            tile.spread(rw, value)
        });
        differs.push(rw.compare(IntPredicate::Ne, old, new));
    }
    let source = differs.into_iter().reduce(|a, b| rw.arith(ArithOp::OrI, &[a, b]));
    let (source, acc) =
        (source.expect("a reduction has an accumulator"), rw.number(Number::bool(false)));
    let any = vector::MultiReduction {
        source,
        acc,
        kind: CombiningKind::Or,
        dims: Shape::from_slice(&[0]),
    };
    rw.value(any, Type::I1)
}
