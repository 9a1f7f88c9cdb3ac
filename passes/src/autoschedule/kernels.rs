//! Forms kernels: a reduction takes in the op that fills its accumulator and the elementwise op
//! that consumes it, so the accumulator never goes through memory.

use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::memref;
use veclift_ir::{AffineMap, Effect, Module, OpId, Remark, Rewriter, Value, Values};

use crate::Options;
use crate::analysis::Aliases;
use crate::nest::Reason;
use crate::nest::edges::Edges;
use crate::nest::overlap::{self, MayAlias};
use crate::nest::{Nest, Operand, Stage};
use crate::query::covers;

/// Structured ops that become one loop nest.
pub struct Kernel {
    pub nest: Nest,
    /// In the order of the program.
    pub ops: Vec<OpId>,
    /// What must be tested before the points may be reordered, or why they never may.
    pub may_alias: Result<MayAlias, Reason>,
    pub edges: Option<Edges>,
}

/// The sequences of structured ops that have nothing between them but ops that they can sink past.
/// Ops in a body come before the op that holds them.
pub fn runs(module: &Module, scope: OpId) -> Vec<Vec<OpId>> {
    let mut runs: Vec<Vec<OpId>> = Vec::new();
    module.walk_inner_first(scope, &mut |op| {
        if !is_on_buffers(module, op) {
            return;
        }
        let mut earlier = std::iter::successors(module.previous(op), |&op| module.previous(op));
        let barrier =
            earlier.find(|&op| module.is::<Structured>(op) || !is_transparent(module, op));
        match runs.last_mut() {
            Some(run) if run.last().copied() == barrier => run.push(op),
            _ => runs.push(vec![op]),
        }
    });
    runs
}

fn is_on_buffers(module: &Module, op: OpId) -> bool {
    module.is::<Structured>(op) && !module.operands(op).iter().any(|&v| module.ty(v).is_tensor())
}

fn is_transparent(module: &Module, op: OpId) -> bool {
    !module.has_effect(op, |effect| {
        !matches!(effect, Effect::Allocate | Effect::Partial | Effect::Check)
    })
}

pub fn form(
    rw: &mut Rewriter,
    aliases: &mut Aliases,
    run: &[OpId],
    options: &Options,
) -> Vec<Kernel> {
    let mut kernels: Vec<Kernel> = Vec::new();
    for &op in run {
        let mut nest = Nest::of(rw.before(op), op, options.strict_fp);
        nest.keep_loops(&nest.needed_loops());
        let may_alias =
            nest.check_vectorizable(rw).and_then(|()| overlap::may_alias(rw, aliases, &nest));
        let mut kernel = Kernel { nest, ops: vec![op], may_alias, edges: None };
        while let Some(previous) = kernels.last().filter(|_| options.fuse)
            && let Some(fused) = previous.fused_with(rw, aliases, &kernel)
        {
            kernels.pop();
            kernel = fused;
        }
        kernels.push(kernel);
    }
    for kernel in kernels.iter_mut().filter(|k| options.vectorize && k.may_alias.is_ok()) {
        kernel.edges = Edges::of(rw, &kernel.nest, kernel.last_op());
    }
    for nest in kernels.iter().map(|kernel| &kernel.nest) {
        let before =
            nest.prologues.iter().map(|stage| (stage, "starts the accumulators in registers"));
        for (stage, what) in
            before.chain(nest.epilogue.iter().map(|stage| (stage, "runs on each finished tile")))
        {
            rw.remark(|| {
                let remark = Remark::applied(
                    "fuse",
                    stage.span,
                    format!("fused into a reduction: it {what}"),
                );
                remark.note(nest.main.span, "the reduction")
            });
        }
    }
    kernels
}

impl Kernel {
    pub fn last_op(&self) -> OpId {
        self.ops[self.ops.len() - 1]
    }

    pub fn is_reorderable(&self) -> bool {
        self.may_alias.as_ref().is_ok_and(Vec::is_empty)
    }

