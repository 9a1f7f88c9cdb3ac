//! The parallel loop with reductions.

use crate::dialect::prelude::*;

op_struct! {
    /// The body's arguments are the induction variables.
    pub struct Parallel = "scf.parallel" {
        pub lower: Values,
        pub upper: Values,
        pub steps: Values,
        pub inits: Values,
    }
}

impl Parallel {
    const BOUNDS: &str = " = ($lower) to ($upper) step ($steps){ init ($inits)} $arrow";
}

impl Definition for Parallel {
    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        let counters = p.list("(", ")", Parser::argument)?;
        p.format(self, Self::BOUNDS)?;
        p.region(&counters)?;
        p.ensure_terminator(Reduce::blank());
        p.attr_dict()
    }

    fn print(&self, p: &mut Printer) {
        p.text("(");
        p.values(p.module.arguments(p.module.body(p.op)));
        p.text(")");
        p.format(self, Self::BOUNDS);
        p.region(0, Show::Implicit);
        p.format(self, "$attrs");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let rank = self.upper.len();
        ensure!(v, rank > 0, "expected at least one loop");
        for list in [&self.lower, &self.upper, &self.steps] {
            v.count("bounds and steps", list.len(), rank)?;
            v.index(list)?;
        }
        let reduced = v.types(&self.inits);
        v.expect_results(&reduced)?;
        v.yields::<Reduce>(v.only_block(&vec![Type::INDEX; rank])?, &reduced)
    }
}

op_struct! {
    /// Ends a parallel loop, with one combining region for each value.
    pub struct Reduce = "scf.reduce" {
        pub values: Values,
    }
}

impl Definition for Reduce {
    fn is_terminator(&self) -> bool {
        true
    }

    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        p.format(self, "{($values : $type(values))}")?;
        if !self.values.is_empty() {
            p.separated::<(), ()>(|p| p.region(&[]))?;
        }
        p.attr_dict()
    }

    fn print(&self, p: &mut Printer) {
        p.format(self, "{($values : $type(values))}");
        p.separated(0..self.values.len(), |p, region| p.region(region, Show::All));
        p.format(self, "$attrs");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.region_count(self.values.len())?;
        v.types(&self.values).into_iter().enumerate().try_for_each(|(region, ty)| {
            v.yields::<ReduceReturn>(v.block(region, &[ty.clone(), ty.clone()])?, &[ty])
        })
    }
}

op_struct! {
    /// Ends a combining region.
    pub struct ReduceReturn = "scf.reduce.return" {
        pub value: Value,
    }
    syntax "$value $attrs : $type(value)"
}

impl Definition for ReduceReturn {
    fn is_terminator(&self) -> bool {
        true
    }

    fn verify(&self, _: &Verifier) -> Result<()> {
        Ok(())
    }
}
