//! Branches.

use crate::dialect::prelude::*;

op_struct! {
    /// Jumps.
    pub struct Branch = "cf.br" {
        pub target: Successor,
    }
    syntax "$target $attrs"
}

impl Definition for Branch {
    fn is_terminator(&self) -> bool {
        true
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.successor(&self.target)
    }
}

op_struct! {
    /// Jumps one of two ways.
    pub struct CondBranch = "cf.cond_br" {
        pub condition: Value,
        pub then: Successor,
        pub otherwise: Successor,
    }
    syntax "$condition, $then, $otherwise $attrs"
}

impl Definition for CondBranch {
    fn is_terminator(&self) -> bool {
        true
    }

    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        self.condition = p.operand()?;
        if p.eat("weights") {
            p.expect("(")?;
            let weights = p.list("[", "]", |p| p.number(Scalar::I32))?;
            p.op.attributes
                .set("branch_weights", Attribute::DenseArray(Scalar::I32, weights.into()));
            p.expect(")")?;
        }
        p.format(self, ", $then, $otherwise $attrs")
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.same("the condition", v.ty(self.condition), &Type::I1)?;
        v.successor(&self.then)?;
        v.successor(&self.otherwise)
    }
}

op_struct! {
    /// Jumps to the target of the case that equals `flag`.
    pub struct Switch = "cf.switch" {
        pub flag: Value,
        pub default: Successor,
        pub targets: Vec<Successor>,
        pub cases: Shape,
    }
}

impl Switch {
    const HEADING: &str = "$flag : $type(flag), [default: $default";
}

impl Definition for Switch {
    fn is_terminator(&self) -> bool {
        true
    }

    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        p.format(self, Self::HEADING)?;
        let ty = p.rw.ty(self.flag).as_scalar().unwrap_or(Scalar::I64);
        while p.eat(",") {
            self.cases.push(p.number(ty)?.signed());
            p.expect(":")?;
            let mut target = Successor::blank();
            target.parse(p, "")?;
            self.targets.push(target);
        }
        p.format(self, "] $attrs")
    }

    fn read_generic(&mut self, p: &mut Parser, generic: &mut Generic) -> Result<()> {
        self.flag = generic.one(p)?;
        self.default.read_generic(p, generic, "")?;
        self.cases = p.take_optional("case_values")?.unwrap_or_default();
        let mut arguments = generic.many(p)?.into_iter();
        for count in p.take_optional::<Vec<usize>>("case_operand_segments")?.unwrap_or_default() {
            let arguments = arguments.by_ref().take(count).collect();
            self.targets.push(Successor { block: generic.successor(p)?, arguments });
        }
        Ok(())
    }

    fn print(&self, p: &mut Printer) {
        p.format(self, Self::HEADING);
        for (case, target) in self.cases.iter().zip(&self.targets) {
            write!(p, ", {case}: ");
            target.print(p, "");
        }
        p.format(self, "] $attrs");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.integer(self.flag)?;
        v.count("targets", self.targets.len(), self.cases.len())?;
        self.targets.iter().chain([&self.default]).try_for_each(|target| v.successor(target))
    }
}
