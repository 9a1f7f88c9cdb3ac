//! A scalar computation with the operands that feed and take it.

use smallvec::SmallVec;
use veclift_ir::dialect::linalg::{Index, Structured};
use veclift_ir::{AffineMap, Module, OpId, Span, Value, Values};

use super::{Indexing, Operand};
use crate::analysis::DISJOINT;

/// The body of a structured op, or a part of one. It only refers to that op's body, so the op must
/// outlive it.
#[derive(Clone, Debug)]
pub struct Stage {
    pub inputs: Vec<Operand>,
    pub outputs: Vec<Operand>,
    /// The scalar ops, in order.
    pub ops: SmallVec<[OpId; 8]>,
    /// The new element of each output.
    pub yields: Values,
    /// What `linalg.index` gives for each of the op's own dimensions.
    pub positions: Indexing,
    /// Whether its op is marked [`DISJOINT`].
    pub is_disjoint: bool,
    pub span: Span,
}

impl Stage {
    pub fn of(module: &Module, op: OpId) -> Self {
        let fields = module.get::<Structured>(op).expect("a structured op");
        let body = module.body(op);
        let mut operands =
            fields.operands().zip(module.arguments(body)).map(|((value, map), &element)| {
                let element = module.is_used(element).then_some(element);
                Operand { element, ..Operand::new(value, map.clone()) }
            });
        let inputs = operands.by_ref().take(fields.inputs.len());
        let inputs = inputs.filter(|input| input.element.is_some()).collect();
        let mut ops: SmallVec<_> = module.ops(body).collect();
        ops.pop();
        // A position that nothing asks for must not stand in the way of collapsing.
        let is_asked = |dim| ops.iter().any(|&op| module.get(op) == Some(&Index { dim }));
        let position =
            |dim| if is_asked(dim) { veclift_ir::AffineExpr::dim(dim) } else { 0.into() };
        let loops = fields.loop_count();
        let positions = Indexing::new(AffineMap::new(loops, 0, (0..loops).map(position)));
        let (outputs, yields) = (operands.collect(), module.yielded(body).into());
        let is_disjoint = module.attributes(op).get(DISJOINT).is_some();
        Self { inputs, outputs, ops, yields, positions, is_disjoint, span: module.span(op) }
    }

    /// The part of the stage that computes `value`. It has no output yet.
    pub fn computing(&self, module: &Module, value: Value) -> Self {
        let mut needed = Values::from_slice(&[value]);
        let mut ops = SmallVec::new();
        for &op in self.ops.iter().rev() {
            if module.results(op).iter().any(|result| needed.contains(result)) {
                needed.extend_from_slice(module.operands(op));
                needed.extend(module.captures(op));
                ops.push(op);
            }
        }
        ops.reverse();
        let is_needed = |access: &&Operand| access.element.is_some_and(|e| needed.contains(&e));
        let inputs = self.operands().filter(is_needed).cloned().collect();
        let yields = Values::from_slice(&[value]);
        Self {
            inputs,
            outputs: Vec::new(),
            ops,
            yields,
            positions: self.positions.clone(),
            ..*self
        }
    }

    /// The ops with all that they hold, in the order of the text.
    pub fn all_ops(&self, module: &Module) -> SmallVec<[OpId; 16]> {
        let mut all = SmallVec::new();
        for &op in &self.ops {
            all.push(op);
            module.walk(op, &mut |nested| all.push(nested));
        }
        all
    }

    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.inputs.iter().chain(&self.outputs)
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.inputs.iter_mut().chain(&mut self.outputs)
    }

    /// Everything that is a function of the loops.
    pub fn indexings(&self) -> impl Iterator<Item = &Indexing> {
        self.operands().map(|access| &access.indexing).chain([&self.positions])
    }

    pub fn indexings_mut(&mut self) -> impl Iterator<Item = &mut Indexing> {
        let accesses = self.inputs.iter_mut().chain(&mut self.outputs);
        accesses.map(|access| &mut access.indexing).chain([&mut self.positions])
    }

    pub fn uses(&self, dim: usize) -> bool {
        self.indexings().any(|indexing| indexing.uses(dim))
    }

    /// Moves the stage to other loops. `loops` gives each old loop in terms of the new ones.
    pub fn substitute(&mut self, loops: &AffineMap) {
        self.indexings_mut().for_each(|indexing| indexing.map = indexing.map.after(loops));
    }

    /// The memrefs that the body reads by itself, at indices of its own.
    pub fn tables<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = Value> + 'a {
        let load = |op| module.get::<veclift_ir::dialect::memref::Load>(op);
        self.all_ops(module).into_iter().filter_map(load).map(|load| load.memref)
    }
}
