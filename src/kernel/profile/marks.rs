//! Marks inside loops: stores of a number that says which source op is running.
//!
//! ```text
//! scf.for %step {                   scf.for %step {
//!   a product's loops                 store 1; a product's loops
//!   a few scalar ops          =>      store 0; a few scalar ops      // 0 is the loop itself
//!   tanh of eight registers           store 2; tanh of eight registers
//! }                                 }
//! ```
//!
//! A store waits for nothing, so it costs one instruction. Only a stretch of many gets a mark of its
//! own, and a loop of tiny steps stays as it is.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use veclift_ir::dialect::func::Call;
use veclift_ir::dialect::memref::{GetGlobal, Global, Store};
use veclift_ir::*;

use super::heaviest::instructions;

/// The fewest instructions that get a mark. The core overlaps shorter stretches with their
/// neighbours anyway.
const RESOLUTION: i64 = 48;

/// So few instructions are not worth the mark that would take them from the op before.
const NEGLIGIBLE: i64 = 6;

/// Marks what runs inside the nests of `entry`, in the `i32` global `name`. Returns the span of each
/// number, or none if there is nothing to tell apart.
pub fn add(rw: &mut Rewriter, entry: OpId, name: &Name, target: &Target) -> IndexSet<Span> {
    let (symbols, vector_bytes) = (rw.symbols().into_iter().collect(), target.vector_bytes());
    let mut marker = Marker { symbols, vector_bytes, callees: HashMap::new(), marks: Vec::new() };
    let nests: Vec<_> = rw.children(entry).filter(|&op| is_nest(rw, op)).collect();
    nests.iter().for_each(|&nest| _ = marker.enter(rw, nest, 0));
    let mut spans = IndexSet::new();
    if marker.marks.is_empty() {
        return spans;
    }
    let start = rw.children(entry).next().expect("a nest");
    marker.marks.push((start, rw.span(entry)));
    marker.marks.extend(nests.into_iter().map(|nest| (nest, rw.span(nest))));

    let ty = Type::memref(&[], Scalar::I32);
    let (visibility, initial) = (Some("private".into()), Some(Attribute::Unit));
    let global =
        Global { name: name.clone(), ty: ty.clone(), visibility, constant: false, initial };
    rw.before(entry).create(global, &[]);
    for (op, span) in marker.marks {
        let (number, _) = spans.insert_full(span);
        let value = rw.before(op).number(Number::int(Scalar::I32, number as i64));
        let memref = rw.value(GetGlobal { name: name.clone() }, ty.clone());
        rw.create(Store { value, memref, indices: Values::new() }, &[]);
    }
    spans
}

pub fn is_nest(module: &Module, op: OpId) -> bool {
    module.is::<Call>(op) || !module.regions(op).is_empty()
}

struct Marker {
    symbols: HashMap<Name, OpId>,
    vector_bytes: usize,
    /// The functions that have been entered, and whether they have marks.
    callees: HashMap<OpId, bool>,
    /// The op before which each mark stands, and what it names.
    marks: Vec<(OpId, Span)>,
}

impl Marker {
    /// Plans the marks in an op's regions or in its callee, and says whether there are any.
    fn enter(&mut self, module: &Module, op: OpId, depth: usize) -> bool {
        match module.op(op) {
            _ if depth > limits::MAX_NESTING => false,
            // Threads would fight over the global's cache line.
            Op::Forall(_) => false,
            Op::Call(call) => {
                let callee = self.symbols[&call.callee];
                if let Some(&has_marks) = self.callees.get(&callee) {
                    return has_marks;
                }
                // A recursive call must not enter it again.
                self.callees.insert(callee, true);
                let has_marks = self.enter(module, callee, depth + 1);
                self.callees.insert(callee, has_marks);
                has_marks
            }
            _ => {
                let mut has_marks = false;
                for block in module.blocks(op) {
                    has_marks |= self.block(module, block, module.span(op), depth);
                }
                has_marks
            }
        }
    }

    /// What cannot be resolved is charged to `holder`.
    fn block(&mut self, module: &Module, block: Block, holder: Span, depth: usize) -> bool {
        let ops: Vec<_> = module.ops(block).collect();
        let mut marks = Vec::new();
        let mut is_needed = false;
        let mut running = None;
        // A write stays in its place among the marks, and so holds back what it is computed from.
        let is_write = |op| module.has_effect(op, |effect| matches!(effect, Effect::Write(_)));
        let goes_on = |&op: &OpId, &next: &OpId| {
            !is_nest(module, op) && !is_nest(module, next) && (!is_write(op) || is_write(next))
        };
        for stretch in ops.chunk_by(goes_on) {
            let mut weights = IndexMap::<Span, i64>::new();
            for &op in stretch {
                *weights.entry(module.span(op)).or_default() += self.instructions(module, op);
            }
            let total: i64 = weights.values().sum();
            if total <= NEGLIGIBLE {
                continue;
            }
            let is_resolved = total >= RESOLUTION;
            let majority = weights.into_iter().find(|&(_, weight)| 2 * weight > total);
            let span = majority.filter(|_| is_resolved).map_or(holder, |(span, _)| span);
            if running != Some(span) {
                marks.push((stretch[0], span));
            }
            let has_marks = is_resolved && self.enter(module, stretch[0], depth + 1);
            is_needed |= has_marks || span != holder;
            running = (!has_marks).then_some(span);
        }
        if is_needed {
            self.marks.extend(marks);
        }
        is_needed
    }

    /// Roughly how many one run of `op` takes. A nest counts only until it is resolved.
    fn instructions(&self, module: &Module, op: OpId) -> i64 {
        if module.is::<Call>(op) {
            return RESOLUTION;
        }
        if is_nest(module, op) {
            let once: i64 = module.children(op).map(|op| self.instructions(module, op)).sum();
            return (once * cost::trips(module, op)).min(RESOLUTION);
        }
        instructions(module, op, self.vector_bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lines that marks name, in a loop on vectors of `size`.
    fn marked_lines(size: usize) -> Vec<usize> {
        let text = format!(
            "func.func @main(%a: memref<{size}x{size}xf32>, %x: memref<{size}xf32>, %y: memref<{size}xf32>, %n: index) {{
               %c0 = arith.constant 0 : index
               %c1 = arith.constant 1 : index
               scf.for %i = %c0 to %n step %c1 {{
                 linalg.vecmat ins(%x, %a : memref<{size}xf32>, memref<{size}x{size}xf32>) outs(%y : memref<{size}xf32>)
                 linalg.abs ins(%y : memref<{size}xf32>) outs(%x : memref<{size}xf32>)
               }}
               return
             }}"
        );
        let program = crate::Jit::new().threads(1).fuse(false).compile(&text).unwrap();
        let entry = program.module.symbol("main").unwrap();
        let mut module = program.optimise_until(entry, "hoist").unwrap();
        let spans = add(&mut Rewriter::new(&mut module), entry, &"mark".into(), &program.target());
        verify(&module).unwrap();
        spans.into_iter().filter_map(|span| Some(program.source.locate(span)?.line())).collect()
    }

    #[test]
    fn only_the_large_ops_in_a_loop_are_marked() {
        let lines = marked_lines(1024);
        assert!(lines.contains(&5) && lines.contains(&6), "{lines:?}");
        assert!(marked_lines(1).is_empty());
    }
}
