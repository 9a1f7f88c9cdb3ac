//! Where tensors meet the program's own buffers.

use veclift_ir::dialect::bufferization::{MaterializeInDestination, ToBuffer, ToTensor};
use veclift_ir::dialect::func::Func;
use veclift_ir::dialect::memref::Alloc;
use veclift_ir::*;

use super::{Access, Analysis, Substitute};
use crate::query::argument_of;

impl Analysis<'_> {
    /// The tensor lies in the memref itself if nothing could tell, and else in a copy.
    pub(super) fn wrap_memref(&mut self, op: OpId, fields: &ToTensor) {
        let (module, result) = (self.module, self.module.result(op));
        if !module.ty(result).is_ranked() {
            return self.define_read_only(&[result]);
        }
        let is_local = module.defined_by::<Alloc>(fields.buffer).is_some();
        let is_unshared = argument_of(module, fields.buffer)
            .is_some_and(|(function, position)| fields.restrict || function.is_exclusive(position));
        let mut stores = Vec::new();
        let is_unobserved = (is_local || is_unshared)
            && module.ty(fields.buffer).strided().is_some()
            && module.ty(fields.buffer).as_memref().is_some_and(|memref| memref.space.is_none())
            && module.defining_block(fields.buffer) == module.block_of(op)
            && is_last_access(module, op, fields.buffer, &mut stores)
            && stores.len() <= 1;
        if !is_unobserved {
            self.substitute(op, 0, Substitute::Copy);
            return self.define_owned(result);
        }
        self.lent.insert(fields.buffer, op);
        let is_writable = is_local || fields.writable && !stores.is_empty();
        self.define_in_new_buffer(
            result,
            if is_writable { Access::Writable } else { Access::ReadOnly },
        );
    }

    /// A store into a memref that a tensor still needs sends that tensor to a copy after all.
    pub(super) fn materialize(&mut self, op: OpId, fields: &MaterializeInDestination) {
        let Some(wrapper) = self.lent.remove(&fields.dest) else { return };
        let whole = self.tensors[&self.module.result(wrapper)];
        let is_there = self.tensors[&fields.source].origin == whole.origin;
        if !self.is_free(op, if is_there { 0 } else { 1 }, whole.place) {
            self.substitute(wrapper, 0, Substitute::Copy);
        }
        self.state(whole.place).access = Access::ReadOnly;
    }

    /// The program may do anything with the memref, so no tensor may need it any more.
    pub(super) fn expose(&mut self, op: OpId, fields: &ToBuffer) {
        let origin = self.tensors[&fields.tensor].origin;
        // A caller may change an argument once it has the memref back.
        let stays_inside = |function: &Func| !function.ty.results.iter().any(Type::is_memref);
        let never_changes = self.module.constant_dense(origin).is_some()
            || argument_of(self.module, origin).is_some_and(|(function, _)| stays_inside(function));
        if self.module.ty(fields.tensor).is_ranked() && !(fields.read_only && never_changes) {
            self.hand_over(op, 0);
        }
    }
}

/// Whether every access to `memref` and its views comes before `op`, but for the `stores` of whole
/// tensors in the same block.
fn is_last_access(module: &Module, op: OpId, memref: Value, stores: &mut Vec<OpId>) -> bool {
    let (Some(block), mut aliases) = (module.block_of(op), vec![memref]) else { return false };
    while let Some(alias) = aliases.pop() {
        for user in module.users(alias).filter(|&user| user != op) {
            let is_early = module.ancestor_in(block, user).is_some_and(|u| module.is_before(u, op));
            match module.op(user) {
                Op::MemRefDim(_) => {}
                Op::MaterializeInDestination(_)
                    if !is_early && alias == memref && module.block_of(user) == Some(block) =>
                {
                    stores.push(user);
                }
                other if !is_early || other.definition().is_terminator() => return false,
                Op::For(_) | Op::AffineFor(_) | Op::While(_) | Op::Arith(_) => return false,
                _ => {
                    let views = module.results(user).iter().filter(|&&v| module.ty(v).is_memref());
                    if views.clone().next().is_some() && module.operands(user)[0] != alias {
                        return false;
                    }
                    aliases.extend(views);
                }
            }
        }
    }
    true
}
