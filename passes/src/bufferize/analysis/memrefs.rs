//! Where tensors meet the program's own buffers.

use veclift_ir::dialect::bufferization::{MaterializeInDestination, ToBuffer, ToTensor};
use veclift_ir::dialect::func::Func;
use veclift_ir::dialect::memref::Alloc;
use veclift_ir::*;

use super::conflicts::PATIENCE;
use super::{Analysis, Touch};
use crate::analysis::Origin;
use crate::bufferize::copies::Reason;
use crate::query::argument_of;

impl Analysis<'_> {
    /// The tensor takes the memref over if nothing could tell. Otherwise it only reads it, and is
    /// [evicted](Self::evict_borrowers) if that changes too early.
    pub(super) fn wrap_memref(&mut self, op: OpId, fields: &ToTensor) {
        let (module, result) = (self.module, self.module.result(op));
        if !module.ty(result).is_ranked() {
            return self.define_read_only(&[result]);
        }
        let ty = module.ty(fields.buffer);
        if ty.strided().is_none() || ty.as_memref().is_some_and(|memref| memref.space.is_some()) {
            self.copy(op, 0, Reason::Layout);
            return self.define_owned(result);
        }
        let is_local = module.defined_by::<Alloc>(fields.buffer).is_some();
        let is_unshared = argument_of(module, fields.buffer)
            .is_some_and(|(function, position)| fields.restrict || function.is_exclusive(position));
        let mut stores = Vec::new();
        let is_unobserved = (is_local || is_unshared)
            && module.defining_block(fields.buffer) == module.block_of(op)
            && is_last_access(module, op, fields.buffer, &mut stores)
            && stores.len() <= 1;
        if !is_unobserved {
            self.borrowers.push(op);
            return self.define_read_only(&[result]);
        }
        self.lent.insert(fields.buffer, op);
        let is_writable = is_local || fields.writable && !stores.is_empty();
        if is_writable {
            self.evict(op, &[fields.buffer], false);
        }
        self.define_in_new_buffer(
            result,
            if is_writable { Touch::Writable } else { Touch::ReadOnly },
        );
    }

    /// Sends the tensors that are still needed to copies, if `op` may change what they lie in.
    pub(super) fn evict_borrowers(&mut self, op: OpId) {
        if self.borrowers.is_empty() {
            return;
        }
        let module = self.module;
        let (mut changed, mut reaches_globals) = (Values::new(), false);
        module.op(op).definition().effects(&mut |effect| match effect {
            Effect::Write(value) | Effect::Free(value) => changed.push(value),
            Effect::Unknown => {
                changed.extend_from_slice(module.operands(op));
                reaches_globals = true;
            }
            _ => {}
        });
        changed.retain(|value| module.ty(*value).is_memref());
        if reaches_globals || !changed.is_empty() {
            self.evict(op, &changed, reaches_globals);
        }
    }

    fn evict(&mut self, op: OpId, changed: &[Value], reaches_globals: bool) {
        let module = self.module;
        for wrapper in std::mem::take(&mut self.borrowers) {
            if !self.is_needed(op, self.place(module.result(wrapper))) {
                continue;
            }
            let buffer = module.operands(wrapper)[0];
            let is_changed = self.borrowers.len() == PATIENCE
                || reaches_globals && self.may_be_global(buffer)
                || changed.iter().any(|&memref| self.aliases.may_alias(module, memref, buffer));
            if is_changed {
                self.plan.detached.insert(wrapper, Reason::Overwritten(op));
            } else {
                self.borrowers.push(wrapper);
            }
        }
    }

    fn may_be_global(&mut self, memref: Value) -> bool {
        self.aliases.origins(self.module, memref).iter().any(|origin| match origin {
            Origin::Local(_) | Origin::Exclusive(_) => false,
            Origin::Global { constant, .. } => !constant,
            Origin::Argument(_) | Origin::Unknown => true,
        })
    }

    /// A store into a memref that a tensor still needs sends that tensor to a copy after all.
    pub(super) fn materialize(&mut self, op: OpId, fields: &MaterializeInDestination) {
        let Some(wrapper) = self.lent.remove(&fields.dest) else { return };
        let whole = self.tensors[&self.module.result(wrapper)];
        let is_there = self.tensors[&fields.source].origin == whole.origin;
        if !self.is_free(op, if is_there { 0 } else { 1 }, whole.place) {
            self.copy(wrapper, 0, Reason::Overwritten(op));
        }
        self.state(whole.place).access = Touch::ReadOnly;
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
