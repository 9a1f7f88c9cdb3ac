//! Replacing a part of a vector.

use super::*;
use crate::dialect::prelude::*;

op_struct! {
    /// `dest` with the part at leading indices replaced.
    pub struct Insert = "vector.insert" {
        pub value: Value,
        pub dest: Value,
        /// -1 is poison.
        pub position: Vec<Mixed> = "static_position",
    }
    syntax "$value, $dest[$position] $attrs : $type(value) into $type(dest) => $type(dest)"
}

impl Definition for Insert {
    fn verify(&self, v: &Verifier) -> Result<()> {
        let dest = rules::vector(v, self.dest)?;
        rules::position_in(v, &self.position, v.ty(self.dest))?;
        let part = build::vector_or_scalar(&dest.shape[self.position.len()..], dest.element);
        v.same("the inserted value", v.ty(self.value), &part)?;
        v.expect_result(v.ty(self.dest))
    }

    simplify!(rewrites: [with_constant_position, over_insert], folds: [of_everything, of_same_part, of_constants]);
}

impl Insert {
    fn with_constant_position(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let position = more_static_position(rw, &self.position, self.dest)?;
        set_fields(rw, op, Self { position, ..*self })
    }

    fn over_insert(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let earlier = rw.defined_by::<Self>(self.dest)?;
        require(earlier.position.starts_with(&self.position))?;
        set_fields(rw, op, Self { dest: earlier.dest, ..self.clone() })
    }

    fn of_everything(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        if self.position.contains(&Mixed::Static(-1)) {
            return Some(build::poison(rw, ty));
        }
        require(rw.ty(self.value).element_count() == ty.element_count())?;
        Some(rw.broadcast(self.value, ty.shape()))
    }

    fn of_same_part(&self, rw: &mut Rewriter, _: &Type) -> Option<Value> {
        let is_same = match rw.defined_by::<Extract>(self.value) {
            Some(part) => part.source == self.dest && part.position == self.position,
            None => rw.defined_by::<Broadcast>(self.dest)?.source == self.value,
        };
        is_same.then_some(self.dest)
    }

    fn of_constants(&self, rw: &mut Rewriter, _: &Type) -> Option<Value> {
        insert_constant(rw, self.value, self.dest, &static_position(&self.position)?)
    }
}

/// Folds the insertion of one constant into another, at `offsets` along the leading dimensions.
pub(super) fn insert_constant(
    rw: &mut Rewriter,
    value: Value,
    dest: Value,
    offsets: &[i64],
) -> Option<Value> {
    let (outer, splat) = (rw.constant_dense(dest)?, rw.constant_splat(value));
    if splat.is_some() && splat == outer.as_splat() {
        return Some(dest);
    }
    let inner = rw.constant_dense(value);
    // Each insert of a chain copies the whole constant, so only a small one is worth it.
    require((splat.is_some() || inner.is_some()) && outer.ty().element_count()? <= 256)?;
    let (shape, rank) = (rw.ty(value).shape(), outer.ty().rank());
    let leading = rank - shape.len();
    let folded = tabulate(outer.ty(), |at| {
        let shifted: Shape =
            (0..rank).map(|dim| at[dim] - offsets.get(dim).unwrap_or(&0)).collect();
        let sizes = std::iter::repeat_n(&1, leading).chain(shape);
        let is_inside = shifted.iter().zip(sizes).all(|(index, &size)| (0..size).contains(index));
        let inserted = || splat.or_else(|| Some(lane_of(inner?, &shifted[leading..])));
        is_inside.then(inserted).flatten().unwrap_or_else(|| lane_of(outer, at))
    })?;
    Some(rw.dense(folded))
}
