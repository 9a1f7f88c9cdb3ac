//! Instruction selection, in one forward walk.
//!
//! A load, comparison or cast with a single use, and no write in between, is deferred: its user
//! absorbs it as a memory operand or as flags, or else emits it on demand. Constants become virtual
//! registers that the allocator knows how to make.

mod masks;
mod memory;
mod permute;
mod scalar;
mod shuffle;
mod vector;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::inst::{Block, Cc, Edge, Inst, Origin, Pinned, Reg, Regs, Rm, Selected, Step, Virtual};
use super::opcodes as op;
use crate::lir::flow::Loops;
use crate::lir::{self, Access, Bytes, Effect, Exit, Function, Isa, Op, Slot, Type, Value};

pub fn select(func: &Function, loops: &Loops, isa: Isa) -> Selected {
    let mut selector = Selector {
        func,
        out: Selected {
            steps: Vec::with_capacity(func.insts.len()),
            virtuals: vec![Virtual::default(); Reg::REAL],
            blocks: Vec::with_capacity(func.layout.len()),
            arguments: Regs::new(),
            pool: Vec::new(),
            slot_bytes: 0,
            isa,
        },
        regs: func.value_table(Reg::NONE),
        deferred: find_deferred(func, isa),
        slot_offsets: SecondaryMap::new(),
        pooled: FxHashMap::default(),
        shuffled: FxHashMap::default(),
        in_mask_register: None,
    };
    for (slot, data) in &func.slots {
        let offset = selector.out.slot_bytes.next_multiple_of(data.align);
        selector.slot_offsets[slot] = offset as i32;
        selector.out.slot_bytes = offset + data.bytes;
    }
    selector.out.arguments = selector.argument_registers(&func.blocks[func.entry()].params);
    for &block in &func.layout {
        selector.block(&func.blocks[block], loops);
    }
    selector.out
}

fn find_deferred(func: &Function, isa: Isa) -> SecondaryMap<Value, bool> {
    /// An epoch is a stretch of one block without writes.
    #[derive(Clone, Copy, Default)]
    struct Life {
        epoch: u32,
        is_used: bool,
        /// The length of the chain of deferrable values that ends here. Lowering recurses along it.
        chain: u8,
    }
    const MAX_CHAIN: u8 = 8;
    let mut lives = func.value_table(Life::default());
    let mut deferred = func.value_table(false);
    let mut epoch = 0;
    let mut note_use = |lives: &mut SecondaryMap<Value, Life>, value: Value, epoch| {
        let life = &mut lives[value];
        deferred[value] = life.epoch == epoch && !std::mem::replace(&mut life.is_used, true);
    };
    for block in func.layout.iter().map(|&block| &func.blocks[block]) {
        epoch += 1;
        for &value in &block.insts {
            let inst = &func.insts[value];
            inst.args.iter().for_each(|&arg| note_use(&mut lives, arg, epoch));
            let may_defer = match inst.op {
                Op::Memory { access: Access::Load(_), .. } => true,
                Op::Icmp(_) | Op::Fcmp(_) => !inst.ty.is_vector() || isa.is_avx512(),
                Op::Bitcast => inst.ty.is_vector(),
                _ => false,
            };
            if may_defer {
                let chain = 1 + inst.args.iter().map(|&arg| lives[arg].chain).max().unwrap_or(0);
                if chain <= MAX_CHAIN {
                    lives[value] = Life { epoch, is_used: false, chain };
                }
            } else if inst.op.effect() == Effect::Writes && !inst.op.is_hint() {
                epoch += 1;
            }
        }
        block.exit.operand().into_iter().for_each(|value| note_use(&mut lives, value, epoch));
        let args = block.exit.edges().iter().flat_map(|edge| &edge.args);
        args.for_each(|&arg| note_use(&mut lives, arg, u32::MAX));
    }
    deferred
}

struct Selector<'a> {
    func: &'a Function,
    out: Selected,
    regs: SecondaryMap<Value, Reg>,
    deferred: SecondaryMap<Value, bool>,
    slot_offsets: SecondaryMap<Slot, i32>,
    pooled: FxHashMap<Bytes, Reg>,
    /// The steps of this block's shuffles, which neighbouring shuffles often share.
    shuffled: FxHashMap<Inst, Reg>,
    in_mask_register: Option<Value>,
}

