//! Translates the pure instructions, into the shapes that Cranelift's lowering rules match.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, Endianness, InstBuilder, MemFlagsData, Opcode, types};
use smallvec::SmallVec;

use super::translate::{Translator, clif_type, lane_type};
use crate::lir::{Binary, Builder, Convert, FloatCond, IntCond, Lane, Op, Type, Unary, Value};

impl Translator<'_> {
    pub fn compute(&mut self, value: Value) -> clif::Value {
        let inst = &self.func.insts[value];
        let (ty, operands) = (clif_type(inst.ty), &inst.args[..]);
        match inst.op {
            Op::Binary(op) => return self.binary(op, operands[0], operands[1]),
            Op::Select => return self.select(operands),
            Op::Icmp(_) | Op::Fcmp(_) => {
                let outcome = self.comparison(value);
                return if ty.is_vector() { outcome } else { self.out.ins().uextend(ty, outcome) };
            }
            _ => {}
        }
        let args: SmallVec<[_; 3]> = operands.iter().map(|&arg| self.value(arg)).collect();
        let (a, from) = (args[0], self.func.ty(operands[0]));
        match inst.op {
            Op::Unary(op) => self.apply(unary_opcode(op), &[a]),
            Op::Fma { negate_product, negate_addend } => {
                // On x86-64 the first factor is overwritten, so it should be one that dies here.
                let swap = self.last_uses[operands[0]] != Some(value);
                let (a, b) = if swap { (args[1], a) } else { (a, args[1]) };
                let a = if negate_product { self.out.ins().fneg(a) } else { a };
                let c = if negate_addend { self.out.ins().fneg(args[2]) } else { args[2] };
                self.out.ins().fma(a, b, c)
            }
            Op::DotPairs => {
                let [low, high] = [Opcode::SwidenLow, Opcode::SwidenHigh].map(|widen| {
                    let (a, b) = (self.apply(widen, &[a]), self.apply(widen, &[args[1]]));
                    self.out.ins().imul(a, b)
                });
                self.out.ins().iadd_pairwise(low, high)
            }
            Op::Convert(kind) if from.is_vector() => self.convert_vector(kind, inst.ty, a),
            Op::Convert(kind) => self.convert_scalar(kind, ty, a),
            Op::SextLow(lane) => {
                let low = self.narrow(lane, a);
                self.out.ins().sextend(ty, low)
            }
            Op::Bitcast => self.cast(ty, a),
            Op::Splat => {
                let lane = self.narrow(inst.ty.lane(), a);
                self.out.ins().splat(ty, lane)
            }
            Op::Extract(index) => {
                let lane = self.out.ins().extractlane(a, index);
                if from.lane().bytes() < 4 { self.out.ins().uextend(ty, lane) } else { lane }
            }
            Op::Insert(index) => {
                let lane = self.narrow(from.lane(), args[1]);
                self.out.ins().insertlane(a, lane, index)
            }
            Op::Shuffle(pattern) => self.shuffle(from, a, args[1], &self.func.pool[pattern]),
            Op::MaskBits => {
                let mask = self.cast(clif_type(from.as_int()), a);
                self.out.ins().vhigh_bits(ty, mask)
            }
            op => unreachable!("the builder expands {op:?}"),
        }
    }

    /// An instruction of one or two operands, whose first decides its type.
    fn apply(&mut self, opcode: Opcode, args: &[clif::Value]) -> clif::Value {
        let ty = self.out.func.dfg.value_type(args[0]);
        let (inst, graph) = match *args {
            [a] => self.out.ins().Unary(opcode, ty, a),
            _ => self.out.ins().Binary(opcode, ty, args[0], args[1]),
        };
        graph.first_result(inst)
    }

    pub fn cast(&mut self, to: clif::Type, value: clif::Value) -> clif::Value {
        const LITTLE_ENDIAN: MemFlagsData = MemFlagsData::new().with_endianness(Endianness::Little);
        if self.out.func.dfg.value_type(value) == to {
            return value;
        }
        self.out.ins().bitcast(to, LITTLE_ENDIAN, value)
    }

    /// Cranelift's own type for a lane that LIR carries in an `I32`.
    fn narrow(&mut self, lane: Lane, scalar: clif::Value) -> clif::Value {
        if lane.bytes() < 4 { self.out.ins().ireduce(lane_type(lane), scalar) } else { scalar }
    }

    fn binary(&mut self, op: Binary, left: Value, right: Value) -> clif::Value {
        let (ty, a) = (self.func.ty(left), self.value(left));
        let b = match (op, self.func.constant(right)) {
            (Binary::Shl | Binary::Ushr | Binary::Sshr, Some(amount)) => {
                self.out.ins().iconst(types::I32, amount as i64 & 63)
            }
            _ => self.value(right),
        };
        match op {
            Binary::FastMin => self.pick_if_less(a, b, a, b),
            Binary::FastMax => self.pick_if_less(b, a, a, b),
            Binary::And | Binary::Or | Binary::Xor | Binary::AndNot
                if ty.is_float() && !ty.is_vector() && self.isa.aarch64 =>
            {
                let [a, b] = [a, b].map(|float| self.cast(clif_type(ty.as_int()), float));
                let bits = self.plain_binary(op, a, b);
                self.cast(clif_type(ty), bits)
            }
            _ => self.plain_binary(op, a, b),
        }
    }

    fn plain_binary(&mut self, op: Binary, a: clif::Value, b: clif::Value) -> clif::Value {
        let opcode = match op {
            Binary::Add => Opcode::Iadd,
            Binary::Sub => Opcode::Isub,
            Binary::Mul => Opcode::Imul,
            Binary::SmulHigh => Opcode::Smulhi,
            Binary::UmulHigh => Opcode::Umulhi,
            Binary::Sdiv => Opcode::Sdiv,
            Binary::Udiv => Opcode::Udiv,
            Binary::Srem => Opcode::Srem,
            Binary::Urem => Opcode::Urem,
            Binary::Smin => Opcode::Smin,
            Binary::Smax => Opcode::Smax,
            Binary::Umin => Opcode::Umin,
            Binary::Umax => Opcode::Umax,
            Binary::And => Opcode::Band,
            Binary::Or => Opcode::Bor,
            Binary::Xor => Opcode::Bxor,
            Binary::AndNot => return self.out.ins().band_not(a, b),
            Binary::Shl => Opcode::Ishl,
            Binary::Ushr => Opcode::Ushr,
            Binary::Sshr => Opcode::Sshr,
            Binary::Fadd => Opcode::Fadd,
            Binary::Fsub => Opcode::Fsub,
            Binary::Fmul | Binary::FmulFusing => Opcode::Fmul,
            Binary::Fdiv => Opcode::Fdiv,
            Binary::Minimum => Opcode::Fmin,
            Binary::Maximum => Opcode::Fmax,
            _ => unreachable!("the builder expands {op:?}"),
        };
        self.apply(opcode, &[a, b])
    }

    /// `if x < y { yes } else { no }`.
    fn pick_if_less(
        &mut self,
        x: clif::Value,
        y: clif::Value,
        yes: clif::Value,
        no: clif::Value,
    ) -> clif::Value {
        let is_less = self.compare_floats(FloatCC::LessThan, x, y);
        self.pick(is_less, yes, no)
    }

    fn select(&mut self, operands: &[Value]) -> clif::Value {
        let (yes, no) = (self.value(operands[1]), self.value(operands[2]));
        let condition = self.value(operands[0]);
        self.pick(condition, yes, no)
    }

    fn pick(&mut self, condition: clif::Value, yes: clif::Value, no: clif::Value) -> clif::Value {
        let ty = self.out.func.dfg.value_type(yes);
        if !ty.is_vector() {
            return self.out.ins().select(condition, yes, no);
        }
        let mask = self.cast(ty, condition);
        self.out.ins().bitselect(mask, yes, no)
    }

    fn comparison(&mut self, value: Value) -> clif::Value {
        let inst = &self.func.insts[value];
        let (a, b) = (self.value(inst.args[0]), self.value(inst.args[1]));
        match inst.op {
            Op::Icmp(cond) => self.out.ins().icmp(int_condition(cond), a, b),
            Op::Fcmp(cond) => self.compare_floats(float_condition(cond), a, b),
            _ => unreachable!("not a comparison"),
        }
    }

    /// Without AVX, Cranelift merges an unaligned load into `cmpps`, which then faults. It does not
    /// look for the load through a cast.
    fn compare_floats(&mut self, cond: FloatCC, a: clif::Value, b: clif::Value) -> clif::Value {
        let ty = self.out.func.dfg.value_type(a);
        let needs_registers = ty.is_vector() && !self.isa.aarch64 && !self.isa.fma;
        let [a, b] = [a, b].map(|side| {
            let disguised = self.cast(if needs_registers { ty.as_int() } else { ty }, side);
            self.cast(ty, disguised)
        });
        self.out.ins().fcmp(cond, a, b)
    }

    fn convert_scalar(&mut self, kind: Convert, to: clif::Type, a: clif::Value) -> clif::Value {
        let ins = self.out.ins();
        match kind {
            Convert::Sext => ins.sextend(to, a),
            Convert::Zext => ins.uextend(to, a),
            Convert::Truncate => ins.ireduce(to, a),
            Convert::SintToFloat => ins.fcvt_from_sint(to, a),
            Convert::FloatToSint => ins.fcvt_to_sint_sat(to, a),
            Convert::FloatToFloat if to == types::F64 => ins.fpromote(to, a),
            Convert::FloatToFloat => ins.fdemote(to, a),
            _ => unreachable!("the builder expands {kind:?}"),
        }
    }

    fn convert_vector(&mut self, kind: Convert, to: Type, mut a: clif::Value) -> clif::Value {
        if matches!(kind, Convert::Sext | Convert::Zext | Convert::SintToFloat) {
            let widen = if kind == Convert::Zext { Opcode::UwidenLow } else { Opcode::SwidenLow };
            while self.out.func.dfg.value_type(a).lane_bits() < to.lane().bits() {
                a = self.apply(widen, &[a]);
            }
        }
        let ins = self.out.ins();
        match kind {
            Convert::Sext | Convert::Zext => a,
            Convert::FloatToSint if !self.isa.aarch64 => ins.x86_cvtt2dq(clif_type(to), a),
            Convert::FloatToFloat if to.lane() == Lane::F64 => ins.fvpromote_low(a),
            Convert::FloatToFloat => ins.fvdemote(a),
            _ => self.convert_scalar(kind, clif_type(to), a),
        }
    }

    fn shuffle(&mut self, ty: Type, a: clif::Value, b: clif::Value, lanes: &[u8]) -> clif::Value {
        let size = ty.lane().bytes() as u8;
        let source = |(at, &lane): (u8, &u8)| if lane == Builder::ANY_LANE { at } else { lane };
        let sources: SmallVec<[u8; 16]> = (0..).zip(lanes).map(source).collect();
        let count = sources.len() as u8;
        if !self.isa.aarch64 && !self.isa.sse4 {
            // Cranelift would call a function for `pshufb`, with arguments that C cannot take.
            return (0..).zip(sources).fold(a, |vector, (at, source)| {
                let lane =
                    self.out.ins().extractlane(if source < count { a } else { b }, source % count);
                self.out.ins().insertlane(vector, lane, at)
            });
        }
        let bytes = sources.iter().flat_map(|lane| lane * size..(lane + 1) * size);
        let pattern = self.out.func.dfg.immediates.push(bytes.collect());
        let same = a == b;
        let a = self.cast(types::I8X16, a);
        let b = if same { a } else { self.cast(types::I8X16, b) };
        let shuffled = self.out.ins().shuffle(a, b, pattern);
        self.cast(clif_type(ty), shuffled)
    }
}

