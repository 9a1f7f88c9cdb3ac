//! The ops that leave a loop as they are: invariant pure ops, checks and lone reads.

use veclift_ir::dialect::require;
use veclift_ir::{Module, Op, OpId};

use super::{Condition, Group, Move, Planner, Scope};
use crate::hoist::access::Access;
use crate::hoist::conflicts::Doubts;
use crate::hoist::remarks::Reason;
use crate::hoist::speculation::runs_anywhere;

type Planned = Option<(Move, Condition)>;

impl Planner<'_> {
    /// Plans an op that is no access.
    pub(super) fn try_move(&mut self, op: OpId) -> Planned {
        let module = self.module;
        let mut condition = self.availability(module.operands(op))?;
        let as_it_is = Move { op, tensor: None, needs_checks: false };
        if let Op::Check(_) = module.op(op) {
            require(self.obstacles_before(op).barrier.is_none())?;
            return Some((as_it_is, condition.max(self.if_loop_runs())));
        }
        if runs_anywhere(module, op) {
            return Some((as_it_is, condition));
        }
        require(!is_destination(module, op) && module.is_pure(op))?;
        let varies = module.any_nested(op, &mut |nested| {
            let availability = self.availability(module.operands(nested));
            condition = condition.max(availability.unwrap_or(condition));
            availability.is_none()
        });
        // Only the op itself would get new checks, not those in its regions.
        require(
            !varies && (module.regions(op).is_empty() || self.obstacles_before(op).check.is_none()),
        )?;
        self.make_valid(as_it_is, condition).ok()
    }

    /// Plans a lone read. Any other access with an invariant address joins the group of its place.
    pub(super) fn visit_access(&mut self, access: Access) -> Result<Planned, Reason> {
        let (module, base) = (self.module, access.base(self.module));
        let is_tensor = module.ty(base).is_tensor();
        let of_parameters = self.availability(access.parameters(module)).ok_or(Reason::Varies)?;
        let (condition, tensor) = match self.availability(&[base]) {
            // Each iteration would start from the same tensor, and make a copy that nothing carries.
            Some(_) if is_tensor && access.writes => return Ok(None),
            Some(of_base) if is_tensor => {
                return self.try_lone_read(
                    access,
                    None,
                    of_parameters.max(of_base),
                    &Doubts::new(),
                );
            }
            _ if self.scope == Scope::PureOps => return Ok(None),
            Some(of_base) => (of_parameters.max(of_base), None),
            None if is_tensor => (of_parameters, Some(self.carried_position(base)?)),
            None => return Err(Reason::Varies),
        };
        if !access.writes
            && let Ok(doubts) = self.search(&[access], tensor)
        {
            return self.try_lone_read(access, tensor, condition, &doubts);
        }
        let name = tensor.map_or(base, |position| self.target.carried(module)[position]);
        let place = self.context.place(module, access, name).ok_or(Reason::Varies)?;
        let group = self.seen.groups.entry(place).or_insert(Group { accesses: Vec::new(), tensor });
        group.accesses.push(access);
        Ok(None)
    }

    fn try_lone_read(
        &mut self,
        read: Access,
        tensor: Option<usize>,
        condition: Condition,
        doubts: &Doubts,
    ) -> Result<Planned, Reason> {
        let module = self.module;
        // A slice of a carried tensor that lived on into the loop would have to be a copy.
        let leaves_too = |user| {
            let read = Access::of(module, user).filter(|access| !access.writes);
            read.is_some_and(|read| self.availability(read.parameters(module)).is_some())
        };
        let is_carried_slice = tensor.is_some() && read.slice(module).is_some();
        if is_carried_slice && !module.users(read.value(module)).all(leaves_too) {
            return Ok(None);
        }
        let planned = Move { op: read.op, tensor, needs_checks: false };
        let (planned, condition) = self.make_valid(planned, condition)?;
        Ok(Some((planned, condition.max(self.accept(doubts)?))))
    }
}

/// Whether `op` makes a tensor only for something to overwrite. Outside the loop it would have to
/// be copied in each iteration, which costs as much as making it.
fn is_destination(module: &Module, op: OpId) -> bool {
    match module.op(op) {
        Op::Empty(_) | Op::TensorSplat(_) => true,
        Op::Structured(fields) => fields.inputs.iter().all(|&input| module.ty(input).is_scalar()),
        _ => false,
    }
}
