//! Rearranging the elements of vectors.
//!
//! Broadcasts, transpositions, slices and reshapes are all one [`Emitter::view`]: element
//! `[i, j]` of the result is element `offset + i * strides[0] + j * strides[1]` of the source.
//! Whole registers are reused, and only lanes that really move cost instructions.

use std::rc::Rc;

use smallvec::SmallVec;

use super::permute::Picks;
use super::{
    Column, Dims, Grid, Origin, Registers, Vector, for_each_offset, lane_dimension, row_major,
};
use crate::legalize::emitter::Emitter;
use crate::legalize::number::Element;
use crate::lir::{Convert, Lane, Type, Value};

/// A register, or a scalar, and one of its lanes.
type Place = (Value, usize);

impl Emitter {
    pub fn view(
        &mut self,
        source: &Vector,
        shape: &[usize],
        offset: usize,
        strides: &[usize],
    ) -> Vector {
        let Some(lane_dim) = lane_dimension(shape) else {
            let scalar = self.element(source, offset);
            return Vector::scalar(self, source.element, scalar);
        };
        let grid = Grid::new(self.isa(), shape, source.grid.lane);
        let mut dims = shape.iter().zip(strides).zip(row_major(shape));
        if grid == source.grid && dims.all(|((&size, &stride), own)| size == 1 || stride == own) {
            return source.clone();
        }
        let stride = strides[lane_dim];
        let across = (0..lane_dim).find(|&dim| strides[dim] == 1 && shape[dim] > 2);
        if let Some(across) = across.filter(|_| stride > 1 && grid.width > 2) {
            return self.transposed_view(source, shape, offset, strides, across);
        }
        let mut registers = Registers::with_capacity(grid.rows * grid.registers_per_row());
        let mut previous = None;
        for_each_offset(&shape[..lane_dim], [strides], |[row]| {
            let first = registers.len();
            for (index, column) in grid.columns().enumerate() {
                let register = if previous == Some(row) {
                    registers[first + index - grid.registers_per_row()]
                } else if stride == 0 && index > 0 {
                    self.resized(registers[first], column.ty)
                } else {
                    let start = offset + row + column.start * stride;
                    self.run(source, Column { start, ..column }, stride)
                };
                registers.push(register);
            }
            previous = Some(row);
        });
        Vector::new(source.element, grid, registers)
    }

    /// A scalar in every element.
    pub fn fill(&mut self, scalar: &Vector, shape: &[usize]) -> Vector {
        self.view(scalar, shape, 0, &Dims::from_elem(0, shape.len()))
    }

    /// A view whose dimension `across` runs along the source's lanes, by square blocks.
    fn transposed_view(
        &mut self,
        source: &Vector,
        shape: &[usize],
        offset: usize,
        strides: &[usize],
        across: usize,
    ) -> Vector {
        let lane_dim = lane_dimension(shape).expect("a transposition has two dimensions");
        let grid = Grid::new(self.isa(), shape, source.grid.lane);
        let row_strides = row_major(&shape[..lane_dim]);
        let mut outer = Dims::from_slice(&shape[..lane_dim]);
        let height = std::mem::replace(&mut outer[across], 1);
        let per_row = grid.registers_per_row();
        let mut registers = Registers::from_elem(source.registers[0], grid.rows * per_row);
        for_each_offset(&outer, [strides, &row_strides], |[from, first_row]| {
            for top in (0..height).step_by(grid.lanes) {
                let count = grid.lanes.min(height - top);
                for (index, column) in grid.columns().enumerate() {
                    let ty = Type::fitting(grid.lane, count.max(column.count));
                    let line = |lane: usize| {
                        let lane = column.start + lane.min(column.count - 1);
                        let start = offset + from + top + lane * strides[lane_dim];
                        self.run(source, Column { ty, start, count }, 1)
                    };
                    let mut block: Registers = (0..ty.lanes()).map(line).collect();
                    self.transpose(&mut block);
                    for (line, &register) in block[..count].iter().enumerate() {
                        let row = first_row + (top + line) * row_strides[across];
                        registers[row * per_row + index] = self.resized(register, column.ty);
                    }
                }
            }
        });
        Vector::new(source.element, grid, registers)
    }

