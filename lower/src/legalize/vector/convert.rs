//! Converting between lane types. A change of width changes how many registers a row takes.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Column, Origin, Registers, Vector};
use crate::legalize::emitter::Emitter;
use crate::legalize::number::Element;
use crate::lir::{Backend, Convert, Lane, Type, Value};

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
            self.truncate_lanes(vector, lane)
        } else {
            self.narrow_lanes(vector, kind, lane)
        };
        Vector::new(vector.element, vector.grid.with_lane(lane), registers)
    }

    /// Each part is loaded again if it can be, because a load can widen.
    fn widen_lanes(&mut self, vector: &Vector, kind: Convert, lane: Lane) -> Registers {
        let from = vector.grid.lane;
        // Cranelift's loads do not extend, but it extends either half of a register.
        let is_by_halves = self.isa().backend == Backend::Cranelift
            && matches!(kind, Convert::Sext | Convert::Zext);
        if is_by_halves && lane.bytes() > 2 * from.bytes() {
            let doubled = self.convert_to_lane(vector, kind, Lane::int(2 * from.bytes()));
            return self.widen_lanes(&doubled, kind, lane);
        }
        let may_reread = lane.bytes() > from.bytes() && !is_by_halves;
        // After a broadcast, rows repeat.
        let mut widened = FxHashMap::default();
        let widen = |cell: Column| {
            let (register, start) = vector.grid.locate(cell.start);
            let source = (vector.registers[register], start, cell.count);
            *widened.entry(source).or_insert_with(|| {
                if let Some(extended) = self.extend_shuffled(vector, kind, cell) {
                    return extended;
                }
                let part = Column { ty: Type::fitting(from, cell.count), ..cell };
                let reread = may_reread.then(|| self.reread(vector, part, 1));
                let part = reread.flatten().unwrap_or_else(|| self.run(vector, part, 1));
                self.convert(kind, cell.ty, part)
            })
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

    /// Truncates integers, several registers into one.
    fn truncate_lanes(&mut self, vector: &Vector, lane: Lane) -> Registers {
        let ratio = vector.grid.lane.bytes() / lane.bytes();
        let rows = vector.registers.chunks(vector.grid.registers_per_row());
        let truncate = |(parts, cell): (&[Value], Column)| {
            let ty = self.ty(parts[0]);
            let parts: Registers = parts.iter().map(|&part| self.resized(part, ty)).collect();
            let packed = self.truncate_all(lane, &parts);
            self.resized(packed, cell.ty)
        };
        let cells = vector.grid.with_lane(lane).cells();
        rows.flat_map(|row| row.chunks(ratio)).zip(cells).map(truncate).collect()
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
