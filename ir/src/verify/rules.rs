//! The questions from which an op's own rules are put together.

use std::cell::Cell;
use std::fmt::Display;
use std::ops::Deref;

use super::{Symbols, may_terminate};
use crate::text::{Fields, List};
use crate::*;

/// Returns an error at a verifier's or a front end's op unless a condition holds.
#[macro_export]
macro_rules! ensure_at_op {
    ($op:expr, $condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($op.error(format!($($message)+)));
        }
    };
}

pub use ensure_at_op as ensure;

/// One op under examination. It dereferences to the module.
pub struct Verifier<'a> {
    pub op: OpId,
    pub(super) module: &'a Module,
    pub(super) symbols: &'a Symbols<'a>,
    pub(super) asked_results: Cell<bool>,
    pub(super) asked_regions: Cell<bool>,
}

impl Deref for Verifier<'_> {
    type Target = Module;
    fn deref(&self) -> &Module {
        self.module
    }
}

/// Defines a method that gives a value's type if that is of one kind.
macro_rules! kind_of_type {
    ($($method:ident: $test:expr, $expected:literal;)*) => {$(
        #[doc = concat!("The type of a value, which must be ", $expected, ".")]
        pub fn $method(&self, value: Value) -> Result<&'a Type> {
            self.kind(self.module.ty(value), $test, $expected)
        }
    )*};
}

impl<'a> Verifier<'a> {
    #[cold]
    pub fn error(&self, message: impl Display) -> Diagnostic {
        Diagnostic::new(self.span(self.op), format!("{}: {message}", self.op(self.op).name()))
    }

    /// Allows any results and regions.
    pub fn accept_all(&self) {
        self.asked_results.set(true);
        self.asked_regions.set(true);
    }

