//! Turns reads at the loops' own positions into inputs.
//!
//! A broadcast of dynamic sizes arrives as `tensor.extract %t[select(size == 1, 0, index)]`. Where
//! the size is the loop's extent, the choice is always `index`, and the read is an indexing map.

use veclift_ir::dialect::IntPredicate;
use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::linalg::Index;
use veclift_ir::dialect::tensor;
use veclift_ir::*;

use super::Shapes;
use super::integers::is_wide;
use super::product::Product;
use crate::fuse::edit::read_input;
use crate::fuse::{erase_dead_ops, is_on_tensors, remark};
use crate::query::structured;

impl Shapes {
    pub(super) fn simplify_body(&mut self, rw: &mut Rewriter, op: OpId) {
        let body = rw.body(op);
        let mut changed = false;
        for inner in rw.ops(body).collect::<Vec<_>>() {
            self.standardize_captures(rw.before(op), op, inner);
            match rw.op(inner).clone() {
                Op::Arith(arith) => {
                    let Some(value) = self.simpler(rw, op, &arith) else { continue };
                    rw.replace(inner, &[value]);
                }
                Op::TensorDim(dim)
                    if !rw.is_defined_inside(dim.source, op) && rw.known(dim.index).is_some() =>
                {
                    let (size, known) = (rw.result(inner), rw.known(dim.index).unwrap_or(0));
                    let Some(form) = self.sizes_of(rw, dim.source).get(known as usize).cloned()
                    else {
                        continue;
                    };
                    let outer = self.build(rw, &form, Scalar::Index);
                    rw.replace_value(size, outer);
                }
                Op::Check(check) if rw.constant(check.condition) == Some(Number::bool(true)) => {
                    rw.erase(inner);
                }
                Op::TensorExtract(extract) if is_on_tensors(rw, op) => {
                    let Some(map) = self.as_map(rw, op, &extract) else { continue };
                    let element = read_input(rw, op, extract.source, map);
                    rw.replace(inner, &[element]);
                    remark(rw, op, true, || "reads a broadcast through an indexing map".into());
                }
                _ => continue,
            }
            changed = true;
        }
        if changed {
            erase_dead_ops(rw, body);
        }
    }

    fn standardize_captures(&mut self, rw: &mut Rewriter, op: OpId, inner: OpId) {
        for position in 0..rw.operands(inner).len() {
            let old = rw.operands(inner)[position];
            if rw.defining_block(old) != Some(rw.body(op)) {
                let new = self.standardized(rw, old);
                if new != old {
                    rw.set_operand(inner, position, new);
                }
            }
        }
    }

    /// An existing value or a constant that equals the result of an op in the body of `op`.
    fn simpler(&mut self, rw: &mut Rewriter, op: OpId, arith: &Arith) -> Option<Value> {
        let truth = match (arith.op, &arith.args[..]) {
            (ArithOp::Select, &[condition, then, index]) => {
                let known = self.truth(rw, condition).map(|holds| if holds { then } else { index });
                let is_redundant =
                    rw.known(then) == Some(0) && self.says_single(rw, op, condition, index);
                return known.or(is_redundant.then_some(index));
            }
            (ArithOp::CmpI(IntPredicate::Ult | IntPredicate::Slt), &[index, size])
                if self.is_extent(rw, op, size, index) =>
            {
                true
            }
            _ if arith.args.iter().all(|&v| is_outer(rw, op, v) && rw.ty(v).is_scalar()) => {
                let is_logic =
                    matches!(arith.op, ArithOp::CmpI(_)) || *rw.ty(arith.args[0]) == Type::I1;
                self.decide(rw, Some(arith).filter(|_| is_logic)?)?
            }
            _ => return None,
        };
        Some(rw.number(Number::bool(truth)))
    }

    /// Whether `condition` says that the loop of `index` has extent 1.
    fn says_single(&mut self, module: &Module, op: OpId, condition: Value, index: Value) -> bool {
        module.defined_by::<Arith>(condition).is_some_and(|test| {
            test.op == ArithOp::CmpI(IntPredicate::Eq)
                && module.constant_int(test.args[1]) == Some(1)
                && self.is_extent(module, op, test.args[0], index)
        })
    }

    /// Whether `index` is a `linalg.index` whose loop runs up to `size`.
    fn is_extent(&mut self, module: &Module, op: OpId, size: Value, index: Value) -> bool {
        is_wide(module, size) && is_outer(module, op, size) && {
            let size = self.form(module, size);
            self.loop_up_to(module, op, &size, index).is_some()
        }
    }

    fn loop_up_to(
        &mut self,
        module: &Module,
        op: OpId,
        size: &Product,
        index: Value,
    ) -> Option<usize> {
        let dim = module.defined_by::<Index>(index).filter(|_| !is_outer(module, op, index))?.dim;
        let sources = structured(module, op).extent_sources(dim);
        let mut tensors = sources.filter(|&(operand, _)| module.ty(operand).is_tensor());
        tensors.any(|(operand, at)| self.sizes_of(module, operand)[at] == *size).then_some(dim)
    }

    /// The indexing map that reads the same element, if the tensor's sizes agree with the loops.
    fn as_map(
        &mut self,
        module: &Module,
        op: OpId,
        extract: &tensor::Extract,
    ) -> Option<AffineMap> {
        if !is_outer(module, op, extract.source) || !module.ty(extract.source).element().is_scalar()
        {
            return None;
        }
        let sizes = self.sizes_of(module, extract.source);
        let results =
            extract.indices.iter().zip(&sizes).map(|(&index, size)| match module.known(index) {
                Some(0) if size.as_number() == Some(1) => Some(AffineExpr::from(0)),
                _ => self.loop_up_to(module, op, size, index).map(AffineExpr::dim),
            });
        let results: Vec<_> = results.collect::<Option<_>>()?;
        Some(AffineMap::new(structured(module, op).loop_count(), 0, results))
    }
}

fn is_outer(module: &Module, op: OpId, value: Value) -> bool {
    module.defining_block(value) != Some(module.body(op)) || module.constant(value).is_some()
}