    /// The inverse of [`Emitter::view`]: `dest` with that part replaced by `source`.
    pub fn replace_view(
        &mut self,
        dest: &Vector,
        source: &Vector,
        shape: &[usize],
        offset: usize,
        strides: &[usize],
    ) -> Vector {
        if dest.grid.is_scalar() {
            return source.clone();
        }
        let source = self.with_mask_lane(source, dest.grid.lane);
        let mut result = Vector::new(dest.element, dest.grid, dest.registers.clone());
        let (outer, length) = match lane_dimension(shape) {
            Some(dim) if strides[dim] == 1 => (&shape[..dim], shape[dim]),
            _ => (shape, 1),
        };
        let mut from = 0;
        for_each_offset(outer, [strides], |[start]| {
            let (mut to, end) = (offset + start, from + length);
            while from < end {
                let (index, first) = dest.grid.locate(to);
                let column = dest.grid.column(index % dest.grid.registers_per_row());
                let count = (column.count - first).min(end - from);
                let old = result.registers[index];
                result.registers[index] = if count == column.count {
                    self.run(&source, Column { start: from, ..column }, 1)
                } else {
                    let place = |lane: usize| match lane.checked_sub(first) {
                        Some(new) if new < count => self.place(&source, from + new, column.ty),
                        _ => (old, lane),
                    };
                    let places: SmallVec<[Place; 16]> = (0..column.count).map(place).collect();
                    self.assemble(column.ty, places)
                };
                (from, to) = (from + count, to + count);
            }
        });
        result
    }

    /// The vector whose element `i` is, for `choose(i) = (s, j)`, element `j` of `sources[s]`.
    pub fn pick(
        &mut self,
        sources: &[Vector],
        shape: &[usize],
        choose: impl Fn(usize) -> (usize, usize),
    ) -> Vector {
        let grid = Grid::new(self.isa(), shape, sources[0].grid.lane);
        if grid.is_scalar() {
            let (source, index) = choose(0);
            return self.view(&sources[source], &[], index, &[]);
        }
        let sources: Vec<_> = sources.iter().map(|v| self.with_mask_lane(v, grid.lane)).collect();
        let register = |cell: Column| {
            let chosen = (cell.start..cell.start + cell.count).map(&choose);
            let places: SmallVec<[Place; 16]> = chosen
                .map(|(source, index)| self.place(&sources[source], index, cell.ty))
                .collect();
            self.assemble(cell.ty, places)
        };
        let mut vector =
            Vector::new(sources[0].element, grid, grid.cells().map(register).collect());
        if vector.element != Element::BOOL && sources.iter().all(|source| source.grid.is_scalar()) {
            let scalars = (0..grid.elements()).map(|index| sources[choose(index).0].registers[0]);
            vector.origin = Some(Rc::new(Origin::Scalars(scalars.collect())));
        }
        vector
    }

    /// One element as a scalar.
    pub fn element(&mut self, vector: &Vector, index: usize) -> Value {
        let (register, lane) = vector.grid.locate(index);
        let register = vector.registers[register];
        if vector.grid.is_scalar() {
            return register;
        }
        if vector.element == Element::BOOL {
            return self.mask_flag(register, lane);
        }
        let cell = Column { ty: Type::scalar(vector.grid.lane), start: index, count: 1 };
        self.reread(vector, cell, 1).unwrap_or_else(|| self.extract(register, lane))
    }

