//! Index arithmetic that folds as it builds.

use crate::dialect::arith::ArithOp;
use crate::dialect::{IntPredicate, affine};
use crate::{AffineExpr, AffineMap, AffineOperator, Mixed, Number, Rewriter, Type, Value, Values};

impl Rewriter<'_> {
    /// An index as a value: a number becomes a constant.
    pub fn index(&mut self, index: impl Into<Mixed>) -> Value {
        match index.into() {
            Mixed::Static(number) => self.number(Number::index(number)),
            Mixed::Dynamic(value) => value,
        }
    }

    pub fn indices(&mut self, indices: &[Mixed]) -> Values {
        indices.iter().map(|&index| self.index(index)).collect()
    }

    pub fn add(&mut self, a: impl Into<Mixed>, b: impl Into<Mixed>) -> Mixed {
        match (self.folded(a), self.folded(b)) {
            (Mixed::Static(0), other) | (other, Mixed::Static(0)) => other,
            (a, b) => self.index_op(ArithOp::AddI, a, b, |a, b| Some(a.wrapping_add(b))),
        }
    }

    pub fn sub(&mut self, a: impl Into<Mixed>, b: impl Into<Mixed>) -> Mixed {
        match (self.folded(a), self.folded(b)) {
            (a, Mixed::Static(0)) => a,
            (a, b) if a == b => Mixed::Static(0),
            (a, b) => self.index_op(ArithOp::SubI, a, b, |a, b| Some(a.wrapping_sub(b))),
        }
    }

    pub fn mul(&mut self, a: impl Into<Mixed>, b: impl Into<Mixed>) -> Mixed {
        match (self.folded(a), self.folded(b)) {
            (Mixed::Static(0), _) | (_, Mixed::Static(0)) => Mixed::Static(0),
            (Mixed::Static(1), other) | (other, Mixed::Static(1)) => other,
            (a, b) => self.index_op(ArithOp::MulI, a, b, |a, b| Some(a.wrapping_mul(b))),
        }
    }

    pub fn product(&mut self, factors: impl IntoIterator<Item = Mixed>) -> Mixed {
        factors.into_iter().fold(Mixed::Static(1), |product, factor| self.mul(product, factor))
    }

    /// The quotient of a size or a position, which is not negative, by a positive number.
    pub fn div(&mut self, a: impl Into<Mixed>, b: impl Into<Mixed>) -> Mixed {
        match (self.folded(a), self.folded(b)) {
            (a, Mixed::Static(1)) | (a @ Mixed::Static(0), _) => a,
            (a, b) => self.index_op(ArithOp::DivUI, a, b, i64::checked_div),
        }
    }

    /// Like [`Self::div`], rounding up.
    pub fn div_ceil(&mut self, a: impl Into<Mixed>, b: impl Into<Mixed>) -> Mixed {
        let b = b.into();
        let slack = self.sub(b, 1);
        let raised = self.add(a, slack);
        self.div(raised, b)
    }

    /// What [`Self::div`] leaves.
    pub fn rem(&mut self, a: impl Into<Mixed>, b: impl Into<Mixed>) -> Mixed {
        match (self.folded(a), self.folded(b)) {
            (_, Mixed::Static(1)) | (Mixed::Static(0), _) => Mixed::Static(0),
            (a, b) => self.index_op(ArithOp::RemUI, a, b, i64::checked_rem),
        }
    }

    pub fn min(&mut self, a: impl Into<Mixed>, b: impl Into<Mixed>) -> Mixed {
        self.index_op(ArithOp::MinSI, self.folded(a), self.folded(b), |a, b| Some(a.min(b)))
    }

    pub fn max(&mut self, a: impl Into<Mixed>, b: impl Into<Mixed>) -> Mixed {
        self.index_op(ArithOp::MaxSI, self.folded(a), self.folded(b), |a, b| Some(a.max(b)))
    }

    pub fn compare_indices(
        &mut self,
        predicate: IntPredicate,
        a: impl Into<Mixed>,
        b: impl Into<Mixed>,
    ) -> Value {
        let (a, b) = (self.index(a), self.index(b));
        self.compare(predicate, a, b)
    }

    /// The value of an expression without symbols at `dims`.
    pub fn apply(&mut self, expr: &AffineExpr, dims: &[Mixed]) -> Mixed {
        match expr {
            AffineExpr::Dim(dim) => dims[*dim as usize],
            AffineExpr::Constant(constant) => Mixed::Static(*constant),
            AffineExpr::Binary(operator @ (AffineOperator::Add | AffineOperator::Mul), sides) => {
                let [a, b] = sides.each_ref().map(|side| self.apply(side, dims));
                if *operator == AffineOperator::Add { self.add(a, b) } else { self.mul(a, b) }
            }
            _ => {
                let map = AffineMap::new(dims.len(), 0, [expr.clone()]);
                let operands = self.indices(dims);
                self.value(affine::Apply { map, operands }, Type::INDEX).into()
            }
        }
    }

    fn index_op(
        &mut self,
        op: ArithOp,
        a: Mixed,
        b: Mixed,
        fold: fn(i64, i64) -> Option<i64>,
    ) -> Mixed {
        if let (Mixed::Static(a), Mixed::Static(b)) = (a, b)
            && let Some(folded) = fold(a, b)
        {
            return Mixed::Static(folded);
        }
        let args = self.indices(&[a, b]);
        self.shared_arith(op, &args).unwrap_or_else(|| self.arith(op, &args)).into()
    }
}
