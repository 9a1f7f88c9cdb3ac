//! Says where each result had best be computed, by changing the destinations of ops on tensors.
//!
//! Nothing here affects what the program computes, and a poor choice costs at most a copy.
//!
//! - Each use of a `tensor.empty` gets one of its own, so it is a buffer of its own.
//! - Each op that accumulates into a uniform tensor gets a fill of its own, right before it.
//! - An update of a part waits for the reads of other parts of the old tensor.
//! - What is only inserted into a window, or stored in an argument, is computed there. So is a
//!   part of a concatenation that has other readers, and a whole concatenation.
//! - What a loop carries on is computed where the old value lies, and so is what a branch yields
//!   in place of an outer tensor. Where the old value is still needed, it gets a new buffer.
//! - A stencil that replaces the interior of its own input goes into a new tensor, and only the
//!   frame is copied.

use veclift_ir::dialect::bufferization::{MaterializeInDestination, ToTensor};
use veclift_ir::dialect::linalg::Structured;
use veclift_ir::dialect::{build_sizes, tensor};
use veclift_ir::*;

use super::concats::{self, Concats};
use super::touches_tensors;
use crate::build::{empty_like, empty_of, frame, make_available};
use crate::query::*;

/// The most uses of a tensor that an update of it looks through.
const MAX_READS: usize = 64;

pub fn choose(rw: &mut Rewriter, function: OpId) {
    let mut ops = Vec::new();
    rw.walk(function, &mut |op| ops.extend(touches_tensors(rw, op).then_some(op)));
    for &op in &ops {
        if !rw.is_erased(op) {
            separate(rw, op);
        }
    }
    let concats = concats::order(rw, &ops);
    for &op in ops.iter().rev() {
        if !rw.is_erased(op) {
            wait_for_reads(rw, op);
        }
    }
    for &op in &ops {
        match rw.op(op) {
            _ if rw.is_erased(op) => {}
            Op::InsertSlice(insert) => {
                let slice = insert.slice.clone();
                skip_unit_reshape(rw, op, &slice);
                copy_frame(rw, op, &slice);
                compute_in_window(rw, op, op, slice, &concats);
            }
            Op::MaterializeInDestination(store) => _ = compute_in_buffer(rw, op, store.clone()),
            Op::ParallelInsertSlice(insert) => {
                let terminator = rw.parent(op).expect("an scf.forall.in_parallel");
                compute_in_window(rw, op, terminator, insert.slice.clone(), &concats);
            }
            _ => {}
        }
    }
    for &op in &ops {
        match rw.op(op) {
            _ if rw.is_erased(op) => {}
            Op::For(_) | Op::While(_) => update_carried_values(rw, op),
            Op::If(_) | Op::IndexSwitch(_) => update_outer_values(rw, op),
            _ => {}
        }
    }
}

/// Gives `op` its own copy of each operand that costs no more to make again than to copy.
fn separate(rw: &mut Rewriter, op: OpId) {
    match rw.op(op) {
        Op::Constant(_) => return splat_to_fill(rw, op),
        Op::ExtractSlice(extract) if is_empty(rw, extract.source) => return empty_window(rw, op),
        Op::TensorDim(_) | Op::TensorRank(_) => return,
        _ => {}
    }
    for position in 0..rw.operands(op).len() {
        let old = rw.operands(op)[position];
        let new = if is_empty(rw, old) {
            empty_like(rw.before(outside_regions(rw, op)), old)
        } else if let Some(value) = filled_with(rw, old).filter(|_| updates(rw, op, position)) {
            refill(rw.before(op), op, position, value)
        } else {
            continue;
        };
        if new != old {
            redirect(rw, op, position, new);
        }
    }
}

fn is_empty(module: &Module, value: Value) -> bool {
    module.defined_by::<tensor::Empty>(value).is_some()
}

fn updates(module: &Module, op: OpId, position: usize) -> bool {
    match module.op(op) {
        Op::Structured(fields) => position >= fields.inputs.len(),
        Op::For(_) | Op::AffineFor(_) | Op::Forall(_) => true,
        _ => false,
    }
}

/// What `op` should update in place of an operand that holds `value` everywhere.
fn refill(rw: &mut Rewriter, op: OpId, position: usize, value: Value) -> Value {
    let filled = rw.operands(op)[position];
    let fill = rw.defining_op(filled).expect("a result");
    let dest = structured(rw, fill).outputs[0];
    let is_own = rw.sole_user(filled).is_some() && rw.block_of(fill) == rw.block_of(op);
    if is_own && !is_empty(rw, dest) {
        rw.move_to(fill, Cursor::Before(op));
        return filled;
    }
    let empty = empty_like(rw, filled);
    if overwrites(rw, op, position) {
        return empty;
    }
    let fill = rw.fill(value, empty);
    rw.result(fill)
}

/// A splat is filled at run time, so that a huge one takes no memory in the program.
fn splat_to_fill(rw: &mut Rewriter, op: OpId) {
    let ty = rw.ty(rw.result(op)).clone();
    let splat = rw.constant_splat(rw.result(op));
    let Some(number) = splat.filter(|_| ty.element().is_scalar()) else { return };
    let value = rw.before(op).number(number);
    let empty = rw.value(tensor::Empty { sizes: Values::new() }, ty);
    let fill = rw.fill(value, empty);
    rw.replace_with(op, fill);
}

