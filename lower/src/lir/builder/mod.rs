//! Builds a LIR function, numbering values, folding and expanding as it goes.
//!
//! Callers emit naive code. An instruction that a dominating block already has is reused; the
//! dominator tree grows with the edges, so that test takes constant time. Unused instructions are
//! removed later.

mod arith;
mod bounds;
mod convert;
mod divide;
mod expand;
mod fold;
mod lanes;
mod memory;
mod multiply;
mod nibbles;
mod partial;
mod truncate;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use bounds::Bounds;
pub use memory::Address;

use super::{
    Backend, Block, BlockData, Bytes, Edge, Exit, FuncId, Function, Inst, Isa, Lane,
    MAX_FLOAT_PARAMS, MAX_INT_PARAMS, Op, PoolId, Slot, SlotData, Type, Value, Values, digest,
};

/// Room for this many is cheaper than growing to it.
const TYPICAL_VALUES: usize = 200;

pub struct Builder {
    isa: Isa,
    func: Function,
    /// The latest pure instruction with each digest, and its block.
    numbered: FxHashMap<u32, (Value, Block)>,
    pooled: FxHashMap<Bytes, PoolId>,
    bounded: FxHashMap<Value, Bounds>,
    /// The load that gives the upper half of a vector that is still in memory.
    reloaded_halves: FxHashMap<Value, Value>,
    /// The loads whose lanes must not be read from memory a second time.
    read_once: FxHashSet<Value>,
    tree: SecondaryMap<Block, TreeNode>,
    /// The dominators of the current block, from the entry down to the block itself.
    path: Vec<Block>,
    /// The first value made since memory last changed or a block began.
    memory_stable_since: usize,
    /// The first value made in the current block.
    block_start: usize,
    /// Slots that the expansions of partial accesses share.
    dummy_slot: Option<Slot>,
    staging_slot: Option<Slot>,
}

/// A block's place in the dominator tree. The parent is provisional until the block is entered.
#[derive(Clone, Copy, Default)]
struct TreeNode {
    parent: Option<Block>,
    depth: usize,
    entered: bool,
}

impl Builder {
    /// Starts a function in its entry block. Parameters and the result are scalars.
    pub fn new(isa: Isa, name: impl Into<String>, params: &[Type], result: Option<Type>) -> Self {
        assert_fits_registers(params.iter().copied());
        let mut builder = Builder {
            isa,
            func: Function { name: name.into(), result, ..Function::default() },
            numbered: FxHashMap::with_capacity_and_hasher(TYPICAL_VALUES, FxBuildHasher),
            pooled: FxHashMap::default(),
            bounded: FxHashMap::default(),
            reloaded_halves: FxHashMap::default(),
            read_once: FxHashSet::default(),
            tree: SecondaryMap::new(),
            path: Vec::new(),
            memory_stable_since: 0,
            block_start: 0,
            dummy_slot: None,
            staging_slot: None,
        };
        let entry = builder.block(params);
        builder.tree[entry].entered = true;
        builder.path.push(entry);
        builder.func.layout.push(entry);
        builder
    }

    /// Every block that was entered must have been ended.
    pub fn finish(self) -> Function {
        self.func
    }

    pub fn isa(&self) -> Isa {
        self.isa
    }

    /// The function so far.
    pub fn function(&self) -> &Function {
        &self.func
    }

    pub fn ty(&self, value: Value) -> Type {
        self.func.ty(value)
    }

    /// The signed value of an integer constant that is the same in every lane.
    pub fn as_int(&self, value: Value) -> Option<i64> {
        self.func.signed_constant(value)
    }

    pub fn entry(&self) -> Block {
        self.func.entry()
    }

    /// The block being built. A partial load or store may branch, and so change it.
    pub fn current(&self) -> Block {
        self.path[self.path.len() - 1]
    }

    pub fn block(&mut self, params: &[Type]) -> Block {
        let params = params.iter().map(|&ty| self.detached(Op::Param, ty)).collect();
        self.func.blocks.push(BlockData { params, ..BlockData::default() })
    }