    /// The results, however many there are.
    pub fn result_values(&self) -> &'a [Value] {
        self.asked_results.set(true);
        self.module.results(self.op)
    }

    pub fn result_types(&self) -> Vec<Type> {
        self.types(self.result_values())
    }

    /// The one result.
    pub fn result_value(&self) -> Result<Value> {
        self.count("results", self.result_values().len(), 1)?;
        Ok(self.result_values()[0])
    }

    /// The type of the one result.
    pub fn result(&self) -> Result<&'a Type> {
        Ok(self.module.ty(self.result_value()?))
    }

    pub fn expect_result(&self, ty: &Type) -> Result<()> {
        self.same("the result", self.result()?, ty)
    }

    pub fn expect_results(&self, types: &[Type]) -> Result<()> {
        self.expect_types("the results", self.result_values(), types)
    }

    pub fn expect_types(&self, what: &str, values: &[Value], types: &[Type]) -> Result<()> {
        let found = values.iter().map(|&value| self.ty(value));
        let agree = found.clone().eq(types);
        ensure!(self, agree, "expected ({}) for {what}, found ({})", List(types), List(found));
        Ok(())
    }

    pub fn same(&self, what: &str, found: &Type, expected: &Type) -> Result<()> {
        ensure!(self, found == expected, "expected `{expected}` for {what}, found `{found}`");
        Ok(())
    }

    pub fn count(&self, what: &str, found: usize, expected: usize) -> Result<()> {
        ensure!(self, found == expected, "expected {expected} {what}, found {found}");
        Ok(())
    }

    /// `ty`, if it passes `test`.
    pub fn kind<'t>(
        &self,
        ty: &'t Type,
        test: fn(&Type) -> bool,
        expected: &str,
    ) -> Result<&'t Type> {
        ensure!(self, test(ty), "expected {expected}, found `{ty}`");
        Ok(ty)
    }

    kind_of_type! {
        integer: |ty| ty.as_scalar().is_some_and(Scalar::is_integer), "an integer or an index";
        vector: Type::is_vector, "a vector";
        memref: |ty| ty.as_memref().is_some(), "a ranked memref";
        tensor: |ty| ty.as_tensor().is_some(), "a ranked tensor";
        any_memref: Type::is_memref, "a memref";
        any_tensor: Type::is_tensor, "a tensor";
        ranked: |ty| ty.is_ranked() && !ty.is_vector(), "a ranked tensor or memref";
    }

    /// Checks that all the values are of type `index`.
    pub fn index(&self, values: &[Value]) -> Result<()> {
        values.iter().try_for_each(|&value| self.same("an index", self.ty(value), &Type::INDEX))
    }

    /// Checks that the values among `indices` are of type `index`.
    pub fn mixed(&self, indices: &[Mixed]) -> Result<()> {
        indices.iter().try_for_each(|index| self.index(index.as_value().as_slice()))
    }

    /// Checks that there is one index for each dimension of `base`.
    pub fn indices(&self, base: Value, indices: &[Value]) -> Result<()> {
        self.count("indices", indices.len(), self.ty(base).rank())?;
        self.index(indices)
    }

    /// Checks that there is one index for each dynamic size of `ty`.
    pub fn dynamic_sizes(&self, ty: &Type, sizes: &[Value]) -> Result<()> {
        let dynamic = ty.shape().iter().filter(|&&size| size == DYNAMIC).count();
        self.count("dynamic sizes", sizes.len(), dynamic)?;
        self.index(sizes)
    }

    pub fn distinct(&self, what: &str, numbers: &[i64]) -> Result<()> {
        let mut sorted = Shape::from_slice(numbers);
        sorted.sort_unstable();
        match sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => {
                Err(self.error(format!("expected distinct {what}, found {} twice", pair[0])))
            }
            None => Ok(()),
        }
    }

    pub fn region_count(&self, count: usize) -> Result<()> {
        self.asked_regions.set(true);
        self.count("regions", self.regions(self.op).len(), count)
    }

    /// The one block of the op's one region.
    pub fn only_block(&self, arguments: &[Type]) -> Result<Block> {
        self.region_count(1)?;
        self.block(0, arguments)
    }

    /// The one block of a region, which takes `arguments`. Ask [`Self::region_count`] as well.
    pub fn block(&self, region: usize, arguments: &[Type]) -> Result<Block> {
        let blocks = self.regions(self.op).get(region).map_or(&[][..], |blocks| blocks);
        self.count("block in the region", blocks.len(), 1)?;
        self.expect_types("the block's arguments", self.arguments(blocks[0]), arguments)?;
        Ok(blocks[0])
    }

    /// The last op of a block, which must be a `T`.
    pub fn ends_with<T: OpStruct + Fields + OpName>(&self, block: Block) -> Result<OpId> {
        let last = self.last_op(block).filter(|&last| self.is::<T>(last));
        last.ok_or_else(|| {
            self.error(format!("expected its block to end with `{}`", T::blank().name()))
        })
    }

    /// Checks that a block ends with a `T` whose operands have `types`.
    pub fn yields<T: OpStruct + Fields + OpName>(
        &self,
        block: Block,
        types: &[Type],
    ) -> Result<()> {
        let last = self.ends_with::<T>(block)?;
        self.about(last).expect_types("the operands", self.operands(last), types)
    }

    /// Checks a `then` and an `else` region, which may be empty if there are no results.
    pub fn alternatives<T: OpStruct + Fields + OpName>(&self) -> Result<()> {
        let results = self.result_types();
        self.region_count(2)?;
        self.yields::<T>(self.block(0, &[])?, &results)?;
        if self.entry_block(self.op, 1).is_some() {
            return self.yields::<T>(self.block(1, &[])?, &results);
        }
        ensure!(self, results.is_empty(), "expected an `else` region, since there are results");
        Ok(())
    }

    /// Checks a region of any number of blocks. Each branches, or leaves with a `T` of `types`.
    pub fn branching_region<T: OpStruct + Fields + OpName>(
        &self,
        arguments: &[Type],
        types: &[Type],
    ) -> Result<()> {
        self.region_count(1)?;
        let blocks = &self.regions(self.op)[0];
        ensure!(self, !blocks.is_empty(), "expected a block in the region");
        self.expect_types("the block's arguments", self.arguments(blocks[0]), arguments)?;
        for &block in blocks {
            let last = self.last_op(block).filter(|&last| may_terminate(self, last));
            if last.is_none_or(|last| self.op(last).successors().is_empty()) {
                self.yields::<T>(block, types)?;
            }
        }
        Ok(())
    }

    /// Checks that a block, which needs no terminator, has none.
    pub fn unterminated(&self, block: Block) -> Result<()> {
        match self.last_op(block).filter(|&last| self.op(last).definition().is_terminator()) {
            Some(last) => Err(self.about(last).error("cannot end this region")),
            None => Ok(()),
        }
    }

    /// Checks the values that a branch passes.
    pub fn successor(&self, successor: &Successor) -> Result<()> {
        let expected = self.types(self.arguments(successor.block));
        self.expect_types("the target's arguments", &successor.arguments, &expected)
    }

    /// The `T` of this name in the nearest module.
    pub fn lookup<T: OpStruct>(&self, name: &str, what: &str) -> Result<&'a T> {
        let found = self.symbols.get(name).and_then(|&op| self.module.get(op));
        found.ok_or_else(|| self.error(format!("there is no {what} `@{name}`")))
    }

    /// A verifier whose errors point at another op.
    fn about(&self, op: OpId) -> Self {
        Self { op, asked_results: Cell::default(), asked_regions: Cell::default(), ..*self }
    }
}
