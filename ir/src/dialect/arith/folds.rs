//! The folds of scalar ops. Those on floats are exact, NaNs and signed zeros included.

use smallvec::SmallVec;

use super::ArithOp::{self, *};
use super::{Arith, Signature};
use crate::dialect::prelude::*;

impl Arith {
    pub(super) fn of_constant_pair(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let &[first, second] = rw.results(op) else { return None };
        let args = self.splats(rw)?;
        let numbers =
            [eval::apply(self.op, &args, rw.scalar(first))?, eval::second_result(self.op, &args)?];
        let types = rw.types(&[first, second]);
        require(types.iter().all(holds_constant))?;
        let values = [0, 1].map(|at| rw.splat(&types[at], numbers[at]));
        replace(rw, op, &values)
    }

    /// Puts a constant on the right, which is the only side that the identities look at.
    pub(super) fn with_constant_last(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let &[lhs, rhs] = &self.args[..] else { return None };
        require(
            rw.constant_splat(lhs).is_some() && rw.defined_by::<super::Constant>(rhs).is_none(),
        )?;
        let mirrored = match self.op {
            CmpI(predicate) => CmpI(mirror(predicate)),
            _ => CombiningKind::of(self.op).map(|_| self.op)?,
        };
        set_fields(rw, op, Self { op: mirrored, args: [rhs, lhs][..].into(), ..self.clone() })
    }

    pub(super) fn of_constants(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        require(self.args.iter().all(|&arg| rw.defined_by::<super::Constant>(arg).is_some()))?;
        let scalar = ty.scalar().filter(|_| holds_constant(ty))?;
        if let Some(args) = self.splats(rw) {
            return Some(rw.splat(ty, eval::apply(self.op, &args, scalar)?));
        }
        let count = ty.element_count().filter(|&count| count <= MAX_FOLDED_ELEMENTS)?;
        let element = |at| {
            let of = |&arg| rw.constant(arg).or_else(|| Some(rw.constant_dense(arg)?.get(at)));
            eval::apply(self.op, &self.args.iter().map(of).collect::<Option<Numbers>>()?, scalar)
        };
        let elements: Option<Vec<_>> = (0..count as usize).map(element).collect();
        Some(rw.dense(Dense::from_numbers(ty.clone(), &elements?)))
    }

    pub(super) fn by_identity(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        match (self.op.signature(), &self.args[..]) {
            (Signature::Select, &[condition, then, otherwise]) => {
                select(rw, condition, then, otherwise)
            }
            (Signature::Cast, &[source]) => cast_of_cast(rw, self.op, source, ty),
            (Signature::FloatUnary, &[source]) if self.op == NegF => {
                Some(args_of(rw, source, NegF)?[0])
            }
            (_, &[lhs, rhs]) if lhs == rhs => of_equal_operands(rw, self.op, lhs, ty),
            (_, &[lhs, rhs]) => match rw.constant_splat(rhs) {
                Some(_) if rw.scalar(lhs).is_float() => self.float_with_constant(rw, lhs, rhs),
                Some(constant) => integer_with_constant(rw, self.op, lhs, constant, ty),
                None => cancelling_terms(rw, self.op, lhs, rhs),
            },
            _ => None,
        }
    }

    fn splats(&self, module: &Module) -> Option<Numbers> {
        self.args.iter().map(|&arg| module.constant_splat(arg)).collect()
    }

    fn float_with_constant(&self, rw: &mut Rewriter, x: Value, constant: Value) -> Option<Value> {
        let number = rw.constant_splat(constant)?;
        let (scalar, value) = (number.ty(), number.to_f64());
        match self.op {
            AddF | SubF if value == 0.0 && self.flags.contains(Flags::NSZ) => Some(x),
            SubF if number.bits() == 0 => Some(x),
            DivF | PowF | FPowI if value == 1.0 => Some(x),
            PowF | FPowI if value == 2.0 => Some(rw.arith_with(MulF, &[x, x], self.flags)),
            // Only a power of two has an exact reciprocal.
            DivF if value.is_normal() && value.to_bits() << 12 == 0 => {
                let reciprocal = Number::float(scalar, 1.0 / value);
                require(reciprocal.to_f64() * value == 1.0)?;
                let reciprocal = rw.splat(&rw.ty(constant).clone(), reciprocal);
                Some(rw.arith_with(MulF, &[x, reciprocal], self.flags))
            }
            _ => (CombiningKind::of(self.op)?.neutral(scalar) == number).then_some(x),
        }
    }
}

type Numbers = SmallVec<[Number; 3]>;

fn holds_constant(ty: &Type) -> bool {
    ty.element_count().is_some() && ty.element().is_scalar()
}

fn constant(rw: &mut Rewriter, ty: &Type, value: i64) -> Option<Value> {
    let scalar = ty.scalar().filter(|_| holds_constant(ty))?;
    Some(rw.splat(ty, Number::int(scalar, value)))
}

/// The operands of `value`, if it is the result of `op`.
fn args_of(module: &Module, value: Value, op: ArithOp) -> Option<&[Value]> {
    module.defined_by::<Arith>(value).filter(|arith| arith.op == op).map(|arith| &arith.args[..])
}

