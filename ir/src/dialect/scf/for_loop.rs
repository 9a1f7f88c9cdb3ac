//! The sequential loop.

use crate::dialect::prelude::*;

op_struct! {
    /// The body's arguments are the induction variable and then one for each of `inits`.
    pub struct For = "scf.for" {
        pub lower: Value,
        pub upper: Value,
        pub step: Value,
        pub inits: Values,
        pub unsigned: bool = "unsignedCmp",
    }
}

impl Definition for For {
    /// Those of the initial value, if each iteration yields the sizes that it got.
    fn sizes(&self, module: &Module, op: OpId, position: usize) -> Option<Sizes<'_>> {
        let body = module.body(op);
        // A loop that is being built may not yield yet.
        let mut value = *module.get::<Yield>(module.last_op(body)?)?.values.get(position)?;
        for _ in 0..MAX_CHAIN {
            if value == module.arguments(body)[position + 1] {
                return self.inits.get(position).copied().map(Sizes::Like);
            }
            require(module.block_of(module.defining_op(value)?) == Some(body))?;
            let Sizes::Like(earlier) = module.stated_sizes(value)? else { return None };
            value = earlier;
        }
        None
    }

    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        self.unsigned = p.eat("unsigned");
        let mut counter = p.argument()?;
        p.format(self, "= $lower to $upper step $step")?;
        let mut arguments = p.carried_values("iter_args", &mut self.inits)?;
        if p.eat(":") {
            counter.ty = p.ty()?;
        }
        [self.lower, self.upper, self.step]
            .into_iter()
            .try_for_each(|v| p.claim_type(v, &counter.ty))?;
        arguments.insert(0, counter);
        p.region(&arguments)?;
        p.ensure_terminator(Yield::blank());
        p.attr_dict()
    }

    fn print(&self, p: &mut Printer) {
        let arguments = p.module.arguments(p.module.body(p.op));
        p.format(self, "$unsigned ");
        p.value(arguments[0]);
        p.format(self, " = $lower to $upper step $step");
        p.carried_values("iter_args", &arguments[1..], &self.inits);
        if *p.module.ty(self.lower) != Type::INDEX {
            p.format(self, " : $type(lower)");
        }
        p.region(0, Show::Implicit);
        p.format(self, "$attrs");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let counter = v.integer(self.lower)?;
        v.same("the upper bound", v.ty(self.upper), counter)?;
        v.same("the step", v.ty(self.step), counter)?;
        let mut types = vec![counter.clone()];
        types.extend(self.inits.iter().map(|&init| v.ty(init).clone()));
        v.expect_results(&types[1..])?;
        v.yields::<Yield>(v.only_block(&types)?, &types[1..])
    }

    simplify!(rewrites: [of_at_most_one_trip, without_idle_values, without_cast]);
}

op_struct! {
    /// Ends a region.
    pub struct Yield = "scf.yield" {
        pub values: Values,
    }
    syntax "$attrs{ $values : $type(values)}"
}

impl Definition for Yield {
    fn is_terminator(&self) -> bool {
        true
    }

    fn verify(&self, _: &Verifier) -> Result<()> {
        Ok(())
    }
}
