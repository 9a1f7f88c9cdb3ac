//! Masks.

use super::*;
use crate::dialect::prelude::*;

op_struct! {
    /// True where every index is below its bound.
    pub struct CreateMask = "vector.create_mask" {
        pub bounds: Values,
    }
    syntax "$bounds $attrs : $result"
}

impl Definition for CreateMask {
    fn verify(&self, v: &Verifier) -> Result<()> {
        v.index(&self.bounds)?;
        bounded_shape(v, self.bounds.len()).map(drop)
    }

    simplify!(folds: [of_constants]);
}

impl CreateMask {
    fn of_constants(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        if self.bounds.iter().any(|&bound| rw.known(bound).is_some_and(|bound| bound <= 0)) {
            return Some(rw.splat(ty, Number::bool(false)));
        }
        let sizes = ty.shape().iter().chain(&[1]);
        let clamped = |(&bound, &size): (&Value, &i64)| Some(rw.known(bound)?.min(size));
        let bounds = self.bounds.iter().zip(sizes).map(clamped).collect::<Option<_>>()?;
        Some(rw.value(ConstantMask { bounds }, ty.clone()))
    }
}

op_struct! {
    /// True where every index is below its bound.
    pub struct ConstantMask = "vector.constant_mask" {
        pub bounds: Shape = "mask_dim_sizes",
    }
    syntax "[$bounds] $attrs : $result"
}

impl Definition for ConstantMask {
    fn verify(&self, v: &Verifier) -> Result<()> {
        let (shape, bounds) = (bounded_shape(v, self.bounds.len())?, &self.bounds[..]);
        let fit = bounds.iter().zip(shape).all(|(bound, &size)| (0..=size).contains(bound));
        ensure!(v, fit, "the bounds {bounds:?} are outside the sizes {shape:?}");
        let is_empty = bounds.iter().all(|&bound| bound == 0);
        ensure!(v, is_empty || !bounds.contains(&0), "if one bound is 0, all must be");
        Ok(())
    }

    simplify!(folds: [of_all_or_nothing]);
}

impl ConstantMask {
    fn uniform(&self, ty: &Type) -> Option<bool> {
        let is_empty = self.bounds.contains(&0);
        (is_empty || self.bounds.starts_with(ty.shape())).then_some(!is_empty)
    }

    fn of_all_or_nothing(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        Some(rw.splat(ty, Number::bool(self.uniform(ty)?)))
    }
}

/// The sizes that a mask's bounds apply to. A 0-d mask has one bound.
fn bounded_shape<'a>(v: &'a Verifier, count: usize) -> Result<&'a [i64]> {
    let ty = rules::vector_result(v)?;
    ensure!(v, ty.element() == Type::I1, "expected a vector of i1, found `{ty}`");
    let shape = if ty.rank() == 0 { &[1] } else { ty.shape() };
    ensure!(v, count == shape.len(), "expected {} bounds for `{ty}`, found {count}", shape.len());
    Ok(shape)
}

/// The bound of each dimension, if `mask` is made from bounds. They may lie outside the sizes.
pub fn mask_bounds(module: &Module, mask: Value) -> Option<Vec<Mixed>> {
    require(module.ty(mask).rank() > 0)?;
    match module.op(module.defining_op(mask)?) {
        Op::CreateMask(mask) => Some(mask.bounds.iter().map(|&bound| bound.into()).collect()),
        Op::ConstantMask(mask) => Some(mask.bounds.iter().map(|&bound| bound.into()).collect()),
        _ => None,
    }
}

/// The value of every lane, if `mask` is known to be all true or all false.
pub fn uniform_mask(module: &Module, mask: Value) -> Option<bool> {
    match module.defined_by::<ConstantMask>(mask) {
        Some(constant) => constant.uniform(module.ty(mask)),
        None => module.constant_splat(mask).map(|lane| lane.bits() != 0),
    }
}

op_struct! {
    /// Applies a mask to the one op in its region.
    pub struct Mask = "vector.mask" {
        pub mask: Value,
        pub pass_thru: Option<Value>,
    }
}

