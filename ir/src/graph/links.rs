//! Upkeep of the use lists and of each block's list of ops.

use std::{mem, slice};

use smallvec::SmallVec;

use super::{Block, Def, Links, Module, OpData, OpId, Region, Use, Value, ValueData, Values};
use crate::{AffineMap, Attributes, Op, Span, Type};

/// The distance in `order` between ops that are appended to a block.
const ORDER_STRIDE: u64 = 1 << 32;

impl Module {
    /// Creates an op that is in no block yet.
    pub(crate) fn new_op(&mut self, mut op: Op, result_types: &[Type], span: Span) -> OpId {
        for map in indexing_maps(&mut op) {
            *map = self.maps.share(map.clone());
        }
        let id = self.ops.next_key();
        let results = (result_types.iter().enumerate())
            .map(|(position, ty)| self.new_value(ty.clone(), Def::Result(id, position)))
            .collect();
        self.links.push(Links {
            kind: op.kind(),
            has_regions: false,
            erased: false,
            parent: None.into(),
            previous: None.into(),
            next: None.into(),
            order: 0,
        });
        self.ops.push(OpData {
            op,
            operands: Values::new(),
            use_slots: SmallVec::new(),
            results,
            regions: SmallVec::new(),
            attributes: Attributes::default(),
            span,
        });
        self.add_uses(id);
        id
    }

    pub(crate) fn push_region(&mut self, op: OpId, blocks: &[Block]) {
        self.ops[op].regions.push(Region::from_slice(blocks));
        self.links[op].has_regions = true;
    }

    pub(crate) fn new_value(&mut self, ty: Type, def: Def) -> Value {
        let ty = if ty.is_scalar() { ty } else { self.types.share(ty) };
        self.values.push(ValueData { ty, def, uses: SmallVec::new() })
    }

    /// Enters the operands in `op`'s struct into their values' use lists.
    pub(crate) fn add_uses(&mut self, op: OpId) {
        let OpData { op: fields, operands, use_slots, .. } = &mut self.ops[op];
        operands.clear();
        fields.for_each_operand(&mut |&mut value| {
            let uses = &mut self.values[value].uses;
            use_slots.push(uses.len() as u32);
            uses.push(Use { op, position: operands.len() as u32 });
            operands.push(value);
        });
    }

    pub(crate) fn remove_uses(&mut self, op: OpId) {
        for position in (0..self.ops[op].use_slots.len()).rev() {
            self.remove_use(op, position);
        }
        self.ops[op].use_slots.clear();
    }

    fn remove_use(&mut self, op: OpId, position: usize) {
        let data = &self.ops[op];
        let slot = data.use_slots[position];
        let uses = &mut self.values[data.operands[position]].uses;
        uses.swap_remove(slot as usize);
        if let Some(moved) = uses.get(slot as usize) {
            self.ops[moved.op].use_slots[moved.position as usize] = slot;
        }
    }

    /// Changes one operand, in a time that does not depend on the number of the others.
    pub(crate) fn change_use(&mut self, used: Use, value: Value) {
        let position = used.position as usize;
        self.remove_use(used.op, position);
        let (data, uses) = (&mut self.ops[used.op], &mut self.values[value].uses);
        *data.op.operand_mut(position) = value;
        data.operands[position] = value;
        data.use_slots[position] = uses.len() as u32;
        uses.push(used);
    }

    /// Puts `op` into `block`, before `next` or else at the end.
    pub(crate) fn link(&mut self, op: OpId, block: Block, next: Option<OpId>) {
        let previous = match next {
            Some(next) => mem::replace(&mut self.links[next].previous, op.into()).expand(),
            None => self.blocks[block].last.replace(op),
        };
        match previous {
            Some(previous) => self.links[previous].next = op.into(),
            None => self.blocks[block].first = Some(op),
        }
        let links = &mut self.links[op];
        (links.parent, links.previous, links.next) = (block.into(), previous.into(), next.into());
        self.number(op);
    }

    pub(crate) fn unlink(&mut self, op: OpId) {
        let links = &mut self.links[op];
        let (previous, next) = (links.previous.take(), links.next.take());
        let Some(block) = links.parent.take() else { return };
        match previous {
            Some(previous) => self.links[previous].next = next.into(),
            None => self.blocks[block].first = next,
        }
        match next {
            Some(next) => self.links[next].previous = previous.into(),
            None => self.blocks[block].last = previous,
        }
    }

    /// Gives a newly linked op its `order`. Where there is no room, the shortest run of `n`
    /// followers that spans more than `n * n` is spread out: amortized logarithmic time.
    fn number(&mut self, op: OpId) {
        let base = self.previous(op).map_or(0, |previous| self.links[previous].order);
        let (mut count, mut end) = (2, self.next(op));
        let step = loop {
            let Some(follower) = end else { break ORDER_STRIDE };
            let room = self.links[follower].order - base;
            if room > count * count {
                break room / count;
            }
            (count, end) = (count + 1, self.next(follower));
        };
        let (mut current, mut order) = (Some(op), base);
        while let Some(op) = current.filter(|_| current != end) {
            order += step;
            self.links[op].order = order;
            current = self.next(op);
        }
    }
}

/// The maps of the ops that big programs are full of.
fn indexing_maps(op: &mut Op) -> &mut [AffineMap] {
    match op {
        Op::Structured(fields) => &mut fields.maps,
        Op::TransferRead(fields) => slice::from_mut(&mut fields.map),
        Op::TransferWrite(fields) => slice::from_mut(&mut fields.map),
        _ => &mut [],
    }
}
