//! Common subexpression elimination, in any order of visits.
//!
//! Each op is filed under its hash and its block, and looked for in that block and those around
//! it. An entry is compared with the op before it is used, so entries may go stale.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use veclift_ir::{Block, Module, Op, OpId, Rewriter, Value};

#[derive(Default)]
pub struct Duplicates {
    seen: FxHashMap<(u64, Block), OpId>,
}

impl Duplicates {
    /// Merges `op` with an equal op if one of the two always runs before the other.
    pub fn merge(&mut self, rw: &mut Rewriter, op: OpId) -> bool {
        let (Some(hash), Some(block)) = (hash(rw, op), rw.block_of(op)) else { return false };
        if let Some(outer) = self.find_around(rw, op, hash) {
            rw.replace_with(op, outer);
            return true;
        }
        let entry = self.seen.entry((hash, block)).or_insert(op);
        let other = std::mem::replace(entry, op);
        if other == op || rw.block_of(other) != Some(block) || !are_equal(rw, op, other) {
            return false;
        }
        let (first, second) = if rw.is_before(other, op) { (other, op) } else { (op, other) };
        *entry = first;
        rw.replace_with(second, first);
        true
    }

    /// An equal op in an enclosing block, before the op that holds `op`.
    fn find_around(&self, module: &Module, op: OpId, hash: u64) -> Option<OpId> {
        if matches!(module.op(op), Op::LinalgIndex(_)) {
            return None;
        }
        let holders = module.ancestors(op).skip(1);
        let mut holders = holders.take_while(|&holder| !matches!(module.op(holder), Op::Func(_)));
        holders.find_map(|holder| {
            let block = module.block_of(holder)?;
            self.seen.get(&(hash, block)).copied().filter(|&other| {
                module.block_of(other) == Some(block)
                    && module.is_before(other, holder)
                    && are_equal(module, op, other)
            })
        })
    }
}

/// The hash of an op that may be merged.
fn hash(module: &Module, op: OpId) -> Option<u64> {
    if let Some(condition) = checked_condition(module.op(op)) {
        return Some(FxBuildHasher.hash_one(condition));
    }
    let &result = module.results(op).first()?;
    // Sharing an empty tensor saves nothing, and ties the buffers of its users together.
    let mergeable = module.regions(op).is_empty()
        && !matches!(module.op(op), Op::Empty(_))
        && module.is_pure(op);
    mergeable.then(|| FxBuildHasher.hash_one((module.op(op), module.ty(result))))
}

fn are_equal(module: &Module, a: OpId, b: OpId) -> bool {
    if let Some(condition) = checked_condition(module.op(a)) {
        return checked_condition(module.op(b)) == Some(condition);
    }
    let types = |op| module.results(op).iter().map(|&result| module.ty(result));
    module.op(a) == module.op(b)
        && types(a).eq(types(b))
        && module.attributes(a) == module.attributes(b)
}

/// The second check of one condition cannot fail, whatever its message.
fn checked_condition(op: &Op) -> Option<Value> {
    match op {
        Op::Check(check) => Some(check.condition),
        Op::Assert(assert) => Some(assert.condition),
        _ => None,
    }
}
