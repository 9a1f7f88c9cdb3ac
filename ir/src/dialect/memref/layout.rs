//! The layouts of views, as far as the types tell. Passes trust what a view's type states.

use crate::dialect::prelude::*;

/// Like [`static_product`], but zero times anything is known.
fn product(a: i64, b: i64) -> i64 {
    if a == 0 || b == 0 { 0 } else { static_product(a, b) }
}

pub(super) fn of_window(source: &Strided, slice: &Slice, kept: &[usize]) -> Strided {
    let shifts =
        slice.offsets.iter().zip(&source.strides).map(|(at, &by)| product(at.in_type(), by));
    let stride = |&dim: &usize| product(source.strides[dim], slice.strides[dim].in_type());
    Strided {
        offset: shifts.fold(source.offset, static_sum),
        strides: kept.iter().map(stride).collect(),
    }
}

pub(super) fn of_expansion(source: &Strided, groups: &[Group], shape: &[i64]) -> Strided {
    let mut strides = Shape::from_elem(1, shape.len());
    for (group, &innermost) in groups.iter().zip(&source.strides) {
        group.iter().rfold(innermost, |stride, &dim| {
            strides[dim] = stride;
            product(stride, shape[dim])
        });
    }
    Strided { offset: source.offset, strides }
}

/// None if the types show that a group has gaps.
pub(super) fn of_collapse(source: &Strided, groups: &[Group], shape: &[i64]) -> Option<Strided> {
    let stride = |group: &Group| {
        let mut dims = group.iter().rev().copied().filter(|&dim| shape[dim] != 1);
        let Some(innermost) = dims.next() else { return Some(DYNAMIC) };
        let mut expected = static_product(source.strides[innermost], shape[innermost]);
        for dim in dims {
            // A dynamic size may be 1, and its stride without meaning.
            if shape[dim] != DYNAMIC && !may_agree(source.strides[dim], expected) {
                return None;
            }
            expected = static_product(expected, shape[dim]);
        }
        Some(source.strides[innermost])
    };
    Some(Strided {
        offset: source.offset,
        strides: groups.iter().map(stride).collect::<Option<_>>()?,
    })
}

impl Verifier<'_> {
    pub(super) fn strided(&self, ty: &Type) -> Result<Strided> {
        ty.strided().ok_or_else(|| self.error(format!("expected a strided memref, found `{ty}`")))
    }

    /// Checks that the layout in a view's type says nothing but what is `known`.
    pub(super) fn view_layout(&self, view: &Type, known: &Strided) -> Result<()> {
        let stated = self.strided(view)?;
        let holds = |stated: i64, known: i64| stated == known || stated == DYNAMIC;
        let mut dims = stated.strides.iter().zip(&known.strides).zip(view.shape());
        let strides_hold = dims.all(|((&stated, &known), &size)| size == 1 || holds(stated, known));
        let agrees =
            view.shape().contains(&0) || (strides_hold && holds(stated.offset, known.offset));
        ensure!(self, agrees, "expected the layout {known}, found `{view}`");
        Ok(())
    }

    pub(super) fn row_major(&self, ty: &Type) -> Result<()> {
        let is_plain = ty.as_memref().is_none_or(|memref| memref.layout == Layout::Identity);
        ensure!(self, is_plain, "expected a memref without a layout, found `{ty}`");
        Ok(())
    }
}