impl<'a> Selector<'a> {
    fn block(&mut self, block: &lir::BlockData, loops: &Loops) {
        let start = self.out.steps.len();
        self.shuffled.clear();
        self.in_mask_register = None;
        let params = block.params.iter().map(|&param| self.reg(param)).collect();
        for &value in &block.insts {
            if !self.deferred[value] {
                self.regs[value] = self.lower(value);
            }
        }
        let edges = (block.exit.edges().iter())
            .map(|edge| Edge {
                to: loops.position[edge.to],
                args: edge.args.iter().map(|&arg| self.reg(arg)).collect(),
            })
            .collect();
        let mut condition = Cc::NE;
        match block.exit {
            Exit::Branch(flag, _) => condition = self.condition(flag),
            Exit::Return(Some(value)) => {
                let inputs = vec![(self.reg(value), result_register(self.func.ty(value)))];
                self.pinned(Pinned { inputs, ..Pinned::default() });
            }
            _ => {}
        }
        let steps = start..self.out.steps.len();
        self.out.blocks.push(Block { params, steps, edges, condition, cold: block.cold });
    }

    /// Emits an instruction, and returns the register of its result.
    fn lower(&mut self, value: Value) -> Reg {
        let inst = &self.func.insts[value];
        let (ty, args) = (inst.ty, &inst.args[..]);
        match inst.op {
            Op::Param => self.fresh(ty),
            Op::Const(bits) if ty.is_scalar_int() => {
                self.virtual_register(8, Origin::Int(bits as i64))
            }
            Op::Const(_) | Op::ConstVector(_) => {
                let mut bytes = self.func.constant_bytes(value).unwrap_or_default();
                bytes.resize(bytes.len().max(16), 0);
                self.constant(bytes)
            }
            Op::SlotAddress(slot) => {
                self.virtual_register(8, Origin::Frame(self.slot_offsets[slot]))
            }
            Op::FuncAddress(id) => self.def(ty, Inst::new(op::LEA.sized(ty)).rm(Rm::Function(id))),
            Op::Unary(op) if ty.is_scalar_int() => self.int_unary(op, ty, args[0]),
            Op::Unary(op) => self.vector_unary(op, ty, args[0]),
            Op::Binary(op) if ty.is_scalar_int() => self.int_binary(op, ty, args[0], args[1]),
            Op::Binary(op) => self.vector_binary(op, ty, args[0], args[1]),
            Op::Fma { negate_product, negate_addend } => {
                self.fma(op::vfma(negate_product, negate_addend, ty), ty, args)
            }
            Op::Dot(kind) => self.dot(kind, ty, args),
            Op::Pack { signed } => self.pack(signed, args[0], args[1]),
            Op::Icmp(_) | Op::Fcmp(_) if ty.is_vector() && self.is_avx512() => {
                self.compare_into_mask(value);
                self.spread_mask(ty)
            }
            Op::Icmp(cond) if ty.is_vector() => self.vector_icmp(cond, ty, args[0], args[1]),
            Op::Fcmp(cond) if ty.is_vector() => self.float_mask(cond, args[0], args[1]),
            Op::Icmp(_) | Op::Fcmp(_) => self.flag(value),
            Op::Select if ty.is_scalar_int() => self.int_select(ty, args),
            Op::Select if self.is_avx512() => self.masked_blend(ty, args),
            Op::Select => self.blend(ty, args),
            Op::Convert(kind) if ty.is_vector() => self.vector_convert(kind, ty, args[0]),
            Op::Convert(kind) => self.scalar_convert(kind, ty, args[0]),
            Op::SextLow(from) => self.sext_low(from, ty, args[0]),
            Op::Bitcast if !ty.is_vector() => self.scalar_bitcast(ty, args[0]),
            Op::Bitcast | Op::Resize => self.reg(args[0]),
            Op::Splat => self.splat(ty, args[0]),
            Op::Extract(lane) => self.extract(args[0], lane),
            Op::Insert(lane) => self.insert(ty, args[0], lane, args[1]),
            Op::Shuffle(pattern) => self.shuffle(ty, args[0], args[1], &self.func.pool[pattern]),
            Op::Permute => self.permute_by(ty, args[0], &args[1..]),
            Op::UpperHalf => {
                let op = if ty.bytes() == 16 { op::VEXTRACTF128 } else { op::VEXTRACTF64X4 };
                let whole = self.reg(args[0]);
                self.def(ty, Inst::new(op).src(whole).imm(1))
            }
            Op::Concat => {
                let op = if ty.bytes() == 32 { op::VINSERTF128 } else { op::VINSERTF64X4 };
                let (low, high) = (self.reg(args[0]), self.rm(args[1]));
                self.def(ty, Inst::new(op).src(low).rm(high).imm(1))
            }
            Op::MaskBits if self.is_avx512() => {
                self.set_mask(args[0]);
                self.def(ty, Inst::new(op::KMOVQ_OUT).rm(Rm::Mask))
            }
            Op::MaskBits => self.mask_bits(args[0]),
            Op::Memory { access, .. } => self.memory(access, value),
            Op::Gather => self.gather(ty, args),
            Op::Call(id) => self.call(ty, Rm::Function(id), args),
            Op::CallIndirect => {
                let callee = self.reg(args[0]);
                self.call(ty, callee.into(), &args[1..])
            }
        }
    }

