//! Integer arithmetic at any width.

use veclift_ir::dialect::IntPredicate;
use veclift_ir::dialect::arith::ArithOp::{self, *};

use super::Element;
use crate::legalize::emitter::Emitter;
use crate::legalize::vector::Vector;
use crate::lir::{Binary, IntCond, Lane, Type, Unary, Value, Values};

impl Emitter {
    pub(super) fn integer_op(&mut self, op: ArithOp, args: &[&Vector]) -> Vector {
        let (a, element) = (args[0], args[0].element);
        let is_mask = element == Element::BOOL && !a.grid.is_scalar();
        let resized = is_mask.then(|| self.with_mask_lane(args[args.len() - 1], a.grid.lane));
        let b = resized.as_ref().unwrap_or(args[args.len() - 1]);
        let bits = element.bits();
        match op {
            CmpI(predicate) => {
                self.map(Element::BOOL, [a, b], |e, [a, b]| e.compare_ints(predicate, bits, a, b))
            }
            _ if is_mask && !matches!(op, AndI | OrI | XorI) => {
                self.map(element, [a, b], |e, masks| {
                    let [a, b] = masks.map(|mask| e.wrap(mask, 1));
                    let bit = e.integer(op, 1, a, b);
                    e.negate(bit)
                })
            }
            IPowI => self.roll([a, b], |e, [a, b]| {
                e.map(element, [a, b], |e, [a, b]| e.integer(op, bits, a, b))
            }),
            _ => self.map(element, [a, b], |e, [a, b]| e.integer(op, bits, a, b)),
        }
    }

    /// `op` on registers of `bits`-bit integers. One of a single operand ignores `b`.
    pub fn integer(&mut self, op: ArithOp, bits: u32, a: Value, b: Value) -> Value {
        let spare = self.ty(a).lane().bits() - bits;
        let wide = match op {
            AndI => return self.and(a, b),
            OrI => return self.or(a, b),
            XorI => return self.xor(a, b),
            MinUI => return self.binary(Binary::Umin, a, b),
            MaxUI => return self.binary(Binary::Umax, a, b),
            AddI | AddUIExtended => self.add(a, b),
            SubI => self.sub(a, b),
            MulI | MulSIExtended | MulUIExtended => self.mul(a, b),
            DivUI => self.binary(Binary::Udiv, a, b),
            RemUI => self.binary(Binary::Urem, a, b),
            ShLI => self.binary(Binary::Shl, a, b),
            ShRUI => self.binary(Binary::Ushr, a, b),
            CeilDivUI => {
                let (quotient, inexact) = self.divide(Binary::Udiv, a, b);
                self.count_if(Binary::Add, quotient, inexact)
            }
            AddSatSI | AddSatUI | SubSatSI | SubSatUI | AverageUI | MulQ15 => {
                self.fixed_point(op, bits, a, b)
            }
            SumDistances if self.ty(a).is_vector() => self.binary(Binary::SumDistances, a, b),
            SumDistances => {
                let [a, b] = [a, b].map(|x| self.splat(Type::fitting(Lane::I64, 1), x));
                let sums = self.binary(Binary::SumDistances, a, b);
                self.extract(sums, 0)
            }
            Ctpop => self.unary(Unary::Popcount, a),
            Ctlz => {
                let zeros = self.unary(Unary::LeadingZeros, a);
                self.binary_imm(Binary::Sub, zeros, spare.into())
            }
            Cttz => {
                let stopped =
                    if spare == 0 { a } else { self.binary_imm(Binary::Or, a, 1 << bits) };
                self.unary(Unary::TrailingZeros, stopped)
            }
            _ => self.signed_integer(op, bits, a, b),
        };
        self.wrap(wide, bits)
    }

