//! Whether the iterations of an `scf.forall` are independent: whether they provably keep to their
//! own parts of every buffer that one of them writes.
//!
//! Two iterations differ in some induction variable. So it is enough to take the variables in
//! some order and to show for each, with the earlier ones held fixed, that all accesses to a buffer
//! lie in a tile that moves along one dimension by at least its own width in each step.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use veclift_ir::*;

use super::{Footprint, Indices, Linear, Loop, Memory, Origin, Range, root_of};

/// The op that stands in the way, and why.
pub type Race = (OpId, &'static str);

/// The accesses to one root buffer.
#[derive(Default)]
struct Uses {
    accesses: Vec<(OpId, Value)>,
    writer: Option<OpId>,
}

pub fn check_independence(module: &Module, forall: OpId) -> Result<(), Race> {
    let mut memory = Memory::default();
    let buffers = shared_buffers(module, forall)?;
    // Two buffers that are each an allocation or an exclusive argument are apart.
    let mut is_distinct = |root| match memory.aliases.origins(module, root)[..] {
        [Origin::Local(buffer) | Origin::Exclusive(buffer)] => buffer == root,
        _ => false,
    };
    let doubtful: Vec<Value> = buffers.keys().copied().filter(|&root| !is_distinct(root)).collect();
    for (&root, uses) in &buffers {
        let Some(writer) = uses.writer else { continue };
        let is_doubtful = doubtful.contains(&root);
        let overlaps =
            |&other: &Value| other != root && memory.aliases.may_alias(module, root, other);
        let may_overlap =
            if is_doubtful { buffers.keys().any(overlaps) } else { doubtful.iter().any(overlaps) };
        if may_overlap {
            return Err((writer, "this buffer may overlap another that the loop uses"));
        }
        let footprint = |&(op, base)| match memory.footprint(module, op, base) {
            own if module.is_defined_inside(own.frame, forall) => {
                (op, memory.before_reshapes(module, own))
            }
            own => (op, own),
        };
        let footprints: Vec<_> = uses.accesses.iter().map(footprint).collect();
        let frame = footprints[0].1.frame;
        let comparable =
            footprints.iter().all(|(_, other)| other.frame == frame && !other.leaves_row)
                && !module.is_defined_inside(frame, forall)
                && memory.aliases.is_one_to_one(module, frame);
        if !(comparable && is_tiled(module, &mut memory.indices, forall, &footprints)) {
            return Err((writer, "another iteration may touch what this writes"));
        }
    }
    Ok(())
}

/// The buffers that the iterations do not allocate for themselves.
fn shared_buffers(
    module: &Module,
    forall: OpId,
) -> Result<IndexMap<Value, Uses, FxBuildHasher>, Race> {
    let is_private = |root| {
        let op = module.defining_op(root).filter(|&op| module.contains(forall, op));
        op.is_some_and(|op| matches!(module.op(op), Op::Alloc(_) | Op::Alloca(_)))
    };
    let (mut buffers, mut race) = (IndexMap::<_, Uses, _>::default(), Ok(()));
    module.walk(forall, &mut |op| {
        module.op(op).definition().effects(&mut |effect| match effect {
            Effect::Read(base) | Effect::Write(base) | Effect::Free(base) => {
                let root = root_of(module, base);
                if module.ty(base).is_memref() && !is_private(root) {
                    let uses = buffers.entry(root).or_default();
                    uses.accesses.push((op, base));
                    uses.writer = uses.writer.or((effect != Effect::Read(base)).then_some(op));
                }
            }
            Effect::Unknown => race = Err((op, "a call may touch any buffer")),
            Effect::Output if matches!(module.op(op), Op::Print(_)) => {
                race = Err((op, "what it prints must keep its order"));
            }
            _ => {}
        });
    });
    race.map(|()| buffers)
}

fn is_tiled(
    module: &Module,
    indices: &mut Indices,
    forall: OpId,
    footprints: &[(OpId, Footprint)],
) -> bool {
    let mut moving: SmallVec<[Loop; 4]> = Loop::all_of(module, forall).collect();
    let mut tiling = Partition { module, indices, forall, footprints, fixed: Values::new() };
    let rank = module.ty(footprints[0].1.frame).rank();
    while let Some(position) = moving.iter().position(|&next| {
        tiling.runs_once(next) || (0..rank).any(|dim| tiling.separates(next, dim))
    }) {
        tiling.fixed.push(moving.remove(position).variable(module));
    }
    moving.is_empty()
}

struct Partition<'a> {
    module: &'a Module,
    indices: &'a mut Indices,
    forall: OpId,
    footprints: &'a [(OpId, Footprint)],
    /// The induction variables in which the two iterations are taken to agree.
    fixed: Values,
}

impl Partition<'_> {
    fn runs_once(&mut self, of: Loop) -> bool {
        let step = of.step(self.module, self.indices);
        let bounds = of.bounds(self.module, self.indices);
        bounds.is_some_and(|(lower, upper)| self.indices.always(&(lower + &step - &upper)))
    }

    /// Whether iterations that differ in `of` touch different indices along `dim`.
    fn separates(&mut self, of: Loop, dim: usize) -> bool {
        let Some((corner, width)) = self.tile(of, dim) else { return false };
        self.footprints.iter().all(|(op, footprint)| {
            footprint.extents.as_ref().is_some_and(|extents| {
                let (start, count) = (&extents[dim].start, &extents[dim].reach + 1);
                self.indices.fits(start, Range::INDEX)
                    && self.indices.form_is_within(
                        self.module,
                        *op,
                        &(start - &corner),
                        &count,
                        &width,
                    )
            })
        })
    }

    /// A guess at the tile: where it starts, and by how much that moves in each step.
    fn tile(&mut self, of: Loop, dim: usize) -> Option<(Linear, Linear)> {
        let Self { module, forall, .. } = *self;
        let variable = self.indices.of(module, of.variable(module));
        let step = of.step(module, self.indices);
        let is_fixed =
            |value| self.fixed.contains(&value) || !module.is_defined_inside(value, forall);
        let start = &self.footprints[0].1.extents.as_ref()?[dim].start;
        let (motion, width) = start.terms().iter().find_map(|&(symbol, factor)| {
            let term = Linear::from(symbol);
            let width = match self.indices.factors(symbol) {
                None if term == variable => step.clone(),
                Some([a, size] | [size, a]) if *a == variable && self.indices.always(size) => {
                    let exact = !self.indices.range(&term).contains(Range::INDEX);
                    (exact && self.indices.depends_only_on(size, is_fixed)).then_some(())?;
                    size * step.as_constant()?
                }
                _ => return None,
            };
            Some((term * factor, width * factor.abs()))
        })?;
        let mut least = self.indices.lower_bound(&(start - &motion), is_fixed)?;
        for (_, other) in &self.footprints[1..] {
            let start = &other.extents.as_ref()?[dim].start;
            let bound = self.indices.lower_bound(&(start - &motion), is_fixed)?;
            if self.indices.always(&(&least - &bound)) {
                least = bound;
            }
        }
        Some((motion + &least, width))
    }
}