    /// A register that starts with the `cell.count` elements from `cell.start`, `stride` apart.
    pub(super) fn run(&mut self, vector: &Vector, cell: Column, stride: usize) -> Value {
        let (register, lane) = vector.grid.locate(cell.start);
        let in_one_row = cell.start % vector.grid.width + cell.count <= vector.grid.width;
        if stride == 1 && lane == 0 && in_one_row && !vector.grid.is_scalar() {
            return self.resized(vector.registers[register], cell.ty);
        }
        if let Some(loaded) = self.reread(vector, cell, stride) {
            return loaded;
        }
        if stride == 0 {
            let (value, lane) = self.place(vector, cell.start, cell.ty);
            return self.splat_lane(cell.ty, value, lane);
        }
        let place = |lane| self.place(vector, cell.start + lane * stride, cell.ty);
        let places: SmallVec<[Place; 16]> = (0..cell.count).map(place).collect();
        self.assemble(cell.ty, places)
    }

    /// Where to find an element, in the form that a lane of `ty` needs.
    fn place(&mut self, vector: &Vector, index: usize, ty: Type) -> Place {
        let (register, lane) = vector.grid.locate(index);
        let mut value = vector.registers[register];
        if vector.element == Element::BOOL && vector.grid.is_scalar() {
            if ty.lane() == Lane::I64 {
                value = self.convert(Convert::Zext, Type::I64, value);
            }
            value = self.negate(value);
        }
        (value, lane)
    }

    /// A register that starts with the lanes at `places`: shuffles of the registers that they come
    /// from, and one insertion for each scalar.
    pub(super) fn assemble(&mut self, ty: Type, places: impl IntoIterator<Item = Place>) -> Value {
        let places: SmallVec<[Place; 16]> = places.into_iter().collect();
        let (first, first_lane) = places[0];
        if self.ty(first).is_vector() && places.iter().enumerate().all(|(i, &p)| p == (first, i)) {
            return self.resized(first, ty);
        }
        if places.iter().all(|&place| place == places[0]) {
            return self.splat_lane(ty, first, first_lane);
        }
        let picks = self.picks_in(ty, &places);
        if picks.iter().all(Option::is_none) {
            let scalars: Registers = places.iter().map(|place| place.0).collect();
            return self.vector_of(ty, &scalars);
        }
        let mut result = self.permute(ty, &picks);
        for (lane, &(value, _)) in places.iter().enumerate() {
            if !self.ty(value).is_vector() {
                result = self.insert(result, lane, value);
            }
        }
        result
    }

    /// The same lanes in registers of type `ty`, without the scalars.
    fn picks_in(&mut self, ty: Type, places: &[Place]) -> Picks {
        // Asked for twice, a part of a loaded register would be loaded twice.
        let mut parts = SmallVec::<[(Place, Value); 8]>::new();
        let mut picks = Picks::new();
        for &(register, lane) in places {
            if !self.ty(register).is_vector() {
                picks.push(None);
                continue;
            }
            let start = (register, lane - lane % ty.lanes());
            let known = parts.iter().position(|&(other, _)| other == start).unwrap_or_else(|| {
                parts.push((start, self.part_from(ty, start)));
                parts.len() - 1
            });
            picks.push(Some((parts[known].1, lane % ty.lanes())));
        }
        picks
    }

    /// The register of type `ty` that starts at a lane, which is a multiple of its lanes.
    fn part_from(&mut self, ty: Type, (mut register, mut lane): Place) -> Value {
        while lane > 0 {
            let half = self.ty(register).half();
            register = if lane >= half.lanes() {
                self.upper_half(register)
            } else {
                self.resized(register, half)
            };
            lane %= half.lanes();
        }
        self.resized(register, ty)
    }

    fn splat_lane(&mut self, ty: Type, value: Value, lane: usize) -> Value {
        let scalar = if self.ty(value).is_vector() { self.extract(value, lane) } else { value };
        self.splat(ty, scalar)
    }

    pub(super) fn resized(&mut self, register: Value, ty: Type) -> Value {
        if self.ty(register) == ty { register } else { self.resize(register, ty.bytes()) }
    }
}