    fn signed_integer(&mut self, op: ArithOp, bits: u32, a: Value, b: Value) -> Value {
        let amount = b;
        let (a, b) = (self.sign_extend(a, bits), self.sign_extend(b, bits));
        match op {
            AbsI => self.unary(Unary::Abs, a),
            ShRSI => self.binary(Binary::Sshr, a, amount),
            MinSI => self.binary(Binary::Smin, a, b),
            MaxSI => self.binary(Binary::Smax, a, b),
            DivSI => self.binary(Binary::Sdiv, a, b),
            RemSI => self.binary(Binary::Srem, a, b),
            FloorDivSI if self.as_int(b).is_some_and(|b| b > 0) => self.floor_div(a, b),
            CeilDivSI | FloorDivSI => {
                let (quotient, inexact) = self.divide(Binary::Sdiv, a, b);
                let (direction, sign) = match op {
                    CeilDivSI => (Binary::Add, IntCond::Sge),
                    _ => (Binary::Sub, IntCond::Slt),
                };
                let signs = self.xor(a, b);
                let rounded_away = self.icmp_imm(sign, signs, 0);
                let adjust = self.and(inexact, rounded_away);
                self.count_if(direction, quotient, adjust)
            }
            IPowI => self.integer_power(a, b),
            _ => unreachable!("{op:?} is not an integer op"),
        }
    }

    /// The ops that vectors of 8 or 16 bits have instructions for. A scalar has the room to compute
    /// them as they are defined.
    fn fixed_point(&mut self, op: ArithOp, bits: u32, a: Value, b: Value) -> Value {
        let (instruction, exact, signed) = match op {
            AddSatSI => (Binary::SaddSat, Binary::Add, true),
            AddSatUI => (Binary::UaddSat, Binary::Add, false),
            SubSatSI => (Binary::SsubSat, Binary::Sub, true),
            SubSatUI => (Binary::UsubSat, Binary::Sub, false),
            AverageUI => (Binary::Uaverage, Binary::Add, false),
            _ => (Binary::MulQ15, Binary::Mul, true),
        };
        if self.ty(a).is_vector() {
            return self.binary(instruction, a, b);
        }
        let [a, b] = [a, b].map(|x| if signed { self.sign_extend(x, bits) } else { x });
        let exact = self.binary(exact, a, b);
        let shift = match op {
            AverageUI => 1,
            MulQ15 => 15,
            _ => return self.saturate(exact, bits, signed),
        };
        let rounded = self.binary_imm(Binary::Add, exact, 1 << (shift - 1));
        self.binary_imm(Binary::Sshr, rounded, shift)
    }

    /// Clamps signed lanes to what fewer `bits` hold.
    fn saturate(&mut self, value: Value, bits: u32, signed: bool) -> Value {
        let least = if signed { -1 << (bits - 1) } else { 0 };
        let raised = self.binary_imm(Binary::Smax, value, least);
        self.binary_imm(Binary::Smin, raised, least + (1 << bits) - 1)
    }

    /// For a positive divisor. A negative dividend is complemented before and after.
    pub fn floor_div(&mut self, a: Value, b: Value) -> Value {
        if let Some(divisor) = self.as_int(b).filter(|&b| b > 0 && b.count_ones() == 1) {
            return self.binary_imm(Binary::Sshr, a, divisor.trailing_zeros().into());
        }
        let top = self.ty(a).lane().bits() - 1;
        let sign = self.binary_imm(Binary::Sshr, a, top.into());
        let magnitude = self.xor(a, sign);
        let quotient = self.binary(Binary::Udiv, magnitude, b);
        self.xor(quotient, sign)
    }

    /// The quotient, and whether there is a remainder.
    fn divide(&mut self, division: Binary, a: Value, b: Value) -> (Value, Value) {
        let quotient = self.binary(division, a, b);
        let product = self.mul(quotient, b);
        (quotient, self.icmp(IntCond::Ne, product, a))
    }

    /// Adds or subtracts 1 where `condition` holds.
    fn count_if(&mut self, direction: Binary, value: Value, condition: Value) -> Value {
        let stepped = self.binary_imm(direction, value, 1);
        self.select(condition, stepped, value)
    }

