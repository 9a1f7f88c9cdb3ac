//! Questions about values that every pass asks.

use super::{Block, Def, Module, OpId, Value, Values};
use crate::dialect::{arith, func, memref};
use crate::{Attribute, Dense, Mixed, Number, OpStruct, Scalar, Type};

impl Module {
    #[inline]
    pub fn defining_op(&self, value: Value) -> Option<OpId> {
        if let Def::Result(op, _) = self.def(value) { Some(op) } else { None }
    }

    /// The struct of the op that defines `value`, if that is a `T`.
    pub fn defined_by<T: OpStruct>(&self, value: Value) -> Option<&T> {
        self.get(self.defining_op(value)?)
    }

    #[inline]
    pub fn defining_block(&self, value: Value) -> Option<Block> {
        match self.def(value) {
            Def::Result(op, _) => self.block_of(op),
            Def::Argument(block, _) => Some(block),
        }
    }

    /// Whether `value` is defined in one of `op`'s regions, at any depth.
    pub fn is_defined_inside(&self, value: Value, op: OpId) -> bool {
        let owner = self.defining_block(value).and_then(|block| self.owner(block));
        owner.is_some_and(|owner| self.contains(op, owner))
    }

    /// Whether `op` could use `value`. Another block of the same region counts only if it is the
    /// entry, so with `cf` branches the answer errs towards no.
    pub fn dominates(&self, value: Value, op: OpId) -> bool {
        let Some(block) = self.defining_block(value) else { return false };
        if let Some(user) = self.ancestor_in(block, op) {
            return self.defining_op(value).is_none_or(|def| self.is_before(def, user));
        }
        let mut regions = self.owner(block).into_iter().flat_map(|owner| self.regions(owner));
        regions.find(|region| region.first() == Some(&block)).is_some_and(|region| {
            self.ancestors(op).filter_map(|op| self.block_of(op)).any(|b| region.contains(&b))
        })
    }

    /// The op of each use of `value`.
    pub fn users(&self, value: Value) -> impl Iterator<Item = OpId> + '_ {
        self.uses(value).iter().map(|used| used.op)
    }

    pub fn is_used(&self, value: Value) -> bool {
        !self.uses(value).is_empty()
    }

    /// The user of a value that has exactly one use.
    pub fn sole_user(&self, value: Value) -> Option<OpId> {
        if let [used] = self.uses(value) { Some(used.op) } else { None }
    }

    pub fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value).clone()).collect()
    }

    /// The number type at the bottom of a value's type, which must have one.
    pub fn scalar(&self, value: Value) -> Scalar {
        self.ty(value).scalar().expect("a value that holds numbers")
    }

    /// The last op of a verified block.
    pub fn terminator(&self, block: Block) -> OpId {
        self.last_op(block).expect("a verified block has a terminator")
    }

    /// The operands of a block's terminator.
    pub fn yielded(&self, block: Block) -> &[Value] {
        self.operands(self.terminator(block))
    }

    /// The values that `op`'s regions use but do not define, in order of first use.
    pub fn captures(&self, op: OpId) -> Values {
        let mut captured = indexmap::IndexSet::<_, rustc_hash::FxBuildHasher>::default();
        self.walk(op, &mut |nested| {
            let operands = self.operands(nested).iter().copied();
            captured.extend(operands.filter(|&value| !self.is_defined_inside(value, op)));
        });
        captured.into_iter().collect()
    }

    /// The value of a scalar constant.
    pub fn constant(&self, value: Value) -> Option<Number> {
        match self.defined_by::<arith::Constant>(value)?.value {
            Attribute::Number(number) => Some(number),
            _ => None,
        }
    }

    /// The signed value of an integer or index constant.
    pub fn constant_int(&self, value: Value) -> Option<i64> {
        self.constant(value).filter(|number| number.ty().is_integer()).map(Number::signed)
    }

    /// The elements of a vector or tensor constant.
    pub fn constant_dense(&self, value: Value) -> Option<&Dense> {
        match &self.defined_by::<arith::Constant>(value)?.value {
            Attribute::Dense(dense) => Some(dense),
            _ => None,
        }
    }

    /// The value of a scalar constant, or of every element of a uniform vector or tensor constant.
    pub fn constant_splat(&self, value: Value) -> Option<Number> {
        self.constant(value).or_else(|| self.constant_dense(value)?.as_splat())
    }

    /// An index as a number, if it is static or a constant.
    pub fn known(&self, index: impl Into<Mixed>) -> Option<i64> {
        match index.into() {
            Mixed::Static(number) => Some(number),
            Mixed::Dynamic(value) => self.constant_int(value),
        }
    }

    /// An index as a number where it is a constant.
    pub fn folded(&self, index: impl Into<Mixed>) -> Mixed {
        let index = index.into();
        self.known(index).map_or(index, Mixed::Static)
    }

    /// The functions of the root module, declarations included.
    pub fn functions(&self) -> impl Iterator<Item = OpId> + '_ {
        self.children(self.root()).filter(|&op| self.is::<func::Func>(op))
    }

    /// The name under which a function or a global is known.
    pub fn symbol_name(&self, op: OpId) -> Option<&crate::Name> {
        let function = self.get::<func::Func>(op).map(|function| &function.name);
        function.or_else(|| self.get::<memref::Global>(op).map(|global| &global.name))
    }

    /// The root module's function or global of this name. Scans: use [`Self::symbols`] in a loop.
    pub fn symbol(&self, name: &str) -> Option<OpId> {
        self.children(self.root()).find(|&op| self.symbol_name(op).is_some_and(|n| &**n == name))
    }

    /// The root module's functions and globals by name.
    pub fn symbols(&self) -> rustc_hash::FxHashMap<crate::Name, OpId> {
        let named = |op| Some((self.symbol_name(op)?.clone(), op));
        self.children(self.root()).filter_map(named).collect()
    }
}
