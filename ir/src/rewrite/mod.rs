//! The only way to change a [`Module`].

mod blocks;
mod build;
mod clone;
mod listener;
mod sharing;

use std::ops::Deref;

use smallvec::SmallVec;

use crate::{Attributes, Block, Module, Op, OpId, OpStruct, Span, Type, Use, Value, Values};
pub use clone::ValueMap;
pub use listener::{Listener, Remark, Remarks};
use sharing::Sharing;

/// Creates ops at a cursor, changes and erases them, and tells its listeners.
/// It dereferences to the module for reading.
pub struct Rewriter<'a> {
    module: &'a mut Module,
    listeners: SmallVec<[&'a dyn Listener; 3]>,
    cursor: Cursor,
    span: Span,
    sharing: Option<Sharing>,
}

/// Where the next op goes. Successive ops appear in the order of their creation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cursor {
    Before(OpId),
    End(Block),
}

impl Deref for Rewriter<'_> {
    type Target = Module;
    fn deref(&self) -> &Module {
        self.module
    }
}

impl<'a> Rewriter<'a> {
    /// Starts at the end of the root module.
    pub fn new(module: &'a mut Module) -> Self {
        let cursor = Cursor::End(module.body(module.root()));
        Self { module, listeners: SmallVec::new(), cursor, span: Span::default(), sharing: None }
    }

    /// A rewriter of the same module that tells `listener` as well. It has a cursor of its own.
    pub fn with_listener<'b>(&'b mut self, listener: &'b dyn Listener) -> Rewriter<'b> {
        let listeners = self.listeners.iter().map(|&l| l as _).chain([listener]).collect();
        let (cursor, span) = (self.cursor, self.span);
        Rewriter { module: self.module, listeners, cursor, span, sharing: None }
    }

    fn notify(&self, event: impl Fn(&dyn Listener, &Module)) {
        self.listeners.iter().for_each(|&listener| event(listener, self.module));
    }

    pub fn remark(&self, remark: impl Fn() -> Remark) {
        self.notify(|listener, _| listener.remarked(&remark));
    }

    pub fn cursor(&self) -> Cursor {
        self.cursor
    }

    pub fn set_cursor(&mut self, cursor: Cursor) {
        self.cursor = cursor;
    }

    /// The span that new ops get.
    pub fn current_span(&self) -> Span {
        self.span
    }

    pub fn set_span(&mut self, span: Span) {
        self.span = span;
    }

    /// Builds before `op`, with its span.
    pub fn before(&mut self, op: OpId) -> &mut Self {
        (self.cursor, self.span) = (Cursor::Before(op), self.module.span(op));
        self
    }

    /// Builds after `op`, with its span.
    pub fn after(&mut self, op: OpId) -> &mut Self {
        (self.cursor, self.span) = (self.cursor_after(op), self.module.span(op));
        self
    }

    pub fn at_start(&mut self, block: Block) -> &mut Self {
        self.cursor = self.first_op(block).map_or(Cursor::End(block), Cursor::Before);
        self
    }

    pub fn at_end(&mut self, block: Block) -> &mut Self {
        self.cursor = Cursor::End(block);
        self
    }

    /// Runs `build` at `cursor`, then returns to the present place and span.
    pub fn at<R>(&mut self, cursor: Cursor, build: impl FnOnce(&mut Self) -> R) -> R {
        let saved = (std::mem::replace(&mut self.cursor, cursor), self.span);
        let built = build(self);
        (self.cursor, self.span) = saved;
        built
    }

    pub fn cursor_after(&self, op: OpId) -> Cursor {
        self.next(op).map_or_else(|| Cursor::End(self.block_at(Cursor::Before(op))), Cursor::Before)
    }

    pub fn block_at(&self, cursor: Cursor) -> Block {
        match cursor {
            Cursor::Before(op) => self.block_of(op).expect("the cursor's op is in a block"),
            Cursor::End(block) => block,
        }
    }

    /// Creates an op at the cursor. Regions are added afterwards, with [`Self::add_region`].
    pub fn create(&mut self, op: impl Into<Op>, result_types: &[Type]) -> OpId {
        self.create_op(op.into(), result_types)
    }

    fn create_op(&mut self, op: Op, result_types: &[Type]) -> OpId {
        let op = self.module.new_op(op, result_types, self.span);
        self.place(op, self.cursor);
        op
    }

    /// Creates an op with one result, and returns that.
    pub fn value(&mut self, op: impl Into<Op>, ty: Type) -> Value {
        let op = self.create_op(op.into(), &[ty]);
        self.result(op)
    }

    fn place(&mut self, op: OpId, cursor: Cursor) {
        let next = if let Cursor::Before(next) = cursor { Some(next) } else { None };
        self.module.link(op, self.block_at(cursor), next);
        self.notify(|listener, module| listener.inserted(module, op));
    }

