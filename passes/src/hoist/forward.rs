//! Write-to-read forwarding and dead-write removal.
//!
//! A read takes the value of the latest write to its place, unless something in between may have
//! written there. That write is dead if another covers it before anything may have read it. On
//! memrefs "in between" means the ops of a block, and on tensors the chain of versions. Either is
//! searched only a fixed distance back, so the pass is linear.

use rustc_hash::FxHashMap;
use veclift_ir::*;

use super::access::{Access, Location};
use super::{Context, padding};
use crate::analysis::{Overlap, root_of};

const PASS: &str = "forward";

/// How many ops with effects may lie between two accesses that are matched.
const MAX_DISTANCE: usize = 64;

pub fn forward_in(rw: &mut Rewriter, context: &mut Context, root: OpId) {
    for block in rw.blocks(root).collect::<Region>() {
        let mut history = History::default();
        let mut next = rw.first_op(block);
        while let Some(op) = next {
            next = rw.next(op);
            match Access::of(rw, op) {
                Some(access) if access.slice(rw).is_some() => {}
                Some(access) if rw.ty(access.base(rw)).is_tensor() => {
                    _ = on_tensor(rw, context, access)
                }
                Some(access) => history.visit(rw, context, access),
                None => {
                    forward_in(rw, context, op);
                    if !history.ops.is_empty()
                        && (!rw.regions(op).is_empty() || rw.has_effect(op, is_on_memory))
                    {
                        history.ops.push(op);
                    }
                }
            }
        }
    }
}

fn is_on_memory(effect: Effect) -> bool {
    matches!(effect, Effect::Read(_) | Effect::Write(_) | Effect::Free(_) | Effect::Unknown)
}

/// What a block has done to memrefs since its first write.
#[derive(Default)]
struct History {
    ops: Vec<OpId>,
    /// The position in `ops` of the latest write to each place, whatever its mask.
    writes: FxHashMap<Location, (usize, Option<Value>)>,
    /// The first write to each root buffer. Its place is worked out only once another access
    /// comes, which for most never happens.
    first_writes: FxHashMap<Value, Option<usize>>,
}

impl History {
    fn visit(&mut self, rw: &mut Rewriter, context: &mut Context, access: Access) {
        let root = root_of(rw, access.base(rw));
        match self.first_writes.get_mut(&root).map(Option::take) {
            None if access.writes => _ = self.first_writes.insert(root, Some(self.ops.len())),
            None if self.ops.is_empty() => return,
            None => {}
            Some(first) => {
                if let Some(position) = first {
                    self.record(
                        rw,
                        context,
                        Access { op: self.ops[position], writes: true },
                        position,
                    );
                }
                if let Some((position, covers)) = self.record(rw, context, access, self.ops.len()) {
                    let earlier = Access { op: self.ops[position], writes: true };
                    if covers && is_undisturbed(rw, context, access, &self.ops[position + 1..]) {
                        supersede(rw, context, earlier, access);
                    }
                }
            }
        }
        self.ops.extend((!rw.is_erased(access.op)).then_some(access.op));
    }

    /// Notes a write. Returns the latest one before `access` to its place, and whether the masks
    /// let that be matched.
    fn record(
        &mut self,
        module: &Module,
        context: &mut Context,
        access: Access,
        position: usize,
    ) -> Option<(usize, bool)> {
        let mut place = context.place(module, access, access.base(module))?;
        let mask = place.mask.take();
        let (earlier, earlier_mask) = match access.writes {
            true => self.writes.insert(place, (position, mask))?,
            false => *self.writes.get(&place)?,
        };
        Some((earlier, masks_agree(earlier_mask, mask, access)))
    }
}

/// Whether a later read finds all its lanes written, or a later write covers all that were.
fn masks_agree(earlier: Option<Value>, mask: Option<Value>, later: Access) -> bool {
    earlier == mask || if later.writes { mask.is_none() } else { earlier.is_none() }
}