fn empty_window(rw: &mut Rewriter, op: OpId) {
    let (whole, window) = (rw.operands(op)[0], rw.result(op));
    let ty = rw.ty(window).clone();
    let sizes = build_sizes(rw.before(op), window).expect("a verified window");
    let empty = empty_of(rw, &ty, &sizes);
    rw.replace(op, &[empty]);
    rw.erase_if_dead(rw.defining_op(whole).expect("a result"));
}

/// Moves an update below the last read of a part of its destination, so that only that part is
/// needed afterwards.
fn wait_for_reads(rw: &mut Rewriter, op: OpId) -> Option<()> {
    let is_update =
        matches!(rw.op(op), Op::InsertSlice(_) | Op::TensorInsert(_) | Op::TransferWrite(_));
    let &result = rw.results(op).first().filter(|_| is_update)?;
    let (block, dest) = (rw.block_of(op)?, rw.destination(result)?);
    if rw.uses(dest).len() > MAX_READS {
        return None;
    }
    let reads_part = |&user: &OpId| {
        matches!(rw.op(user), Op::ExtractSlice(_) | Op::TensorExtract(_) | Op::TransferRead(_))
    };
    let reads = rw.users(dest).filter(reads_part).filter_map(|read| rw.ancestor_in(block, read));
    let last = reads.fold(op, |a, b| if rw.is_before(a, b) { b } else { a });
    let is_later = |user| rw.ancestor_in(block, user).is_none_or(|user| rw.is_before(last, user));
    let can_wait = rw.users(result).all(is_later);
    if can_wait && last != op && !rw.op(last).definition().is_terminator() {
        rw.move_to(op, rw.cursor_after(last));
    }
    Some(())
}

/// An insertion adds dimensions of size 1 by itself, and then sees what computes its source.
fn skip_unit_reshape(rw: &mut Rewriter, insert: OpId, slice: &Slice) {
    let reshaped = rw.operands(insert)[0];
    if let Some(&tensor::ExpandShape { source, .. }) = rw.defined_by(reshaped)
        && rw.ty(source).element_count().is_some()
        && rw.ty(source).element_count() == rw.ty(reshaped).element_count()
        && slice.kept_dims(rw.ty(source).shape()).is_some()
    {
        redirect(rw, insert, 0, source);
    }
}

/// Inserts into a new tensor, and then adds the frame of the old one, if the source is computed from
/// other windows of that. In place, it would be computed elsewhere and then copied.
fn copy_frame(rw: &mut Rewriter, insert: OpId, slice: &Slice) -> Option<()> {
    /// The frame may be this share of the whole. Its columns are copied element by element.
    const FRAMES_IN_WHOLE: i64 = 4;
    let &[source, dest] = rw.operands(insert) else { return None };
    let (whole, interior) = (rw.ty(dest).element_count()?, rw.ty(source).element_count()?);
    let (head, _) = head_of_chain(rw, source, rw.block_of(insert)?)?;
    let is_shifted = |&input: &Value| {
        let window = rw.defined_by::<tensor::ExtractSlice>(input);
        rw.ty(input) == rw.ty(source)
            && window.is_some_and(|window| window.source == dest && window.slice != *slice)
    };
    if whole - interior > whole / FRAMES_IN_WHOLE
        || !has_fixed_window(rw, insert)
        || slice.strides.iter().any(|&stride| stride != Mixed::Static(1))
        || !structured(rw, head).inputs.iter().any(is_shifted)
    {
        return None;
    }
    let empty = empty_like(rw.before(head), dest);
    rw.set_operand(insert, 1, empty);
    let mut framed = rw.result(insert);
    let uses = rw.uses(framed).to_vec();
    let sizes = rw.after(insert).sizes(dest);
    let ends: Vec<_> =
        slice.offsets.iter().zip(&slice.sizes).map(|(&a, &b)| rw.add(a, b)).collect();
    let high: Vec<_> = sizes.iter().zip(&ends).map(|(&size, &end)| rw.sub(size, end)).collect();
    for slice in frame(rw, &sizes, [&slice.offsets, &slice.sizes, &ends, &high]) {
        let source = rw.window(dest, slice.clone());
        framed = rw.updated(tensor::InsertSlice { source, dest: framed, slice }, framed);
    }
    uses.into_iter().for_each(|used| rw.set_operand(used.op, used.position as usize, framed));
    Some(())
}

fn update_carried_values(rw: &mut Rewriter, op: OpId) {
    let body = rw.blocks(op).next_back().expect("a loop's body");
    let skipped = usize::from(matches!(rw.op(op), Op::For(_)));
    let (old, new) = (&rw.arguments(body)[skipped..], rw.yielded(body));
    for (old, new) in old.iter().copied().zip(new.iter().copied()).collect::<Vec<_>>() {
        compute_over(rw, new, old, body);
    }
}

