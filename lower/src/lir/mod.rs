//! LIR: a flat SSA form on scalars, machine vectors and masks, shared by both back ends.
//!
//! An instruction has at most one result, so a [`Value`] names both. Functions are made with the
//! [`Builder`]; `op.rs` gives the meaning of each opcode.

mod builder;
mod cleanup;
pub(crate) mod flow;
mod op;
mod print;
mod types;

use std::hash::{Hash, Hasher};

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHasher;
use smallvec::SmallVec;
use veclift_ir::Span;

pub use builder::{Address, Builder};
pub use cleanup::clean_up;
pub use op::{Access, Binary, Convert, Effect, FloatCond, IntCond, Op, Unary};
pub use types::{Lane, Type};
pub use veclift_ir::Backend;

/// The most integer parameters that a function or a call may have. Pass the rest in memory.
pub const MAX_INT_PARAMS: usize = 6;
/// The most float parameters that a function or a call may have. Vectors are passed in memory.
pub const MAX_FLOAT_PARAMS: usize = 8;

macro_rules! entity {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    };
}

entity!(/** An instruction, and its result. */ Value, "v");
entity!(Block, "block");
entity!(/** Memory in the function's stack frame. */ Slot, "slot");
entity!(/** The bytes of a constant vector or of a shuffle pattern. */ PoolId, "pool");
entity!(FuncId, "fn");

/// Functions that are compiled and installed together. All follow the C calling convention.
#[derive(Default)]
pub struct Module {
    pub functions: PrimaryMap<FuncId, Function>,
}

impl Module {
    /// Reserves an id, so that a function can be called before it is built.
    pub fn declare(&mut self) -> FuncId {
        self.functions.push(Function::default())
    }

    pub fn define(&mut self, id: FuncId, function: Function) {
        self.functions[id] = function;
    }
}

#[derive(Clone, Default)]
pub struct Function {
    pub name: String,
    pub result: Option<Type>,
    pub insts: PrimaryMap<Value, Inst>,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The blocks in use, the entry first, and each after its dominators.
    pub layout: Vec<Block>,
    pub slots: PrimaryMap<Slot, SlotData>,
    pub pool: PrimaryMap<PoolId, Bytes>,
}

pub type Values = SmallVec<[Value; 4]>;
pub type Bytes = SmallVec<[u8; 64]>;

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub args: Values,
}

impl Inst {
    fn is(&self, op: Op, ty: Type, args: &[Value]) -> bool {
        self.op == op && self.ty == ty && self.args.iter().eq(args)
    }
}

/// A key for value numbering that keeps the tables small. A collision only loses a reuse.
fn digest(op: Op, ty: Type, args: &[Value]) -> u32 {
    let mut hasher = FxHasher::default();
    (op, ty).hash(&mut hasher);
    args.iter().for_each(|arg| arg.hash(&mut hasher));
    hasher.finish() as u32
}

#[derive(Clone, Default)]
pub struct BlockData {
    pub params: Values,
    pub insts: Vec<Value>,
    pub exit: Exit,
    /// Rarely run, so placed out of line.
    pub cold: bool,
    /// If it heads a loop, the op that the loop came from.
    pub loop_source: Option<Span>,
}

/// How a block ends.
#[derive(Clone, Debug, Default)]
pub enum Exit {
    /// The block is still being built.
    #[default]
    Open,
    Jump(Edge),
    /// Takes the first edge if the integer scalar is not zero, else the second.
    Branch(Value, [Edge; 2]),
    Return(Option<Value>),
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub to: Block,
    pub args: Values,
}

#[derive(Clone, Copy, Debug)]
pub struct SlotData {
    pub bytes: u32,
    /// A power of two, at most 64.
    pub align: u32,
}

impl Function {
    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    pub fn ty(&self, value: Value) -> Type {
        self.insts[value].ty
    }

    /// A side table with an entry for every value so far.
    pub fn value_table<T: Clone>(&self, default: T) -> SecondaryMap<Value, T> {
        let mut table = SecondaryMap::with_default(default);
        table.resize(self.insts.len());
        table
    }

    /// The bits that a constant has in every lane.
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.insts[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The bytes of a constant, scalar or vector.
    pub fn constant_bytes(&self, value: Value) -> Option<Bytes> {
        let ty = self.ty(value);
        match self.insts[value].op {
            Op::Const(bits) => {
                let (lane, size) = (bits.to_le_bytes(), ty.lane().bytes());
                Some((0..ty.bytes()).map(|i| lane[i & (size - 1)]).collect())
            }
            Op::ConstVector(id) => Some(self.pool[id].clone()),
            _ => None,
        }
    }

    /// Like [`Function::constant`], read as a signed number.
    pub fn signed_constant(&self, value: Value) -> Option<i64> {
        self.constant(value).map(|bits| self.ty(value).lane().signed(bits))
    }
}

impl Exit {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Exit::Jump(edge) => std::slice::from_ref(edge),
            Exit::Branch(_, edges) => edges,
            Exit::Open | Exit::Return(_) => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Exit::Jump(edge) => std::slice::from_mut(edge),
            Exit::Branch(_, edges) => edges,
            Exit::Open | Exit::Return(_) => &mut [],
        }
    }

    /// The condition or the returned value.
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Exit::Branch(condition, _) => Some(condition),
            Exit::Return(value) => value,
            Exit::Open | Exit::Jump(_) => None,
        }
    }
}

/// What the instruction set and its back end offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa {
    pub backend: Backend,
    pub aarch64: bool,
    /// The size of the widest vector.
    pub vector_bytes: usize,
    pub vector_registers: usize,
    /// With AVX-512, bytes can be permuted across a register.
    pub vbmi: bool,
    /// On x86-64, the extensions up to SSE4.2.
    pub sse4: bool,
    /// Fused multiply-add is an instruction. Without it, `Op::Fma` is a slow call for each lane.
    pub fma: bool,
    /// `Target::table_entries` for lanes of 1, 2, 4 and 8 bytes.
    pub table_entries: [u16; 4],
    /// `Convert::HalfToFloat` and `Convert::FloatToHalf` may be used.
    pub f16: bool,
    /// Which kinds of `Op::Dot` are one instruction.
    pub dot_pairs: bool,
    pub dot_signed_quads: bool,
    pub dot_mixed_quads: bool,
}

impl Isa {
    pub fn is_avx512(self) -> bool {
        self.vector_bytes == 64
    }

    /// Whether all shuffles of two registers cost about the same.
    pub fn has_full_shuffle(self, ty: Type) -> bool {
        self.backend == Backend::Cranelift
            || self.is_avx512() && (self.vbmi || ty.lane() != Lane::I8)
    }

    pub fn permutes_bytes_in_blocks(self) -> bool {
        !(self.is_avx512() && self.vbmi)
    }

    /// Among how many entries an [`Op::Permute`] chooses, if there is one for such lanes.
    pub fn permuted_entries(self, lane: Lane) -> Option<usize> {
        let lanes = self.vector_bytes / lane.bytes();
        match lane.bytes() {
            1 if self.permutes_bytes_in_blocks() => {
                (self.sse4 || self.aarch64).then_some(Type::NARROW_BYTES)
            }
            _ if self.is_avx512() => Some(2 * lanes),
            4 if self.backend == Backend::Wide => Some(lanes),
            _ => None,
        }
    }
}
