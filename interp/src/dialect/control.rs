//! The `scf` and `cf` dialects. Parallel loops run in row-major order.

use super::prelude::*;

impl<'m> Machine<'m> {
    pub(super) fn for_loop(&mut self, op: OpId, fields: &scf::For) -> Outcome<Datums> {
        let bound = |value| {
            let number = self.number(value)?;
            Ok(if fields.unsigned { i128::from(number.bits()) } else { number.signed().into() })
        };
        let bounds = [bound(fields.lower)?, bound(fields.upper)?, bound(fields.step)?];
        self.counted_loop(op, self.module.scalar(fields.lower), bounds, &fields.inits)
    }

    pub(super) fn counted_loop(
        &mut self,
        op: OpId,
        ty: Scalar,
        [mut counter, upper, step]: [i128; 3],
        inits: &[Value],
    ) -> Outcome<Datums> {
        ensure_step(step)?;
        let mut carried = self.take_all(op, inits)?;
        while counter < upper {
            carried.insert(0, Number::from_bits(ty, counter as u64).into());
            carried = self.run_region(op, 0, carried)?;
            counter += step;
        }
        Ok(carried)
    }

    pub(super) fn while_loop(&mut self, op: OpId, fields: &scf::While) -> Outcome<Datums> {
        let mut carried = self.take_all(op, &fields.inits)?;
        loop {
            carried = self.run_region(op, 0, carried)?;
            if carried.remove(0).number()?.bits() == 0 {
                return Ok(carried);
            }
            carried = self.run_region(op, 1, carried)?;
        }
    }

    pub(super) fn index_switch(&mut self, op: OpId, fields: &scf::IndexSwitch) -> Outcome<Datums> {
        let index = self.index(fields.index)?;
        let region = fields.cases.iter().position(|&case| case == index).map_or(0, |case| case + 1);
        self.run_region(op, region, Datums::new())
    }

    /// Every iteration sees the shared tensors as they were before the loop.
    pub(super) fn forall(&mut self, op: OpId, fields: &scf::Forall) -> Outcome<Datums> {
        let (lower, upper) = (self.indices(&fields.lower)?, self.indices(&fields.upper)?);
        let (steps, initial) = (self.indices(&fields.steps)?, self.take_all(op, &fields.outputs)?);
        let copies = initial.iter().map(|tensor| self.memory.copy(tensor.array()?));
        let results = copies.collect::<Outcome<Vec<View>>>()?;
        let (module, body) = (self.module, self.module.body(op));
        let shared = &module.arguments(body)[lower.len()..];
        for_each_point([&lower, &upper, &steps], |mut arguments| {
            arguments.extend(initial.iter().cloned());
            self.define(module.arguments(body), arguments);
            for part in module.children(self.run_block(body)?) {
                let Some(tensor::ParallelInsertSlice { source, dest, slice }) = module.get(part)
                else {
                    fail!("expected only tensor.parallel_insert_slice ops");
                };
                let Some(position) = shared.iter().position(|argument| argument == dest) else {
                    fail!("a parallel insertion must go into a shared tensor");
                };
                let inserted = self.fill_slice(&results[position], slice, *source);
                inserted.map_err(|fault| fault.at(module.span(part)))?;
            }
            Ok(())
        })?;
        Ok(results.into_iter().map(Datum::from).collect())
    }

    pub(super) fn parallel(&mut self, op: OpId, fields: &scf::Parallel) -> Outcome<Datums> {
        let (lower, upper) = (self.indices(&fields.lower)?, self.indices(&fields.upper)?);
        let (steps, mut totals) = (self.indices(&fields.steps)?, self.take_all(op, &fields.inits)?);
        let reduce = self.module.terminator(self.module.body(op));
        for_each_point([&lower, &upper, &steps], |point| {
            for (region, value) in self.run_region(op, 0, point)?.into_iter().enumerate() {
                let pair = Datums::from([totals[region].clone(), value]);
                totals[region] = self.run_region(reduce, region, pair)?.remove(0);
            }
            Ok(())
        })?;
        Ok(totals)
    }

    /// Where a terminator leads, unless it leaves its region.
    pub(crate) fn successor(&self, terminator: OpId) -> Outcome<Option<&'m Successor>> {
        Ok(Some(match self.module.op(terminator) {
            Op::Branch(branch) => &branch.target,
            Op::CondBranch(branch) if self.is_true(branch.condition)? => &branch.then,
            Op::CondBranch(branch) => &branch.otherwise,
            Op::Switch(switch) => {
                let flag = self.number(switch.flag)?;
                let case =
                    switch.cases.iter().position(|&case| Number::int(flag.ty(), case) == flag);
                case.map_or(&switch.default, |case| &switch.targets[case])
            }
            other if other.definition().is_terminator() => return Ok(None),
            other => fail!("`{}` cannot be run", other.name()),
        }))
    }

    pub(super) fn assert(&self, fields: &cf::Assert) -> Outcome {
        ensure!(self.is_true(fields.condition)?, "assertion failed: {}", fields.message);
        Ok(())
    }
}

fn ensure_step(step: i128) -> Outcome {
    ensure!(step > 0, "the loop's step is {step}, but must be positive");
    Ok(())
}

/// Visits the values of the induction variables of a parallel loop.
pub(super) fn for_each_point(
    [lower, upper, steps]: [&[i64]; 3],
    mut visit: impl FnMut(Datums) -> Outcome,
) -> Outcome {
    steps.iter().try_for_each(|&step| ensure_step(step.into()))?;
    let count = |dim: usize| {
        let distance = if upper[dim] > lower[dim] { upper[dim].abs_diff(lower[dim]) } else { 0 };
        i64::try_from(distance.div_ceil(steps[dim] as u64)).unwrap_or(i64::MAX)
    };
    for_each_index(&(0..steps.len()).map(count).collect::<Shape>(), |index| {
        let at = |dim: usize| lower[dim].wrapping_add(index[dim].wrapping_mul(steps[dim])).into();
        visit((0..index.len()).map(at).collect())
    })
}
