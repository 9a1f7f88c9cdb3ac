//! Replaces a private buffer that is only ever read and written whole by the values that it holds.
//!
//! The default schedule keeps its accumulators in such buffers. No analysis is needed: the uses of
//! the buffer are all its accesses. A loop or a branch yields the value only if something reads it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use veclift_ir::dialect::scf;
use veclift_ir::*;

use super::access::Access;
use super::remarks::PASS;

pub fn promote(rw: &mut Rewriter, allocation: OpId) {
    if rw.is_dead(allocation) {
        // It would still take its room in the frame.
        return rw.erase(allocation);
    }
    let Some(mut buffer) = Buffer::of(rw, allocation) else { return };
    let home = rw.block_at(Cursor::Before(allocation));
    buffer
        .ops
        .values_mut()
        .for_each(|ops| ops.sort_by(|&a, &b| rw.is_before(b, a).cmp(&rw.is_before(a, b))));
    if buffer.ops.len() > 1 {
        rw.remark(|| {
            let message =
                format!("keeps the accumulator, a {}, in registers through its loops", buffer.ty);
            Remark::applied(PASS, rw.span(allocation), message)
        });
    }
    buffer.thread(rw, home, None, false);
    while let Some(dealloc) = rw.uses(rw.result(allocation)).last().map(|used| used.op) {
        rw.erase(dealloc);
    }
    rw.erase(allocation);
}

struct Buffer {
    /// Of what is read and written.
    ty: Type,
    /// For each block, its ops that access the buffer or hold such.
    ops: FxHashMap<Block, SmallVec<[OpId; 4]>>,
}

/// What the first thing is that happens to the contents.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    MayBeRead,
    Overwritten,
    /// On some path, nothing.
    Open,
}

impl Buffer {
    fn of(module: &Module, allocation: OpId) -> Option<Self> {
        let (memref, home) = (module.result(allocation), module.block_of(allocation)?);
        let mut accesses = module
            .uses(memref)
            .iter()
            .map(|used| used.op)
            .filter(|&op| !matches!(module.op(op), Op::Dealloc(_)));
        let ty = module.ty(Access::of(module, accesses.clone().next()?)?.value(module)).clone();
        let is_whole =
            |op| Access::of(module, op).is_some_and(|access| covers(module, access, &ty));
        if module.ty(memref).as_memref()?.layout != Layout::Identity
            || !accesses.clone().all(is_whole)
        {
            return None;
        }
        let (mut ops, mut holders) =
            (FxHashMap::<_, SmallVec<_>>::default(), SmallVec::<[OpId; 8]>::new());
        accesses.try_for_each(|mut op| {
            loop {
                let block = module.block_of(op)?;
                ops.entry(block).or_default().push(op);
                if block == home {
                    return Some(());
                }
                op = module
                    .owner(block)
                    .filter(|&op| matches!(module.op(op), Op::For(_) | Op::If(_)))?;
                match holders.binary_search(&op) {
                    Ok(_) => return Some(()),
                    Err(at) => holders.insert(at, op),
                }
            }
        })?;
        Some(Self { ty, ops })
    }

    fn ops_in(&self, block: Block) -> &[OpId] {
        self.ops.get(&block).map_or(&[], |ops| ops)
    }

    fn fate(&self, module: &Module, ops: &[OpId]) -> Fate {
        let of_op = |&op: &OpId| {
            if let Some(access) = Access::of(module, op) {
                return if access.writes { Fate::Overwritten } else { Fate::MayBeRead };
            }
            let side =
                |region| module.entry_block(op, region).map(|b| self.fate(module, self.ops_in(b)));
            match [side(0), side(1)] {
                [Some(Fate::Overwritten), Some(Fate::Overwritten)] => Fate::Overwritten,
                sides if sides.contains(&Some(Fate::MayBeRead)) => Fate::MayBeRead,
                _ => Fate::Open,
            }
        };
        ops.iter().map(of_op).find(|&fate| fate != Fate::Open).unwrap_or(Fate::Open)
    }

