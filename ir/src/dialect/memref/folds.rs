//! The folds of memref ops.

use super::*;
use crate::dialect::prelude::*;
use crate::dialect::sizes;

impl Dim {
    pub(super) fn of_known_size(&self, rw: &mut Rewriter, _: &Type) -> Option<Value> {
        sizes::fold_dim(rw, self.source, self.index)
    }
}

impl Rank {
    pub(super) fn of_ranked(&self, rw: &mut Rewriter, _: &Type) -> Option<Value> {
        sizes::fold_rank(rw, self.source)
    }
}

impl ExtractStridedMetadata {
    pub(super) fn of_static_layout(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        if let Some(source) = before_forgetful_cast(rw, self.source) {
            return set_fields(rw, op, Self { source });
        }
        let (ty, layout) = (rw.ty(self.source), rw.ty(self.source).strided()?);
        let numbers = [&[layout.offset], ty.shape(), &layout.strides].concat();
        let results = rw.results(op)[1..].iter().copied().zip(numbers);
        let known: Vec<_> =
            results.filter(|&(result, number)| number != DYNAMIC && rw.is_used(result)).collect();
        for &(result, number) in &known {
            let constant = rw.index(number);
            rw.replace_value(result, constant);
        }
        require(!known.is_empty())
    }
}

impl Cast {
    pub(super) fn of_cast(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        if rw.ty(self.source) == ty {
            return Some(self.source);
        }
        let first = rw.defined_by::<Self>(self.source)?.source;
        let from = rw.ty(first);
        let is_valid = from == ty || implies(from, ty) || from.is_ranked() && !ty.is_ranked();
        is_valid.then(|| cast_to(rw, first, ty))
    }
}

impl Alloc {
    pub(super) fn with_constants(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let sizes = with_static_sizes(rw, op, &self.sizes)?;
        set_fields(rw, op, Self { sizes, ..self.clone() })
    }

    pub(super) fn that_is_only_freed(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let free = rw.sole_user(rw.result(op)).filter(|&user| rw.is::<Dealloc>(user))?;
        rw.erase(free);
        rw.erase(op);
        Some(())
    }
}

impl Alloca {
    pub(super) fn with_constants(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let sizes = with_static_sizes(rw, op, &self.sizes)?;
        set_fields(rw, op, Self { sizes, ..self.clone() })
    }
}

/// Puts the constant sizes of a new row-major buffer into its type, and gives the others.
fn with_static_sizes(rw: &mut Rewriter, op: OpId, sizes: &[Value]) -> Option<Values> {
    let buffer = rw.result(op);
    require(rw.ty(buffer).as_memref()?.layout == Layout::Identity)?;
    let (ty, sizes) = more_static_shape(rw, rw.ty(buffer), sizes)?;
    retype(rw, buffer, ty);
    Some(sizes)
}

impl Copy {
    pub(super) fn onto_itself(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        require(self.source == self.dest)?;
        replace(rw, op, &[])
    }

    pub(super) fn without_casts(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let [source, dest] =
            [self.source, self.dest].map(|side| before_forgetful_cast(rw, side).unwrap_or(side));
        let new = Self { source, dest };
        require(new != *self && may_be_equal(rw.ty(source).shape(), rw.ty(dest).shape()))?;
        set_fields(rw, op, new)
    }
}

impl SubView {
    /// Makes constants static and skips a cast of the source, with a type that shows both.
    pub(super) fn with_constants(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let (result, uncast) = (rw.result(op), before_forgetful_cast(rw, self.source));
        let slice =
            more_static_slice(rw, &self.slice, result, rw.ty(result)).map(|(slice, _)| slice);
        require(slice.is_some() || uncast.is_some())?;
        let new = Self {
            source: uncast.unwrap_or(self.source),
            slice: slice.unwrap_or_else(|| self.slice.clone()),
        };
        let ty = new.type_keeping(rw, &self.slice.kept_dims(rw.ty(result).shape())?)?;
        require(may_fit(&new.slice, rw.ty(new.source).shape()) && implies(&ty, rw.ty(result)))?;
        retype(rw, result, ty);
        set_fields(rw, op, new)
    }

    fn type_keeping(&self, module: &Module, kept: &[usize]) -> Option<Type> {
        let source = module.ty(self.source);
        let layout = Layout::Strided(layout::of_window(&source.strided()?, &self.slice, kept));
        let shape = kept.iter().map(|&dim| self.slice.sizes[dim].in_type()).collect();
        Some(Type::MemRef(MemRefType { shape, layout, ..source.as_memref()?.clone() }.into()))
    }

    pub(super) fn of_everything(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        require(is_whole(rw, &self.slice, self.source) && implies(rw.ty(self.source), ty))?;
        Some(cast_to(rw, self.source, ty))
    }
}

impl CollapseShape {
    pub(super) fn of_expansion(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let inner =
            rw.defined_by::<ExpandShape>(self.source).filter(|inner| inner.groups == self.groups);
        [Some(self.source), inner.map(|inner| inner.source)]
            .into_iter()
            .flatten()
            .find(|&value| rw.ty(value) == ty)
    }
}

impl ExpandShape {
    pub(super) fn of_collapse(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let inner =
            rw.defined_by::<CollapseShape>(self.source).filter(|_| ty.element_count().is_some());
        [Some(self.source), inner.map(|inner| inner.source)]
            .into_iter()
            .flatten()
            .find(|&value| rw.ty(value) == ty)
    }
}