    fn is_avx512(&self) -> bool {
        self.out.isa.is_avx512()
    }

    fn call(&mut self, ty: Type, callee: Rm, args: &[Value]) -> Reg {
        let registers = self.argument_registers(args);
        let mut inputs: Vec<_> = args.iter().map(|&arg| self.reg(arg)).zip(registers).collect();
        let body = match callee {
            Rm::Reg(address) => {
                inputs.push((address, Reg::RAX));
                vec![Inst::new(op::VZEROUPPER), Inst::new(op::CALL_INDIRECT).rm(Reg::RAX)]
            }
            _ => vec![Inst::new(op::CALL).rm(callee)],
        };
        let output = (ty != Type::VOID).then(|| (self.fresh(ty), result_register(ty)));
        self.in_mask_register = None;
        self.pinned(Pinned { inputs, output, clobbers: !Reg::CALLEE_SAVED, body })
    }

    fn argument_registers(&self, args: &[Value]) -> Regs {
        let (mut ints, mut floats) = (Reg::ARGUMENTS.into_iter(), (0..8).map(Reg::vector));
        let next =
            |&arg: &Value| if self.func.ty(arg).is_float() { floats.next() } else { ints.next() };
        args.iter().filter_map(next).collect()
    }

    /// The register that holds a value, which is emitted now if it has been deferred.
    fn reg(&mut self, value: Value) -> Reg {
        if self.regs[value] == Reg::NONE {
            self.regs[value] = self.lower(value);
        }
        self.regs[value]
    }

    /// The instruction of a deferred value.
    fn absorbable(&self, value: Value) -> Option<&'a lir::Inst> {
        self.deferred[value].then(|| &self.func.insts[value])
    }

    fn fresh(&mut self, ty: Type) -> Reg {
        let bytes = if ty.is_scalar_int() { 8 } else { ty.bytes().max(16) };
        self.virtual_register(bytes, Origin::Computed)
    }

    fn virtual_register(&mut self, bytes: usize, origin: Origin) -> Reg {
        self.out.virtuals.push(Virtual { bytes: bytes as u8, origin });
        Reg(self.out.virtuals.len() as u32 - 1)
    }

    /// A vector constant. Each has room for a whole register, since that may be read.
    fn constant(&mut self, bytes: Bytes) -> Reg {
        if let Some(&known) = self.pooled.get(&bytes) {
            return known;
        }
        let offset = self.out.pool.len() as u32;
        self.out.pool.extend_from_slice(&bytes);
        self.out.pool.resize(offset as usize + self.out.isa.vector_bytes, 0);
        let is_zero = bytes.iter().all(|&byte| byte == 0);
        let origin = if is_zero { Origin::Zeros(offset) } else { Origin::Pool(offset) };
        let reg = self.virtual_register(bytes.len(), origin);
        self.pooled.insert(bytes, reg);
        reg
    }

    /// `bits` in every lane of a vector, or of a whole register for a float scalar.
    fn splat_constant(&mut self, ty: Type, bits: u64) -> Reg {
        let lane = bits.to_le_bytes();
        self.constant((0..ty.bytes().max(16)).map(|i| lane[i % ty.lane().bytes()]).collect())
    }

    /// Emits an instruction with a new register of type `ty` as its destination.
    fn def(&mut self, ty: Type, inst: Inst) -> Reg {
        debug_assert!(ty.is_scalar_int() || inst.op.has(op::EVEX) || !self.is_avx512(), "{inst:?}");
        let dst = self.fresh(ty);
        self.emit(inst.dst(dst))
    }

    fn emit(&mut self, inst: Inst) -> Reg {
        self.out.steps.push(Step::Inst(inst));
        inst.dst
    }

    fn pinned(&mut self, pinned: Pinned) -> Reg {
        let result = pinned.output.map_or(Reg::NONE, |(result, _)| result);
        self.out.steps.push(Step::Pinned(Box::new(pinned)));
        result
    }
}

fn result_register(ty: Type) -> Reg {
    if ty.is_float() { Reg::vector(0) } else { Reg::RAX }
}