fn unary_opcode(op: Unary) -> Opcode {
    match op {
        Unary::Abs => Opcode::Iabs,
        Unary::Popcount => Opcode::Popcnt,
        Unary::LeadingZeros => Opcode::Clz,
        Unary::TrailingZeros => Opcode::Ctz,
        Unary::Fneg => Opcode::Fneg,
        Unary::Fabs => Opcode::Fabs,
        Unary::Sqrt => Opcode::Sqrt,
        Unary::Floor => Opcode::Floor,
        Unary::Ceil => Opcode::Ceil,
        Unary::Trunc => Opcode::Trunc,
        Unary::Nearest => Opcode::Nearest,
    }
}

fn int_condition(cond: IntCond) -> IntCC {
    match cond {
        IntCond::Eq => IntCC::Equal,
        IntCond::Ne => IntCC::NotEqual,
        IntCond::Slt => IntCC::SignedLessThan,
        IntCond::Sle => IntCC::SignedLessThanOrEqual,
        IntCond::Sgt => IntCC::SignedGreaterThan,
        IntCond::Sge => IntCC::SignedGreaterThanOrEqual,
        IntCond::Ult => IntCC::UnsignedLessThan,
        IntCond::Ule => IntCC::UnsignedLessThanOrEqual,
        IntCond::Ugt => IntCC::UnsignedGreaterThan,
        IntCond::Uge => IntCC::UnsignedGreaterThanOrEqual,
    }
}

fn float_condition(cond: FloatCond) -> FloatCC {
    match cond {
        FloatCond::Oeq => FloatCC::Equal,
        FloatCond::Une => FloatCC::NotEqual,
        FloatCond::Olt => FloatCC::LessThan,
        FloatCond::Ole => FloatCC::LessThanOrEqual,
        FloatCond::Ogt => FloatCC::GreaterThan,
        FloatCond::Oge => FloatCC::GreaterThanOrEqual,
        FloatCond::Ord => FloatCC::Ordered,
        FloatCond::Uno => FloatCC::Unordered,
        _ => unreachable!("the builder expands {cond:?}"),
    }
}
