//! Accesses whose positions depend on data: gathers, scatters, and compressed runs.

use super::{Column, Registers, Vector, Window};
use crate::legalize::emitter::Emitter;
use crate::legalize::number::Element;
use crate::lir::{Address, Value};

/// Which element of a line in memory each lane touches.
#[derive(Clone, Copy)]
pub enum Positions<'a> {
    /// A vector of signed distances.
    Given(&'a Vector),
    /// The active lanes take consecutive elements.
    Packed,
}

/// The accesses of one op along a line of elements.
#[derive(Clone, Copy)]
pub struct Indexed<'a> {
    pub start: Value,
    /// In bytes.
    pub stride: Value,
    pub positions: Positions<'a>,
    pub mask: &'a Vector,
}

impl Emitter {
    pub fn read_indexed(&mut self, access: Indexed, otherwise: &Vector, shape: &[usize]) -> Vector {
        let (element, grid) = (otherwise.element, otherwise.grid);
        if let Positions::Given(offsets) = access.positions
            && !grid.is_scalar()
            && element == element.in_memory()
            && element.bytes() >= 4
            && offsets.element.bits() <= element.bits()
            && self.as_int(access.stride) == Some(element.bytes() as i64)
        {
            let offsets = self.resize_int(offsets, true, Element::Int(element.bits()));
            let mask = self.with_mask_lane(access.mask, grid.lane);
            let mask = self.without_spare_lanes(&mask);
            return self.map(
                element,
                [otherwise, &offsets, &mask],
                |e, [otherwise, offsets, mask]| e.gather(access.start, offsets, mask, otherwise),
            );
        }
        let mut elements = Vec::with_capacity(grid.elements());
        self.for_each_address(access, |e, _, at| {
            let window = Window::dense(e, at, element, &[]);
            elements.push(e.read(&window, None));
        });
        let loaded = self.pick(&elements, shape, |index| (index, 0));
        self.choose(access.mask, &loaded, otherwise)
    }

    /// Where positions repeat, the last lane wins.
    pub fn write_indexed(&mut self, access: Indexed, vector: &Vector) {
        self.memory_may_change();
        self.for_each_address(access, |e, index, at| {
            let window = Window::dense(e, at, vector.element, &[]);
            let scalar = e.view(vector, &[], index, &[]);
            e.write(&window, &scalar);
        });
    }

    /// Visits each lane's address, which is a harmless one for an inactive lane.
    fn for_each_address(
        &mut self,
        access: Indexed,
        mut visit: impl FnMut(&mut Self, usize, Address),
    ) {
        let mut taken = self.i64(0);
        for index in 0..access.mask.grid.elements() {
            let active = self.element(access.mask, index);
            let position = match access.positions {
                Positions::Given(offsets) => {
                    let offset = self.element(offsets, index);
                    self.widen(offset, offsets.element, true)
                }
                Positions::Packed => {
                    let step = self.widen(active, Element::BOOL, false);
                    let next = self.add(taken, step);
                    std::mem::replace(&mut taken, next)
                }
            };
            let at = self.step(access.start, position, access.stride);
            let at = self.address_if(Some(active), at.into());
            visit(self, index, at);
        }
    }

    fn without_spare_lanes(&mut self, mask: &Vector) -> Vector {
        let clear = |(cell, &register): (Column, &Value)| {
            let used =
                self.constant_lanes(cell.ty, |lane| if lane < cell.count { u64::MAX } else { 0 });
            self.and(register, used)
        };
        let registers: Registers = mask.grid.cells().zip(&mask.registers).map(clear).collect();
        Vector::new(mask.element, mask.grid, registers)
    }
}