    /// A block that is rarely run, such as the one that reports a failed check.
    pub fn cold_block(&mut self, params: &[Type]) -> Block {
        let block = self.block(params);
        self.func.blocks[block].cold = true;
        block
    }

    /// Notes for reports that `header` starts the loop written at `source`.
    pub fn locate_loop(&mut self, header: Block, source: veclift_ir::Span) {
        self.func.blocks[header].loop_source = Some(source);
    }

    pub fn params(&self, block: Block) -> &[Value] {
        &self.func.blocks[block].params
    }

    /// Continues in `block`, after the current block has been ended. A block is entered once.
    ///
    /// Edges that are added to it later must be the back edges of a loop that it heads.
    pub fn enter(&mut self, block: Block) {
        let dominator = self.tree[block].parent.unwrap_or(self.entry());
        self.enter_below(block, dominator);
    }

    /// Like [`Builder::enter`] for unstructured control flow: any edge may be added later, provided
    /// that `dominator`, which was entered before, still dominates `block`.
    pub fn enter_below(&mut self, block: Block, dominator: Block) {
        debug_assert!(!self.tree[block].entered, "{block} is entered twice");
        let depth = self.tree[dominator].depth + 1;
        self.tree[block] = TreeNode { parent: Some(dominator), depth, entered: true };
        self.path.resize(depth + 1, block);
        self.path[depth] = block;
        let mut ancestor = dominator;
        while !self.dominates_current(ancestor) {
            self.path[self.tree[ancestor].depth] = ancestor;
            ancestor = self.tree[ancestor].parent.expect("the entry dominates every block");
        }
        self.func.layout.push(block);
        self.block_start = self.func.insts.len();
        self.memory_stable_since = self.block_start;
    }

    pub fn jump(&mut self, to: Block, args: &[Value]) {
        let edge = self.edge(to, args);
        self.end(Exit::Jump(edge));
    }

    /// Goes to `yes` if the integer scalar `condition` is not zero, else to `no`.
    pub fn branch(
        &mut self,
        condition: Value,
        yes: Block,
        yes_args: &[Value],
        no: Block,
        no_args: &[Value],
    ) {
        debug_assert!(self.ty(condition).is_scalar_int());
        let edges = [self.edge(yes, yes_args), self.edge(no, no_args)];
        self.end(Exit::Branch(condition, edges));
    }

    pub fn ret(&mut self, value: Option<Value>) {
        debug_assert_eq!(value.map(|value| self.ty(value)), self.func.result);
        self.end(Exit::Return(value));
    }

    /// Calls a function of the same module.
    pub fn call(&mut self, callee: FuncId, args: &[Value], result: Option<Type>) -> Option<Value> {
        assert_fits_registers(args.iter().map(|&arg| self.ty(arg)));
        let value = self.effectful(Op::Call(callee), result.unwrap_or(Type::VOID), args);
        result.map(|_| value)
    }

    /// Calls the `extern "C"` function at the address `callee`.
    pub fn call_indirect(
        &mut self,
        callee: Value,
        args: &[Value],
        result: Option<Type>,
    ) -> Option<Value> {
        assert_fits_registers(args.iter().map(|&arg| self.ty(arg)));
        let args: Values = std::iter::once(callee).chain(args.iter().copied()).collect();
        let value = self.effectful(Op::CallIndirect, result.unwrap_or(Type::VOID), &args);
        result.map(|_| value)
    }

    pub fn func_address(&mut self, function: FuncId) -> Value {
        self.pure(Op::FuncAddress(function), Type::I64, &[])
    }

    /// Reserves uninitialised memory in the frame. `align` is a power of two, at most 64.
    pub fn slot(&mut self, bytes: u32, align: u32) -> Slot {
        debug_assert!(align.is_power_of_two() && align <= 64);
        self.func.slots.push(SlotData { bytes, align })
    }

    pub fn slot_address(&mut self, slot: Slot) -> Value {
        self.pure(Op::SlotAddress(slot), Type::I64, &[])
    }

