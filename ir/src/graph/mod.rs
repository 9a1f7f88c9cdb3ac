//! The program: ops, values and blocks in the arenas of one [`Module`].
//!
//! Ids are never reused, and an erased op keeps its data, so a stale id is detectable and harmless.
//! Everything public here reads. Changes go through the [`Rewriter`](crate::Rewriter).

mod depth;
mod effects;
mod flow;
mod links;
mod query;
mod walk;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use crate::dialect::builtin;
use crate::recent::Recent;
use crate::{AffineMap, Attributes, Op, OpKind, OpStruct, Span, Type};
pub use effects::Effect;
pub use walk::BlockOps;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OpId(u32);
entity_impl!(OpId, "op");

/// An op's result or a block's argument.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "block");

pub type Values = SmallVec<[Value; 4]>;

/// The blocks of one region of an op, the entry first.
pub type Region = SmallVec<[Block; 2]>;

/// Where a value is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Def {
    Result(OpId, usize),
    Argument(Block, usize),
}

/// One use of a value: by which op, and at which position of [`Module::operands`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub op: OpId,
    pub position: u32,
}

#[derive(Clone)]
pub struct Module {
    pub(crate) ops: PrimaryMap<OpId, OpData>,
    pub(crate) links: PrimaryMap<OpId, Links>,
    pub(crate) values: PrimaryMap<Value, ValueData>,
    pub(crate) blocks: PrimaryMap<Block, BlockData>,
    pub(crate) root: OpId,
    types: Recent<Type>,
    maps: Recent<AffineMap>,
}

#[derive(Clone)]
pub(crate) struct OpData {
    pub op: Op,
    /// The operands of `op`, flattened.
    pub operands: Values,
    /// For each operand, where this use stands in that value's list.
    pub use_slots: SmallVec<[u32; 4]>,
    pub results: Values,
    pub regions: SmallVec<[Region; 1]>,
    pub attributes: Attributes,
    pub span: Span,
}

/// What a walk reads of an op. Kept apart from its data, in a table that stays in the cache.
#[derive(Clone)]
pub(crate) struct Links {
    pub kind: OpKind,
    pub has_regions: bool,
    pub erased: bool,
    pub parent: PackedOption<Block>,
    pub previous: PackedOption<OpId>,
    pub next: PackedOption<OpId>,
    /// Grows along the block.
    pub order: u64,
}

#[derive(Clone)]
pub(crate) struct ValueData {
    pub ty: Type,
    pub def: Def,
    pub uses: SmallVec<[Use; 2]>,
}

#[derive(Clone, Default)]
pub(crate) struct BlockData {
    pub arguments: Values,
    pub parent: Option<OpId>,
    pub first: Option<OpId>,
    pub last: Option<OpId>,
}

impl Default for Module {
    fn default() -> Self {
        Self::new()
    }
}

impl Module {
    /// An empty `builtin.module`.
    pub fn new() -> Self {
        let mut module = Self {
            ops: PrimaryMap::with_capacity(64),
            links: PrimaryMap::with_capacity(64),
            values: PrimaryMap::with_capacity(64),
            blocks: PrimaryMap::new(),
            root: OpId(0),
            types: Recent::default(),
            maps: Recent::default(),
        };
        let root = module.new_op(builtin::ModuleOp { name: None }.into(), &[], Span::default());
        let body = module.blocks.push(BlockData { parent: Some(root), ..BlockData::default() });
        module.push_region(root, &[body]);
        module
    }

    /// The outermost `builtin.module` op.
    pub fn root(&self) -> OpId {
        self.root
    }

    #[inline]
    pub fn op(&self, op: OpId) -> &Op {
        &self.ops[op].op
    }

    #[inline]
    pub fn kind(&self, op: OpId) -> OpKind {
        self.links[op].kind
    }

    /// The op's struct, if it is a `T`.
    pub fn get<T: OpStruct>(&self, op: OpId) -> Option<&T> {
        if self.is::<T>(op) { T::of(self.op(op)) } else { None }
    }

    pub fn is<T: OpStruct>(&self, op: OpId) -> bool {
        self.kind(op) == T::KIND
    }

    /// All operands, in the order of the struct's fields.
    #[inline]
    pub fn operands(&self, op: OpId) -> &[Value] {
        &self.ops[op].operands
    }

    #[inline]
    pub fn results(&self, op: OpId) -> &[Value] {
        &self.ops[op].results
    }

    /// The first result.
    #[inline]
    pub fn result(&self, op: OpId) -> Value {
        self.ops[op].results[0]
    }

    #[inline]
    pub fn regions(&self, op: OpId) -> &[Region] {
        if self.links[op].has_regions { &self.ops[op].regions } else { &[] }
    }

    /// The entry block of a region, if the op has that region and it is not empty.
    pub fn entry_block(&self, op: OpId, region: usize) -> Option<Block> {
        self.regions(op).get(region)?.first().copied()
    }

    /// The entry block of the first region.
    pub fn body(&self, op: OpId) -> Block {
        self.ops[op].regions[0][0]
    }

    /// The discardable attributes. An op's own are fields of its struct.
    pub fn attributes(&self, op: OpId) -> &Attributes {
        &self.ops[op].attributes
    }

    #[inline]
    pub fn span(&self, op: OpId) -> Span {
        self.ops[op].span
    }

    #[inline]
    pub fn is_erased(&self, op: OpId) -> bool {
        self.links[op].erased
    }

    /// The block that holds `op`: none for the root and for an erased op.
    #[inline]
    pub fn block_of(&self, op: OpId) -> Option<Block> {
        self.links[op].parent.expand()
    }

    #[inline]
    pub fn previous(&self, op: OpId) -> Option<OpId> {
        self.links[op].previous.expand()
    }

    #[inline]
    pub fn next(&self, op: OpId) -> Option<OpId> {
        self.links[op].next.expand()
    }

    #[inline]
    pub fn ty(&self, value: Value) -> &Type {
        &self.values[value].ty
    }

    #[inline]
    pub fn def(&self, value: Value) -> Def {
        self.values[value].def
    }

    /// The uses of a value, in a deterministic order that is not the program's.
    #[inline]
    pub fn uses(&self, value: Value) -> &[Use] {
        &self.values[value].uses
    }

    #[inline]
    pub fn arguments(&self, block: Block) -> &[Value] {
        &self.blocks[block].arguments
    }

    /// The op whose region holds `block`, unless the block is not attached yet.
    #[inline]
    pub fn owner(&self, block: Block) -> Option<OpId> {
        self.blocks[block].parent
    }

    #[inline]
    pub fn first_op(&self, block: Block) -> Option<OpId> {
        self.blocks[block].first
    }

    #[inline]
    pub fn last_op(&self, block: Block) -> Option<OpId> {
        self.blocks[block].last
    }

    /// How many ops were ever created: a bound for tables indexed by [`OpId`].
    pub fn op_count(&self) -> usize {
        self.ops.len()
    }

    /// How many values were ever created: a bound for tables indexed by [`Value`].
    pub fn value_count(&self) -> usize {
        self.values.len()
    }
}
