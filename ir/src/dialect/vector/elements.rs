//! Vectors from scalars and back.

use super::*;
use crate::dialect::prelude::*;

op_struct! {
    /// Repeats along new leading dimensions and along those of size 1.
    pub struct Broadcast = "vector.broadcast" {
        pub source: Value,
    }
    syntax "$source $attrs : $type(source) to $result"
}

impl Definition for Broadcast {
    fn verify(&self, v: &Verifier) -> Result<()> {
        let (from, to) = (v.ty(self.source), rules::vector_result(v)?);
        let mut sizes = from.shape().iter().rev().zip(to.shape().iter().rev());
        ensure!(
            v,
            (from.is_scalar() || from.is_vector())
                && from.rank() <= to.rank()
                && sizes.all(|(from, to)| from == to || *from == 1),
            "`{from}` cannot be broadcast to `{to}`"
        );
        v.same_element(from, to)
    }

    simplify!(folds: [of_broadcast, of_constant]);
}

impl Broadcast {
    fn of_broadcast(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        if rw.ty(self.source) == ty {
            return Some(self.source);
        }
        let source = rw.defined_by::<Self>(self.source)?.source;
        Some(rw.broadcast(source, ty.shape()))
    }

    fn of_constant(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        uniform(rw, self.source, ty)
    }
}

op_struct! {
    /// 0, 1, 2 and so on, as indices.
    pub struct Step = "vector.step" {}
    syntax "$attrs : $result"
}

impl Definition for Step {
    fn verify(&self, v: &Verifier) -> Result<()> {
        let ty = rules::vector_result(v)?;
        let is_list = ty.rank() == 1 && ty.element() == Type::INDEX;
        ensure!(v, is_list, "expected a 1-D vector of index, found `{ty}`");
        Ok(())
    }
}

op_struct! {
    /// The given lanes in row-major order.
    pub struct FromElements = "vector.from_elements" {
        pub elements: Values,
    }
    syntax "$elements $attrs : $result"
}

impl Definition for FromElements {
    fn verify(&self, v: &Verifier) -> Result<()> {
        let (ty, count) = (rules::vector_result(v)?, self.elements.len() as i64);
        ensure!(v, ty.element_count() == Some(count), "{count} elements do not make a `{ty}`");
        self.elements.iter().try_for_each(|&lane| v.same("an element", v.ty(lane), &ty.element()))
    }

    simplify!(folds: [of_equal_lanes, of_constants, of_whole_vector]);
}

impl FromElements {
    fn of_equal_lanes(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let &first = self.elements.first()?;
        self.elements.iter().all(|&lane| lane == first).then(|| rw.broadcast(first, ty.shape()))
    }

    fn of_constants(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let lanes: Option<Vec<_>> = self.elements.iter().map(|&lane| rw.constant(lane)).collect();
        Some(rw.dense(Dense::from_numbers(ty.clone(), &lanes?)))
    }

    fn of_whole_vector(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let (source, _) = origin_of_lane(rw, *self.elements.first()?)?;
        require(rw.ty(source).element_count() == ty.element_count())?;
        let in_place = |(&lane, number)| origin_of_lane(rw, lane) == Some((source, number));
        self.elements.iter().zip(0..).all(in_place).then(|| build::reshape(rw, source, ty))
    }
}

/// The vector that a scalar was taken from, and the number of its lane.
fn origin_of_lane(module: &Module, scalar: Value) -> Option<(Value, i64)> {
    let Def::Result(op, number) = module.def(scalar) else { return None };
    match module.op(op) {
        Op::ToElements(all) => Some((all.source, number as i64)),
        Op::VectorExtract(Extract { source, position }) => {
            Some((*source, lane_number(module.ty(*source).shape(), &static_position(position)?)))
        }
        _ => None,
    }
}

op_struct! {
    /// Every lane in row-major order.
    pub struct ToElements = "vector.to_elements" {
        pub source: Value,
    }
    syntax "$source $attrs : $type(source)"
}

impl Definition for ToElements {
    fn finish(&mut self, p: &mut Parser) -> Result<()> {
        let ty = p.rw.ty(self.source).clone();
        if ty.is_vector() && ty.check_limits().is_ok() {
            // A short line makes many values here, so the text's length is no bound on them.
            let (lanes, limit) = (ty.element_count().unwrap_or(0), limits::MAX_UNROLLED_OPS);
            if lanes > 64 && p.rw.value_count() + lanes as usize > limit {
                return Err(p.op_error(format!("the program is past the limit of {limit} values")));
            }
            (0..lanes).for_each(|_| p.infer(ty.element()));
        }
        Ok(())
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let vector = rules::vector(v, self.source)?;
        let count = v.ty(self.source).element_count().unwrap_or(0);
        v.expect_results(&vec![vector.element.into(); count as usize])
    }

    simplify!(rewrites: [of_known_lanes]);
}

impl ToElements {
    fn of_known_lanes(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let lanes = match rw.op(rw.defining_op(self.source)?) {
            Op::VectorFromElements(from) => from.elements.clone(),
            Op::Broadcast(Broadcast { source }) if rw.ty(*source).is_scalar() => {
                Values::from_elem(*source, rw.results(op).len())
            }
            _ => rw.constant_dense(self.source)?.clone().iter().map(|n| rw.number(n)).collect(),
        };
        replace(rw, op, &lanes)
    }
}