    /// The constant with the low bits of `bits` in every lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.pure(Op::Const(bits & ty.lane().ones()), ty, &[])
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.constant(ty, value as u64)
    }

    pub fn i64(&mut self, value: i64) -> Value {
        self.int(Type::I64, value)
    }

    /// The float constant nearest to `value` in every lane.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        match ty.lane() {
            Lane::F32 => self.constant(ty, (value as f32).to_bits().into()),
            _ => self.constant(ty, value.to_bits()),
        }
    }

    /// The constant vector whose lane `i` has the low bits of `lane_bits(i)`.
    pub fn constant_lanes(&mut self, ty: Type, lane_bits: impl Fn(usize) -> u64) -> Value {
        let size = ty.lane().bytes();
        let bytes: Bytes = (0..ty.lanes())
            .flat_map(|i| lane_bits(i).to_le_bytes().into_iter().take(size))
            .collect();
        if bytes.chunks(size).all(|lane| lane == &bytes[..size]) {
            return self.constant(ty, lane_bits(0));
        }
        let id = self.intern(bytes);
        self.pure(Op::ConstVector(id), ty, &[])
    }

    fn is_wide(&self) -> bool {
        self.isa.backend == Backend::Wide
    }

    /// The opcode of `value` and its first two operands, for matching. It stands in for any that
    /// it lacks.
    fn parts(&self, value: Value) -> (Op, Value, Value) {
        let inst = &self.func.insts[value];
        let arg = |i: usize| inst.args.get(i).copied().unwrap_or(value);
        (inst.op, arg(0), arg(1))
    }

    fn intern(&mut self, bytes: Bytes) -> PoolId {
        *self.pooled.entry(bytes).or_insert_with_key(|bytes| self.func.pool.push(bytes.clone()))
    }

    fn edge(&mut self, to: Block, args: &[Value]) -> Edge {
        debug_assert!(
            args.iter().map(|&v| self.ty(v)).eq(self.params(to).iter().map(|&v| self.ty(v))),
            "the arguments do not fit the parameters of {to}"
        );
        if !self.tree[to].entered {
            let mut common = self.tree[to].parent.unwrap_or(self.current());
            while !self.dominates_current(common) {
                common = self.tree[common].parent.expect("the entry dominates every block");
            }
            self.tree[to].parent = Some(common);
        }
        Edge { to, args: args.into() }
    }

    fn end(&mut self, exit: Exit) {
        let block = self.current();
        debug_assert!(matches!(self.func.blocks[block].exit, Exit::Open), "{block} ends twice");
        self.func.blocks[block].exit = exit;
    }

    fn dominates_current(&self, block: Block) -> bool {
        self.path.get(self.tree[block].depth) == Some(&block)
    }

    fn detached(&mut self, op: Op, ty: Type) -> Value {
        self.func.insts.push(Inst { op, ty, args: Values::new() })
    }

    /// Appends an instruction, unless an equal one is available.
    fn pure(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let digest = digest(op, ty, args);
        if let Some(&(value, block)) = self.numbered.get(&digest)
            && self.func.insts[value].is(op, ty, args)
            && self.dominates_current(block)
        {
            return value;
        }
        let (value, block) = if op.is_constant() {
            (self.detached(op, ty), self.entry())
        } else {
            (self.append(Inst { op, ty, args: Values::from_slice(args) }), self.current())
        };
        self.numbered.insert(digest, (value, block));
        value
    }

    /// Appends a read of memory.
    fn reading(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.append(Inst { op, ty, args: Values::from_slice(args) })
    }

    /// Appends an instruction that may write memory.
    fn effectful(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.append(Inst { op, ty, args: Values::from_slice(args) });
        self.memory_stable_since = self.func.insts.len();
        value
    }

    fn append(&mut self, inst: Inst) -> Value {
        let (block, value) = (self.current(), self.func.insts.push(inst));
        debug_assert!(matches!(self.func.blocks[block].exit, Exit::Open), "{block} has ended");
        self.func.blocks[block].insts.push(value);
        value
    }
}

fn assert_fits_registers(types: impl Iterator<Item = Type> + Clone) {
    let floats = types.clone().filter(|ty| ty.is_float()).count();
    assert!(types.clone().all(|ty| ty.lanes() == 1), "only scalars cross calls");
    assert!(floats <= MAX_FLOAT_PARAMS && types.count() - floats <= MAX_INT_PARAMS);
}
