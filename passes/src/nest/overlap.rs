//! Whether a nest on buffers writes what it also reads elsewhere. If so, only the written order of
//! its points gives the result that the plain loops would.

use veclift_ir::{Module, OpId, Rewriter, Value, Values};

use super::Reason;
use super::loops::build_loops;
use crate::analysis::{Aliases, Origin, build_disjointness_test, parted_whole};
use crate::nest::{Nest, Operand, Stage};

/// Pairs of memrefs that must not overlap, and of which only a run-time test can tell.
pub type MayAlias = Vec<(Value, Value)>;

/// Each takes a test, and their number grows with the square of the operands.
const MAX_PAIRS: usize = 64;

pub fn may_alias(module: &Module, aliases: &mut Aliases, nest: &Nest) -> Result<MayAlias, Reason> {
    const OVERLAP: Reason = "it reads or writes an output's buffer at other places too";
    let mut may_alias = MayAlias::new();
    let writers = || [&nest.main].into_iter().chain(&nest.epilogue);
    let outputs = || writers().flat_map(|stage| stage.outputs.iter().map(move |it| (stage, it)));
    let accesses = Accesses::of(module, aliases, nest);
    for (stage, written) in outputs().filter(|output| module.ty(output.1.value).is_memref()) {
        if !stage.is_disjoint && !aliases.is_one_to_one(module, written.value) {
            return Err("an output's layout may map several indices to one element");
        }
        for &(_, other, operand, of) in accesses.near(own_buffer(module, aliases, written.value)) {
            if stage.is_disjoint && std::ptr::eq(stage, of) {
                continue;
            }
            if operand.is_some_and(|other| {
                std::ptr::eq(other, written)
                    || is_in_step(nest, written, other)
                    || is_other_field(written, other)
            }) {
                continue;
            }
            if other == written.value {
                return Err(OVERLAP);
            }
            // Windows that interleave in memory would fail the test at run time.
            let whole = operand.and_then(|_| parted_whole(module, written.value, other));
            if whole.is_some_and(|whole| aliases.is_one_to_one(module, whole)) {
                continue;
            }
            if aliases.may_alias(module, written.value, other) {
                may_alias.push((written.value, other));
            }
            if may_alias.len() > MAX_PAIRS {
                return Err("too many of its buffers may overlap");
            }
        }
    }
    if !may_alias.is_empty() && outputs().any(|output| module.ty(output.1.value).is_tensor()) {
        return Err("its buffers may overlap, and it has a tensor among its outputs");
    }
    Ok(may_alias)
}

/// A memref that a nest touches: its [`own_buffer`], itself, its operand unless it is a table, and
/// its stage.
type Touch<'a> = (Option<Origin>, Value, Option<&'a Operand>, &'a Stage);

/// Sorted by buffer, so that not all pairs need comparing.
struct Accesses<'a>(Vec<Touch<'a>>);

impl<'a> Accesses<'a> {
    fn of(module: &Module, aliases: &mut Aliases, nest: &'a Nest) -> Self {
        let mut touches = Vec::new();
        for stage in nest.stages() {
            let operands = stage.operands().map(|operand| (operand.value, Some(operand)));
            let tables = stage.tables(module).map(|table| (table, None));
            for (value, operand) in operands.chain(tables) {
                if module.ty(value).is_memref() {
                    touches.push((own_buffer(module, aliases, value), value, operand, stage));
                }
            }
        }
        touches.sort_by_key(|touch| touch.0);
        Self(touches)
    }

    /// Those that may lie in `buffer`.
    fn near(&self, buffer: Option<Origin>) -> impl Iterator<Item = &Touch<'a>> {
        let (anywhere, placed) = self.0.split_at(self.0.partition_point(|touch| touch.0.is_none()));
        let first = placed.partition_point(|touch| touch.0 < buffer);
        let same =
            placed[first..].iter().take_while(move |touch| buffer.is_none() || touch.0 == buffer);
        anywhere.iter().chain(same)
    }
}

/// The one buffer that `memref` lies in, if that is known and overlaps no other such buffer.
fn own_buffer(module: &Module, aliases: &mut Aliases, memref: Value) -> Option<Origin> {
    match aliases.origins(module, memref)[..] {
        [origin @ (Origin::Local(_) | Origin::Exclusive(_) | Origin::Global { .. })] => {
            Some(origin)
        }
        _ => None,
    }
}

/// Whether `other` touches only the element being written, and not while that is accumulating.
fn is_in_step(nest: &Nest, written: &Operand, other: &Operand) -> bool {
    if !written.is_same_place(other) {
        return false;
    }
    let among =
        |access: &Operand, list: &[Operand]| list.as_ptr_range().contains(&(access as *const _));
    let is_main_output = among(written, &nest.main.outputs);
    let accumulates = is_main_output && nest.loops().any(|dim| !written.uses(dim));
    let sees_partial_sums = accumulates && among(other, &nest.main.inputs);
    let is_twin = is_main_output && among(other, &nest.main.outputs);
    !sees_partial_sums && !is_twin
}

/// Whether the two differ in a constant index of one buffer, as the parts of complex numbers do.
fn is_other_field(written: &Operand, other: &Operand) -> bool {
    let (ours, theirs) = (&written.indexing, &other.indexing);
    let differs = |position: usize| {
        let [a, b] = [ours, theirs].map(|it| it.map.results()[position].as_constant());
        a.is_some() && b.is_some() && a != b && ours.origin[position] == theirs.origin[position]
    };
    written.value == other.value && (0..ours.map.results().len()).any(differs)
}

/// Builds `fast`, and the plain loops of `op` for when the memrefs that may alias turn out to overlap.
pub fn unless_overlapping(
    rw: &mut Rewriter,
    may_alias: &MayAlias,
    op: OpId,
    widens_sums: bool,
    mut fast: impl FnMut(&mut Rewriter) -> Values,
) -> Values {
    let tests: Values = may_alias.iter().map(|&(a, b)| build_disjointness_test(rw, a, b)).collect();
    let Some(disjoint) = rw.all(tests) else {
        return fast(rw);
    };
    rw.if_else(disjoint, |rw, disjoint| {
        if disjoint {
            drop(fast(rw))
        } else {
            build_loops(rw, op, widens_sums)
        }
        Values::new()
    });
    Values::new()
}
