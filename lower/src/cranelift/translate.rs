//! Translates a function's blocks, constants and calls.
//!
//! LIR is already in SSA form with block parameters, so each of its values maps to one of
//! Cranelift's, and the `FunctionBuilder` needs no `Variable`.

use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use cranelift_codegen::isa::{CallConv, TargetFrontendConfig};
use cranelift_entity::SecondaryMap;
use cranelift_frontend::FunctionBuilder;
use smallvec::SmallVec;

use super::memory::stack_slot_data;
use crate::lir::{Block, Edge, Exit, FuncId, Function, Isa, Lane, Op, Slot, Type, Value};

/// For how many instructions an unused constant keeps its register.
const CONSTANT_LIFE: u32 = 6;

pub fn translate<'a>(
    func: &'a Function,
    isa: Isa,
    config: TargetFrontendConfig,
    builder: FunctionBuilder<'a>,
) {
    let mut translator = Translator {
        func,
        isa,
        call_conv: config.default_call_conv,
        builder,
        values: SecondaryMap::new(),
        blocks: SecondaryMap::new(),
        slots: SecondaryMap::new(),
        last_uses: SecondaryMap::new(),
        constant_uses: SecondaryMap::new(),
        clock: 0,
    };
    translator.declare();
    for &block in &func.layout {
        translator.block(block);
    }
    translator.builder.seal_all_blocks();
    translator.builder.finalize(config);
}

pub struct Translator<'a> {
    pub func: &'a Function,
    pub isa: Isa,
    call_conv: CallConv,
    pub builder: FunctionBuilder<'a>,
    values: SecondaryMap<Value, Option<clif::Value>>,
    blocks: SecondaryMap<Block, Option<clif::Block>>,
    pub slots: SecondaryMap<Slot, Option<clif::StackSlot>>,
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
        self.builder.func.signature =
            self.signature(&func.blocks[func.entry()].params, func.result);
        for (slot, data) in &func.slots {
            self.slots[slot] = Some(self.builder.create_sized_stack_slot(stack_slot_data(data)));
        }
        for &block in &func.layout {
            let created = self.builder.create_block();
            if func.blocks[block].cold {
                self.builder.set_cold_block(created);
            }
            for &param in &func.blocks[block].params {
                let ty = clif_type(func.ty(param));
                self.values[param] = Some(self.builder.append_block_param(created, ty));
            }
            self.blocks[block] = Some(created);
        }
    }

    fn signature(&self, args: &[Value], result: Option<Type>) -> clif::Signature {
        let param = |ty| clif::AbiParam::new(clif_type(ty));
        let params = args.iter().map(|&arg| param(self.func.ty(arg))).collect();
        let returns = result.map(param).into_iter().collect();
        clif::Signature { params, returns, call_conv: self.call_conv }
    }

    fn block(&mut self, block: Block) {
        let func = self.func;
        let data = &func.blocks[block];
        for &value in &data.insts {
            for &arg in &func.insts[value].args {
                self.last_uses[arg] = Some(value);
            }
        }
        self.builder.switch_to_block(self.blocks[block].expect("the layout's blocks are declared"));
        self.builder.set_srcloc(clif::SourceLoc::new(block.as_u32()));
        // The block before this one need not dominate it.
        self.clock += CONSTANT_LIFE;
        for &value in &data.insts {
            self.clock += 1;
            self.values[value] = self.inst(value);
        }
        self.terminator(&data.exit);
    }

    fn terminator(&mut self, exit: &Exit) {
        match exit {
            Exit::Jump(edge) => {
                let (to, args) = self.edge(edge);
                self.builder.ins().jump(to, &args);
            }
            Exit::Branch(condition, [yes, no]) => {
                let (yes, yes_args) = self.edge(yes);
                let (no, no_args) = self.edge(no);
                let condition = self.value(*condition);
                self.builder.ins().brif(condition, yes, &yes_args, no, &no_args);
            }
            Exit::Return(value) => {
                let value = value.map(|value| self.value(value));
                self.builder.ins().return_(value.as_slice());
            }
            Exit::Open => unreachable!("a block was never ended"),
        }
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
        if let Some(recent) = self.values[value]
            && self.clock - last_use < CONSTANT_LIFE
            && self.func.ty(value).is_vector()
        {
            return recent;
        }
        let constant = self.constant(value);
        self.values[value] = Some(constant);
        constant
    }

    fn constant(&mut self, value: Value) -> clif::Value {
        match (self.func.ty(value), self.func.constant(value)) {
            (Type::F32, Some(bits)) => self.builder.ins().f32const(Ieee32::with_bits(bits as u32)),
            (Type::F64, Some(bits)) => self.builder.ins().f64const(Ieee64::with_bits(bits)),
            (ty @ (Type::I32 | Type::I64), Some(bits)) => {
                self.builder.ins().iconst(clif_type(ty), bits as i64)
            }
            (ty, _) => {
                let bytes = self.func.constant_bytes(value).unwrap_or_default();
                let constant = self.builder.func.dfg.constants.insert(bytes[..].into());
                self.builder.ins().vconst(clif_type(ty), constant)
            }
        }
    }

    fn inst(&mut self, value: Value) -> Option<clif::Value> {
        match self.func.insts[value].op {
            Op::SlotAddress(slot) => Some(self.slot_address(slot)),
            Op::FuncAddress(function) => {
                let function = self.import(function, clif::Signature::new(self.call_conv), false);
                Some(self.builder.ins().func_addr(types::I64, function))
            }
            Op::Call(_) | Op::CallIndirect => self.call(value),
            Op::Memory { .. } => self.access(value),
            _ => Some(self.compute(value)),
        }
    }

    fn import(&mut self, id: FuncId, signature: clif::Signature, colocated: bool) -> clif::FuncRef {
        let name = clif::UserExternalName::new(0, id.as_u32());
        let name = clif::ExternalName::user(self.builder.func.declare_imported_user_function(name));
        let signature = self.builder.import_signature(signature);
        let data = clif::ExtFuncData { name, signature, colocated, patchable: false };
        self.builder.import_function(data)
    }

    fn call(&mut self, value: Value) -> Option<clif::Value> {
        let inst = &self.func.insts[value];
        let result = Some(inst.ty).filter(|&ty| ty != Type::VOID);
        let args: SmallVec<[_; 8]> = inst.args.iter().map(|&arg| self.value(arg)).collect();
        let call = if let Op::Call(callee) = inst.op {
            let callee = self.import(callee, self.signature(&inst.args, result), true);
            self.builder.ins().call(callee, &args)
        } else {
            let signature = self.signature(&inst.args[1..], result);
            let signature = self.builder.import_signature(signature);
            self.builder.ins().call_indirect(signature, args[0], &args[1..])
        };
        self.builder.inst_results(call).first().copied()
    }
}
