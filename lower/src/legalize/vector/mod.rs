//! Vectors of any rank as lists of registers.
//!
//! A vector is cut into rows along its *lane dimension*, the last whose size is not 1, and each row
//! into registers. The last register of a row may be partly used, and is a 16-byte one if that is
//! enough; its other lanes hold anything. A vector of one element is a scalar, so scalars and
//! vectors share all lowerings.

mod access;
mod arrange;
mod bitcast;
mod contract;
mod convert;
mod indexed;
mod mask;
mod origin;
mod permute;
mod reduce;
mod roll;
mod run;
mod shape;
mod table;

use std::rc::Rc;

use smallvec::SmallVec;

pub use access::{Axis, Window};
pub use contract::Contraction;
pub use indexed::{Indexed, Offsets, Positions};
pub use mask::Bounds;
use origin::Origin;
pub use reduce::Combiner;
pub use shape::{Dims, for_each_offset, lane_dimension, row_major};

use super::emitter::Emitter;
use super::number::Element;
use crate::lir::{Isa, Lane, Type, Value};

pub type Registers = SmallVec<[Value; 12]>;

pub struct Vector {
    pub element: Element,
    pub grid: Grid,
    /// Row by row.
    pub registers: Registers,
    origin: Option<Rc<Origin>>,
}

impl Clone for Vector {
    /// The derived one would copy the registers one by one.
    fn clone(&self) -> Vector {
        let registers = Registers::from_slice(&self.registers);
        Vector { registers, origin: self.origin.clone(), ..*self }
    }
}

/// How the elements of a vector, in row-major order, are spread over registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub rows: usize,
    /// The elements in a row.
    pub width: usize,
    /// Fixed by the element type, except that a mask keeps the width of what was compared.
    pub lane: Lane,
    /// The lanes of a full register.
    lanes: usize,
}

/// One register of every row.
#[derive(Clone, Copy)]
pub struct Column {
    pub ty: Type,
    /// The place of its first lane in the row.
    pub start: usize,
    /// The lanes in use.
    pub count: usize,
}

impl Grid {
    pub fn new(isa: Isa, shape: &[usize], lane: Lane) -> Grid {
        let (rows, width) = match lane_dimension(shape) {
            Some(dim) => (shape[..dim].iter().product(), shape[dim]),
            None => (1, 1),
        };
        Grid { rows, width, lane, lanes: isa.vector_bytes / lane.bytes() }
    }

    pub fn with_lane(self, lane: Lane) -> Grid {
        Grid { lane, lanes: self.lanes * self.lane.bytes() / lane.bytes(), ..self }
    }

    pub fn is_scalar(self) -> bool {
        self.width == 1
    }

    pub fn elements(self) -> usize {
        self.rows * self.width
    }

    pub fn registers_per_row(self) -> usize {
        self.width.div_ceil(self.lanes)
    }

    pub fn column(self, index: usize) -> Column {
        let start = index * self.lanes;
        let count = self.lanes.min(self.width - start);
        let ty = if self.is_scalar() {
            Type::scalar(self.lane)
        } else {
            Type::fitting(self.lane, count)
        };
        Column { ty, start, count }
    }

    pub fn columns(self) -> impl Iterator<Item = Column> {
        (0..self.registers_per_row()).map(move |index| self.column(index))
    }

    /// Every register, with `start` counted from the vector's first element.
    pub fn cells(self) -> impl Iterator<Item = Column> {
        (0..self.rows).flat_map(move |row| {
            self.columns()
                .map(move |column| Column { start: row * self.width + column.start, ..column })
        })
    }

    /// The register and the lane of an element.
    pub fn locate(self, element: usize) -> (usize, usize) {
        let (row, place) = (element / self.width, element % self.width);
        (row * self.registers_per_row() + place / self.lanes, place % self.lanes)
    }
}

/// How an element with these bits looks in a lane.
fn lane_bits(element: Element, grid: Grid, bits: u64) -> u64 {
    match bits & element.ones() {
        1 if element == Element::BOOL && !grid.is_scalar() => u64::MAX,
        bits => bits,
    }
}

impl Vector {
    pub fn new(element: Element, grid: Grid, registers: Registers) -> Vector {
        debug_assert_eq!(registers.len(), grid.rows * grid.registers_per_row());
        Vector { element, grid, registers, origin: None }
    }

    pub fn scalar(e: &Emitter, element: Element, value: Value) -> Vector {
        let grid = Grid::new(e.isa(), &[], element.lane());
        Vector::new(element, grid, Registers::from_slice(&[value]))
    }

    /// All lanes of one register.
    pub fn of_register(e: &Emitter, element: Element, register: Value) -> Vector {
        let grid = Grid::new(e.isa(), &[e.ty(register).lanes()], element.lane());
        Vector::new(element, grid, Registers::from_slice(&[register]))
    }

    /// Keeps every later use from reading the lanes from memory again.
    pub fn forget_memory(&mut self) {
        self.origin.take_if(|origin| matches!(**origin, Origin::Memory { .. }));
    }

    /// The same registers as another element type that they can hold.
    pub fn retyped(&self, element: Element) -> Vector {
        Vector { element, ..self.clone() }
    }
}

impl Emitter {
    /// The constant whose element `i` has the bits `bits(i)`.
    pub fn constant_vector(
        &mut self,
        element: Element,
        shape: &[usize],
        bits: impl Fn(usize) -> u64,
    ) -> Vector {
        let grid = Grid::new(self.isa(), shape, element.lane());
        let registers = grid.cells().map(|Column { ty, start, count }| {
            let lane = |lane: usize| lane_bits(element, grid, bits(start + lane.min(count - 1)));
            if count == 1 { self.constant(ty, lane(0)) } else { self.constant_lanes(ty, lane) }
        });
        Vector::new(element, grid, registers.collect())
    }

    /// The constant with `bits` in every element.
    pub fn uniform(&mut self, element: Element, shape: &[usize], bits: u64) -> Vector {
        let grid = Grid::new(self.isa(), shape, element.lane());
        let bits = lane_bits(element, grid, bits);
        let per_row = grid.registers_per_row();
        let [full, last] = [0, per_row - 1].map(|index| self.constant(grid.column(index).ty, bits));
        let mut registers = Registers::from_elem(full, grid.rows * per_row);
        registers.chunks_mut(per_row).for_each(|row| row[per_row - 1] = last);
        Vector::new(element, grid, registers)
    }

    /// Applies `operation` register by register to operands of one grid. Where the operands repeat
    /// those of the register before or above, as after a broadcast, so does the result.
    pub fn map<const N: usize>(
        &mut self,
        result: Element,
        operands: [&Vector; N],
        mut operation: impl FnMut(&mut Emitter, [Value; N]) -> Value,
    ) -> Vector {
        let grid = operands[0].grid;
        let at = |index: usize| operands.map(|operand| operand.registers[index]);
        let mut registers = Registers::with_capacity(operands[0].registers.len());
        for index in 0..operands[0].registers.len() {
            let mut neighbours = [1, grid.registers_per_row()]
                .into_iter()
                .filter_map(|back| index.checked_sub(back));
            registers.push(match neighbours.find(|&earlier| at(earlier) == at(index)) {
                Some(earlier) => registers[earlier],
                None => operation(self, at(index)),
            });
        }
        let lane = if grid.is_scalar() { result.lane() } else { self.ty(registers[0]).lane() };
        Vector::new(result, grid.with_lane(lane), registers)
    }
}
