//! Loops, conditions and index arithmetic through affine maps.

use super::control::for_each_point;
use super::prelude::*;

impl Machine<'_> {
    pub(super) fn least(&self, map: &AffineMap, operands: &[Value]) -> Outcome<i64> {
        Ok(self.apply_map(map, operands)?.into_iter().fold(i64::MAX, i64::min))
    }

    pub(super) fn greatest(&self, map: &AffineMap, operands: &[Value]) -> Outcome<i64> {
        Ok(self.apply_map(map, operands)?.into_iter().fold(i64::MIN, i64::max))
    }

    pub(super) fn affine_for(&mut self, op: OpId, fields: &affine::For) -> Outcome<Datums> {
        let lower = self.greatest(&fields.lower, &fields.lower_operands)?;
        let upper = self.least(&fields.upper, &fields.upper_operands)?;
        let bounds = [lower, upper, fields.step].map(i128::from);
        self.counted_loop(op, Scalar::Index, bounds, &fields.inits)
    }

    pub(super) fn affine_if(&mut self, op: OpId, fields: &affine::If) -> Outcome<Datums> {
        let results = self.apply_map(&fields.set.constraints, &fields.operands)?;
        let holds = |(&result, &exact): (&i64, &bool)| result == 0 || result > 0 && !exact;
        let inside = results.iter().zip(&fields.set.is_equality).all(holds);
        self.run_region(op, usize::from(!inside), Datums::new())
    }

    pub(super) fn affine_parallel(
        &mut self,
        op: OpId,
        fields: &affine::Parallel,
    ) -> Outcome<Datums> {
        let lower = fields.lower.iter().map(|map| self.greatest(map, &fields.lower_operands));
        let upper = fields.upper.iter().map(|map| self.least(map, &fields.upper_operands));
        let (lower, upper) =
            (lower.collect::<Outcome<Shape>>()?, upper.collect::<Outcome<Shape>>()?);
        let kinds: Vec<_> = fields.reductions.iter().map(|&kind| kind.combining_kind()).collect();
        let start = |(kind, &result): (&AtomicKind, &Value)| kind.start(self.module.scalar(result));
        let mut totals: Vec<_> =
            fields.reductions.iter().zip(self.module.results(op)).map(start).collect();
        for_each_point([&lower, &upper, &fields.steps], |point| {
            for ((total, kind), value) in
                totals.iter_mut().zip(&kinds).zip(self.run_region(op, 0, point)?)
            {
                let value = value.number()?;
                *total = kind.map_or(value, |kind| eval::combine(kind, *total, value));
            }
            Ok(())
        })?;
        Ok(totals.into_iter().map(Datum::from).collect())
    }

    pub(super) fn linearize(&self, fields: &affine::Linearize) -> Outcome<Datum> {
        let (indices, basis) = (self.indices(&fields.indices)?, self.indices(&fields.basis)?);
        let inner = &basis[basis.len() + 1 - indices.len()..];
        let step = |sum: i64, (&index, &size)| sum.wrapping_mul(size).wrapping_add(index);
        Ok(indices[1..].iter().zip(inner).fold(indices[0], step).into())
    }

    pub(super) fn delinearize(&self, op: OpId, fields: &affine::Delinearize) -> Outcome<Datums> {
        let (mut rest, basis) = (self.index(fields.index)?, self.indices(&fields.basis)?);
        let mut indices = Datums::new();
        for &size in basis.iter().rev().take(self.module.results(op).len() - 1) {
            ensure!(size > 0, "the basis {size} must be positive");
            indices.push(rest.rem_euclid(size).into());
            rest = rest.div_euclid(size);
        }
        indices.push(rest.into());
        indices.reverse();
        Ok(indices)
    }
}
