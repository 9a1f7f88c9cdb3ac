//! Slices and reshapes.

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::{Group, IntPredicate, memref, tensor, veclift};
use veclift_ir::limits::{MAX_BUFFER_BYTES, MAX_RANK};
use veclift_ir::*;

use super::access::is_row_major;
use super::placement::Sweep;
use super::{Forms, Guard};
use crate::analysis::Linear;

impl Guard<'_, '_> {
    /// An empty slice may start anywhere.
    pub(super) fn slice(&mut self, source: Value, slice: &Slice) {
        for dim in 0..slice.sizes.len() {
            let (count, stride) = (self.of(slice.sizes[dim]), self.of(slice.strides[dim]));
            let (size, is_dense) = (self.size(source, dim), stride.as_constant() == Some(1));
            let message =
                format_args!("a slice of size {{0}} does not fit dimension {dim} of size {{1}}");
            let limit = if is_dense { MAX_BUFFER_BYTES.into() } else { size.clone() };
            if !self.indices.form_is_within(self.rw, self.at, &count, &0.into(), &limit) {
                self.within(count.clone().into(), &0.into(), &size, message);
            }
            self.unless_empty(std::slice::from_ref(&count), |guard| {
                if is_dense {
                    return guard.extent_along(source, dim, slice.offsets[dim], &count);
                }
                let mut sweep = Sweep::from(guard.indices.wrapped(guard.rw, slice.offsets[dim]));
                sweep.repeat(stride, count.clone());
                guard.in_dimension(sweep, &1.into(), source, dim);
            });
        }
    }

    /// Folds and updates in place count on the elements of a tensor's slice being different ones.
    pub(super) fn tensor_slice(&mut self, source: Value, slice: &Slice) {
        self.slice(source, slice);
        for (dim, (&count, &stride)) in slice.sizes.iter().zip(&slice.strides).enumerate() {
            let (count, stride) = (self.of(count), self.of(stride));
            if stride.as_constant().is_none_or(|stride| stride == 0) {
                self.unless_empty(&[count - 1], |guard| {
                    let message = format_args!("a tensor's slice has stride 0 in dimension {dim}");
                    guard.check(&[&stride], message, |rw, v| {
                        rw.compare_indices(IntPredicate::Ne, v[0], 0)
                    });
                });
            }
        }
    }

    pub(super) fn insertion(&mut self, source: Value, dest: Value, slice: &Slice) {
        self.tensor_slice(dest, slice);
        match slice.kept_dims(self.rw.ty(source).shape()) {
            Some(kept) => {
                let sizes: Forms = kept.into_iter().map(|dim| self.of(slice.sizes[dim])).collect();
                self.has_sizes(source, &sizes);
            }
            None => self.refuse(format_args!("the source does not have the shape of the slice")),
        }
    }

    pub(super) fn expansion(&mut self, op: OpId, source: Value, shape: &[Mixed], groups: &[Group]) {
        let (sizes, ty) = (self.all_of(shape), self.rw.ty(self.rw.result(op)).clone());
        // An empty source bounds none of the other sizes.
        self.valid_sizes(&sizes, ty.element_bytes() as i64);
        for (dim, group) in groups.iter().enumerate() {
            let parts: Forms = group.iter().map(|&part| sizes[part].clone()).collect();
            let (size, product) = (self.size(source, dim), self.product(&parts));
            self.equal(
                &size,
                &product,
                format_args!("dimension {dim} of size {{0}} is split into {{1}} elements"),
            );
        }
        self.static_sizes(&sizes, &ty);
    }

