//! A lane-wise operation on many registers, as a loop over a copy of them in the frame.
//!
//! Unrolled, an operation that is long, calls or branches has all the other registers live across
//! each of its copies, and register allocation takes quadratic time.

use rustc_hash::FxHashMap;

use super::{Grid, Vector};
use crate::legalize::emitter::Emitter;
use crate::lir::{Address, Binary, IntCond, Values};

/// More registers than any target has are in the frame in any case.
const MAX_UNROLLED: usize = 32;

/// The registers of one iteration, which a formula interleaves.
const BATCH: usize = 4;

impl Emitter {
    /// What `operation` gives for operands of one grid. The result has the first one's type.
    pub fn roll<const N: usize>(
        &mut self,
        operands: [&Vector; N],
        operation: impl FnOnce(&mut Emitter, [&Vector; N]) -> Vector,
    ) -> Vector {
        let first = operands[0];
        if first.registers.len() <= MAX_UNROLLED {
            return operation(self, operands);
        }
        let mut places = FxHashMap::default();
        let mut records = Vec::new();
        for index in 0..first.registers.len() {
            let registers = operands.map(|operand| operand.registers[index]);
            places.entry(registers).or_insert_with(|| {
                records.push(registers);
                records.len() - 1
            });
        }
        records.resize(records.len().next_multiple_of(BATCH), records[0]);

        // A record has a field for each operand, and the result replaces the first. Operands that
        // are all the same, as those of a unary function are, share one field.
        let types = records[0].map(|register| self.ty(register));
        let are_same = operands.iter().all(|operand| operand.registers == first.registers);
        let fields = if are_same { 1 } else { N };
        let offset = |record: usize, operand: usize| {
            ((record * fields + operand % fields) * types[0].bytes()) as i64
        };
        let start = self.staging(offset(records.len(), 0) as usize);
        for (record, registers) in records.iter().enumerate() {
            for operand in 0..fields {
                // The last register of a row may be narrower than the others.
                let whole = self.resized(registers[operand], types[operand]);
                self.store(Address::new(start, offset(record, operand)), whole);
            }
        }
        let end = self.binary_imm(Binary::Add, start, offset(records.len(), 0));
        self.repeat(&[start], |e, state| {
            let at = |record, operand| Address::new(state[0], offset(record, operand));
            let batch: [Vector; N] = std::array::from_fn(|operand| {
                let ty = types[operand];
                let grid = Grid::new(e.isa(), &[BATCH, ty.lanes()], ty.lane());
                let registers = (0..BATCH).map(|record| e.load(ty, at(record, operand)));
                Vector::new(operands[operand].element, grid, registers.collect())
            });
            for (record, &result) in operation(e, batch.each_ref()).registers.iter().enumerate() {
                e.store(at(record, 0), result);
            }
            let next = e.binary_imm(Binary::Add, state[0], offset(BATCH, 0));
            (Values::from_slice(&[next]), e.icmp(IntCond::Ne, next, end))
        });
        self.map(first.element, operands, |e, registers| {
            let ty = e.ty(registers[0]);
            e.load(ty, Address::new(start, offset(places[&registers], 0)))
        })
    }
}
