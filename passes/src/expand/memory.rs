//! Accesses that other ops can express.

use veclift_ir::dialect::vector::{TransferRead, TransferWrite};
use veclift_ir::dialect::{AtomicKind, InBounds, memref};
use veclift_ir::*;

use crate::analysis::{Memory, Overlap, build_disjointness_test};

/// Turns a plain or masked vector load or store into a transfer, unless the memref holds vectors or
/// the access may run on into the next row.
pub fn to_transfer(rw: &mut Rewriter, op: OpId) {
    let (base, indices, mask, stored, pass_thru) = match rw.op(op).clone() {
        Op::VectorLoad(op) => (op.base, op.indices, None, None, None),
        Op::VectorStore(op) => (op.base, op.indices, None, Some(op.value), None),
        Op::MaskedLoad(op) => (op.base, op.indices, Some(op.mask), None, Some(op.pass_thru)),
        Op::MaskedStore(op) => (op.base, op.indices, Some(op.mask), Some(op.value), None),
        _ => return,
    };
    let ty = rw.ty(stored.unwrap_or_else(|| rw.result(op))).clone();
    if !rw.ty(base).element().is_scalar()
        || ty.rank() > indices.len()
        || Memory::default().may_leave_row(rw, op, base)
    {
        return;
    }
    let map = AffineMap::minor_identity(indices.len(), ty.rank());
    let in_bounds = InBounds::from_elem(true, ty.rank());
    if let Some(vector) = stored {
        let write = TransferWrite { vector, dest: base, indices, mask, map, in_bounds };
        return rw.update_op(op, |op| *op = write.into());
    }
    let uniform = pass_thru.and_then(|vector| rw.constant_splat(vector));
    let padding = rw.number(uniform.unwrap_or(Number::zero(rw.scalar(base))));
    let read = TransferRead { source: base, indices, padding, mask, map, in_bounds };
    let mut loaded = rw.value(read, ty);
    if let (Some(mask), Some(pass_thru), None) = (mask, pass_thru, uniform) {
        loaded = rw.select(mask, loaded, pass_thru);
    }
    rw.replace(op, &[loaded]);
}

/// A copy acts as if its source were read first. `linalg.copy` goes element by element, so where
/// the two may overlap, the elements pass through a new buffer.
pub fn copy(rw: &mut Rewriter, op: OpId) {
    let Op::MemRefCopy(memref::Copy { source, dest }) = *rw.op(op) else { return };
    if !rw.ty(source).is_ranked() || !rw.ty(dest).is_ranked() {
        return;
    }
    let mut memory = Memory::default();
    let [read, written] = [source, dest].map(|view| memory.whole(rw, view));
    if memory.overlap(rw, op, &read, &written) == Overlap::None {
        let copy = rw.copy(source, dest);
        return rw.replace_with(op, copy);
    }
    if rw.ty(source).strided().is_some() && rw.ty(dest).strided().is_some() {
        let disjoint = build_disjointness_test(rw, source, dest);
        rw.if_else(disjoint, |rw, disjoint| {
            if disjoint {
                rw.copy(source, dest);
            } else {
                copy_through_buffer(rw, source, dest);
            }
            Values::new()
        });
    } else {
        copy_through_buffer(rw, source, dest);
    }
    rw.erase(op);
}

fn copy_through_buffer(rw: &mut Rewriter, source: Value, dest: Value) {
    let sizes = rw.sizes(source);
    let buffer = rw.alloc(&sizes, rw.ty(source).element());
    rw.copy(source, buffer);
    rw.copy(buffer, dest);
    rw.create(memref::Dealloc { memref: buffer }, &[]);
}

pub fn realloc(rw: &mut Rewriter, op: OpId) {
    let Op::Realloc(memref::Realloc { source, size }) = *rw.op(op) else { return };
    let alloc = memref::Alloc { sizes: size.into_iter().collect(), symbols: Values::new() };
    let buffer = rw.value(alloc, rw.ty(rw.result(op)).clone());
    let (old_size, new_size) = (rw.size(source, 0), rw.size(buffer, 0));
    let common = Slice::corner(vec![rw.min(old_size, new_size)]);
    let (from, to) = (rw.window(source, common.clone()), rw.window(buffer, common));
    rw.copy(from, to);
    rw.create(memref::Dealloc { memref: source }, &[]);
    rw.replace(op, &[buffer]);
}

/// A plain update is enough: iterations that may meet at an element never run at the same time.
pub fn atomic_update(rw: &mut Rewriter, op: OpId) {
    let Op::AtomicRmw(memref::AtomicRmw { value, memref, indices, kind }) = rw.op(op).clone()
    else {
        return;
    };
    let old = rw.load(memref, indices.clone());
    let value = combine(rw, kind, old, value);
    rw.create(memref::Store { value, memref, indices }, &[]);
    rw.replace(op, &[old]);
}

pub fn update_by_body(rw: &mut Rewriter, op: OpId) {
    let Some(memref::GenericAtomicRmw { memref, indices }) = rw.get(op).cloned() else { return };
    let old = rw.load(memref, indices.clone());
    let value = rw.inline_block(rw.body(op), &[old], Cursor::Before(op))[0];
    rw.create(memref::Store { value, memref, indices }, &[]);
    rw.replace(op, &[old]);
}

pub fn combine(rw: &mut Rewriter, kind: AtomicKind, old: Value, new: Value) -> Value {
    kind.combining_kind().map_or(new, |kind| rw.arith(kind.op(rw.scalar(old)), &[old, new]))
}
