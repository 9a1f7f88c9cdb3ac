//! Copying ops.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Cursor, Rewriter};
use crate::{Block, OpId, Region, Type, Value, Values};

/// What stands for each value in a copy. A value without an entry stands for itself.
#[derive(Clone, Debug, Default)]
pub struct ValueMap(FxHashMap<Value, Value>);

impl ValueMap {
    pub fn insert(&mut self, old: Value, new: Value) {
        self.0.insert(old, new);
    }

    pub fn insert_all(&mut self, old: &[Value], new: &[Value]) {
        self.0.extend(old.iter().copied().zip(new.iter().copied()));
    }

    pub fn get(&self, value: Value) -> Value {
        self.0.get(&value).copied().unwrap_or(value)
    }

    pub fn get_all(&self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.get(value)).collect()
    }
}

impl Rewriter<'_> {
    /// Copies `op` and its regions to the cursor, and enters the copy's values into `map`.
    pub fn clone_op(&mut self, op: OpId, map: &mut ValueMap) -> OpId {
        let mut fields = self.op(op).clone();
        fields.for_each_operand(&mut |operand| *operand = map.get(*operand));
        let copy =
            self.module.new_op(fields, &self.types_of(self.results(op)), self.module.span(op));
        *self.attributes_mut(copy) = self.attributes(op).clone();
        map.insert_all(self.results(op), self.results(copy));
        self.place(copy, self.cursor);
        for region in 0..self.regions(op).len() {
            self.clone_region(op, region, copy, map);
        }
        copy
    }

    /// Gives `to` one more region: a copy of one of `from`'s.
    pub fn clone_region(&mut self, from: OpId, region: usize, to: OpId, map: &mut ValueMap) {
        let blocks = self.regions(from)[region].clone();
        let copies: Region = blocks
            .iter()
            .map(|&block| self.new_block(&self.types_of(self.arguments(block))))
            .collect();
        self.attach_region(to, &copies);
        for (&block, &copy) in blocks.iter().zip(&copies) {
            map.insert_all(self.arguments(block), self.arguments(copy));
            self.at(Cursor::End(copy), |rw| rw.clone_ops_until(block, None, map));
        }
        if blocks.len() > 1 {
            self.repair_branches(&blocks, &copies, map);
        }
    }

    /// Copies the ops of `block` but its terminator to the cursor, and returns what it yields.
    /// `map` says what stands for the block's arguments.
    pub fn clone_body(&mut self, block: Block, map: &mut ValueMap) -> Values {
        self.clone_ops_until(block, self.last_op(block), map);
        map.get_all(self.yielded(block))
    }

    fn clone_ops_until(&mut self, block: Block, end: Option<OpId>, map: &mut ValueMap) {
        let ops: SmallVec<[OpId; 16]> = self.ops(block).take_while(|&op| Some(op) != end).collect();
        for op in ops {
            self.clone_op(op, map);
        }
    }

    /// Points copied branches at the copied blocks, and maps values that a later block defines.
    fn repair_branches(&mut self, blocks: &[Block], copies: &[Block], map: &ValueMap) {
        let renamed: FxHashMap<_, _> = blocks.iter().copied().zip(copies.iter().copied()).collect();
        let [originals, copied] = [blocks, copies].map(|blocks| {
            let outer = blocks.iter().flat_map(|&block| self.ops(block));
            outer.flat_map(|op| self.nested(op).into_iter().chain([op])).collect::<Vec<_>>()
        });
        for (original, copy) in originals.into_iter().zip(copied) {
            // What stands for a value may have an entry itself, so nothing is mapped twice.
            let mut operands = map.get_all(self.operands(original)).into_iter();
            self.update_op(copy, |op| {
                op.for_each_operand(&mut |operand| *operand = operands.next().unwrap_or(*operand));
                op.for_each_successor(&mut |block| *block = *renamed.get(block).unwrap_or(block));
            });
        }
    }

    fn types_of(&self, values: &[Value]) -> SmallVec<[Type; 4]> {
        values.iter().map(|&value| self.ty(value).clone()).collect()
    }
}
