//! The layouts of memrefs, and views that are not slices.

mod packed;

use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::{IntPredicate, memref, veclift};
use veclift_ir::limits::MAX_BUFFER_BYTES;
use veclift_ir::*;

use super::access::is_row_major;
use super::placement::Sweep;
use super::{Forms, Guard};
use crate::analysis::{Linear, root_of};

const NOT_STRIDED: &str = "a memref whose layout is not strided has no other views";

/// Where the elements of a memref are.
struct Placement {
    offset: Linear,
    strides: Forms,
}

impl Guard<'_, '_> {
    fn row_major(&mut self, sizes: &[Linear]) -> Placement {
        let strides = (1..=sizes.len()).map(|inner| self.product(&sizes[inner..])).collect();
        Placement { offset: 0.into(), strides }
    }

    fn placement(&mut self, source: Value) -> Placement {
        let ty = self.rw.ty(source).clone();
        if is_identity(&ty) {
            let sizes = self.sizes(source);
            return self.row_major(&sizes);
        }
        let Some(spelt) = ty.strided() else {
            self.refuse(format_args!("{NOT_STRIDED}"));
            return self.row_major(&vec![1.into(); ty.rank()]);
        };
        let mut numbers: Vec<Mixed> =
            [spelt.offset].into_iter().chain(spelt.strides).map(Mixed::Static).collect();
        if numbers.contains(&Mixed::Static(DYNAMIC)) {
            let mut types = vec![Type::INDEX; 2 + 2 * ty.rank()];
            types[0] = ty.with_shape(&[]);
            let metadata = self.here().create(memref::ExtractStridedMetadata { source }, &types);
            let results = self.rw.results(metadata);
            for (number, &found) in
                numbers.iter_mut().zip([&results[1]].into_iter().chain(&results[2 + ty.rank()..]))
            {
                if *number == Mixed::Static(DYNAMIC) {
                    *number = found.into();
                }
            }
        }
        Placement { offset: self.of(numbers[0]), strides: self.all_of(&numbers[1..]) }
    }

    /// Requires the offset and the strides that a type claims, where they mean something.
    fn claimed_layout(&mut self, found: &Placement, sizes: &[Linear], ty: &Type) {
        let Some(spelt) = ty.strided() else {
            return self.refuse(format_args!("{NOT_STRIDED}"));
        };
        let dense = is_identity(ty).then(|| self.row_major(sizes));
        self.unless_empty(sizes, |guard| {
            if spelt.offset != DYNAMIC {
                let message = format_args!("the view has offset {{0}}, but must have offset {{1}}");
                guard.equal(&found.offset, &spelt.offset.into(), message);
            }
            for (dim, &stride) in spelt.strides.iter().enumerate() {
                let expected = match &dense {
                    Some(dense) => dense.strides[dim].clone(),
                    None if stride == DYNAMIC => continue,
                    None => stride.into(),
                };
                let message =
                    format_args!("dimension {dim} has stride {{0}}, but must have stride {{1}}");
                guard.unless_empty(&[&sizes[dim] - 1], |guard| {
                    guard.equal(&found.strides[dim], &expected, message)
                });
            }
        });
    }

    pub(super) fn cast_layout(&mut self, source: Value, sizes: &[Linear], ty: &Type) {
        let from = self.rw.ty(source);
        if ty.is_memref()
            && from != ty
            && !(is_identity(from) && is_identity(ty))
            && !claims_nothing(ty)
        {
            let found = self.placement(source);
            self.claimed_layout(&found, sizes, ty);
        }
    }

    pub(super) fn row_major_layout(&mut self, sizes: &[Linear], ty: &Type) {
        if ty.is_memref() && !is_identity(ty) && !claims_nothing(ty) {
            let found = self.row_major(sizes);
            self.claimed_layout(&found, sizes, ty);
        }
    }

    /// Requires that a new buffer's own layout keeps its elements after its start.
    pub(super) fn allocated_layout(&mut self, ty: &Type, sizes: &[Linear]) {
        // A layout that is not strided cannot be observed, so such a buffer is row-major.
        if is_identity(ty) || ty.strided().is_none() {
            return;
        }
        let is_forward = |layout: &Strided| {
            layout.offset >= 0 && layout.strides.iter().all(|&stride| stride >= 0)
        };
        let Some(layout) = ty.strided().filter(is_forward) else {
            return self.refuse(format_args!(
                "a new buffer needs a static offset and strides that are not negative"
            ));
        };
        let placement =
            Placement { offset: layout.offset.into(), strides: self.all_of(&layout.strides) };
        self.reach(placement, sizes, &(MAX_BUFFER_BYTES / ty.element_bytes() as i64).into());
    }

