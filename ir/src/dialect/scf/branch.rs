//! Conditional regions.

use super::Yield;
use crate::dialect::prelude::*;

op_struct! {
    /// Always has two regions. The second is empty when there is no `else`.
    pub struct If = "scf.if" {
        pub condition: Value,
    }
}

impl Definition for If {
    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        p.format(self, "$condition $arrow")?;
        p.alternatives(Yield::blank().into())?;
        p.attr_dict()
    }

    fn print(&self, p: &mut Printer) {
        p.format(self, "$condition $arrow");
        p.alternatives();
        p.format(self, "$attrs");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.same("the condition", v.ty(self.condition), &Type::I1)?;
        v.alternatives::<Yield>()
    }

    simplify!(rewrites: [of_constant, without_idle_results, without_empty_else]);
}

op_struct! {
    /// The first region is the default, and one follows for each case.
    pub struct IndexSwitch = "scf.index_switch" {
        pub index: Value,
        pub cases: Shape,
    }
}

impl Definition for IndexSwitch {
    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        p.format(self, "$index $attrs{ -> $results}")?;
        loop {
            let is_case = p.eat("case");
            if is_case {
                self.cases.push(p.integer()?);
            } else {
                p.expect("default")?;
            }
            p.region(&[])?;
            p.ensure_terminator(Yield::blank());
            if !is_case {
                p.op.regions.rotate_right(1);
                return Ok(());
            }
        }
    }

    fn print(&self, p: &mut Printer) {
        p.format(self, "$index $attrs{ -> $results}");
        for (position, case) in self.cases.iter().enumerate() {
            p.newline();
            write!(p, "case {case}");
            p.region(position + 1, Show::Body);
        }
        p.newline();
        p.text("default");
        p.region(0, Show::Body);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.index(&[self.index])?;
        v.distinct("cases", &self.cases)?;
        v.region_count(self.cases.len() + 1)?;
        let results = v.result_types();
        (0..=self.cases.len())
            .try_for_each(|region| v.yields::<Yield>(v.block(region, &[])?, &results))
    }

    simplify!(rewrites: [of_constant]);
}

op_struct! {
    /// Runs its region, which may have several blocks, once.
    pub struct ExecuteRegion = "scf.execute_region" {}
    syntax "$arrow $region $attrs"
}

impl Definition for ExecuteRegion {
    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        p.format(self, "$arrow")?;
        if p.eat("no_inline") {
            p.op.attributes.set("no_inline", Attribute::Unit);
        }
        p.format(self, "$region $attrs")
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.branching_region::<Yield>(&[], &v.result_types())
    }

    simplify!(rewrites: [of_one_block]);
}