    /// Erases the kernel's ops, and the buffers and views that only they needed.
    pub fn erase(&self, rw: &mut Rewriter) {
        for &op in &self.ops {
            let operands = Values::from_slice(rw.operands(op));
            rw.erase(op);
            for operand in operands {
                if let Some(source) = rw.defining_op(operand).filter(|_| rw.ty(operand).is_memref())
                {
                    rw.erase_if_dead(source);
                }
            }
        }
    }

    fn fused_with(&self, module: &Module, aliases: &mut Aliases, next: &Self) -> Option<Self> {
        if !self.is_reorderable() || !next.is_reorderable() {
            return None;
        }
        let ops = [&self.ops[..], &next.ops].concat();
        let nest = match (self.nest.has_reduction(), next.nest.has_reduction()) {
            (false, true) => with_start(module, &self.nest, &next.nest)?,
            (true, false) => with_finish(module, &self.nest, &next.nest, &ops)?,
            _ => return None,
        };
        let may_alias = overlap::may_alias(module, aliases, &nest);
        let fused = Self { nest, ops, may_alias, edges: None };
        fused.is_reorderable().then_some(fused)
    }
}

fn with_start(module: &Module, start: &Nest, reduction: &Nest) -> Option<Nest> {
    let [filled] = &start.main.outputs[..] else { return None };
    let outputs = &reduction.main.outputs;
    let position =
        reduction.accumulators().find(|&position| outputs[position].value == filled.value)?;
    // A later stage that reads the buffer needs it written.
    if reduction
        .prologues
        .iter()
        .flat_map(Stage::operands)
        .any(|access| access.value == filled.value)
    {
        return None;
    }
    let mut stage = moved(module, start, filled, &outputs[position])?;
    stage.outputs[0].accumulator = Some(position);
    let mut nest = reduction.clone();
    nest.prologues.insert(0, stage);
    Some(nest)
}

fn with_finish(module: &Module, reduction: &Nest, finish: &Nest, ops: &[OpId]) -> Option<Nest> {
    let ([accumulator], None) = (&reduction.main.outputs[..], &reduction.epilogue) else {
        return None;
    };
    let is_total = |access: &Operand| access.value == accumulator.value;
    let reader =
        finish.main.operands().find(|access| is_total(access) && access.element.is_some())?;
    if !finish.main.outputs.iter().any(is_total) && !is_private(module, accumulator.value, ops) {
        return None;
    }
    let mut stage = moved(module, finish, reader, accumulator)?;
    let readers = stage.operands_mut().filter(|access| access.is_same_place(accumulator));
    readers.for_each(|access| access.accumulator = Some(0));
    Some(Nest { epilogue: Some(stage), ..reduction.clone() })
}

/// An elementwise nest's stage in the loops of another nest, where `own` and `other` both run once
/// over all of one buffer.
fn moved(module: &Module, nest: &Nest, own: &Operand, other: &Operand) -> Option<Stage> {
    let is_covered = |access: &Operand| {
        access.is_whole && covers(&access.indexing.map, module.ty(access.value).shape())
    };
    if !is_covered(own) || !is_covered(other) {
        return None;
    }
    let (own, other) = (&own.indexing.map, &other.indexing.map);
    let renamed = |dim| Some(other.results()[own.position_of(dim)?].clone());
    let loops: Vec<_> = nest.loops().map(renamed).collect::<Option<_>>()?;
    let mut stage = nest.main.clone();
    stage.substitute(&AffineMap::new(other.dims(), 0, loops));
    Some(stage)
}

/// Whether `buffer` is a fresh allocation whose elements only `ops` touch.
pub fn is_private(module: &Module, buffer: Value, ops: &[OpId]) -> bool {
    module.defining_op(buffer).is_some_and(|alloc| {
        module.is::<memref::Alloc>(alloc)
            && module.block_of(alloc) == module.block_of(ops[0])
            && module
                .users(buffer)
                .all(|user| ops.contains(&user) || module.is::<memref::Dim>(user))
    })
}