impl Mask {
    /// The op that the `vector.mask` op `mask` applies to. It may have none, and only yield.
    pub fn masked_op(module: &Module, mask: OpId) -> Option<OpId> {
        module.previous(module.last_op(module.body(mask))?)
    }

    /// The shape of a mask for `op`, if that can be masked.
    pub fn shape_for(module: &Module, op: OpId) -> Option<Shape> {
        let shape = |value| Shape::from_slice(module.ty(value).shape());
        Some(match module.op(op) {
            Op::TransferRead(read) => {
                transfer_mask_shape(&read.map, &shape(*module.results(op).first()?))
            }
            Op::TransferWrite(write) => transfer_mask_shape(&write.map, &shape(write.vector)),
            Op::Contract(contract) => contract.extents(module),
            Op::OuterProduct(_) | Op::VectorGather(_) => shape(*module.results(op).first()?),
            Op::Reduction(reduction) => shape(reduction.vector),
            Op::MultiReduction(reduction) => shape(reduction.source),
            _ => return None,
        })
    }

    fn verify_masked(&self, v: &Verifier, masked: OpId) -> Result<()> {
        let (name, block) = (Module::op(v, masked).name(), v.body(v.op));
        ensure!(v, v.first_op(block) == Some(masked), "expected one op to mask, found several");
        ensure!(
            v,
            v.yielded(block) == v.results(masked),
            "expected the results of `{name}` to be yielded"
        );
        let shape = Self::shape_for(v, masked)
            .ok_or_else(|| v.error(format!("`{name}` cannot be masked")))?;
        rules::mask_of_shape(v, self.mask, &shape)
    }

    fn of_everything(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let is_full = uniform_mask(rw, self.mask) == Some(true);
        require(is_full || Self::masked_op(rw, op).is_none())?;
        let mut values = rw.inline_block(rw.body(op), &[], Cursor::Before(op));
        if let Some(pass_thru) = self.pass_thru.filter(|_| !is_full) {
            values[0] = rw.select(self.mask, values[0], pass_thru);
        }
        replace(rw, op, &values)
    }
}

impl Definition for Mask {
    fn destination(&self, module: &Module, op: OpId, position: usize) -> Option<Value> {
        module.destination(*module.results(Self::masked_op(module, op)?).get(position)?)
    }

    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        p.format(self, "$mask{, $pass_thru}")?;
        p.region(&[])?;
        p.format(self, "$attrs : $type(mask)$arrow")
    }

    fn finish(&mut self, p: &mut Parser) -> Result<()> {
        let block = p.op.regions.first().and_then(|region| region.first().copied());
        let last = block.and_then(|block| p.rw.last_op(block));
        let values = last.map(|last| p.rw.results(last).into()).unwrap_or_default();
        if !p.op.regions.is_empty() {
            p.ensure_terminator(Yield { values });
        }
        Ok(())
    }

    fn print(&self, p: &mut Printer) {
        p.format(self, "$mask{, $pass_thru} ");
        match Self::masked_op(p.module, p.op) {
            Some(masked) => {
                p.text("{ ");
                p.inline_op(masked);
                p.text(" }");
            }
            None => p.region(0, Show::Implicit),
        }
        p.format(self, " $attrs : $type(mask)$arrow");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let shape = &rules::ranked_vector(v, self.mask)?.shape;
        rules::mask_of_shape(v, self.mask, shape)?;
        v.yields::<Yield>(v.only_block(&[])?, &v.result_types())?;
        if let Some(pass_thru) = self.pass_thru {
            v.expect_result(v.ty(pass_thru))?;
            rules::mask_of_shape(v, self.mask, &rules::vector(v, pass_thru)?.shape)?;
        }
        Self::masked_op(v, v.op).map_or(Ok(()), |masked| self.verify_masked(v, masked))
    }

    simplify!(rewrites: [of_everything]);
}

op_struct! {
    /// Ends a mask's region.
    pub struct Yield = "vector.yield" {
        pub values: Values,
    }
    syntax "$attrs{ $values : $type(values)}"
}

impl Definition for Yield {
    fn is_terminator(&self) -> bool {
        true
    }
}