    /// A second read of `shape` may give other sizes, if it is released memory. So a tensor takes
    /// the sizes that were checked, and legalization checks those that a memref gets.
    pub(super) fn reshape(&mut self, op: OpId, source: Value, shape: Value) {
        let ty = self.rw.ty(self.rw.result(op)).clone();
        let Some(source) = self.ranked_origin(source) else {
            return self.refuse(format_args!("a reshape needs a row-major source of known rank"));
        };
        self.lies_row_major(source);
        self.take_rank_from(op, source);
        let rank = self.size(shape, 0);
        let message = format_args!("rank {{0}} is past the limit of {{1}}");
        self.at_most(&rank, &(MAX_RANK as i64).into(), message);
        let new_count = match rank.as_constant().filter(|&rank| rank <= MAX_RANK as i64) {
            Some(rank) => {
                let sizes: Forms = (0..rank).map(|dim| self.listed_size(shape, dim)).collect();
                self.valid_sizes(&sizes, ty.element_bytes() as i64);
                self.static_sizes(&sizes, &ty);
                if ty.is_tensor() {
                    let elements = sizes.iter().map(|size| self.build(size)).collect();
                    let list = Type::tensor(&[rank], Scalar::Index);
                    let checked = self.here().value(tensor::FromElements { elements }, list);
                    self.rw.set_operand(op, 1, checked);
                }
                self.product(&sizes)
            }
            None => self.listed_count(shape, &rank, MAX_BUFFER_BYTES / ty.element_bytes() as i64),
        };
        let old = self.sizes(source);
        let count = self.product(&old);
        self.equal(&count, &new_count, format_args!("{{0}} elements cannot be reshaped to {{1}}"));
    }

    /// Gives the source of a reshape the rank of the array that it was cast from.
    fn take_rank_from(&mut self, op: OpId, origin: Value) {
        let (source, ty) = (self.rw.operands(op)[0], self.rw.ty(origin));
        let ranked = match self.rw.ty(source) {
            Type::UnrankedMemRef(_) => {
                let plain = Type::memref(ty.shape(), ty.element());
                self.here().value(memref::Cast { source }, plain)
            }
            _ => origin,
        };
        self.rw.set_operand(op, 0, ranked);
    }

    /// A row-major array of known rank, or the one from which an unranked array was cast.
    fn ranked_origin(&self, mut array: Value) -> Option<Value> {
        while !self.rw.ty(array).is_ranked() {
            let op = self.rw.defining_op(array)?;
            let is_cast = matches!(self.rw.op(op), Op::MemRefCast(_) | Op::TensorCast(_));
            array = *self.rw.operands(op).first().filter(|_| is_cast)?;
        }
        is_row_major(self.rw.ty(array)).then_some(array)
    }

    /// The product of a list of any length. With 0 counted as 1, it must be at most `most`.
    fn listed_count(&mut self, shape: Value, rank: &Linear, most: i64) -> Linear {
        let rank = self.build(rank);
        let inits = self.rw.indices(&[1.into(), most.into()]);
        let op = self.rw.for_loop([0.into(), rank.into(), 1.into()], &inits, |rw, dim, carried| {
            let size = rw.load(shape, Values::from_slice(&[dim]));
            let size = rw.cast(ArithOp::IndexCast, size, Scalar::Index);
            let condition = rw.compare(IntPredicate::Ule, size, carried[1]);
            let message = "the size {0} is negative, or makes the result exceed the limit".into();
            rw.create(
                veclift::Check { condition, values: Values::from_slice(&[size]), message },
                &[],
            );
            let divisor = rw.max(size, 1);
            let next = [rw.mul(carried[0], size), rw.div(carried[1], divisor)];
            rw.indices(&next)
        });
        self.of(self.rw.result(op))
    }

    fn listed_size(&mut self, shape: Value, dim: i64) -> Linear {
        if let Some(dense) = self.rw.constant_dense(shape) {
            return dense.get(dim as usize).signed().into();
        }
        if let Some(listed) = self.rw.defined_by::<tensor::FromElements>(shape) {
            return self.of(listed.elements[dim as usize]);
        }
        let index = self.here().indices(&[dim.into()]);
        let size = self.rw.load(shape, index);
        self.of(size)
    }
}