    /// By squaring. A negative exponent gives 0 unless the base is 1 or -1.
    fn integer_power(&mut self, base: Value, exponent: Value) -> Value {
        let ty = self.ty(base);
        let (zero, one) = (self.int(ty, 0), self.int(ty, 1));
        if let Some(count @ 1..) = self.as_int(exponent) {
            let mut power = base;
            for bit in (0..count.ilog2()).rev() {
                power = self.mul(power, power);
                if count >> bit & 1 == 1 {
                    power = self.mul(power, base);
                }
            }
            return power;
        }
        let state = self.repeat(&[one, base, exponent], |e, state| {
            let (power, square, rest) = (state[0], state[1], state[2]);
            let (bit, product) = (e.and(rest, one), e.mul(power, square));
            let is_set = e.icmp(IntCond::Ne, bit, zero);
            let power = e.select(is_set, product, power);
            let rest = e.binary(Binary::Ushr, rest, one);
            let goes_on = e.icmp(IntCond::Ne, rest, zero);
            let any = if ty.is_vector() { e.mask_bits(goes_on) } else { goes_on };
            (Values::from_slice(&[power, e.mul(square, square), rest]), any)
        });
        let magnitude = self.unary(Unary::Abs, base);
        let shrinks = self.icmp(IntCond::Ne, magnitude, one);
        let is_negative = self.icmp(IntCond::Slt, exponent, zero);
        let vanishes = self.and(shrinks, is_negative);
        self.select(vanishes, zero, state[0])
    }

    fn compare_ints(&mut self, predicate: IntPredicate, bits: u32, a: Value, b: Value) -> Value {
        let (cond, signed) = match predicate {
            IntPredicate::Eq => (IntCond::Eq, false),
            IntPredicate::Ne => (IntCond::Ne, false),
            IntPredicate::Slt => (IntCond::Slt, true),
            IntPredicate::Sle => (IntCond::Sle, true),
            IntPredicate::Sgt => (IntCond::Sgt, true),
            IntPredicate::Sge => (IntCond::Sge, true),
            IntPredicate::Ult => (IntCond::Ult, false),
            IntPredicate::Ule => (IntCond::Ule, false),
            IntPredicate::Ugt => (IntCond::Ugt, false),
            IntPredicate::Uge => (IntCond::Uge, false),
        };
        let [a, b] = [a, b].map(|x| if signed { self.sign_extend(x, bits) } else { x });
        self.icmp(cond, a, b)
    }

    pub(super) fn carry(&mut self, a: &Vector, b: &Vector) -> Vector {
        let sum = self.integer_op(AddI, &[a, b]);
        self.integer_op(CmpI(IntPredicate::Ult), &[&sum, a])
    }

    /// The upper half of the product of twice the width.
    pub(super) fn high_product(&mut self, signed: bool, a: &Vector, b: &Vector) -> Vector {
        let bits = a.element.bits();
        let whole = a.element.in_memory();
        let [wide_a, wide_b] = [a, b].map(|x| self.resize_int(x, signed, whole));
        let high = self.map(whole, [&wide_a, &wide_b], |e, operands| {
            let [a, b] = operands.map(|x| if signed { e.sign_extend(x, whole.bits()) } else { x });
            let high = e.binary(if signed { Binary::SmulHigh } else { Binary::UmulHigh }, a, b);
            let spare = e.ty(a).lane().bits() - bits;
            if spare == 0 {
                return high;
            }
            let low = e.mul(a, b);
            let low = e.binary_imm(Binary::Ushr, low, bits.into());
            let high = e.binary_imm(Binary::Shl, high, spare.into());
            let joined = e.or(high, low);
            e.wrap(joined, whole.bits())
        });
        self.resize_int(&high, false, a.element)
    }

    /// Clears all but the low `bits` of each lane.
    pub fn wrap(&mut self, value: Value, bits: u32) -> Value {
        if bits >= self.ty(value).lane().bits() {
            return value;
        }
        self.binary_imm(Binary::And, value, Element::Int(bits).ones() as i64)
    }

    /// Fills each lane with the sign of its low `bits`.
    pub fn sign_extend(&mut self, value: Value, bits: u32) -> Value {
        let ty = self.ty(value);
        match ty.lane().bits() - bits {
            0 => value,
            _ if !ty.is_vector() && matches!(bits, 8 | 16) => {
                self.sext_low(Lane::int(bits as usize / 8), value)
            }
            spare => {
                let raised = self.binary_imm(Binary::Shl, value, spare.into());
                self.binary_imm(Binary::Sshr, raised, spare.into())
            }
        }
    }
}
