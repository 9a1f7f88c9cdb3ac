//! Translates blocks, calls and memory accesses.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::CallConv;
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::lir::{Access, Block, Edge, Exit, FuncId, Function, Isa, Lane, Op, Slot, Type, Value};

/// The most that Cranelift aligns a slot to.
const STACK_ALIGNMENT: u32 = 16;

/// For how many instructions an unused constant keeps its register.
const CONSTANT_LIFE: u32 = 6;

pub fn translate(func: &Function, isa: Isa, call_conv: CallConv, out: &mut clif::Function) {
    let mut translator = Translator {
        func,
        isa,
        call_conv,
        out: FuncCursor::new(out),
        values: SecondaryMap::new(),
        blocks: SecondaryMap::new(),
        slots: SecondaryMap::new(),
        last_uses: SecondaryMap::new(),
        constant_uses: SecondaryMap::new(),
        clock: 0,
    };
    translator.declare();
    func.layout.iter().for_each(|&block| translator.block(block));
}

pub struct Translator<'a> {
    pub func: &'a Function,
    pub isa: Isa,
    call_conv: CallConv,
    pub out: FuncCursor<'a>,
    values: SecondaryMap<Value, Option<clif::Value>>,
    blocks: SecondaryMap<Block, Option<clif::Block>>,
    slots: SecondaryMap<Slot, Option<clif::StackSlot>>,
    /// The last instruction of the current block that uses each value.
    pub last_uses: SecondaryMap<Value, Option<Value>>,
    /// When each constant was last used, by a clock that counts instructions.
    constant_uses: SecondaryMap<Value, u32>,
    clock: u32,
}

pub fn clif_type(ty: Type) -> clif::Type {
    lane_type(ty.lane()).by(ty.lanes() as u32).expect("Cranelift has every 128-bit vector")
}

pub fn lane_type(lane: Lane) -> clif::Type {
    [types::I8, types::I16, types::I32, types::I64, types::F32, types::F64][lane as usize]
}

