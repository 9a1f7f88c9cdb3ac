//! Loops and conditions.

use crate::dialect::prelude::*;

op_struct! {
    /// Runs from the greatest result of `lower` to the least of `upper`.
    pub struct For = "affine.for" {
        pub lower_operands: Values,
        pub upper_operands: Values,
        pub inits: Values,
        pub lower: AffineMap = "lowerBoundMap",
        pub upper: AffineMap = "upperBoundMap",
        pub step: i64,
    }
}

impl Definition for For {
    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        let counter = p.argument()?;
        p.expect("=")?;
        (self.lower, self.lower_operands) = parse_bound(p, "max")?;
        p.expect("to")?;
        (self.upper, self.upper_operands) = parse_bound(p, "min")?;
        self.step = if p.eat("step") { p.integer()? } else { 1 };
        let mut arguments = p.carried_values("iter_args", &mut self.inits)?;
        arguments.insert(0, counter);
        p.region(&arguments)?;
        p.ensure_terminator(Yield::blank());
        p.attr_dict()
    }

    fn print(&self, p: &mut Printer) {
        let arguments = p.module.arguments(p.module.body(p.op));
        p.value(arguments[0]);
        p.text(" = ");
        print_bound(p, "max ", &self.lower, &self.lower_operands);
        p.text(" to ");
        print_bound(p, "min ", &self.upper, &self.upper_operands);
        if self.step != 1 {
            p.format(self, " step $step");
        }
        p.carried_values("iter_args", &arguments[1..], &self.inits);
        p.region(0, Show::Implicit);
        p.format(self, "$attrs");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.bound(&self.lower, &self.lower_operands)?;
        v.bound(&self.upper, &self.upper_operands)?;
        ensure!(v, self.step > 0, "expected a positive step, found {}", self.step);
        let carried = v.types(&self.inits);
        v.expect_results(&carried)?;
        v.yields::<Yield>(v.only_block(&[&[Type::INDEX], &carried[..]].concat())?, &carried)
    }
}

op_struct! {
    /// Always has two regions. The second is empty when there is no `else`.
    pub struct If = "affine.if" {
        pub operands: Values,
        pub set: AffineSet = "condition",
    }
}

impl Definition for If {
    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        p.format(self, "$set")?;
        self.operands = p.map_operands(&self.set.constraints)?;
        p.format(self, "$arrow")?;
        p.alternatives(Yield::blank().into())?;
        p.attr_dict()
    }

    fn print(&self, p: &mut Printer) {
        p.format(self, "$set");
        p.map_operands(&self.set.constraints, &self.operands);
        p.format(self, "$arrow");
        p.alternatives();
        p.format(self, "$attrs");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.map_operands(&self.set.constraints, &self.operands)?;
        v.alternatives::<Yield>()
    }
}

op_struct! {
    /// Ends a region.
    pub struct Yield = "affine.yield" {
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

/// A number, a value, or a map with its operands, after `keyword` if it has several results.
fn parse_bound(p: &mut Parser, keyword: &str) -> Result<(AffineMap, Values)> {
    let has_keyword = p.eat(keyword);
    if p.at("%") {
        return Ok((
            AffineMap::new(0, 1, [AffineExpr::symbol(0)]),
            Values::from_elem(p.operand()?, 1),
        ));
    }
    if p.at_integer() {
        return Ok((AffineMap::new(0, 0, [p.integer()?.into()]), Values::new()));
    }
    let (map, operands) = p.map_with_operands()?;
    if map.results().len() > 1 && !has_keyword {
        return Err(p.op_error(format!("expected `{keyword}` before a bound with several results")));
    }
    Ok((map, operands))
}

fn print_bound(p: &mut Printer, keyword: &str, map: &AffineMap, operands: &[Value]) {
    match (map.results(), operands) {
        ([AffineExpr::Constant(number)], []) => write!(p, "{number}"),
        ([AffineExpr::Symbol(0)], &[value]) => p.value(value),
        (results, _) => {
            p.text(if results.len() > 1 { keyword } else { "" });
            p.map_with_operands(map, operands);
        }
    }
}
