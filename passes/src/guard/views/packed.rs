//! Turns each [packed access](PackedAccess) into an access to the view's bytes, which is then
//! guarded like any other. No later pass has to know that lanes may share a byte.
//!
//! ```mlir
//! %v = vector.load %view[%i] : vector<4xi4>   //  %b = vector.load %bytes[%i] : vector<2xi8>
//!                                             //  %v = vector.bitcast %b : vector<4xi4>
//! ```

use veclift_ir::dialect::vector::{self, PackedAccess, UNPACKED, build};
use veclift_ir::dialect::{func, memref};
use veclift_ir::limits::MAX_VECTOR_LANES;
use veclift_ir::*;

use super::Guard;
use crate::analysis::root_of;
use crate::numbers::gcd;

impl Guard<'_, '_> {
    /// For a `memref.view` of integers that do not fill their bytes.
    pub(super) fn unpack_accesses(&mut self, op: OpId, fields: &memref::View) {
        let view = self.rw.result(op);
        self.rw.attributes_mut(op).set(UNPACKED, Attribute::Unit);
        let (accesses, escapes) = accesses_through(self.rw, view);
        let scalar = self.rw.scalar(view);
        if escapes && may_be_accessed_elsewhere(self.rw, scalar) {
            return self.refuse(format_args!(
                "the lanes of a `memref.view` to `{scalar}` are packed, so in a program that moves \
                 vectors of them it cannot pass through a call, a branch or a loop"
            ));
        }
        if accesses.is_empty() {
            return;
        }
        let mut sizes = self.rw.after(op).sizes(view);
        sizes.push((scalar.bytes() as i64).into());
        let size = self.rw.product(sizes);
        let bytes =
            memref::View { sizes: [self.rw.index(size)].into_iter().collect(), ..fields.clone() };
        let ty = self.rw.ty(fields.source).with_shape(&[DYNAMIC]);
        let bytes = self.rw.value(bytes, ty);
        for access in accesses {
            if let Err(reason) = unpack(self.rw, access, bytes) {
                let mask = self.rw.parent(access).filter(|&op| self.rw.is::<vector::Mask>(op));
                self.at = mask.unwrap_or(access);
                self.span = self.rw.span(access);
                self.refuse(format_args!("{reason}"));
            }
        }
    }
}

/// The vector accesses to `view` and to its own views, and whether it also goes where they cannot
/// be followed.
fn accesses_through(module: &Module, view: Value) -> (Vec<OpId>, bool) {
    let (mut accesses, mut escapes, mut pending) = (Vec::new(), false, vec![view]);
    while let Some(memref) = pending.pop() {
        for user in module.users(memref) {
            let results = module.results(user);
            if PackedAccess::of(module, user).is_some() {
                accesses.push(user);
            } else if results.first().is_some_and(|&view| module.view_source(view) == Some(memref))
            {
                pending.push(results[0]);
            } else {
                escapes |= module.is::<func::Call>(user)
                    || module.op(user).definition().is_terminator()
                    || module.is::<dialect::scf::While>(user)
                    || results.iter().any(|&result| is_any_memref(module.ty(result)));
            }
        }
    }
    (accesses, escapes)
}

fn is_any_memref(ty: &Type) -> bool {
    matches!(ty, Type::MemRef(_) | Type::UnrankedMemRef(_))
}

/// Whether a vector of `scalar` moves to or from a memref whose origin is not in sight.
fn may_be_accessed_elsewhere(module: &Module, scalar: Scalar) -> bool {
    let is_foreign = |&operand: &Value| {
        let origin = module.defining_op(root_of(module, operand)).map(|op| module.op(op));
        let mut views = std::iter::successors(Some(operand), |&view| module.view_source(view));
        module.ty(operand).is_memref()
            && module.scalar(operand) == scalar
            && !matches!(origin, Some(Op::Alloc(_) | Op::Alloca(_) | Op::GetGlobal(_)))
            && !views.any(|view| module.defined_by::<memref::View>(view).is_some())
    };
    module.any_nested(module.root(), &mut |op| {
        PackedAccess::of(module, op).is_some() && module.operands(op).iter().any(is_foreign)
    })
}

/// The op stays, because its turn to be guarded is still to come.
fn unpack(rw: &mut Rewriter, op: OpId, bytes: Value) -> Result<(), String> {
    let PackedAccess { base, indices, vector } =
        PackedAccess::of(rw, op).expect("a vector access")?;
    let indices = Values::from_slice(indices);
    let ty = rw.ty(vector).clone();
    let row = ty.as_vector().expect("a vector").rows();
    let stored = Type::vector(&[row.bytes() as i64], Scalar::I8);
    if 8 * row.bytes() as i64 > MAX_VECTOR_LANES {
        return Err(format!("a packed vector is past the limit of {MAX_VECTOR_LANES} bits"));
    }
    let start = first_byte(rw.before(op), base, &indices);
    let indices = Values::from_slice(&[start]);
    if rw.results(op).is_empty() {
        let value = refit(rw, vector, &stored);
        rw.update_op(op, |op| *op = vector::Store { value, base: bytes, indices }.into());
        return Ok(());
    }
    let users: Vec<OpId> = rw.users(vector).collect();
    rw.update_op(op, |op| *op = vector::Load { base: bytes, indices }.into());
    rw.set_type(vector, stored);
    let lanes = refit(rw.after(op), vector, &ty);
    for user in users {
        rw.map_operands(user, |_, operand| if operand == vector { lanes } else { operand });
    }
    Ok(())
}

/// Where an element lies, from the start of the `memref.view` that `source` is a part of.
fn first_byte(rw: &mut Rewriter, source: Value, indices: &[Value]) -> Value {
    let mut types = vec![Type::INDEX; 2 + 2 * indices.len()];
    types[0] = rw.ty(source).with_shape(&[]);
    let metadata = rw.create(memref::ExtractStridedMetadata { source }, &types);
    let metadata = Values::from_slice(rw.results(metadata));
    let mut position = Mixed::from(metadata[1]);
    for (&index, &stride) in indices.iter().zip(&metadata[2 + indices.len()..]) {
        let distance = rw.mul(index, stride);
        position = rw.add(position, distance);
    }
    let byte = rw.mul(position, rw.ty(source).element_bytes() as i64);
    rw.index(byte)
}

/// The bits of a 1-D vector as another, cut short or extended with zeros.
fn refit(rw: &mut Rewriter, source: Value, to: &Type) -> Value {
    let width = |ty: &Type| i64::from(ty.scalar().expect("a vector").bits());
    let from = rw.ty(source).clone();
    let piece = gcd(width(&from), width(to));
    let [old, new] = [&from, to].map(|ty| ty.shape()[0] * width(ty) / piece);
    if old == new {
        return rw.value(vector::BitCast { source }, to.clone());
    }
    let scalar = Scalar::int(piece as u8);
    let pieces = rw.value(vector::BitCast { source }, Type::vector(&[old], scalar));
    let source = if new < old {
        build::extract_window(rw, pieces, &[0], &[new])
    } else {
        let zeros = rw.splat(&Type::vector(&[new], scalar), Number::zero(scalar));
        build::insert_window(rw, pieces, zeros, &[0])
    };
    rw.value(vector::BitCast { source }, to.clone())
}
