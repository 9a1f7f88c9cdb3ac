//! The one struct behind `linalg.generic` and every named linalg op.

use super::named::ROWS;
use crate::dialect::prelude::*;

op_struct! {
    /// A loop nest. At each point the body gets one element of every input and then of every
    /// output, and yields the outputs' new elements. Each output that is a tensor gives a result.
    pub struct Structured {
        /// Tensors, memrefs or scalars.
        pub inputs: Values,
        pub outputs: Values,
        /// From the loops to the indices of each input and then of each output.
        pub maps: Vec<AffineMap>,
        pub iterators: Vec<IteratorKind>,
        /// For printing and matching only. Whoever changes the maps or the body clears it.
        pub named: Option<Named>,
    }
}

/// How a named op was written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Named {
    pub name: &'static str,
    pub attributes: Attributes,
}

plain_fields!(Named);

impl Structured {
    pub fn loop_count(&self) -> usize {
        self.iterators.len()
    }

    /// The inputs and then the outputs, each with its map.
    pub fn operands(&self) -> impl Iterator<Item = (Value, &AffineMap)> {
        self.inputs.iter().chain(&self.outputs).copied().zip(&self.maps)
    }

    pub fn output_maps(&self) -> &[AffineMap] {
        &self.maps[self.inputs.len()..]
    }

    pub fn is_reduction(&self, dim: usize) -> bool {
        self.iterators[dim] == IteratorKind::Reduction
    }

    pub fn is_all_parallel(&self) -> bool {
        !self.iterators.contains(&IteratorKind::Reduction)
    }

    /// The operand dimensions that loop `dim` runs over exactly, and that so give its extent.
    pub fn extent_sources(&self, dim: usize) -> impl Iterator<Item = (Value, usize)> {
        self.operands().filter_map(move |(value, map)| Some((value, map.position_of(dim)?)))
    }

    /// The types of the body's arguments.
    pub fn element_types(&self, module: &Module) -> Vec<Type> {
        let element = |ty: &Type| if ty.is_vector() { ty.clone() } else { ty.element() };
        self.inputs.iter().chain(&self.outputs).map(|&value| element(module.ty(value))).collect()
    }

    /// Each loop's extent where some operand's type gives it, and [`DYNAMIC`] elsewhere.
    pub fn static_extents(&self, module: &Module) -> Shape {
        let extent = |dim| {
            let sizes = self.extent_sources(dim).map(|(value, at)| module.ty(value).shape()[at]);
            sizes.max().unwrap_or(DYNAMIC)
        };
        (0..self.loop_count()).map(extent).collect()
    }
}

impl OpName for Structured {
    fn name(&self) -> &str {
        self.named.as_ref().map_or("linalg.generic", |named| named.name)
    }

    fn named(name: &str) -> Option<Self> {
        if name.strip_prefix("linalg.")? == "generic" {
            return Some(Fields::blank());
        }
        let &(name, _) = ROWS.iter().find(|row| row.0 == name)?;
        let named = Some(Named { name, attributes: Attributes::default() });
        Some(Self { named, ..Fields::blank() })
    }

    fn names(all: &mut Vec<&'static str>) {
        all.push("linalg.generic");
        all.extend(ROWS.iter().map(|row| row.0));
    }
}

impl Definition for Structured {
    fn destination(&self, module: &Module, _: OpId, position: usize) -> Option<Value> {
        self.outputs.iter().copied().filter(|&output| module.ty(output).is_tensor()).nth(position)
    }

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        self.operands().for_each(|(value, _)| report(Effect::Read(value)));
        self.outputs.iter().for_each(|&output| report(Effect::Write(output)));
    }

    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        self.parse_custom(p)
    }

    fn read_generic(&mut self, p: &mut Parser, generic: &mut Generic) -> Result<()> {
        self.read_operands(p, generic)
    }

    fn finish(&mut self, p: &mut Parser) -> Result<()> {
        self.complete(p)
    }

    fn print(&self, p: &mut Printer) {
        self.print_custom(p);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        self.verify_all(v)
    }

    simplify!(rewrites: [without_casts, of_identity]);
}
