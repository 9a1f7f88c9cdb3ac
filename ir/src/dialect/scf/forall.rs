//! The parallel loop.

use crate::dialect::prelude::*;
use crate::dialect::tensor::ParallelInsertSlice;

op_struct! {
    /// The body's arguments are the induction variables and then the shared tensors.
    pub struct Forall = "scf.forall" {
        pub lower: Vec<Mixed> = "staticLowerBound",
        pub upper: Vec<Mixed> = "staticUpperBound",
        pub steps: Vec<Mixed> = "staticStep",
        pub outputs: Values,
    }
}

impl Definition for Forall {
    fn destination(&self, _: &Module, _: OpId, position: usize) -> Option<Value> {
        self.outputs.get(position).copied()
    }

    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        let mut arguments = p.list("(", ")", Parser::argument)?;
        if p.eat("in") {
            p.format(self, "($upper)")?;
            self.lower = vec![Mixed::Static(0); self.upper.len()];
            self.steps = vec![Mixed::Static(1); self.upper.len()];
        } else {
            p.format(self, "= ($lower) to ($upper) step ($steps)")?;
        }
        arguments.extend(p.carried_values("shared_outs", &mut self.outputs)?);
        p.region(&arguments)?;
        if let Some(terminator) = p.ensure_terminator(InParallel {}) {
            p.rw.add_region(terminator, &[]);
        }
        p.attr_dict()
    }

    fn print(&self, p: &mut Printer) {
        let (counters, shared) = p.module.arguments(p.module.body(p.op)).split_at(self.upper.len());
        let all_are =
            |list: &[Mixed], number| list.iter().all(|&item| item == Mixed::Static(number));
        p.text("(");
        p.values(counters);
        let is_normal = all_are(&self.lower, 0) && all_are(&self.steps, 1);
        p.format(
            self,
            if is_normal { ") in ($upper)" } else { ") = ($lower) to ($upper) step ($steps)" },
        );
        p.carried_values("shared_outs", shared, &self.outputs);
        p.region(0, Show::Implicit);
        p.format(self, "$attrs");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let rank = self.upper.len();
        for list in [&self.lower, &self.upper, &self.steps] {
            v.count("bounds and steps", list.len(), rank)?;
            v.mixed(list)?;
        }
        self.outputs.iter().try_for_each(|&output| v.tensor(output).map(drop))?;
        let shared = v.types(&self.outputs);
        v.expect_results(&shared)?;
        let body = v.only_block(&[vec![Type::INDEX; rank], shared].concat())?;
        v.ends_with::<InParallel>(body).map(drop)
    }

    simplify!(rewrites: [with_constant_bounds, of_one_trip, without_cast]);
}

op_struct! {
    /// Ends a forall. Its block holds only `tensor.parallel_insert_slice` ops, and no terminator.
    pub struct InParallel = "scf.forall.in_parallel" {}
}

impl Definition for InParallel {
    fn is_terminator(&self) -> bool {
        true
    }

    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        p.region(&[])?;
        p.ensure_block();
        p.attr_dict()
    }

    fn print(&self, p: &mut Printer) {
        p.region(0, Show::Body);
        p.format(self, "$attrs");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let forall = v.parent(v.op).and_then(|parent| Some((parent, v.get::<Forall>(parent)?)));
        let (parent, forall) =
            forall.ok_or_else(|| v.error("expected an `scf.forall` around it"))?;
        let shared = &v.arguments(v.body(parent))[forall.upper.len()..];
        let inserts =
            |op| v.get::<ParallelInsertSlice>(op).is_some_and(|i| shared.contains(&i.dest));
        ensure!(
            v,
            v.ops(v.only_block(&[])?).all(inserts),
            "expected only insertions into shared outputs"
        );
        Ok(())
    }
}