    fn writes(&self, module: &Module, op: OpId) -> bool {
        let inside =
            || module.blocks(op).flat_map(|b| self.ops_in(b)).any(|&op| self.writes(module, op));
        Access::of(module, op).map_or_else(inside, |access| access.writes)
    }

    /// Removes the accesses in `block`, and returns the contents at its end if they are `needed`.
    /// None stands for contents that are unspecified.
    fn thread(
        &self,
        rw: &mut Rewriter,
        block: Block,
        mut current: Option<Value>,
        needed: bool,
    ) -> Option<Value> {
        let ops = self.ops_in(block);
        for (position, &op) in ops.iter().enumerate() {
            if let Some(access) = Access::of(rw, op) {
                let value = if access.writes {
                    access.value(rw)
                } else {
                    self.or_zero(rw.before(op), current)
                };
                rw.replace(op, &[value][..usize::from(!access.writes)]);
                current = Some(value);
                continue;
            }
            let needed_after = match self.fate(rw, &ops[position + 1..]) {
                Fate::Open => needed,
                fate => fate == Fate::MayBeRead,
            };
            let is_loop = rw.is::<scf::For>(op);
            let comes_round = is_loop && self.fate(rw, self.ops_in(rw.body(op))) == Fate::MayBeRead;
            if !self.writes(rw, op) || !(needed_after || comes_round) {
                for inner in rw.blocks(op).collect::<Region>() {
                    self.thread(rw, inner, current, false);
                }
            } else {
                let before = self.or_zero(rw.before(op), current);
                current = Some(if is_loop {
                    self.through_loop(rw, op, before)
                } else {
                    self.through_branch(rw, op, before)
                });
            }
        }
        current
    }

    fn through_loop(&self, rw: &mut Rewriter, op: OpId, init: Value) -> Value {
        let (body, (argument, result)) = (rw.body(op), rw.carry(op, init));
        let next = self.thread(rw, body, Some(argument), true).unwrap_or(argument);
        let end = rw.terminator(body);
        rw.set_operand(end, rw.operands(end).len() - 1, next);
        result
    }

    fn through_branch(&self, rw: &mut Rewriter, op: OpId, before: Value) -> Value {
        if rw.entry_block(op, 1).is_none() {
            let otherwise = rw.new_block(&[]);
            rw.append_block(op, 1, otherwise);
            rw.at_end(otherwise).create(scf::Yield { values: Values::new() }, &[]);
        }
        for side in rw.blocks(op).collect::<Region>() {
            let value = self.thread(rw, side, Some(before), true).unwrap_or(before);
            rw.update(rw.terminator(side), |end: &mut scf::Yield| end.values.push(value));
        }
        rw.add_result(op, self.ty.clone())
    }

    fn or_zero(&self, rw: &mut Rewriter, contents: Option<Value>) -> Value {
        let scalar = self.ty.scalar().expect("a buffer holds numbers");
        contents.unwrap_or_else(|| rw.splat(&self.ty, Number::zero(scalar)))
    }
}

/// Whether `access` moves a `ty` that is all of its memref, in order.
fn covers(module: &Module, access: Access, ty: &Type) -> bool {
    let memref = module.ty(access.base(module));
    let indices = match (access.lanes(module), module.op(access.op)) {
        (Some(lanes), _) if lanes.mask.is_none() && lanes.map.is_minor_identity() => {
            let is_all = memref.element_count() == ty.element_count()
                && memref.shape().ends_with(ty.shape());
            Some(lanes.indices).filter(|_| is_all && memref.element().is_scalar())
        }
        (_, Op::MemRefLoad(_) | Op::MemRefStore(_)) => {
            Some(access.parameters(module)).filter(|_| memref.element_count() == Some(1))
        }
        _ => None,
    };
    module.ty(access.value(module)) == ty
        && indices.is_some_and(|indices| {
            indices.iter().all(|&index| module.constant_int(index) == Some(0))
        })
}
