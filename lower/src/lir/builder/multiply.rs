//! Products of integer vectors. Which ones are instructions differs with every lane width.

use veclift_ir::dialect::DotKind;

use super::Builder;
use super::bounds::Bounds;
use crate::lir::Binary::{self, *};
use crate::lir::{Lane, Value};

impl Builder {
    /// `None` means that the plain instruction is the best.
    pub(super) fn multiply(&mut self, a: Value, b: Value) -> Option<Value> {
        match self.ty(a).lane() {
            _ if self.isa.aarch64 => None,
            Lane::I8 => Some(self.multiply_bytes(a, b)),
            Lane::I32 => self.multiply_short_words(a, b),
            Lane::I64 if self.is_wide() => self.multiply_short_quads(a, b),
            _ => None,
        }
    }

    fn multiply_bytes(&mut self, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let [a, b] = [a, b].map(|value| self.bitcast(ty.with_lane(Lane::I16), value));
        let even = self.mul(a, b);
        let even = self.binary_imm(And, even, 0xff);
        let (a_odd, b_odd) = (self.binary_imm(Ushr, a, 8), self.binary_imm(And, b, 0xff00));
        let odd = self.mul(a_odd, b_odd);
        let both = self.or(even, odd);
        self.bitcast(ty, both)
    }

    /// Intel's cores take twice as long for a product of 32 bits as for two of 16. If one factor's
    /// upper half is zero, the second of those adds nothing.
    fn multiply_short_words(&mut self, a: Value, b: Value) -> Option<Value> {
        let bounds = [a, b].map(|factor| self.bounds(factor));
        let are_short = bounds.iter().all(|bounds| bounds.lies_in(Bounds::signed(16)));
        if !are_short || bounds.iter().all(|bounds| bounds.min < 0) {
            return None;
        }
        let zero = self.int(self.ty(a), 0);
        let product = self.dot(DotKind::Pairs, a, b, zero);
        Some(self.bounded_as_product(product, bounds))
    }

    fn multiply_short_quads(&mut self, a: Value, b: Value) -> Option<Value> {
        let bounds = [a, b].map(|factor| self.bounds(factor));
        let forms = [(SmulLowHalves, Bounds::signed(32)), (UmulLowHalves, Bounds::unsigned(32))];
        let fits = |limits| bounds.iter().all(|bounds| bounds.lies_in(limits));
        let (op, _) = forms.into_iter().find(|&(_, limits)| fits(limits))?;
        let product = self.binary(op, a, b);
        Some(self.bounded_as_product(product, bounds))
    }

    /// `op` is `SmulHigh` or `UmulHigh`.
    pub(super) fn multiply_high(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        Some(match self.ty(a).lane() {
            Lane::I8 => self.in_wider_lanes(op == SmulHigh, a, b, |this, a, b| {
                let product = this.mul(a, b);
                this.binary_imm(Ushr, product, 8)
            }),
            Lane::I32 if self.is_wide() => self.multiply_high_words(op, a, b),
            Lane::I64 => self.scalarize(self.ty(a), [a, b], |this, [a, b]| this.binary(op, a, b)),
            _ => return None,
        })
    }

    fn multiply_high_words(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let whole = if op == SmulHigh { SmulLowHalves } else { UmulLowHalves };
        let [even, odd] = [0, 32].map(|shift| {
            let [a, b] = [a, b].map(|factor| {
                let quads = self.bitcast(ty.with_lane(Lane::I64), factor);
                self.binary_imm(Ushr, quads, if self.is_uniform(factor) { 0 } else { shift })
            });
            let product = self.binary(whole, a, b);
            self.bitcast(ty, product)
        });
        self.shuffle_with(even, odd, |lane| (lane | 1) + lane % 2 * ty.lanes())
    }

    /// `SmulLowHalves` or `UmulLowHalves` as a plain product.
    pub(super) fn multiply_low_halves(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|factor| {
            let raised = self.binary_imm(Shl, factor, 32);
            self.binary_imm(if op == SmulLowHalves { Sshr } else { Ushr }, raised, 32)
        });
        self.mul(a, b)
    }
}
