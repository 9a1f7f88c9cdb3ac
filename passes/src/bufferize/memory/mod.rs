//! Decides where buffers live, and when they end.
//!
//! A buffer qualifies if no view of it is passed on by control flow. Then its life runs from its
//! first use to its last, within one block.
//!
//! - Static buffers leave their loops, and share [one area](area) for each function or parallel
//!   body, by lifetime. A small area goes on the stack.
//! - A buffer of dynamic size is freed after its last use. The runtime hands out the first gap
//!   that fits, so these share memory by lifetime too.
//!
//! The cost is linear in the number of uses.

mod area;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use veclift_ir::dialect::func::Func;
use veclift_ir::dialect::memref::{Alloc, Alloca, Dealloc};
use veclift_ir::*;

use crate::analysis::{root_of, viewed};
use crate::numbers::div_ceil;
use area::Tenant;

/// The most that one function puts on the stack.
const MAX_STACK_BYTES: i64 = 16 << 10;

/// The largest buffer that gets memory even if the code that needs it does not run.
const MAX_SPECULATED_BYTES: i64 = 16 << 20;

/// The alignment that every buffer gets.
const ALIGNMENT: i64 = 64;

/// Gives every allocation of the module its place and its end.
pub fn plan_memory(rw: &mut Rewriter) {
    let allocations: Vec<_> = rw.functions().map(|f| (f, rw.nested_of::<Alloc>(f))).collect();
    if allocations.iter().all(|(_, found)| found.is_empty()) {
        return;
    }
    let calls_may_free = rw.functions().any(|function| may_free_arguments(rw, function));
    for (function, allocations) in allocations {
        let mut areas = Areas::default();
        for op in allocations {
            if let Some(uses) = Uses::of(rw, op, calls_may_free) {
                plan_buffer(rw, op, &uses, &mut areas);
            }
        }
        place_areas(rw, function, areas);
    }
}

/// The static buffers that each block gets an area for.
type Areas = IndexMap<Block, Vec<Tenant>, FxBuildHasher>;

fn plan_buffer(rw: &mut Rewriter, alloc: OpId, uses: &Uses, areas: &mut Areas) {
    let Some(bytes) = static_bytes(rw, alloc) else {
        if uses.frees.is_empty() {
            let [_, last] = uses.span_in(rw, rw.block_at(Cursor::Before(alloc)), alloc);
            free_after(rw, rw.result(alloc), last);
        }
        return;
    };
    uses.frees.iter().for_each(|&free| rw.erase(free));
    if uses.users.is_empty() {
        return rw.erase(alloc);
    }
    let block = home(rw, alloc, bytes);
    let [first, last] = uses.span_in(rw, block, alloc);
    areas.entry(block).or_default().push(Tenant { alloc, bytes, first, last });
}

fn place_areas(rw: &mut Rewriter, function: OpId, areas: Areas) {
    // A frame that a recursion repeats should stay small.
    let may_recurse = rw.any_nested(function, &mut |op| matches!(rw.op(op), Op::Call(_)));
    let mut stack_left = if may_recurse { 0 } else { MAX_STACK_BYTES };
    for (block, tenants) in areas {
        let Some(area) = area::share(rw, block, &tenants) else { continue };
        if area.bytes <= stack_left {
            stack_left -= area.bytes;
            let (sizes, symbols) = Default::default();
            rw.update_op(area.alloc, |op| *op = Alloca { sizes, symbols }.into());
        } else {
            free_after(rw, rw.result(area.alloc), area.last);
        }
    }
}

/// The ops that use an allocation or a view of it.
struct Uses {
    users: Vec<OpId>,
    frees: Vec<OpId>,
}

impl Uses {
    /// None if the buffer may be used or freed in ways that cannot be followed.
    fn of(module: &Module, alloc: OpId, calls_may_free: bool) -> Option<Self> {
        let block = module.block_of(alloc)?;
        let (mut uses, mut views) =
            (Self { users: Vec::new(), frees: Vec::new() }, vec![module.result(alloc)]);
        while let Some(view) = views.pop() {
            for user in module.users(view) {
                module.ancestor_in(block, user)?;
                let mut results =
                    module.results(user).iter().filter(|&&v| module.ty(v).is_memref());
                match (module.op(user), results.next()) {
                    (Op::Dealloc(_), _) => uses.frees.push(user),

                    (Op::ExtractAlignedPointer(_) | Op::Opaque(_), _) => return None,
                    (Op::Call(_), _) if calls_may_free => return None,

                    (op, _) if op.definition().is_terminator() => return None,
                    (_, Some(&result)) => {
                        let source = viewed(module, result)?;
                        views.extend((source == view).then_some(result));
                        uses.users.push(user);
                    }
                    (_, None) if module.regions(user).is_empty() => uses.users.push(user),
                    (_, None) => return None,
                }
            }
        }
        Some(uses)
    }

    /// The first and the last op of `block` that is or holds a use, or else the allocation.
    fn span_in(&self, module: &Module, block: Block, alloc: OpId) -> [OpId; 2] {
        let outer = |&op: &OpId| module.ancestor_in(block, op).expect("a use in the block");
        let start = outer(self.users.first().unwrap_or(&alloc));
        self.users.iter().map(outer).fold([start; 2], |[first, last], op| {
            let first = if module.is_before(op, first) { op } else { first };
            [first, if module.is_before(last, op) { op } else { last }]
        })
    }
}

fn may_free_arguments(module: &Module, function: OpId) -> bool {
    let is_foreign = |memref| module.defined_by::<Alloc>(root_of(module, memref)).is_none();
    module.get::<Func>(function).is_some_and(|fields| fields.ty.inputs.iter().any(Type::is_memref))
        && module.has_effect(function, |effect| matches!(effect, Effect::Free(m) if is_foreign(m)))
}

/// The size, rounded up to the alignment, of a static row-major buffer of scalars.
fn static_bytes(module: &Module, alloc: OpId) -> Option<i64> {
    let ty = module.ty(module.result(alloc));
    let is_aligned = match module.attributes(alloc).get("alignment") {
        Some(Attribute::Number(alignment)) => ALIGNMENT.checked_rem(alignment.signed()) == Some(0),
        _ => true,
    };
    let scalar = ty.element().as_scalar().filter(|_| is_aligned)?;
    let bytes = ty.element_count()?.checked_mul(scalar.bytes() as i64)?;
    let is_plain =
        *ty == Type::memref(ty.shape(), scalar) && bytes <= limits::MAX_BUFFER_BYTES >> 16;
    is_plain.then(|| div_ceil(bytes, ALIGNMENT) * ALIGNMENT)
}

/// The outermost block to which an allocation can move without being shared between threads.
fn home(module: &Module, alloc: OpId, bytes: i64) -> Block {
    let is_sequential = |&op: &OpId| {
        let parent = module.parent(op).map(|parent| module.op(parent));
        bytes <= MAX_SPECULATED_BYTES
            && matches!(parent, Some(Op::For(_) | Op::If(_) | Op::While(_)))
    };
    let outermost = module.ancestors(alloc).find(|op| !is_sequential(op));
    outermost.and_then(|op| module.block_of(op)).expect("a function's body")
}

fn free_after(rw: &mut Rewriter, memref: Value, last: OpId) {
    if !rw.op(last).definition().is_terminator() {
        rw.after(last).create(Dealloc { memref }, &[]);
    }
}