/// Whether none of `between` may write what `later` reads, or read what it writes.
fn is_undisturbed(module: &Module, context: &mut Context, later: Access, between: &[OpId]) -> bool {
    let (memory, base) = (&mut context.memory, later.base(module));
    let footprint = memory.footprint(module, later.op, base);
    let mut budget = 4 * MAX_DISTANCE;
    let mut disturbs = |op| {
        budget = budget.saturating_sub(1);
        let mut found = budget == 0;
        module.op(op).definition().effects(&mut |effect| {
            let mut touches = |other| {
                module.ty(other).is_memref() && {
                    let other = memory.footprint(module, op, other);
                    memory.overlap(module, op, &footprint, &other) != Overlap::None
                }
            };
            found |= match effect {
                Effect::Read(other) => later.writes && touches(other),
                Effect::Write(other) | Effect::Free(other) => !later.writes && touches(other),
                Effect::Unknown => memory.aliases.is_visible_to_calls(module, base),
                _ => false,
            };
        });
        found
    };
    let mut live = between.iter().filter(|&&op| !module.is_erased(op));
    between.len() <= MAX_DISTANCE
        && !live.any(|&op| disturbs(op) || module.any_nested(op, &mut disturbs))
}

fn on_tensor(rw: &mut Rewriter, context: &mut Context, access: Access) -> Option<()> {
    let base = access.base(rw);
    if access.writes && stores_what_it_read(rw, context, access) {
        rw.remark(|| {
            Remark::applied(PASS, rw.span(access.op), "removed this write: it changes nothing")
        });
        rw.replace(access.op, &[base]);
        return Some(());
    }
    let update = |module: &Module, version| {
        Access::of(module, module.defining_op(version)?).filter(|op| op.writes)
    };
    let mut earlier = update(rw, base)?;
    let mut place = context.place(rw, access, base)?;
    let (mask, footprint) = (place.mask.take(), context.memory.footprint(rw, access.op, base));
    for _ in 0..MAX_DISTANCE {
        if access.writes {
            rw.sole_user(rw.result(earlier.op))?;
        }
        let mut other = context.place(rw, earlier, base)?;
        if masks_agree(other.mask.take(), mask, access) && other == place {
            supersede(rw, context, earlier, access);
            return Some(());
        }
        if !access.writes {
            let written = context.memory.footprint(rw, earlier.op, earlier.base(rw));
            context.memory.differ_in_index(rw, access.op, &footprint, &written).then_some(())?;
        }
        earlier = update(rw, earlier.base(rw))?;
    }
    None
}

fn stores_what_it_read(module: &Module, context: &mut Context, write: Access) -> bool {
    let base = write.base(module);
    let read = module.defining_op(write.value(module)).and_then(|op| Access::of(module, op));
    read.filter(|read| !read.writes && read.base(module) == base).is_some_and(|read| {
        let place = context.place(module, read, base);
        place.is_some() && place == context.place(module, write, base)
    })
}

/// Removes a later read, or the earlier of two writes.
fn supersede(rw: &mut Rewriter, context: &mut Context, earlier: Access, later: Access) {
    let base = later.base(rw);
    if later.writes {
        rw.remark(|| {
            Remark::applied(PASS, rw.span(earlier.op), "removed this write: nothing reads it")
                .note(rw.span(later.op), "before this one covers it")
        });
        let before = earlier.base(rw);
        return rw.replace(earlier.op, &[before][..rw.results(earlier.op).len()]);
    }
    let mut value = earlier.value(rw);
    if rw.ty(value).is_vector()
        && !(padding::can_repad(rw, later) && context.memory.aliases.is_one_to_one(rw, base))
    {
        return;
    }
    rw.remark(|| {
        Remark::applied(PASS, rw.span(later.op), "replaced this read by the value just written")
            .note(rw.span(earlier.op), "here")
    });
    if padding::may_pad(rw, &mut context.memory.indices, later, base) {
        value = padding::repad(rw.before(later.op), later, base, value);
    }
    rw.replace(later.op, &[value]);
}