/// The predicate that gives the same answer for swapped operands.
fn mirror(predicate: IntPredicate) -> IntPredicate {
    use IntPredicate::*;
    match predicate {
        Eq | Ne => predicate,
        Slt => Sgt,
        Sle => Sge,
        Sgt => Slt,
        Sge => Sle,
        Ult => Ugt,
        Ule => Uge,
        Ugt => Ult,
        Uge => Ule,
    }
}

fn of_equal_operands(rw: &mut Rewriter, op: ArithOp, x: Value, ty: &Type) -> Option<Value> {
    use IntPredicate::{Eq, Sge, Sle, Uge, Ule};
    match op {
        AndI | OrI | MinSI | MinUI | MaxSI | MaxUI => Some(x),
        MinimumF | MaximumF | MinNumF | MaxNumF => Some(x),
        CmpI(Eq | Sle | Sge | Ule | Uge) => constant(rw, ty, 1),
        CmpI(_) | SubI | XorI => constant(rw, ty, 0),
        _ => None,
    }
}

fn integer_with_constant(
    rw: &mut Rewriter,
    op: ArithOp,
    x: Value,
    c: Number,
    ty: &Type,
) -> Option<Value> {
    match (op, c.signed()) {
        (SubI | ShLI | ShRSI | ShRUI, 0) => return Some(x),
        (DivSI | DivUI | CeilDivSI | CeilDivUI | FloorDivSI, 1) => return Some(x),
        (MulI | AndI | MinUI | CmpI(IntPredicate::Ult), 0) | (RemSI | RemUI, 1) => {
            return constant(rw, ty, 0);
        }
        (OrI | MaxUI, -1) | (CmpI(IntPredicate::Uge), 0) => return constant(rw, ty, -1),
        (CmpI(IntPredicate::Ne), 0) => {
            let source = args_of(rw, x, ExtUI).or(args_of(rw, x, ExtSI)).map_or(x, |args| args[0]);
            return (rw.ty(source) == ty).then_some(source);
        }
        _ => {}
    }
    let (op, c) =
        if op == SubI { (AddI, Number::int(c.ty(), c.signed().wrapping_neg())) } else { (op, c) };
    let kind = CombiningKind::of(op)?;
    if c == kind.neutral(c.ty()) {
        return Some(x);
    }
    let (&[inner, other], true) = (args_of(rw, x, op)?, holds_constant(ty)) else { return None };
    let merged = rw.splat(ty, eval::combine(kind, rw.constant_splat(other)?, c));
    Some(rw.arith(op, &[inner, merged]))
}

fn cancelling_terms(module: &Module, op: ArithOp, lhs: Value, rhs: Value) -> Option<Value> {
    let without =
        |difference, term| args_of(module, difference, SubI).filter(|args| args[1] == term);
    match op {
        AddI => without(lhs, rhs).or_else(|| without(rhs, lhs)).map(|args| args[0]),
        SubI => match (args_of(module, lhs, AddI), args_of(module, rhs, SubI)) {
            (Some(&[a, b]), _) if a == rhs || b == rhs => Some(if a == rhs { b } else { a }),
            (_, Some(&[a, b])) if a == lhs => Some(b),
            _ => None,
        },
        _ => None,
    }
}

fn select(rw: &mut Rewriter, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
    if let Some(holds) = rw.constant_splat(condition) {
        return Some(if holds.bits() != 0 { then } else { otherwise });
    }
    let is = |value, truth| rw.constant_splat(value) == Some(Number::bool(truth));
    if is(then, true) && is(otherwise, false) && rw.ty(condition) == rw.ty(then) {
        return Some(condition);
    }
    match args_of(rw, condition, XorI) {
        Some(&[negated, ones]) if is(ones, true) => Some(rw.select(negated, otherwise, then)),
        _ => (then == otherwise).then_some(then),
    }
}

fn cast_of_cast(rw: &mut Rewriter, outer: ArithOp, middle: Value, ty: &Type) -> Option<Value> {
    if rw.ty(middle) == ty {
        return Some(middle);
    }
    let inner = rw.defined_by::<Arith>(middle)?;
    let (source, to) = (inner.args[0], ty.scalar()?);
    let (from, through) = (rw.scalar(source), rw.scalar(middle));
    let op = match (inner.op, outer) {
        (Bitcast, Bitcast)
        | (ExtSI, ExtSI)
        | (ExtUI, ExtUI | ExtSI)
        | (TruncI, TruncI)
        | (ExtF, ExtF) => inner.op,
        (ExtSI | ExtUI, TruncI) if from.bits() < to.bits() => inner.op,
        (ExtSI | ExtUI, TruncI) => TruncI,
        (ExtSI, IndexCast) | (ExtUI, IndexCastUI) => outer,
        (IndexCast | IndexCastUI, TruncI) if from == Scalar::Index => inner.op,
        (IndexCast | IndexCastUI, IndexCast | IndexCastUI) if through == Scalar::Index => {
            match inner.op {
                _ if from.bits() >= to.bits() => TruncI,
                IndexCast => ExtSI,
                _ => ExtUI,
            }
        }
        (ExtF, TruncF) if from == to => outer,
        (IndexCast | IndexCastUI, IndexCast | IndexCastUI)
            if from == to && through.bits() >= to.bits() =>
        {
            outer
        }
        _ => return None,
    };
    require(rw.ty(source).with_scalar(to) == *ty)?;
    Some(rw.cast(op, source, to))
}
