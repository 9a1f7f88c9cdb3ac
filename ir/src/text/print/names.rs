//! The names that values and blocks are printed with. They start afresh in each function.

use std::fmt::{self, Write};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::*;

#[derive(Default)]
pub struct Names {
    values: SecondaryMap<Value, ValueName>,
    blocks: SecondaryMap<Block, usize>,
}

#[derive(Clone, Copy, Default)]
enum ValueName {
    /// Only malformed IR has these.
    #[default]
    Unknown,
    Argument(usize),
    /// An op's number, and the position if it has several results.
    Result(usize, Option<usize>),
    /// An index constant, and how many of the same value came before it.
    Index(i64, usize),
}

#[derive(Default)]
struct Counters {
    arguments: usize,
    results: usize,
    constants: FxHashMap<i64, usize>,
}

impl Names {
    /// The names of all that `op` defines or can see.
    pub fn around(module: &Module, op: OpId) -> Self {
        let mut isolated =
            module.ancestors(op).filter(|&op| module.op(op).definition().is_isolated());
        let mut names = Self::default();
        names.assign(module, isolated.next().unwrap_or(op), &mut Counters::default());
        names
    }

    fn assign(&mut self, module: &Module, op: OpId, counters: &mut Counters) {
        let results = module.results(op);
        if let [result] = *results
            && let Some(number) = module.constant(result).filter(|n| n.ty() == Scalar::Index)
        {
            let earlier = counters.constants.entry(number.signed()).or_default();
            self.values[result] = ValueName::Index(number.signed(), *earlier);
            *earlier += 1;
        } else if !results.is_empty() {
            for (position, &result) in results.iter().enumerate() {
                let position = (results.len() > 1).then_some(position);
                self.values[result] = ValueName::Result(counters.results, position);
            }
            counters.results += 1;
        }
        // MLIR lets a function hide the names around it only if there are none.
        let is_fresh = module.op(op).definition().is_isolated()
            && counters.arguments + counters.results + counters.constants.len() == 0;
        let mut fresh = Counters::default();
        let counters = if is_fresh { &mut fresh } else { counters };
        for (position, &block) in module.regions(op).iter().flat_map(|r| r.iter().enumerate()) {
            self.blocks[block] = position;
            for &argument in module.arguments(block) {
                self.values[argument] = ValueName::Argument(counters.arguments);
                counters.arguments += 1;
            }
            module.ops(block).for_each(|child| self.assign(module, child, counters));
        }
    }

    pub fn block(&self, block: Block) -> usize {
        self.blocks[block]
    }

    pub fn write_value(&self, out: &mut String, value: Value) -> fmt::Result {
        self.write_group(out, value)?;
        match self.values[value] {
            ValueName::Result(_, Some(position)) => write!(out, "#{position}"),
            _ => Ok(()),
        }
    }

    /// The name without its `#position`.
    pub fn write_group(&self, out: &mut String, value: Value) -> fmt::Result {
        match self.values[value] {
            ValueName::Unknown => write!(out, "%undefined_{value}"),
            ValueName::Argument(number) => write!(out, "%arg{number}"),
            ValueName::Result(number, _) => write!(out, "%{number}"),
            ValueName::Index(number, 0) => write!(out, "%c{number}"),
            ValueName::Index(number, earlier) => write!(out, "%c{number}_{earlier}"),
        }
    }
}
