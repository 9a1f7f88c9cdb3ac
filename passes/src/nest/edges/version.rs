//! A copy of a stage for where some loops are in their interior.

use rustc_hash::FxHashSet;
use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::{linalg, memref};
use veclift_ir::*;

use super::{Edges, Known, Loops};
use crate::analysis::Linear;
use crate::nest::{Indexing, Operand, Stage};

pub struct Version {
    pub stage: Stage,
    /// Holds the stage's ops and belongs to no op. It is to be erased once the stage is built.
    pub body: Block,
}

struct Copier<'a> {
    edges: &'a Edges,
    inside: Loops,
    body: Block,
    /// Where the nest will be built.
    outside: Cursor,
    values: ValueMap,
    /// The `linalg.index` of each loop, once something has asked for it.
    positions: Vec<Option<Value>>,
    /// The look-ups that became operands.
    inputs: Vec<Operand>,
    /// Whether a check was kept. An operand would be read ahead of it.
    is_checked: bool,
}

impl Edges {
    /// The main stage without the choices that the loops `inside` settle. What the new operands
    /// start from is built at the cursor.
    pub fn version(&self, rw: &mut Rewriter, general: &Stage, inside: Loops) -> Version {
        let body = rw.new_block(&[]);
        let mut copier = Copier {
            edges: self,
            inside,
            body,
            outside: rw.cursor(),
            values: ValueMap::default(),
            positions: vec![None; self.counters.len()],
            inputs: Vec::new(),
            is_checked: false,
        };
        let mut stage = general.clone();
        for element in stage.operands_mut().filter_map(|operand| operand.element.as_mut()) {
            let argument = rw.add_argument(body, rw.ty(*element).clone());
            copier.values.insert(std::mem::replace(element, argument), argument);
        }
        rw.at(Cursor::End(body), |rw| {
            for &op in &general.ops {
                copier.copy(rw, op);
            }
            stage.yields = general.yields.iter().map(|&value| copier.get(rw, value)).collect();
            rw.create(linalg::Yield { values: stage.yields.clone() }, &[]);
        });
        for op in rw.ops(body).rev().collect::<Vec<_>>() {
            if rw.is_dead(op) {
                rw.erase(op);
            }
        }
        stage.ops = rw.ops(body).collect();
        stage.ops.pop();
        stage.inputs.append(&mut copier.inputs);
        stage.inputs.retain(|input| input.element.is_some_and(|element| rw.is_used(element)));
        forget_unasked_positions(rw, &mut stage);
        Version { stage, body }
    }
}

impl Copier<'_> {
    fn copy(&mut self, rw: &mut Rewriter, op: OpId) {
        let (edges, inside) = (self.edges, self.inside);
        let truth = |condition| edges.truth(condition, inside);
        match rw.op(op).clone() {
            // What is known is built only if something asks for it.
            Op::LinalgIndex(_)
            | Op::Arith(_)
            | Op::AffineApply(_)
            | Op::AffineMin(_)
            | Op::AffineMax(_)
                if edges.known(rw.results(op)[0], inside).is_some() => {}
            Op::Check(check) if truth(check.condition) == Some(true) => {}
            Op::Assert(assert) if truth(assert.condition) == Some(true) => {}
            Op::Arith(select) if select.op == ArithOp::Select => match truth(select.args[0]) {
                Some(truth) => {
                    let chosen = self.get(rw, select.args[if truth { 1 } else { 2 }]);
                    self.values.insert(rw.result(op), chosen);
                }
                None => self.keep(rw, op),
            },
            Op::If(fields) => match truth(fields.condition) {
                Some(truth) => self.inline(rw, op, usize::from(!truth)),
                None => self.keep(rw, op),
            },
            Op::MemRefLoad(load) => self.lookup(rw, op, &load),
            _ => self.keep(rw, op),
        }
    }

    fn keep(&mut self, rw: &mut Rewriter, op: OpId) {
        let mut used = Values::from_slice(rw.operands(op));
        used.extend(rw.captures(op));
        for value in used {
            self.get(rw, value);
        }
        self.is_checked |= rw.has_effect(op, |effect| matches!(effect, Effect::Check));
        rw.clone_op(op, &mut self.values);
    }

    fn inline(&mut self, rw: &mut Rewriter, branch: OpId, region: usize) {
        let Some(block) = rw.entry_block(branch, region) else { return };
        let mut ops: Vec<_> = rw.ops(block).collect();
        ops.pop();
        for op in ops {
            self.copy(rw, op);
        }
        for position in 0..rw.results(branch).len() {
            let yielded = self.get(rw, rw.yielded(block)[position]);
            self.values.insert(rw.results(branch)[position], yielded);
        }
    }

    fn lookup(&mut self, rw: &mut Rewriter, op: OpId, load: &memref::Load) {
        let edges = self.edges;
        let forms = edges.plain_access(load.indices.iter().copied(), self.inside);
        let Some(forms) = forms.filter(|_| !self.is_checked) else { return self.keep(rw, op) };
        let loops = edges.counters.len();
        let mut indices = Vec::new();
        let mut origin = Vec::new();
        for form in forms {
            let terms = (0..loops).map(|dim| AffineExpr::dim(dim) * edges.step(form, dim));
            indices.push(terms.fold(AffineExpr::from(0), |sum, term| sum + term));
            origin.push(rw.at(self.outside, |rw| edges.indices.build(rw, &edges.start(form))));
        }
        let element = rw.add_argument(self.body, rw.ty(load.memref).element());
        self.values.insert(rw.result(op), element);
        self.inputs.push(Operand {
            value: load.memref,
            indexing: Indexing { map: AffineMap::new(loops, 0, indices), origin },
            element: Some(element),
            is_whole: false,
            accumulator: None,
            section: None,
        });
    }

    /// What stands for a value of the general stage.
    fn get(&mut self, rw: &mut Rewriter, value: Value) -> Value {
        let known = self.edges.known(value, self.inside);
        let copy = match known.filter(|_| self.values.get(value) == value) {
            None => return self.values.get(value),
            Some(Known::Truth(truth)) => rw.number(Number::bool(*truth)),
            Some(Known::Form(form)) => {
                let index = self.build(rw, form);
                rw.cast(ArithOp::IndexCast, index, rw.scalar(value))
            }
        };
        self.values.insert(value, copy);
        copy
    }

    fn build(&mut self, rw: &mut Rewriter, form: &Linear) -> Value {
        let edges = self.edges;
        let mut sum = rw.at(self.outside, |rw| edges.indices.build(rw, &edges.start(form)));
        for (counter, position) in edges.counters.iter().zip(&mut self.positions) {
            let Some((symbol, dim)) = *counter else { continue };
            let step = form.coefficient(symbol);
            if step == 0 {
                continue;
            }
            let position =
                position.get_or_insert_with(|| rw.value(linalg::Index { dim }, Type::INDEX));
            let distance = rw.mul(*position, step);
            sum = rw.add(distance, sum);
        }
        rw.index(sum)
    }
}

/// A position that nothing asks for must not stand in the way of collapsing.
fn forget_unasked_positions(module: &Module, stage: &mut Stage) {
    let ops = stage.all_ops(module).into_iter();
    let asked: FxHashSet<_> =
        ops.filter_map(|op| module.get::<linalg::Index>(op)).map(|index| index.dim).collect();
    let map = &stage.positions.map;
    let position = |dim| if asked.contains(&dim) { map.results()[dim].clone() } else { 0.into() };
    stage.positions.map = AffineMap::new(map.dims(), 0, (0..map.results().len()).map(position));
}
