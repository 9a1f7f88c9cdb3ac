//! The parallel loop.

use super::Yield;
use crate::dialect::prelude::*;

op_struct! {
    /// One lower and one upper map for each induction variable.
    pub struct Parallel = "affine.parallel" {
        pub lower_operands: Values,
        pub upper_operands: Values,
        pub lower: Vec<AffineMap>,
        pub upper: Vec<AffineMap>,
        pub steps: Shape,
        pub reductions: Vec<AtomicKind>,
    }
}

impl Definition for Parallel {
    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        let counters = p.list("(", ")", Parser::argument)?;
        p.expect("=")?;
        (self.lower, self.lower_operands) = parse_bounds(p, "max")?;
        p.expect("to")?;
        (self.upper, self.upper_operands) = parse_bounds(p, "min")?;
        self.steps = Shape::from_elem(1, counters.len());
        p.format(self, "{step ($steps)}")?;
        if p.eat("reduce") {
            self.reductions = p.list("(", ")", |p| AtomicKind::parse_inline(p, ""))?;
        }
        p.format(self, "$arrow")?;
        p.region(&counters)?;
        p.ensure_terminator(Yield::blank());
        p.attr_dict()
    }

    fn read_generic(&mut self, p: &mut Parser, generic: &mut Generic) -> Result<()> {
        let sides = [
            (&mut self.lower, &mut self.lower_operands, "lowerBoundsMap", "lowerBoundsGroups"),
            (&mut self.upper, &mut self.upper_operands, "upperBoundsMap", "upperBoundsGroups"),
        ];
        for (bounds, operands, map, groups) in sides {
            let map: AffineMap = p.take_required(map)?;
            *bounds = split_results(&map, &p.take_required::<Vec<usize>>(groups)?);
            *operands = generic.exactly(p, map.dims() + map.symbols())?;
        }
        self.steps = p.take_required("steps")?;
        self.reductions = p.take_required("reductions")?;
        Ok(())
    }

    fn print(&self, p: &mut Printer) {
        p.text("(");
        p.values(p.module.arguments(p.module.body(p.op)));
        p.text(") = (");
        print_bounds(p, "max(", &self.lower, &self.lower_operands);
        p.text(") to (");
        print_bounds(p, "min(", &self.upper, &self.upper_operands);
        p.text(")");
        if self.steps.iter().any(|&step| step != 1) {
            p.format(self, " step ($steps)");
        }
        if !self.reductions.is_empty() {
            write!(
                p,
                " reduce ({})",
                List(self.reductions.iter().map(|kind| Quoted(kind.keyword())))
            );
        }
        p.format(self, "$arrow");
        p.region(0, Show::Implicit);
        p.format(self, "$attrs");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let rank = self.steps.len();
        for (bounds, operands) in
            [(&self.lower, &self.lower_operands), (&self.upper, &self.upper_operands)]
        {
            v.count("bounds", bounds.len(), rank)?;
            bounds.iter().try_for_each(|bound| v.bound(bound, operands))?;
        }
        ensure!(v, self.steps.iter().all(|&step| step > 0), "expected positive steps");
        let results = v.result_types();
        v.count("reductions", self.reductions.len(), results.len())?;
        self.reductions.iter().zip(&results).try_for_each(|(kind, ty)| kind.verify(v, ty))?;
        v.yields::<Yield>(v.only_block(&vec![Type::INDEX; rank])?, &results)
    }
}

fn parse_bounds(p: &mut Parser, keyword: &str) -> Result<(Vec<AffineMap>, Values)> {
    let (map, counts, operands) = p.grouped_applied_map("(", ")", Some(keyword))?;
    Ok((split_results(&map, &counts), operands))
}

/// One map for each run of results.
fn split_results(map: &AffineMap, counts: &[usize]) -> Vec<AffineMap> {
    let mut results = map.results().iter().cloned();
    let part = |&count| AffineMap::new(map.dims(), map.symbols(), results.by_ref().take(count));
    counts.iter().map(part).collect()
}

fn print_bounds(p: &mut Printer, open: &str, bounds: &[AffineMap], operands: &[Value]) {
    p.separated(bounds, |p, bound| {
        let [open, close] = if bound.results().len() > 1 { [open, ")"] } else { [""; 2] };
        p.text(open);
        p.applied_map(bound, operands);
        p.text(close);
    });
}
