//! Accesses whose positions depend on data: gathers, scatters, and compressed runs.

use super::{Column, Registers, Vector, Window};
use crate::legalize::emitter::Emitter;
use crate::legalize::number::Element;
use crate::lir::{Address, Backend, Binary, Lane, Type, Value};

/// Which element of a line in memory each lane touches.
#[derive(Clone, Copy)]
pub enum Positions<'a> {
    Given(&'a Offsets),
    /// The active lanes take consecutive elements.
    Packed,
}

/// Distances in elements.
pub struct Offsets {
    pub vector: Vector,
    pub is_signed: bool,
}

impl Offsets {
    /// How many bits they need as signed numbers.
    fn bits(&self) -> u32 {
        self.vector.element.bits() + u32::from(!self.is_signed)
    }
}

/// The accesses of one op along a line of elements.
#[derive(Clone, Copy)]
pub struct Indexed<'a> {
    pub start: Value,
    /// In bytes.
    pub stride: Value,
    pub positions: Positions<'a>,
    pub mask: &'a Vector,
    /// The size of the array, if it begins at `start`, is static and has no gaps.
    pub entries: Option<usize>,
}

impl Emitter {
    pub fn read_indexed(&mut self, access: Indexed, otherwise: &Vector, shape: &[usize]) -> Vector {
        let (element, grid) = (otherwise.element, otherwise.grid);
        if let Positions::Given(offsets) = access.positions
            && !grid.is_scalar()
            && element == element.in_memory()
            && self.as_int(access.stride) == Some(element.bytes() as i64)
            && let Some(read) = self.read_at_once(access, offsets, otherwise, shape)
        {
            return read;
        }
        let mut elements = Vec::with_capacity(grid.elements());
        self.for_each_address(access, |e, _, at| {
            let window = Window::dense(e, at, element, &[]);
            elements.push(e.read(&window, None));
        });
        let loaded = self.pick(&elements, shape, |index| (index, 0));
        self.choose(access.mask, &loaded, otherwise)
    }

    /// Reads whole registers, unless one lane after the other is as fast.
    fn read_at_once(
        &mut self,
        access: Indexed,
        offsets: &Offsets,
        otherwise: &Vector,
        shape: &[usize],
    ) -> Option<Vector> {
        let (element, grid) = (otherwise.element, otherwise.grid);
        // A narrow unsigned index reaches only the beginning of a long table.
        let reach = 1usize.checked_shl(offsets.bits() - 1).unwrap_or(usize::MAX);
        let entries = access.entries.map(|entries| entries.min(reach));
        if let Some(entries) =
            entries.filter(|&count| self.fits_registers(grid.lane, count, grid.width))
        {
            let indices = self.resize_offsets(offsets, element.bits());
            let found = self.look_up(access.start, entries, &indices, element);
            return Some(self.choose(access.mask, &found, otherwise));
        }
        if self.isa().backend != Backend::Wide {
            return None;
        }
        let is_narrow = offsets.bits() <= 32 || entries.is_some_and(|count| count <= 1 << 31);
        if element.bytes() == 8 || element.bytes() == 4 && is_narrow {
            let offsets = self.resize_offsets(offsets, element.bits());
            return Some(self.gather_registers(access.start, &offsets, access.mask, otherwise));
        }
        if is_narrow && entries.is_some_and(|count| (count * element.bytes()).is_multiple_of(4)) {
            let found = self.gather_in_words(access, offsets, element, shape);
            return Some(self.choose(access.mask, &found, otherwise));
        }
        let is_masked = access.mask.registers.iter().any(|&mask| self.as_int(mask) != Some(-1));
        (element.bytes() == 4 && is_masked).then(|| {
            let offsets = self.resize_offsets(offsets, 64);
            self.gather_halves(access, &offsets, otherwise)
        })
    }

    fn resize_offsets(&mut self, offsets: &Offsets, bits: u32) -> Vector {
        self.resize_int(&offsets.vector, offsets.is_signed, Element::Int(bits))
    }

    /// The `offsets` are as wide as the elements.
    fn gather_registers(
        &mut self,
        start: Value,
        offsets: &Vector,
        mask: &Vector,
        otherwise: &Vector,
    ) -> Vector {
        let mask = self.with_mask_lane(mask, otherwise.grid.lane);
        let mask = self.without_spare_lanes(&mask);
        self.map(otherwise.element, [otherwise, offsets, &mask], |e, [otherwise, offsets, mask]| {
            e.gather(start, offsets, mask, otherwise)
        })
    }

    /// Cuts elements of 1 or 2 bytes out of the words that hold them. The table is whole words.
    fn gather_in_words(
        &mut self,
        access: Indexed,
        offsets: &Offsets,
        element: Element,
        shape: &[usize],
    ) -> Vector {
        const WORD: Element = Element::Int(32);
        let per_word = i64::from(WORD.bits() / element.bits());
        let offsets = self.resize_offsets(offsets, WORD.bits());
        let places = self.map(WORD, [&offsets], |e, [offsets]| {
            e.binary_imm(Binary::Ushr, offsets, per_word.ilog2().into())
        });
        let zeros = self.uniform(WORD, shape, 0);
        let words = self.gather_registers(access.start, &places, access.mask, &zeros);
        let shifted = self.map(WORD, [&words, &offsets], |e, [words, offsets]| {
            let place = e.binary_imm(Binary::And, offsets, per_word - 1);
            let shift = e.binary_imm(Binary::Mul, place, element.bits().into());
            e.binary(Binary::Ushr, words, shift)
        });
        self.resize_int(&shifted, false, Element::Int(element.bits())).retyped(element)
    }

    /// Elements of 4 bytes at offsets of 8: each register of those fills half a register.
    fn gather_halves(&mut self, access: Indexed, offsets: &Vector, otherwise: &Vector) -> Vector {
        let mask = self.with_mask_lane(access.mask, Lane::I32);
        let mut halves = Registers::new();
        for (cell, &register) in offsets.grid.cells().zip(&offsets.registers) {
            let ty = Type::fitting(otherwise.grid.lane, cell.ty.lanes());
            let flags = Column { ty: ty.as_int(), ..cell };
            let active = self.run(&mask, flags, 1);
            let active = self.only_used_lanes(active, flags);
            let kept = self.run(otherwise, Column { ty, ..cell }, 1);
            halves.push(self.gather(access.start, register, active, kept));
        }
        let join = |cell: Column| {
            let places = (cell.start..cell.start + cell.count).map(|at| offsets.grid.locate(at));
            self.assemble(cell.ty, places.map(|(half, lane)| (halves[half], lane)))
        };
        Vector::new(otherwise.element, otherwise.grid, otherwise.grid.cells().map(join).collect())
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
                    let offset = self.element(&offsets.vector, index);
                    self.widen(offset, offsets.vector.element, offsets.is_signed)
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
        let clear = |(cell, &register): (Column, &Value)| self.only_used_lanes(register, cell);
        let registers: Registers = mask.grid.cells().zip(&mask.registers).map(clear).collect();
        Vector::new(mask.element, mask.grid, registers)
    }

    fn only_used_lanes(&mut self, mask: Value, cell: Column) -> Value {
        let used =
            self.constant_lanes(cell.ty, |lane| if lane < cell.count { u64::MAX } else { 0 });
        self.and(mask, used)
    }
}