    /// Requires that every element lies among the first `available` of its root.
    fn reach(&mut self, placement: Placement, sizes: &[Linear], available: &Linear) {
        let mut sweep = Sweep::from(placement.offset);
        placement
            .strides
            .into_iter()
            .zip(sizes)
            .for_each(|(stride, size)| sweep.repeat(stride, size.clone()));
        let message =
            format_args!("the view reaches element {{0}}, but may use only {{1}} of its buffer");
        self.unless_empty(sizes, |guard| guard.within(sweep, &1.into(), available, message));
    }

    pub(super) fn subview(&mut self, op: OpId, fields: &memref::SubView) {
        self.slice(fields.source, &fields.slice);
        let ty = self.rw.ty(self.rw.result(op)).clone();
        if implies_dynamic_strides(&ty)
            && let Some(kept) = fields.slice.kept_dims(ty.shape())
        {
            let (whole, steps) =
                (self.placement(fields.source), self.all_of(&fields.slice.strides));
            let strides =
                kept.iter().map(|&dim| self.product([&whole.strides[dim], &steps[dim]])).collect();
            let sizes: Forms = kept.iter().map(|&dim| self.of(fields.slice.sizes[dim])).collect();
            self.claimed_layout(&Placement { offset: 0.into(), strides }, &sizes, &ty);
        }
    }

    pub(super) fn expanded_layout(&mut self, op: OpId, source: Value) {
        if implies_dynamic_strides(self.rw.ty(self.rw.result(op))) {
            self.lies_row_major(source);
        }
    }

    pub(super) fn transposed_layout(&mut self, op: OpId, fields: &memref::Transpose) {
        let ty = self.rw.ty(self.rw.result(op)).clone();
        if implies_dynamic_strides(&ty) {
            let (found, sizes) = (self.placement(fields.source), self.sizes(fields.source));
            let order = || fields.permutation.plain_dims();
            let [strides, sizes]: [Forms; 2] =
                [found.strides, sizes].map(|all| order().map(|dim| all[dim].clone()).collect());
            self.claimed_layout(&Placement { strides, ..found }, &sizes, &ty);
        }
    }

    /// Requires that a ranked memref has no offset and no gaps. A tensor has neither.
    pub(super) fn lies_row_major(&mut self, source: Value) {
        let ty = self.rw.ty(source);
        if ty.is_memref() {
            let (plain, sizes) = (Type::memref(ty.shape(), ty.element()), self.sizes(source));
            self.cast_layout(source, &sizes, &plain);
        }
    }

    /// Requires that the result's stride for each group reaches the same elements as the source's.
    pub(super) fn collapse(&mut self, op: OpId, fields: &memref::CollapseShape) {
        let Some(next) = self.rw.next(op).filter(|_| !is_row_major(self.rw.ty(fields.source)))
        else {
            return;
        };
        self.at = next;
        let sizes = self.sizes(fields.source);
        let (source, result) = (self.placement(fields.source), self.placement(self.rw.result(op)));
        self.unless_empty(&sizes, |guard| {
            for (group, stride) in fields.groups.iter().zip(&result.strides) {
                for (position, &dim) in group.iter().enumerate() {
                    let inner = group[position + 1..].iter().map(|&inner| &sizes[inner]);
                    let expected = guard.product(inner.chain([stride]));
                    let message = format_args!(
                        "dimension {dim} has stride {{0}}, but needs stride {{1}} to be collapsed"
                    );
                    guard.unless_empty(&[&sizes[dim] - 1], |guard| {
                        guard.equal(&source.strides[dim], &expected, message)
                    });
                }
            }
        });
    }

    pub(super) fn reinterpretation(&mut self, op: OpId, fields: &memref::ReinterpretCast) {
        let (ty, sizes) =
            (self.rw.ty(self.rw.result(op)).clone(), self.all_of(&fields.slice.sizes));
        let found = Placement {
            offset: self.of(fields.slice.offsets[0]),
            strides: self.all_of(&fields.slice.strides),
        };
        self.valid_sizes(&sizes, ty.element_bytes() as i64);
        self.static_sizes(&sizes, &ty);
        self.claimed_layout(&found, &sizes, &ty);
        let available = self.root_elements(fields.source);
        self.reach(found, &sizes, &available);
    }

