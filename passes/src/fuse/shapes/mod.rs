//! Reasoning about sizes.
//!
//! One walk down a block gives every 64-bit integer and every size of a tensor a form: a
//! [product](product) of unknowns. It learns equalities and bounds from the checks that it passes.
//! Each integer operand then becomes the one value that stands for its form, so that the
//! arithmetic by which exporters compute shapes dies, and checks that are proved go with it.
//! With sizes comparable, [`reshapes`] cancel and [`bodies`] show their broadcasts as maps.

mod bodies;
mod integers;
mod product;
mod reshapes;
mod tensors;

use rustc_hash::FxHashMap;
use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::dialect::tensor;
use veclift_ir::*;

use super::is_on_tensors;
use product::{Product, Source, Unknowns};

/// What to do with reshapes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reshapes {
    /// Makes one of each chain.
    Merge,
    /// Also splits the loops of each op that uses a collapsed tensor.
    PushDown,
}

/// Whether the block has more than arguments' sizes to reason about.
pub fn are_involved(module: &Module, block: Block) -> bool {
    let mut structured_ops = 0;
    module.ops(block).any(|op| {
        structured_ops += usize::from(is_on_tensors(module, op));
        match module.op(op) {
            Op::TensorCollapseShape(_) | Op::TensorExpandShape(_) => true,
            Op::Check(_) | Op::Assert(_) => structured_ops > 0,
            _ => module.children(op).any(|inner| module.is::<tensor::Extract>(inner)),
        }
    })
}

pub fn simplify(rw: &mut Rewriter, block: Block, reshapes: Reshapes) {
    let mut shapes = Shapes::default();
    for op in rw.ops(block).collect::<Vec<_>>() {
        shapes.standardize_operands(rw.before(op), op);
        match rw.op(op) {
            Op::Check(_) | Op::Assert(_) => shapes.check(rw, op),
            Op::Structured(_) => {
                shapes.simplify_body(rw, op);
                if reshapes == Reshapes::PushDown && is_on_tensors(rw, op) {
                    shapes.absorb_collapses(rw, op);
                }
            }
            Op::TensorCollapseShape(_) | Op::TensorExpandShape(_) | Op::TensorCast(_) => {
                shapes.define_tensors(rw, op);
                shapes.merge_reshapes(rw, op);
            }
            Op::InsertSlice(_) => reshapes::insert_without_units(rw, op),
            _ => shapes.define_integer(rw, op),
        }
        if !rw.is_erased(op) {
            shapes.define_tensors(rw, op);
        }
    }
}

#[derive(Default)]
struct Shapes {
    unknowns: Unknowns,
    integers: FxHashMap<Value, Product>,
    truths: FxHashMap<Value, bool>,
    sizes: FxHashMap<Value, Vec<Product>>,
    /// The value that stands for each form, as an index or as an `i64`.
    standard: FxHashMap<(Product, Scalar), Value>,
}

impl Shapes {
    fn standardize_operands(&mut self, rw: &mut Rewriter, op: OpId) {
        for position in 0..rw.operands(op).len() {
            let old = rw.operands(op)[position];
            let new = self.standardized(rw, old);
            if new != old {
                rw.set_operand(op, position, new);
            }
        }
    }

    /// The value to use at the cursor for one from the block or from outside it.
    fn standardized(&mut self, rw: &mut Rewriter, value: Value) -> Value {
        match rw.ty(value).as_scalar() {
            _ if rw.constant(value).is_some() => value,
            Some(Scalar::I1) => self.truth(rw, value).map_or(value, |b| rw.number(Number::bool(b))),
            Some(scalar @ (Scalar::Index | Scalar::I64)) => {
                let form = self.form(rw, value);
                self.build(rw, &form, scalar)
            }
            _ => value,
        }
    }

    fn build(&mut self, rw: &mut Rewriter, form: &Product, scalar: Scalar) -> Value {
        let key = (form.clone(), scalar);
        if let Some(&known) = self.standard.get(&key) {
            return known;
        }
        let built = match (form.coefficient, &form.factors[..]) {
            (number, []) => rw.number(Number::int(scalar, number)),
            (1, &[only]) => {
                let value = match self.unknowns.source(only) {
                    Source::Integer(value) => value,
                    Source::Size(..) if scalar != Scalar::Index => {
                        self.build(rw, form, Scalar::Index)
                    }
                    Source::Size(tensor, dim) => {
                        let size = rw.size(tensor, dim);
                        rw.index(size)
                    }
                };
                rw.cast(ArithOp::IndexCast, value, scalar)
            }
            (coefficient, factors) => {
                let last = match coefficient {
                    1 => Product { coefficient, factors: factors[factors.len() - 1..].into() },
                    _ => Product::number(coefficient),
                };
                let rest = form.over(&last).expect("a part of the product");
                let sides = [rest, last].map(|side| self.build(rw, &side, scalar));
                rw.arith(ArithOp::MulI, &sides)
            }
        };
        self.integers.insert(built, form.clone());
        self.standard.insert(key, built);
        built
    }

    fn build_sizes(&mut self, rw: &mut Rewriter, sizes: &[Product]) -> Vec<Mixed> {
        let size = |size: &Product| match size.as_number() {
            Some(number @ 0..) => Mixed::Static(number),
            _ => self.build(rw, size, Scalar::Index).into(),
        };
        sizes.iter().map(size).collect()
    }
}
