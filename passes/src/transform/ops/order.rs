//! Whether the points of a structured op may run in another order.

use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::{CombiningKind, veclift};
use veclift_ir::*;

use super::{Reason, Rules};
use crate::analysis::{Aliases, build_disjointness_test, has_ordered_effects, revisits};
use crate::nest::overlap::{MayAlias, may_alias};
use crate::nest::{Nest, Stage};

/// The permission to run the points that write different elements in any order.
pub struct Freedom {
    /// How each output combines, if even the points that write one element may be reordered.
    pub combining: Option<Vec<CombiningKind>>,
    may_alias: MayAlias,
}

impl Freedom {
    pub fn of(
        module: &Module,
        op: OpId,
        fields: &Structured,
        rules: Rules,
    ) -> Result<Self, Reason> {
        if has_ordered_effects(module, op) {
            return Err("its body has effects, whose order must stay");
        }
        let mut nest = Nest::typed(module, op, rules.strict_fp);
        merge_equal_views(module, &mut nest.main);
        let may_alias = may_alias(module, &mut Aliases::default(), &nest)?;
        if may_alias
            .iter()
            .any(|&(a, b)| module.ty(a).strided().and(module.ty(b).strided()).is_none())
        {
            return Err("its buffers may overlap, and their layouts allow no test");
        }
        let is_plain = |map: &AffineMap| map.projected_permutation().is_some();
        let combining =
            nest.combining_kinds(module).filter(|_| fields.output_maps().iter().all(is_plain));
        Ok(Self { combining, may_alias })
    }

    /// Checks that loops may be nested in `order`. A loop appears once for each level of tiling
    /// at which it takes more than one step.
    pub fn allows(
        &self,
        fields: &Structured,
        order: impl Iterator<Item = usize>,
    ) -> Result<(), Reason> {
        if self.combining.is_some() || order.filter(|&dim| revisits(fields, dim)).is_sorted() {
            return Ok(());
        }
        Err(FIXED_ORDER)
    }

    /// Builds the checks that buffers which might overlap do not.
    pub fn claim(&self, rw: &mut Rewriter, rules: Rules) {
        for &(a, b) in self.may_alias.iter().filter(|_| rules.guarded) {
            let condition = build_disjointness_test(rw, a, b);
            let message = "the schedule reorders this op, but an output overlaps another operand";
            rw.create(
                veclift::Check { condition, values: Values::new(), message: message.into() },
                &[],
            );
        }
    }
}

pub const FIXED_ORDER: Reason = "that would reorder a reduction whose steps must keep their order";

/// Makes each input that is the same view as an output that very value.
fn merge_equal_views(module: &Module, stage: &mut Stage) {
    for input in &mut stage.inputs {
        let twin =
            stage.outputs.iter().find(|output| is_same_view(module, input.value, output.value));
        input.value = twin.map_or(input.value, |output| output.value);
    }
}

fn is_same_view(module: &Module, mut a: Value, mut b: Value) -> bool {
    while a != b {
        let (Some(source_a), Some(source_b)) = (module.view_source(a), module.view_source(b))
        else {
            return false;
        };
        let (Some(op_a), Some(op_b)) = (module.defining_op(a), module.defining_op(b)) else {
            return false;
        };
        let mut view = module.op(op_a).clone();
        view.for_each_operand(&mut |operand| {
            if *operand == source_a {
                *operand = source_b
            }
        });
        if view != *module.op(op_b) || module.ty(a) != module.ty(b) {
            return false;
        }
        (a, b) = (source_a, source_b);
    }
    true
}

/// A partial order of loops, completed with the others in their own order.
pub fn complete_permutation(first: &[usize], count: usize) -> Result<Vec<usize>, Reason> {
    let rest = (0..count).filter(|dim| !first.contains(dim));
    let order: Vec<usize> = first.iter().copied().chain(rest).collect();
    if order.len() == count {
        Ok(order)
    } else {
        Err("the interchange is no permutation of its loops")
    }
}
