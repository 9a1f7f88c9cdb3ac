//! Loads and stores at computed positions.

use super::*;
use crate::dialect::prelude::*;

op_struct! {
    /// Loads each active lane from its own position.
    pub struct Gather = "vector.gather" {
        pub base: Value,
        pub indices: Values,
        /// A vector of element distances from `indices`.
        pub offsets: Value,
        pub mask: Value,
        pub pass_thru: Value,
    }
    syntax "$base[$indices] [$offsets], $mask, $pass_thru $attrs : $type(base), $type(offsets), $type(mask), $type(pass_thru) into $result"
}

impl Definition for Gather {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.base));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let base = rules::indexed(v, self.base, &self.indices)?;
        verify_lanes(v, base, self.offsets, self.mask, self.pass_thru)?;
        v.expect_result(v.ty(self.pass_thru))
    }

    simplify!(folds: [of_nothing, of_consecutive]);
}

impl Gather {
    fn of_nothing(&self, rw: &mut Rewriter, _: &Type) -> Option<Value> {
        (!uniform_mask(rw, self.mask)?).then_some(self.pass_thru)
    }

    fn of_consecutive(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        require(is_consecutive(rw, self.base, self.offsets, ty))?;
        let Self { base: source, indices, mask, pass_thru, .. } = self.clone();
        let (map, in_bounds) = (AffineMap::identity(1), InBounds::from_elem(true, 1));
        let padding = rw.number(Number::zero(ty.scalar()?));
        let read = rw.value(
            TransferRead { source, indices, padding, mask: Some(mask), map, in_bounds },
            ty.clone(),
        );
        Some(rw.select(mask, read, pass_thru))
    }
}

op_struct! {
    /// Stores each active lane at its own position.
    pub struct Scatter = "vector.scatter" {
        pub base: Value,
        pub indices: Values,
        pub offsets: Value,
        pub mask: Value,
        pub value: Value,
    }
    syntax "$base[$indices] [$offsets], $mask, $value $attrs : $type(base), $type(offsets), $type(mask), $type(value)$arrow"
}

impl Definition for Scatter {
    destination!(base);

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Write(self.base));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let base = rules::indexed(v, self.base, &self.indices)?;
        verify_lanes(v, base, self.offsets, self.mask, self.value)?;
        rules::updates(v, self.base)
    }

    simplify!(rewrites: [of_nothing, of_consecutive]);
}

impl Scatter {
    fn of_nothing(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        require(!uniform_mask(rw, self.mask)?)?;
        replace(rw, op, &[self.base][..rw.results(op).len()])
    }

    fn of_consecutive(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        require(is_consecutive(rw, self.base, self.offsets, rw.ty(self.value)))?;
        let Self { base: dest, indices, mask, value: vector, .. } = self.clone();
        let (map, in_bounds) = (AffineMap::identity(1), InBounds::from_elem(true, 1));
        set_fields(
            rw,
            op,
            TransferWrite { vector, dest, indices, mask: Some(mask), map, in_bounds },
        )
    }
}

fn verify_lanes(
    v: &Verifier,
    base: &Type,
    offsets: Value,
    mask: Value,
    lanes: Value,
) -> Result<()> {
    let (shape, at) = (&rules::ranked_vector(v, lanes)?.shape, rules::vector(v, offsets)?);
    ensure!(
        v,
        at.shape == *shape && at.element.is_integer(),
        "expected an integer offset for each lane of {}, found {}",
        v.ty(lanes),
        v.ty(offsets)
    );
    rules::mask_of_shape(v, mask, shape)?;
    v.same_element(base, v.ty(lanes))
}

/// Whether the offsets count up from 0 in a 1-D array. In more dimensions they may cross rows.
fn is_consecutive(module: &Module, base: Value, offsets: Value, vector: &Type) -> bool {
    let counts_up = |dense: &Dense| dense.iter().zip(0..).all(|(offset, at)| offset.signed() == at);
    let base = module.ty(base);
    (base.rank(), vector.rank()) == (1, 1)
        && (base.is_tensor() || is_contiguous_access(base, vector))
        && (module.defined_by::<Step>(offsets).is_some()
            || module.constant_dense(offsets).is_some_and(counts_up))
}