    /// How many elements from the start of its root a view of `source` may reach.
    fn root_elements(&mut self, source: Value) -> Linear {
        let root = root_of(self.rw, source);
        let ty = self.rw.ty(root);
        if is_identity(ty)
            && self.is_whole_buffer(root)
            && !self.has_moved_root(source)
            && let Some(count) = ty.element_count()
        {
            return count.into();
        }
        let bytes = self.rw.ty(source).element_bytes() as i64;
        let facts = self.here().create(veclift::Root { source }, &[Type::INDEX, Type::I1]);
        let count = self.rw.div(self.rw.result(facts), bytes.max(1));
        self.of(count)
    }

    fn is_whole_buffer(&self, memref: Value) -> bool {
        let source = self.rw.defining_op(memref).map(|op| self.rw.op(op));
        matches!(source, Some(Op::Alloc(_) | Op::Alloca(_) | Op::GetGlobal(_)))
    }

    /// Whether a view on the way from the root starts a root of its own.
    fn has_moved_root(&self, view: Value) -> bool {
        let mut views = std::iter::successors(Some(view), |&view| self.rw.view_source(view));
        views.any(|view| {
            matches!(
                self.rw.defining_op(view).map(|op| self.rw.op(op)),
                Some(Op::View(_) | Op::TypeCast(_) | Op::MemRefReshape(_))
            )
        })
    }

    pub(super) fn view_of_bytes(&mut self, op: OpId, fields: &memref::View) {
        let (ty, mut sizes) = self.result_sizes(op, &fields.sizes);
        self.valid_sizes(&sizes, ty.element_bytes() as i64);
        sizes.push((ty.element_bytes() as i64).into());
        let (bytes, available) = (self.product(&sizes), self.size(fields.source, 0));
        let message =
            format_args!("a view of {{2}} bytes at byte {{0}} does not fit a buffer of {{1}}");
        let shift = self.indices.wrapped(self.rw, fields.byte_shift);
        // Nothing touches the padding after the last row, so it need not be there.
        match ty.element_rows().map_or(0, Rows::padding) as i64 {
            0 => self.within(shift.into(), &bytes, &available, message),
            padding => self.unless_empty(&sizes, |guard| {
                guard.within(shift.into(), &(bytes - padding), &available, message)
            }),
        }
        if ty.element().as_scalar().is_some_and(Scalar::has_spare_bits) {
            self.unpack_accesses(op, fields);
        }
    }

    /// The base buffer has one element, which must exist if anything may load it.
    pub(super) fn base_buffer(&mut self, op: OpId, source: Value) {
        let is_harmless = |user| {
            matches!(
                self.rw.op(user),
                Op::ReinterpretCast(_)
                    | Op::Dealloc(_)
                    | Op::ExtractAlignedPointer(_)
                    | Op::Root(_)
            )
        };
        if !self.rw.users(self.rw.result(op)).all(is_harmless) {
            let available = self.root_elements(source);
            self.positive(
                &available,
                format_args!("the base of an empty buffer, or of one with gaps, has no element"),
            );
        }
    }

    pub(super) fn alignment(&mut self, fields: &memref::AssumeAlignment) {
        let (source, alignment) = (fields.source, fields.alignment);
        if self.is_whole_buffer(source) && is_identity(self.rw.ty(source)) {
            // No code relies on the claim, and where its own buffers lie is the compiler's choice.
            return;
        }
        let root = self.here().value(memref::ExtractAlignedPointer { source }, Type::INDEX);
        let (offset, sizes) = (self.placement(source).offset, self.sizes(source));
        let address = self.of(root).plus(self.rw.ty(source).element_bytes() as i64, &offset);
        self.unless_empty(&sizes, |guard| {
            guard.check(
                &[&address],
                format_args!("the view is not aligned to {alignment} bytes"),
                |rw, v| {
                    let low_bits = rw.index(alignment.wrapping_sub(1));
                    let excess = rw.arith(ArithOp::AndI, &[v[0], low_bits]);
                    rw.compare_indices(IntPredicate::Eq, excess, 0)
                },
            );
        });
    }
}

fn is_identity(ty: &Type) -> bool {
    ty.as_memref().is_some_and(|memref| match &memref.layout {
        Layout::Identity => true,
        Layout::Map(map) => map.is_identity(),
        Layout::Strided(_) => false,
    })
}

/// The verifier cannot tell whether a dynamic stride is the one that row-major order implies.
fn implies_dynamic_strides(ty: &Type) -> bool {
    is_identity(ty) && ty.shape().iter().skip(1).any(|&size| size == DYNAMIC)
}

fn claims_nothing(ty: &Type) -> bool {
    ty.strided() == Some(Strided::dynamic(ty.rank()))
}