impl Translator<'_> {
    fn declare(&mut self) {
        let func = self.func;
        self.out.func.signature = self.signature(&func.blocks[func.entry()].params, func.result);
        for (slot, data) in &func.slots {
            let bytes = data.bytes + data.align.saturating_sub(STACK_ALIGNMENT);
            let shift = data.align.min(STACK_ALIGNMENT).ilog2() as u8;
            let data = clif::StackSlotData::new(clif::StackSlotKind::ExplicitSlot, bytes, shift);
            self.slots[slot] = Some(self.out.func.create_sized_stack_slot(data));
        }
        for &block in &func.layout {
            let new = self.out.func.dfg.make_block();
            self.out.func.layout.append_block(new);
            if func.blocks[block].cold {
                self.out.func.layout.set_cold(new);
            }
            for &param in &func.blocks[block].params {
                let ty = clif_type(func.ty(param));
                self.values[param] = Some(self.out.func.dfg.append_block_param(new, ty));
            }
            self.blocks[block] = Some(new);
        }
    }

    fn signature(&self, args: &[Value], result: Option<Type>) -> clif::Signature {
        let param = |ty| clif::AbiParam::new(clif_type(ty));
        let params = args.iter().map(|&arg| param(self.func.ty(arg))).collect();
        let returns = result.map(param).into_iter().collect();
        clif::Signature { params, returns, call_conv: self.call_conv }
    }

    fn block(&mut self, block: Block) {
        let (func, data) = (self.func, &self.func.blocks[block]);
        self.out.goto_bottom(self.blocks[block].expect("the layout's blocks are declared"));
        for &value in &data.insts {
            func.insts[value].args.iter().for_each(|&arg| self.last_uses[arg] = Some(value));
        }
        self.out.set_srcloc(clif::SourceLoc::new(block.as_u32()));
        // The block before this one need not dominate it.
        self.clock += CONSTANT_LIFE;
        for &value in &data.insts {
            self.clock += 1;
            self.values[value] = self.inst(value);
        }
        match &data.exit {
            Exit::Jump(edge) => {
                let (to, args) = self.edge(edge);
                self.out.ins().jump(to, &args)
            }
            Exit::Branch(condition, [yes, no]) => {
                let ((yes, yes_args), (no, no_args)) = (self.edge(yes), self.edge(no));
                let condition = self.value(*condition);
                self.out.ins().brif(condition, yes, &yes_args, no, &no_args)
            }
            Exit::Return(value) => {
                let value = value.map(|value| self.value(value));
                self.out.ins().return_(value.as_slice())
            }
            Exit::Open => unreachable!("{block} was never ended"),
        };
    }

    fn edge(&mut self, edge: &Edge) -> (clif::Block, SmallVec<[clif::BlockArg; 16]>) {
        let args = edge.args.iter().map(|&arg| self.value(arg).into()).collect();
        (self.blocks[edge.to].expect("the layout's blocks are declared"), args)
    }

    /// Cranelift would spill a constant rather than make it again, so one is shared only between
    /// uses that are close together.
    pub fn value(&mut self, value: Value) -> clif::Value {
        if !self.func.insts[value].op.is_constant() {
            return self.values[value].expect("a use follows its definition");
        }
        let last_use = std::mem::replace(&mut self.constant_uses[value], self.clock);
        match self.values[value] {
            Some(recent)
                if self.clock - last_use < CONSTANT_LIFE && self.func.ty(value).is_vector() =>
            {
                recent
            }
            _ => {
                let constant = self.constant(value);
                *self.values[value].insert(constant)
            }
        }
    }

    fn constant(&mut self, value: Value) -> clif::Value {
        match (self.func.ty(value), self.func.constant(value)) {
            (Type::F32, Some(bits)) => {
                self.out.ins().f32const(clif::immediates::Ieee32::with_bits(bits as u32))
            }
            (Type::F64, Some(bits)) => {
                self.out.ins().f64const(clif::immediates::Ieee64::with_bits(bits))
            }
            (ty @ (Type::I32 | Type::I64), Some(bits)) => {
                self.out.ins().iconst(clif_type(ty), bits as i64)
            }
            (ty, _) => {
                let bytes = self.func.constant_bytes(value).unwrap_or_default();
                let constant = self.out.func.dfg.constants.insert(bytes[..].into());
                self.out.ins().vconst(clif_type(ty), constant)
            }
        }
    }

    fn inst(&mut self, value: Value) -> Option<clif::Value> {
        let inst = &self.func.insts[value];
        match inst.op {
            Op::SlotAddress(slot) => Some(self.slot_address(slot)),
            Op::FuncAddress(function) => {
                let function = self.import(function, clif::Signature::new(self.call_conv), false);
                Some(self.out.ins().func_addr(types::I64, function))
            }
            Op::Call(_) | Op::CallIndirect => self.call(value),
            Op::Memory { access, scale, offset } => {
                let address = self.address(inst.args[0], inst.args[1], scale);
                match access {
                    Access::Load(bytes) => Some(self.load(inst.ty, bytes.into(), address, offset)),
                    Access::LoadSplat => Some(self.load_splat(inst.ty, address, offset)),
                    Access::Store(bytes) => {
                        self.store(inst.args[2], bytes.into(), address, offset);
                        None
                    }
                    _ => unreachable!("the builder expands {access:?}"),
                }
            }
            _ => Some(self.compute(value)),
        }
    }

    fn slot_address(&mut self, slot: Slot) -> clif::Value {
        let align = self.func.slots[slot].align;
        let slot = self.slots[slot].expect("every slot is declared");
        let start = self.out.ins().stack_addr(types::I64, slot, 0);
        if align <= STACK_ALIGNMENT {
            return start;
        }
        let end = self.out.ins().iadd_imm_s(start, i64::from(align - STACK_ALIGNMENT));
        self.out.ins().band_imm_s(end, -i64::from(align))
    }

    fn import(&mut self, id: FuncId, signature: clif::Signature, colocated: bool) -> clif::FuncRef {
        let out = &mut *self.out.func;
        let name = out.declare_imported_user_function(clif::UserExternalName::new(0, id.as_u32()));
        let (name, signature) = (clif::ExternalName::user(name), out.import_signature(signature));
        out.import_function(clif::ExtFuncData { name, signature, colocated, patchable: false })
    }

    fn call(&mut self, value: Value) -> Option<clif::Value> {
        let inst = &self.func.insts[value];
        let result = Some(inst.ty).filter(|&ty| ty != Type::VOID);
        let args: SmallVec<[_; 8]> = inst.args.iter().map(|&arg| self.value(arg)).collect();
        let call = if let Op::Call(callee) = inst.op {
            let callee = self.import(callee, self.signature(&inst.args, result), true);
            self.out.ins().call(callee, &args)
        } else {
            let signature = self.signature(&inst.args[1..], result);
            let signature = self.out.func.import_signature(signature);
            self.out.ins().call_indirect(signature, args[0], &args[1..])
        };
        self.out.func.dfg.inst_results(call).first().copied()
    }

    /// In the shape that Cranelift folds into an addressing mode.
    fn address(&mut self, base: Value, index: Value, scale: u8) -> clif::Value {
        let base = self.value(base);
        if self.func.constant(index) == Some(0) {
            return base;
        }
        let mut index = self.value(index);
        if scale > 1 {
            index = self.out.ins().ishl_imm_u(index, i64::from(scale.ilog2()));
        }
        self.out.ins().iadd(base, index)
    }

    fn load(&mut self, ty: Type, bytes: usize, address: clif::Value, offset: i32) -> clif::Value {
        if bytes == ty.bytes() {
            return self.out.ins().load(clif_type(ty), NO_TRAP, address, offset);
        }
        let piece = if ty.is_vector() { float_lane(bytes) } else { Lane::int(bytes) };
        let low = self.out.ins().load(lane_type(piece), NO_TRAP, address, offset);
        if !ty.is_vector() {
            return self.out.ins().uextend(clif_type(ty), low);
        }
        let vector = self.out.ins().scalar_to_vector(clif_type(ty.with_lane(piece)), low);
        self.cast(clif_type(ty), vector)
    }

    fn load_splat(&mut self, ty: Type, address: clif::Value, offset: i32) -> clif::Value {
        let size = ty.lane().bytes();
        let lane = if size >= 4 { float_lane(size) } else { ty.lane() };
        let scalar = self.out.ins().load(lane_type(lane), NO_TRAP, address, offset);
        let vector = self.out.ins().splat(clif_type(ty.with_lane(lane)), scalar);
        self.cast(clif_type(ty), vector)
    }

    fn store(&mut self, value: Value, bytes: usize, address: clif::Value, offset: i32) {
        let (ty, mut value) = (self.func.ty(value), self.value(value));
        if bytes < ty.bytes() && ty.is_vector() {
            let pieces = self.cast(clif_type(ty.with_lane(float_lane(bytes))), value);
            value = self.out.ins().extractlane(pieces, 0);
        } else if bytes < ty.bytes() {
            value = self.out.ins().ireduce(lane_type(Lane::int(bytes)), value);
        }
        self.out.ins().store(NO_TRAP, value, address, offset);
    }
}

const NO_TRAP: MemFlagsData = MemFlagsData::new().with_notrap();

/// A piece of a vector moves as a float, and so stays out of the general registers.
fn float_lane(bytes: usize) -> Lane {
    if bytes == 4 { Lane::F32 } else { Lane::F64 }
}
