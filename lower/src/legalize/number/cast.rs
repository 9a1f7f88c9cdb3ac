//! Conversions between element types.

use veclift_ir::dialect::arith::ArithOp::{self, *};

use super::Element;
use crate::legalize::emitter::Emitter;
use crate::legalize::vector::Vector;
use crate::lir::{Binary, Convert, IntCond, Type, Value};

impl Emitter {
    pub fn cast(&mut self, op: ArithOp, x: &Vector, to: Element) -> Vector {
        match op {
            ExtSI | IndexCast => self.resize_int(x, true, to),
            ExtUI | TruncI | IndexCastUI => self.resize_int(x, false, to),
            ExtF | TruncF => self.resize_float(x, to),
            SIToFP | UIToFP => self.int_to_float(x, op == SIToFP, to),
            FPToSI | FPToUI => self.float_to_int(x, op == FPToSI, to),
            Bitcast if x.element.lane() == to.lane() => x.retyped(to),
            Bitcast => self.map(to, [x], |e, [x]| {
                let ty = e.ty(x).with_lane(to.lane());
                e.bitcast(ty, x)
            }),
            _ => unreachable!("{op:?} is not a cast"),
        }
    }

    /// Extends or truncates.
    pub fn resize_int(&mut self, x: &Vector, signed: bool, to: Element) -> Vector {
        let (from_bits, to_bits) = (x.element.bits(), to.bits());
        let is_vector = !x.grid.is_scalar();
        if from_bits == to_bits {
            return x.clone();
        }
        if is_vector && x.element == Element::BOOL {
            let mask = self.with_mask_lane(x, to.lane());
            return self
                .map(to, [&mask], |e, [mask]| e.wrap(mask, if signed { to_bits } else { 1 }));
        }
        if is_vector && to == Element::BOOL {
            return self.map(to, [x], |e, [x]| {
                let bit = e.wrap(x, 1);
                e.icmp_imm(IntCond::Eq, bit, 1)
            });
        }
        let kind = match to_bits > from_bits {
            true if signed => Convert::Sext,
            true => Convert::Zext,
            false => Convert::Truncate,
        };
        let fills_lane = from_bits == self.ty(x.registers[0]).lane().bits();
        let x = match kind {
            Convert::Sext if !fills_lane => {
                &self.map(x.element, [x], |e, [x]| e.sign_extend(x, from_bits))
            }
            _ => x,
        };
        let resized = match x.grid.lane == to.lane() {
            true => x.retyped(to),
            false => self.convert_lanes(x, kind, to),
        };
        match kind {
            Convert::Zext => resized,
            _ => self.map(to, [&resized], |e, [x]| e.wrap(x, to_bits)),
        }
    }

    /// An integer scalar as an `I64`.
    pub fn widen(&mut self, value: Value, element: Element, signed: bool) -> Value {
        let value = if signed { self.sign_extend(value, element.bits()) } else { value };
        match (self.ty(value), signed) {
            (Type::I64, _) => value,
            (_, true) => self.convert(Convert::Sext, Type::I64, value),
            (_, false) => self.convert(Convert::Zext, Type::I64, value),
        }
    }

    pub fn resize_float(&mut self, x: &Vector, to: Element) -> Vector {
        match (x.element, to) {
            (from, to) if from == to => x.clone(),
            (Element::F16 | Element::Bf16, _) => {
                let single = self.widen_half(x);
                self.resize_float(&single, to)
            }
            (Element::F32, Element::F16 | Element::Bf16) => self.narrow_to_half(x, to),
            (Element::F64, Element::F16 | Element::Bf16) => {
                // With 14 bits left, even what rounds to a subnormal `bf16` is exact in an `f32`.
                let short = self.map(Element::F64, [x], |e, [x]| {
                    let (ty, bits) = (e.ty(x), e.bits_of(x));
                    let bits = e.round_to_odd(bits, 39);
                    e.bitcast(ty, bits)
                });
                let single = self.resize_float(&short, Element::F32);
                self.narrow_to_half(&single, to)
            }
            _ => self.convert_lanes(x, Convert::FloatToFloat, to),
        }
    }

    fn int_to_float(&mut self, x: &Vector, signed: bool, to: Element) -> Vector {
        let bits = x.element.bits();
        let whole = Element::Int(bits.next_power_of_two().max(32));
        let mut x = self.resize_int(x, signed, whole);
        let kind = match signed || bits < whole.bits() {
            true => Convert::SintToFloat,
            false => Convert::UintToFloat,
        };
        if !to.is_half() {
            return self.convert_lanes(&x, kind, to);
        }
        if bits > f64::MANTISSA_DIGITS {
            x = self.map(whole, [&x], |e, [x]| {
                let offset = e.binary_imm(Binary::Add, x, if signed { 1 << 52 } else { 0 });
                let is_exact = e.icmp_imm(IntCond::Ult, offset, 1 << 53);
                let short = e.round_to_odd(x, 11);
                e.select(is_exact, x, short)
            });
        }
        let exact = if bits <= f32::MANTISSA_DIGITS { Element::F32 } else { Element::F64 };
        let wide = self.convert_lanes(&x, kind, exact);
        self.resize_float(&wide, to)
    }

    fn float_to_int(&mut self, x: &Vector, signed: bool, to: Element) -> Vector {
        let x = if x.element.is_half() { &self.widen_half(x) } else { x };
        let whole = Element::Int(to.bits().next_power_of_two().max(32));
        let kind = match signed || to != whole {
            true => Convert::FloatToSint,
            false => Convert::FloatToUint,
        };
        // Out of range is poison, but exporters count on upstream's wrapping to cast to unsigned bytes.
        let wide = self.convert_lanes(x, kind, whole);
        self.resize_int(&wide, false, to)
    }
}
