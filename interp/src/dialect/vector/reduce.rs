//! Products, reductions and scans. Lanes are combined in row-major order.

use veclift_ir::dialect::arith::ArithOp;

use crate::dialect::arith::apply;
use crate::dialect::prelude::*;
use crate::dialect::sums::converted;

impl Machine<'_> {
    /// The type in which this many lanes of type `ty` are combined.
    fn running_type(&self, kind: CombiningKind, ty: Scalar, terms: i64) -> Scalar {
        if kind == CombiningKind::Add { self.sum_type(ty, terms) } else { ty }
    }

    /// Combines `term` of each active point below `extents` into the lane of `acc` at `map`.
    fn accumulate(
        &self,
        acc: Value,
        kind: CombiningKind,
        (extents, map): (&[i64], &AffineMap),
        mut term: impl FnMut(&[i64]) -> Outcome<Number>,
    ) -> Outcome<Datum> {
        let (initial, ty) = (self.get(acc)?, self.module.ty(acc));
        let scalar = self.module.scalar(acc);
        let terms = extents.iter().product::<i64>() / ty.shape().iter().product::<i64>();
        let wide = self.running_type(kind, scalar, terms);
        let totals = self
            .memory
            .generate(ty.shape(), wide, |lane| Ok(converted(initial.lane(lane), wide)))?;
        let by_point = indexed_by_point(&totals, map);
        for_each_index(extents, |point| {
            if self.is_active(point) {
                let position = by_point.position(point);
                totals.set_number(
                    position,
                    eval::combine(kind, totals.number(position), converted(term(point)?, wide)),
                );
            }
            Ok(())
        })?;
        let totals = self
            .memory
            .generate(ty.shape(), scalar, |lane| Ok(converted(totals.at(lane), scalar)))?;
        Ok(if ty.is_scalar() { totals.number(0).into() } else { totals.into() })
    }

    pub(super) fn contract(&self, fields: &vector::Contract) -> Outcome<Datum> {
        let lhs = indexed_by_point(&*self.array(fields.lhs)?, &fields.maps[0]);
        let rhs = indexed_by_point(&*self.array(fields.rhs)?, &fields.maps[1]);
        let extents: Shape = lhs.shape.iter().zip(&rhs.shape).map(|(&a, &b)| a.max(b)).collect();
        let ty = self.running_type(fields.kind, self.module.scalar(fields.acc), 0);
        let widen = |x: Number| {
            if x.ty().is_float() {
                Number::float(ty, x.to_f64())
            } else {
                Number::int(ty, x.signed())
            }
        };
        self.accumulate(fields.acc, fields.kind, (&extents, &fields.maps[2]), |point| {
            Ok(eval::combine(CombiningKind::Mul, widen(lhs.at(point)), widen(rhs.at(point))))
        })
    }

    pub(super) fn multi_reduction(&self, fields: &vector::MultiReduction) -> Outcome<Datum> {
        let source = self.array(fields.source)?;
        let rank = source.shape.len();
        let kept = AffineMap::projection(
            rank,
            (0..rank).filter(|&dim| !fields.dims.contains(&(dim as i64))),
        );
        self.accumulate(fields.acc, fields.kind, (&source.shape, &kept), |point| {
            Ok(source.at(point))
        })
    }

    pub(super) fn reduction(&self, fields: &vector::Reduction) -> Outcome<Datum> {
        let source = self.array(fields.vector)?;
        // It goes in order, however long it is.
        let wide = self.running_type(fields.kind, source.element.scalar, 0);
        let mut total = match fields.acc {
            Some(acc) => converted(self.number(acc)?, wide),
            None => fields.kind.neutral(wide),
        };
        for_each_index(&source.shape, |lane| {
            if self.is_active(lane) {
                total = eval::combine(fields.kind, total, converted(source.at(lane), wide));
            } else if fields.kind == CombiningKind::Add && fields.acc.is_none() {
                // A sum of no lanes is +0, so a lane that is off counts as that.
                total = eval::combine(fields.kind, total, Number::zero(total.ty()));
            }
            Ok(())
        })?;
        Ok(converted(total, source.element.scalar).into())
    }

    pub(super) fn outer_product(&self, op: OpId, fields: &vector::OuterProduct) -> Outcome<Datum> {
        let (lhs, rhs) = (self.array(fields.lhs)?, self.get(fields.rhs)?);
        let (acc, ty) = (self.optional_array(fields.acc)?, lhs.element.scalar);
        self.vector(op, |lane| {
            let (a, b) = (lhs.at(&lane[..1]), rhs.lane(&lane[1..]));
            let product = eval::combine(CombiningKind::Mul, a, b);
            match acc.as_ref().map(|acc| acc.at(lane)) {
                None => Ok(product),
                Some(acc) if !self.is_active(lane) => Ok(acc),
                Some(acc) if fields.kind.op(ty) == ArithOp::AddF => {
                    apply(ArithOp::Fma, &[a, b, acc], ty)
                }
                Some(acc) => Ok(eval::combine(fields.kind, product, acc)),
            }
        })
    }

    /// Only an exclusive scan starts from the initial value.
    pub(in crate::dialect) fn scan(&self, fields: &vector::Scan) -> Outcome<Datums> {
        let (source, initial) = (self.array(fields.source)?, self.array(fields.initial)?);
        let (running, last) = (self.memory.copy(&source)?, self.memory.copy(&initial)?);
        let order = (0..source.shape.len()).filter(|&dim| dim != fields.dim).chain([fields.dim]);
        let [rows, dest] = [&*source, &running].map(|view| view.select_dims(order.clone()));
        for_each_index(&initial.shape, |index| {
            let (mut terms, dest) = (rows.inner(index).numbers(), dest.inner(index));
            if !fields.inclusive {
                terms.pop();
                terms.insert(0, initial.at(index));
            }
            let mut total = fields.kind.neutral(source.element.scalar);
            for (at, term) in (0..).zip(terms) {
                total = eval::combine(fields.kind, total, term);
                dest.set_number(dest.position(&[at]), total);
            }
            last.set_number(last.position(index), total);
            Ok(())
        })?;
        Ok([running.into(), last.into()].into())
    }
}

/// A vector seen through a projected permutation. The dimensions that it lacks have size 1.
fn indexed_by_point(vector: &View, map: &AffineMap) -> View {
    let along =
        |dim| map.position_of(dim).map_or((1, 0), |at| (vector.shape[at], vector.strides[at]));
    let (shape, strides) = (0..map.dims()).map(along).unzip();
    vector.with_layout(vector.offset, shape, strides)
}
