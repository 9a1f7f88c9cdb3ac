//! Computes the rules in a plan, once and ahead of its loops.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use veclift_ir::{Mixed, Rewriter};

use crate::autoschedule::plan::{LoopPlan, Operator, Rule, Size};

#[derive(Default)]
pub struct Sizes(FxHashMap<*const Rule, Mixed>);

impl Sizes {
    pub fn compute(rw: &mut Rewriter, root: &LoopPlan) -> Self {
        let mut sizes = Self::default();
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            for size in node.sizes() {
                sizes.build(rw, size);
            }
            pending.extend(node.children());
        }
        sizes
    }

    pub fn get(&self, size: &Size) -> Mixed {
        match size {
            Size::Fixed(size) => Mixed::Static(*size),
            Size::Rule(rule) => self.0[&Rc::as_ptr(rule)],
        }
    }

    pub fn build(&mut self, rw: &mut Rewriter, size: &Size) -> Mixed {
        let rule = match size {
            Size::Rule(rule) if !self.0.contains_key(&Rc::as_ptr(rule)) => rule,
            _ => return self.get(size),
        };
        let value = match &**rule {
            Rule::Extent(value) => Mixed::Dynamic(*value),
            Rule::Named(_, size) => self.build(rw, size),
            Rule::Binary(operator, a, b) => {
                let [a, b] = [a, b].map(|side| self.build(rw, side));
                match operator {
                    Operator::Add => rw.add(a, b),
                    Operator::Mul => rw.mul(a, b),
                    Operator::Div => rw.div(a, b),
                    Operator::DivCeil => rw.div_ceil(a, b),
                    Operator::Min => rw.min(a, b),
                    Operator::Max => rw.max(a, b),
                }
            }
        };
        self.0.insert(Rc::as_ptr(rule), value);
        value
    }
}