    /// Takes `op` out of its block, keeping the cursor at the same place.
    fn displace(&mut self, op: OpId) {
        if self.cursor == Cursor::Before(op) {
            self.cursor = self.cursor_after(op);
        }
        self.module.unlink(op);
    }

    pub fn move_to(&mut self, op: OpId, cursor: Cursor) {
        if cursor != Cursor::Before(op) {
            self.displace(op);
            self.place(op, cursor);
        }
    }

    /// Changes the fields of an op that is a `T`.
    pub fn update<T: OpStruct>(&mut self, op: OpId, change: impl FnOnce(&mut T)) {
        self.update_op(op, |op| change(T::of_mut(op).expect("an op of the stated kind")));
    }

    /// Changes an op in place, even into one of another kind.
    pub fn update_op(&mut self, op: OpId, change: impl FnOnce(&mut Op)) {
        self.module.remove_uses(op);
        change(&mut self.module.ops[op].op);
        self.module.links[op].kind = self.op(op).kind();
        self.module.add_uses(op);
        self.notify(|listener, module| listener.modified(module, op));
    }

    /// Passes each operand of `op`, with its position, through `map`.
    pub fn map_operands(&mut self, op: OpId, mut map: impl FnMut(usize, Value) -> Value) {
        let mut position = 0;
        self.update_op(op, |op| {
            op.for_each_operand(&mut |operand| {
                *operand = map(position, *operand);
                position += 1;
            });
        });
    }

    pub fn set_operand(&mut self, op: OpId, position: usize, value: Value) {
        self.module.change_use(Use { op, position: position as u32 }, value);
        self.notify(|listener, module| listener.modified(module, op));
    }

    /// Lets `op` stand for another place in the source.
    pub fn relocate(&mut self, op: OpId, span: Span) {
        self.module.ops[op].span = span;
    }

    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.module.values[value].ty = ty;
        if let Some(op) = self.defining_op(value) {
            self.notify(|listener, module| listener.modified(module, op));
        }
    }

    pub fn attributes_mut(&mut self, op: OpId) -> &mut Attributes {
        &mut self.module.ops[op].attributes
    }

    pub fn replace_value(&mut self, old: Value, new: Value) {
        if old != new {
            self.notify(|listener, module| listener.replacing_value(module, old, new));
            while let Some(used) = self.uses(old).last().copied() {
                self.set_operand(used.op, used.position as usize, new);
            }
        }
    }

    /// Replaces `old` in those of its users that pass `test`.
    pub fn replace_uses_if(
        &mut self,
        old: Value,
        new: Value,
        test: impl Fn(&Module, OpId) -> bool,
    ) {
        let passing = self.uses(old).iter().copied().filter(|used| test(self, used.op));
        for used in passing.collect::<SmallVec<[Use; 8]>>() {
            self.set_operand(used.op, used.position as usize, new);
        }
    }

    /// Lets `values` stand for the results of `op`, and erases it.
    pub fn replace(&mut self, op: OpId, values: &[Value]) {
        assert_eq!(self.results(op).len(), values.len(), "one value for each result");
        self.notify(|listener, module| listener.replacing_op(module, op, values));
        for (position, &new) in values.iter().enumerate() {
            self.replace_value(self.results(op)[position], new);
        }
        self.erase(op);
    }

    /// Lets `new` and its results stand for `op`, and erases it.
    pub fn replace_with(&mut self, op: OpId, new: OpId) {
        self.notify(|listener, module| listener.replacing_op_with(module, op, new));
        self.replace(op, &Values::from_slice(self.results(new)));
    }

    /// Erases an op whose results have no use, with all that it holds.
    pub fn erase(&mut self, op: OpId) {
        debug_assert!(
            self.results(op).iter().all(|&result| !self.is_used(result)),
            "erasing a {} that is still used",
            self.op(op).name()
        );
        self.erase_unchecked(op);
    }

    /// Blocks may use each other's values in any order, so the ops inside cannot be checked.
    fn erase_unchecked(&mut self, op: OpId) {
        for block in self.blocks(op).rev().collect::<SmallVec<[_; 2]>>() {
            self.clear_block(block);
        }
        self.notify(|listener, module| listener.erasing(module, op));
        self.module.remove_uses(op);
        self.displace(op);
        self.module.links[op].erased = true;
    }

    /// Erases `op` if it is dead, and then the ops that only it kept alive.
    pub fn erase_if_dead(&mut self, op: OpId) {
        let mut candidates = SmallVec::<[OpId; 8]>::from_slice(&[op]);
        while let Some(op) = candidates.pop() {
            if !self.is_erased(op) && self.is_dead(op) {
                candidates.extend(self.operands(op).iter().filter_map(|&v| self.defining_op(v)));
                self.erase(op);
            }
        }
    }
}
