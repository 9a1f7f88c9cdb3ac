//! Vectors of `i1`: masks of any lane width, and rectangles that are known by their bounds.

use smallvec::SmallVec;

use super::{Column, Grid, Registers, Vector, lane_dimension};
use crate::legalize::emitter::Emitter;
use crate::legalize::number::Element;
use crate::lir::{Binary, Convert, IntCond, Lane, Type, Value};

/// A mask that is set where every index is below its dimension's bound, a signed `I64`.
pub type Bounds = SmallVec<[Value; 4]>;

impl Emitter {
    /// A mask with lanes as wide as `lane`. Scalars and other vectors stay as they are.
    pub fn with_mask_lane(&mut self, mask: &Vector, lane: Lane) -> Vector {
        let (from, to) = (mask.grid.lane.bytes(), lane.bytes());
        if mask.element != Element::BOOL || mask.grid.is_scalar() || from == to {
            return mask.clone();
        }
        let kind = if from < to { Convert::Sext } else { Convert::Truncate };
        self.convert_to_lane(mask, kind, Lane::int(to))
    }

    /// The mask of a rectangle, with lanes as wide as `lane`.
    pub fn mask_of_bounds(&mut self, shape: &[usize], bounds: &[Value], lane: Lane) -> Vector {
        let grid = Grid::new(self.isa(), shape, Lane::int(lane.bytes()));
        let lane_dim = lane_dimension(shape);
        let mut rows = vec![self.int(Type::I32, 1)];
        for dim in (0..shape.len()).filter(|&dim| Some(dim) != lane_dim) {
            let inside = |index| self.icmp_imm(IntCond::Sgt, bounds[dim], index as i64);
            let inside: Registers = (0..shape[dim]).map(inside).collect();
            let pairs = rows.iter().flat_map(|&row| inside.iter().map(move |&flag| (row, flag)));
            rows = pairs.map(|(row, flag)| self.and(row, flag)).collect();
        }
        let Some(lane_dim) = lane_dim else { return Vector::scalar(self, Element::BOOL, rows[0]) };
        let bound = self.binary_imm(Binary::Smax, bounds[lane_dim], 0);
        let mut registers = Registers::new();
        for active in rows {
            for column in grid.columns() {
                let count = self.binary_imm(Binary::Sub, bound, column.start as i64);
                let (lanes, none) = (self.first_lanes(column.ty, count), self.int(column.ty, 0));
                registers.push(self.select(active, lanes, none));
            }
        }
        Vector::new(Element::BOOL, grid, registers)
    }

    /// One lane of a mask register as a flag.
    pub(super) fn mask_flag(&mut self, mask: Value, lane: usize) -> Value {
        if let Some(all) = self.as_int(mask) {
            return self.int(Type::I32, all & 1);
        }
        let bits = self.mask_bits(mask);
        let shifted = self.binary_imm(Binary::Ushr, bits, lane as i64);
        let low = self.convert(Convert::Truncate, Type::I32, shifted);
        self.wrap(low, 1)
    }

    /// The flag that every element of `mask` is set.
    pub fn all_set(&mut self, mask: &Vector) -> Value {
        self.test_mask(mask, Binary::And)
    }

    /// The flag that some element of `mask` is set.
    pub fn any_set(&mut self, mask: &Vector) -> Value {
        self.test_mask(mask, Binary::Or)
    }

    fn test_mask(&mut self, mask: &Vector, combine: Binary) -> Value {
        if mask.grid.is_scalar() {
            return mask.registers[0];
        }
        let mut result = self.int(Type::I32, i64::from(combine == Binary::And));
        // Registers with equally many lanes in use are merged, and tested as one.
        let mut merged = SmallVec::<[(Column, Value); 2]>::new();
        for (cell, &register) in mask.grid.cells().zip(&mask.registers) {
            match merged.iter_mut().find(|(column, _)| column.count == cell.count) {
                Some((_, others)) => *others = self.binary(combine, *others, register),
                None => merged.push((cell, register)),
            }
        }
        for (column, register) in merged {
            let bits = self.mask_bits(register);
            let used = (u64::MAX >> (64 - column.count)) as i64;
            let bits = self.binary_imm(Binary::And, bits, used);
            let flag = match combine {
                Binary::And => self.icmp_imm(IntCond::Eq, bits, used),
                _ => self.icmp_imm(IntCond::Ne, bits, 0),
            };
            result = self.binary(combine, result, flag);
        }
        result
    }
}