fn update_outer_values(rw: &mut Rewriter, op: OpId) {
    for position in 0..rw.results(op).len() {
        let mut yielded = rw.blocks(op).map(|block| rw.yielded(block)[position]);
        let outer = yielded.find(|&value| !rw.is_defined_inside(value, op));
        drop(yielded);
        if let Some(outer) = outer {
            compute_in_branches(rw, op, position, outer);
        }
    }
}

/// Lets the chain of updates in `block` that ends in `new` start from `old`.
fn compute_over(rw: &mut Rewriter, new: Value, old: Value, block: Block) {
    let ty = rw.ty(new);
    if ty != rw.ty(old) || ty.as_tensor().is_none() || ty.element_count().is_none() {
        return;
    }
    if let Some((head, position)) = head_of_chain(rw, new, block) {
        redirect(rw, head, position, old);
    } else if let Def::Result(branch, position) = rw.def(new)
        && matches!(rw.op(branch), Op::If(_) | Op::IndexSwitch(_))
        && rw.block_of(branch) == Some(block)
    {
        compute_in_branches(rw, branch, position, old);
    }
}

fn compute_in_branches(rw: &mut Rewriter, op: OpId, position: usize, old: Value) {
    for block in rw.blocks(op).collect::<Vec<_>>() {
        compute_over(rw, rw.yielded(block)[position], old, block);
    }
}

/// Lets the chain of updates that ends in `insert`'s source start from the window that it goes to.
/// `end` is the insertion itself, or the terminator that holds it.
fn compute_in_window(rw: &mut Rewriter, insert: OpId, end: OpId, slice: Slice, concats: &Concats) {
    let (source, dest) = (rw.operands(insert)[0], rw.operands(insert)[1]);
    // Another reader of the source would stand in the way of later updates to the whole.
    let is_undisturbed = is_empty(rw, dest) || concats.insertions.contains(&insert);
    if rw.sole_user(source).is_none() && !is_undisturbed {
        return;
    }
    let block = rw.block_at(Cursor::Before(end));
    let is_here = |&empty: &OpId| !rw.is_erased(empty) && rw.block_of(empty) == Some(block);
    let start = concats.starts.get(&source).copied().filter(|_| is_undisturbed).filter(is_here);
    let update = head_of_chain(rw, source, block);
    let Some(head) = start.or(update.map(|(head, _)| head)) else { return };
    let needed = Values::from_slice(&rw.operands(insert)[1..]);
    let is_static = has_fixed_window(rw, insert);
    if !is_static && may_check_between(rw, head, end) {
        return;
    }
    let movable = |module: &Module, op| {
        // For a static window, no check has been looked for.
        let is_safe =
            |op| module.operands(op).len() == 2 && (!is_static || has_fixed_window(module, op));
        module.is_speculatable(op) || module.is::<tensor::InsertSlice>(op) && is_safe(op)
    };
    if make_available(rw, &needed, head, movable) {
        let ty = rw.ty(source).clone();
        let window = rw.before(head).value(tensor::ExtractSlice { source: dest, slice }, ty);
        match update {
            Some((_, position)) => redirect(rw, head, position, window),
            None => rw.replace(head, &[window]),
        }
    }
}

/// Lets the chain of updates that ends in a store to an argument start from that argument.
fn compute_in_buffer(rw: &mut Rewriter, op: OpId, store: MaterializeInDestination) -> Option<()> {
    let (function, at) = argument_of(rw, store.dest)?;
    let ty = rw.ty(store.source).clone();
    let is_fit = function.is_exclusive(at)
        && rw.sole_user(store.source).is_some()
        && rw.users(store.dest).all(|user| user == op || matches!(rw.op(user), Op::MemRefDim(_)))
        && rw.ty(store.dest).shape() == ty.shape();
    let (head, position) =
        head_of_chain(rw, store.source, rw.defining_block(store.dest).filter(|_| is_fit)?)?;
    if rw.block_of(op) != rw.block_of(head) || may_check_between(rw, head, op) {
        return None;
    }
    let contents =
        rw.before(head).value(ToTensor { buffer: store.dest, restrict: true, writable: true }, ty);
    redirect(rw, head, position, contents);
    Some(())
}

/// Gives `op` another operand in place of one that an op defines.
fn redirect(rw: &mut Rewriter, op: OpId, position: usize, new: Value) {
    let old = rw.defining_op(rw.operands(op)[position]).expect("a result");
    rw.set_operand(op, position, new);
    rw.erase_if_dead(old);
}

/// The op in `block` that overwrites the `tensor.empty` from which updates lead to `value`, with
/// the position of that operand.
fn head_of_chain(module: &Module, mut value: Value, block: Block) -> Option<(OpId, usize)> {
    loop {
        let op = module.defining_op(value).filter(|&op| module.block_of(op) == Some(block))?;
        module.get::<Structured>(op)?;
        value = module.destination(value)?;
        let &[only] = module.uses(value) else { return None };
        if is_empty(module, value) {
            let position = only.position as usize;
            return overwrites(module, op, position).then_some((op, position));
        }
    }
}
