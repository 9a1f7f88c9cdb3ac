//! Converting between lane types. A change of width changes how many registers a row takes.

use std::rc::Rc;

use super::{Column, Origin, Registers, Vector};
use crate::legalize::emitter::Emitter;
use crate::legalize::number::Element;
use crate::lir::{Convert, Lane, Type, Value};

impl Emitter {
    /// Converts every lane to that of `to`.
    pub fn convert_lanes(&mut self, vector: &Vector, kind: Convert, to: Element) -> Vector {
        Vector { element: to, ..self.convert_to_lane(vector, kind, to.lane()) }
    }

    pub(super) fn convert_to_lane(&mut self, vector: &Vector, kind: Convert, lane: Lane) -> Vector {
        let registers = if vector.grid.is_scalar() {
            let (value, ty) = (vector.registers[0], Type::scalar(lane));
            let converted =
                if self.ty(value) == ty { value } else { self.convert(kind, ty, value) };
            Registers::from_slice(&[converted])
        } else if lane.bytes() >= vector.grid.lane.bytes() {
            self.widen_lanes(vector, kind, lane)
        } else if kind == Convert::Truncate {
            let halved = self.halve_lanes(vector);
            return if halved.grid.lane == lane {
                halved
            } else {
                self.convert_to_lane(&halved, kind, lane)
            };
        } else {
            self.narrow_lanes(vector, kind, lane)
        };
        Vector::new(vector.element, vector.grid.with_lane(lane), registers)
    }

    /// Each part is loaded again if it can be, because a load can widen.
    fn widen_lanes(&mut self, vector: &Vector, kind: Convert, lane: Lane) -> Registers {
        let from = vector.grid.lane;
        let widen = |cell: Column| {
            let part = Column { ty: Type::fitting(from, cell.count), ..cell };
            let reread = (lane.bytes() > from.bytes()).then(|| self.reread(vector, part, 1));
            let part = reread.flatten().unwrap_or_else(|| self.run(vector, part, 1));
            self.convert(kind, cell.ty, part)
        };
        vector.grid.with_lane(lane).cells().map(widen).collect()
    }

    fn narrow_lanes(&mut self, vector: &Vector, kind: Convert, lane: Lane) -> Registers {
        let from = vector.grid;
        let narrow = |(cell, &register): (Column, &Value)| {
            self.convert(kind, Type::fitting(lane, cell.count), register)
        };
        let parts: Registers = from.cells().zip(&vector.registers).map(narrow).collect();
        let join = |cell: Column| {
            let places = (cell.start..cell.start + cell.count).map(|index| from.locate(index));
            self.assemble(cell.ty, places.map(|(part, lane)| (parts[part], lane)))
        };
        from.with_lane(lane).cells().map(join).collect()
    }

    /// Truncates integers to half their width, two registers into one.
    fn halve_lanes(&mut self, vector: &Vector) -> Vector {
        let grid = vector.grid.with_lane(Lane::int(vector.grid.lane.bytes() / 2));
        let rows = vector.registers.chunks(vector.grid.registers_per_row());
        let pack = |(pair, cell): (&[Value], Column)| {
            let ty = self.ty(pair[0]);
            let second = self.resized(pair[pair.len() - 1], ty);
            let packed = self.low_halves([pair[0], second], ty.with_lane(grid.lane));
            self.resized(packed, cell.ty)
        };
        let registers = rows.flat_map(|row| row.chunks(2)).zip(grid.cells()).map(pack).collect();
        Vector::new(vector.element, grid, registers)
    }

    /// The even lanes of two registers, seen as `ty`. Narrow lanes move cheaply only within 16
    /// bytes, so they are packed there first, and then put in order as 64-bit words.
    fn low_halves(&mut self, pair: [Value; 2], ty: Type) -> Value {
        let [a, b] = pair.map(|register| self.bitcast(ty, register));
        let half = Type::NARROW_BYTES / ty.lane().bytes() / 2;
        let packed = self.shuffle_with(a, b, |lane| {
            let (word, place) = (lane / half, lane % half);
            word % 2 * ty.lanes() + word / 2 * 2 * half + 2 * place
        });
        let (words, blocks) =
            (self.bitcast(ty.with_lane(Lane::I64), packed), ty.bytes() / Type::NARROW_BYTES);
        let ordered = self.shuffle_with(words, words, |word| word % blocks * 2 + word / blocks);
        self.bitcast(ty, ordered)
    }

    /// Truncates `words`, whose lanes fit in `to`, and remembers them for [`Vector::untruncated`].
    pub fn truncate_exactly(&mut self, words: Vector, to: Element) -> Vector {
        let narrow = self.convert_lanes(&words, Convert::Truncate, to);
        Vector { origin: Some(Rc::new(Origin::Truncated(words))), ..narrow }
    }
}

impl Vector {
    pub fn untruncated(&self) -> Option<&Vector> {
        match self.origin.as_deref() {
            Some(Origin::Truncated(words)) => Some(words),
            _ => None,
        }
    }
}
