//! Reading and writing one register's part of a [`Window`](super::Window).

use veclift_ir::cost::has_short_gaps;

use super::{Axis, Column, Registers};
use crate::legalize::emitter::Emitter;
use crate::legalize::number::Element;
use crate::lir::{Address, Binary, Builder, IntCond, Type, Value};

/// The memory behind one register.
#[derive(Clone, Copy)]
pub(super) struct Run {
    ty: Type,
    start: Address,
    stride: Value,
    /// The size of an element.
    bytes: usize,
    count: usize,
    /// Lanes from this signed number on are left alone. It exceeds `count` only in a full register.
    limit: Option<Value>,
    mask: Option<Value>,
}

impl Emitter {
    pub(super) fn run_of(
        &mut self,
        row: Address,
        lanes: Axis,
        column: Column,
        element: Element,
        mask: Option<Value>,
    ) -> Run {
        Run {
            ty: column.ty,
            start: self.advance(row, lanes.stride, column.start),
            stride: lanes.stride,
            bytes: element.bytes(),
            count: column.count,
            limit: lanes.bound.map(|n| self.binary_imm(Binary::Sub, n, column.start as i64)),
            mask,
        }
    }

    pub(super) fn read_run(
        &mut self,
        mut run: Run,
        row_active: Option<Value>,
        padding: Value,
    ) -> Value {
        let stride = self.as_int(run.stride);
        let row_active =
            if run.ty.is_vector() { row_active } else { self.both(row_active, run.mask.take()) };
        match row_active {
            Some(active) if self.as_int(active) == Some(0) => padding,
            // These stay within the memory that stands in for an inactive row.
            Some(active) if stride == Some(0) || stride == Some(run.bytes as i64) => {
                run.start = self.address_if(row_active, run.start);
                let value = self.read_lanes(run, padding);
                self.select(active, value, padding)
            }
            Some(active) => {
                let (all, none) = (self.i64(run.count as i64), self.i64(0));
                run.limit = Some(self.select(active, run.limit.unwrap_or(all), none));
                self.read_lanes(run, padding)
            }
            None => self.read_lanes(run, padding),
        }
    }

    /// For a run whose lanes are all active.
    pub(super) fn read_whole(&mut self, run: Run) -> Value {
        match self.as_int(run.stride) {
            Some(0) => self.load_splat(run.ty, run.start),
            Some(stride) if stride == run.bytes as i64 => {
                self.load_bytes(run.ty, run.start, run.count * run.bytes)
            }
            _ => self.read_with_gaps(run).unwrap_or_else(|| self.read_by_lanes(run)),
        }
    }

    fn read_lanes(&mut self, run: Run, padding: Value) -> Value {
        if run.limit.is_none() && run.mask.is_none() {
            return self.read_whole(run);
        }
        let is_dense = self.as_int(run.stride) == Some(run.bytes as i64);
        let loaded = match (run.limit, run.mask) {
            _ if !is_dense => {
                self.read_first_with_gaps(run).unwrap_or_else(|| self.read_by_lanes(run))
            }
            (Some(limit), None) => self.load_first(run.ty, run.start, limit),
            _ => {
                let active = self.active_lanes(run);
                self.load_masked(run.ty, run.start, active)
            }
        };
        if is_dense && self.function().constant(padding) == Some(0) {
            return loaded;
        }
        let active = self.active_lanes(run);
        self.select(active, loaded, padding)
    }

    /// Loads everything from the lowest element to the highest, if that is little more.
    fn read_with_gaps(&mut self, run: Run) -> Option<Value> {
        let step = self.as_int(run.stride)? / run.bytes as i64;
        if !has_short_gaps(step, run.count as i64) {
            return None;
        }
        let last = step * (run.count as i64 - 1);
        let span = last.unsigned_abs() as usize + 1;
        let length = run.ty.lanes().min(span);
        // The last load overlaps the one before, so that it ends with the highest element.
        let first_of = |load: usize| (load * length).min(span - length);
        let load = |load| {
            let at = run.start.plus((last.min(0) + first_of(load) as i64) * run.bytes as i64);
            self.load_bytes(run.ty, at, length * run.bytes)
        };
        let loads: Registers = (0..span.div_ceil(length)).map(load).collect();
        let places = (0..run.count as i64).map(|lane| (lane * step - last.min(0)) as usize);
        Some(
            self.assemble(
                run.ty,
                places.map(|at| (loads[at / length], at - first_of(at / length))),
            ),
        )
    }

    /// The same for the lanes below a limit, up to the last of them.
    fn read_first_with_gaps(&mut self, run: Run) -> Option<Value> {
        let limit = run.limit.filter(|_| run.mask.is_none() && self.can_mask(run.ty))?;
        let step = self.as_int(run.stride)? / run.bytes as i64;
        if step < 2 || !has_short_gaps(step, run.count as i64) {
            return None;
        }
        let lanes = run.ty.lanes();
        let end = self.binary_imm(Binary::Mul, limit, step);
        let load = |load: usize| {
            let first = (load * lanes) as i64;
            let count = self.binary_imm(Binary::Sub, end, first + step - 1);
            self.load_first(run.ty, run.start.plus(first * run.bytes as i64), count)
        };
        let span = step as usize * (run.count - 1) + 1;
        let loads: Registers = (0..span.div_ceil(lanes)).map(load).collect();
        let places = (0..run.count).map(|lane| lane * step as usize);
        Some(self.assemble(run.ty, places.map(|at| (loads[at / lanes], at % lanes))))
    }

    fn read_by_lanes(&mut self, run: Run) -> Value {
        let load = |lane| {
            let at = self.lane_address(run, lane);
            self.load_bytes(Type::scalar(run.ty.lane()), at, run.bytes)
        };
        let scalars: Registers = (0..run.count).map(load).collect();
        self.vector_of(run.ty, &scalars)
    }

    pub(super) fn write_run(&mut self, run: Run, value: Value) {
        if !run.ty.is_vector() {
            let at = self.address_if(run.mask, run.start);
            return self.store_bytes(at, value, run.bytes);
        }
        if self.as_int(run.stride) != Some(run.bytes as i64) {
            if let Some(step) = self.masked_step(run) {
                return self.write_with_gaps(run, step, value);
            }
            for lane in 0..run.count {
                let (at, scalar) = (self.lane_address(run, lane), self.extract(value, lane));
                self.store_bytes(at, scalar, run.bytes);
            }
            return;
        }
        match (run.limit, run.mask) {
            (None, None) => self.store_bytes(run.start, value, run.count * run.bytes),
            (Some(limit), None) => self.store_first(run.start, value, limit),
            (_, Some(_)) => {
                let active = self.active_lanes(run);
                self.store_masked(run.start, value, active);
            }
        }
    }

    /// The stride in elements, if a few masked stores can skip the gaps.
    fn masked_step(&self, run: Run) -> Option<usize> {
        let step = self.as_int(run.stride)? / run.bytes as i64;
        let is_whole = run.limit.is_none() && run.mask.is_none();
        let pays = self.isa().is_avx512() && step > 0 && has_short_gaps(step, run.count as i64);
        (is_whole && pays && run.bytes == run.ty.lane().bytes()).then_some(step as usize)
    }

    fn write_with_gaps(&mut self, run: Run, step: usize, value: Value) {
        let span = (run.count - 1) * step + 1;
        for first in (0..span).step_by(run.ty.lanes()) {
            let is_element = |lane| (first + lane) % step == 0 && first + lane < span;
            let source = |lane| {
                if is_element(lane) { (first + lane) / step } else { Builder::ANY_LANE.into() }
            };
            let spread = self.shuffle_with(value, value, source);
            let bits = |lane| if is_element(lane) { u64::MAX } else { 0 };
            let mask = self.constant_lanes(run.ty.as_int(), bits);
            self.store_masked(run.start.plus((first * run.bytes) as i64), spread, mask);
        }
    }

    fn active_lanes(&mut self, run: Run) -> Value {
        let limit = run.limit.unwrap_or_else(|| self.i64(run.count as i64));
        let first = self.first_lanes(run.ty, limit);
        run.mask.map_or(first, |mask| self.and(mask, first))
    }

    /// The address of a lane, or a harmless one if the lane is inactive.
    fn lane_address(&mut self, run: Run, lane: usize) -> Address {
        let inside = run.limit.map(|limit| self.icmp_imm(IntCond::Sgt, limit, lane as i64));
        let selected = run.mask.map(|mask| self.mask_flag(mask, lane));
        let active = self.both(inside, selected);
        let at = self.advance(run.start, run.stride, lane);
        self.address_if(active, at)
    }

    pub(super) fn address_if(&mut self, active: Option<Value>, at: Address) -> Address {
        let Some(active) = active else { return at };
        let pointer = self.pointer(at);
        self.pointer_or_dummy(active, pointer).into()
    }

    pub(super) fn advance(&mut self, at: Address, stride: Value, steps: usize) -> Address {
        match self.as_int(stride) {
            Some(stride) => at.plus(stride.wrapping_mul(steps as i64)),
            None if steps == 0 => at,
            None => Address { base: self.step_imm(at.base, stride, steps as i64), ..at },
        }
    }

    pub(super) fn both(&mut self, a: Option<Value>, b: Option<Value>) -> Option<Value> {
        match (a, b) {
            (Some(a), Some(b)) => Some(self.and(a, b)),
            _ => a.or(b),
        }
    }
}
