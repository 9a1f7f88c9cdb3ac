//! Real arithmetic with operators, so that a formula reads as one. It folds as it builds, so one
//! formula serves the compiler, which gives it values, and the interpreter, which gives it numbers.

use std::cell::RefCell;
use std::ops;

use smallvec::{SmallVec, smallvec};

use crate::dialect::arith::{Arith, ArithOp, Flags};
use crate::dialect::{FloatPredicate, scf};
use crate::*;

pub type Reals<'a> = SmallVec<[Real<'a>; 2]>;

/// What a formula gives for these numbers.
pub fn evaluate(
    args: &[Number],
    formula: impl for<'a> FnOnce(&[Real<'a>]) -> Reals<'a>,
) -> SmallVec<[Number; 2]> {
    let real = |&number: &Number| Real {
        term: Term::Known(number),
        ty: number.ty(),
        flags: Flags::NONE,
        builder: &Folder,
    };
    let args: SmallVec<[Real; 4]> = args.iter().map(real).collect();
    formula(&args).iter().filter_map(|result| result.known()).collect()
}

/// Builds a formula at the cursor, from ops with these flags.
pub fn build(
    rw: &mut Rewriter,
    args: &[Value],
    flags: Flags,
    formula: impl for<'a> FnOnce(&[Real<'a>]) -> Reals<'a>,
) -> Values {
    let builder = RefCell::new(rw);
    let real = |&arg: &Value| {
        let module = builder.borrow();
        let term = module.constant(arg).map_or(Term::Built(arg), Term::Known);
        Real { term, ty: module.scalar(arg), flags, builder: &builder }
    };
    let args: SmallVec<[Real; 4]> = args.iter().map(real).collect();
    formula(&args).iter().map(|result| result.value()).collect()
}

/// Hides the lifetimes of the rewriter that all values of a formula share.
trait Builder {
    fn with(&self, build: &mut dyn FnMut(&mut Rewriter));
}

impl Builder for RefCell<&mut Rewriter<'_>> {
    fn with(&self, build: &mut dyn FnMut(&mut Rewriter)) {
        build(&mut self.borrow_mut());
    }
}

struct Folder;

impl Builder for Folder {
    fn with(&self, _: &mut dyn FnMut(&mut Rewriter)) {
        unreachable!("arithmetic on numbers folds");
    }
}

#[derive(Clone, Copy)]
enum Term {
    Known(Number),
    Built(Value),
}

/// A number or a condition in a formula.
#[derive(Clone, Copy)]
pub struct Real<'a> {
    term: Term,
    pub ty: Scalar,
    /// Those of the ops that take it as their first operand.
    flags: Flags,
    builder: &'a dyn Builder,
}

/// An operand, which may be a literal that takes the type of another.
pub trait Operand<'a> {
    fn beside(self, other: Real<'a>) -> Real<'a>;
}

impl<'a> Operand<'a> for Real<'a> {
    fn beside(self, _: Real<'a>) -> Real<'a> {
        self
    }
}

impl<'a> Operand<'a> for f64 {
    fn beside(self, other: Real<'a>) -> Real<'a> {
        other.constant(self)
    }
}

macro_rules! methods {
    (functions: $($function:ident = $op:ident),*; comparisons: $($test:ident = $predicate:ident),*) => {
        $(pub fn $function(self) -> Self {
            self.unary(ArithOp::$op)
        })*

        $(pub fn $test(self, other: impl Operand<'a>) -> Self {
            self.is(FloatPredicate::$predicate, other)
        })*
    };
}

impl<'a> Real<'a> {
    fn known(self) -> Option<Number> {
        if let Term::Known(number) = self.term { Some(number) } else { None }
    }

    fn apply(op: ArithOp, args: &[Self], ty: Scalar) -> Self {
        let numbers: Option<SmallVec<[Number; 3]>> = args.iter().map(|arg| arg.known()).collect();
        if let Some(number) = numbers.and_then(|numbers| eval::apply(op, &numbers, ty)) {
            return Self { term: Term::Known(number), ty, ..args[0] };
        }
        let values: Values = args.iter().map(|arg| arg.value()).collect();
        let fields = Arith { flags: args[0].flags, ..Arith::new(op, &values) };
        let value = args[0].build(|rw| rw.value(fields.clone(), ty.into()));
        Self { term: Term::Built(value), ty, ..args[0] }
    }

    fn build<R>(self, mut build: impl FnMut(&mut Rewriter) -> R) -> R {
        let mut built = None;
        self.builder.with(&mut |rw| built = Some(build(rw)));
        built.expect("the builder has called it")
    }

    fn value(self) -> Value {
        match self.term {
            Term::Known(number) => self.build(|rw| rw.number(number)),
            Term::Built(value) => value,
        }
    }

    /// Another value of the same type.
    fn other(self, value: Value) -> Self {
        Self { term: Term::Built(value), ..self }
    }

    /// A constant of the same type.
    pub fn constant(self, value: f64) -> Self {
        Self { term: Term::Known(Number::float(self.ty, value)), ..self }
    }

    pub fn unary(self, op: ArithOp) -> Self {
        Self::apply(op, &[self], self.ty)
    }

    pub fn is(self, predicate: FloatPredicate, other: impl Operand<'a>) -> Self {
        Self::apply(ArithOp::CmpF(predicate), &[self, other.beside(self)], Scalar::I1)
    }

    pub fn binary(self, op: ArithOp, other: impl Operand<'a>) -> Self {
        Self::apply(op, &[self, other.beside(self)], self.ty)
    }

    pub fn cast(self, op: ArithOp, to: Scalar) -> Self {
        if self.ty == to { self } else { Self::apply(op, &[self], to) }
    }

    /// This number, but for `other` where `condition` holds.
    pub fn unless(self, condition: Self, other: impl Operand<'a>) -> Self {
        let other = other.beside(self);
        match condition.known() {
            Some(truth) if truth.bits() != 0 => other,
            Some(_) => self,
            None => Self::apply(ArithOp::Select, &[condition, other, self], self.ty),
        }
    }

    /// The same, for what is worth computing only if some lane needs it.
    pub fn unless_rarely(self, condition: Self, other: impl FnOnce() -> Self) -> Self {
        if let Some(truth) = condition.known() {
            return if truth.bits() != 0 { other() } else { self };
        }
        let condition = condition.value();
        let op = self.build(|rw| rw.create(scf::If { condition }, &[self.ty.into()]));
        self.region(op, &[], |_| other());
        self.region(op, &[], |_| self)
    }

    /// Applies `step` to this and to each whole number from 0 up to `count`, which is small. This
    /// is a loop, which does not fold.
    pub fn repeat(self, count: Self, step: impl FnOnce(Self, Self) -> Self) -> Self {
        let upper = count.cast(ArithOp::FPToSI, Scalar::I32).value();
        let init = self.value();
        let op = self.build(|rw| {
            let [lower, step] = [0, 1].map(|number| rw.number(Number::int(Scalar::I32, number)));
            let fields = scf::For { lower, upper, step, inits: smallvec![init], unsigned: false };
            rw.create(fields, &[self.ty.into()])
        });
        self.region(op, &[Scalar::I32.into(), self.ty.into()], |arguments| {
            let counter = self.build(|rw| rw.cast(ArithOp::SIToFP, arguments[0], self.ty));
            step(self.other(arguments[1]), self.other(counter))
        })
    }

    /// Gives `op` a region that yields what `body` does, and returns the op's result.
    fn region(self, op: OpId, types: &[Type], body: impl FnOnce(&[Value]) -> Self) -> Self {
        let (outside, arguments) = self.build(|rw| {
            let outside = rw.cursor();
            let block = rw.add_region(op, types);
            (outside, Values::from_slice(rw.at_end(block).arguments(block)))
        });
        let yielded = body(&arguments).value();
        self.other(self.build(|rw| {
            rw.create(scf::Yield { values: smallvec![yielded] }, &[]);
            rw.set_cursor(outside);
            rw.result(op)
        }))
    }

    /// By Horner's rule, whose steps are fused where the target can. The constant term comes first.
    pub fn horner(self, coefficients: &[f64]) -> Self {
        let x = Self { flags: self.flags | Flags::CONTRACT, ..self };
        let from_highest = coefficients.iter().rev().map(|&coefficient| x.constant(coefficient));
        let sum = from_highest.reduce(|sum, coefficient| sum * x + coefficient);
        Self { flags: self.flags, ..sum.expect("a coefficient") }
    }

    pub fn copysign(self, sign: Self) -> Self {
        self.binary(ArithOp::CopySign, sign)
    }

    pub fn atan2(self, x: Self) -> Self {
        self.binary(ArithOp::Atan2, x)
    }

    methods! {
        functions: abs = AbsF, sqrt = Sqrt, exp = Exp, expm1 = ExpM1, log = Log, log1p = Log1p,
            sin = Sin, cos = Cos, tan = Tan, sinh = Sinh, cosh = Cosh, asinh = Asinh;
        comparisons: equals = Oeq, differs = Une, below = Olt, above = Ogt, not_below = Uge
    }
}

macro_rules! operators {
    ($($operator:ident::$method:ident = $op:ident),*) => {$(
        impl<'a, T: Operand<'a>> ops::$operator<T> for Real<'a> {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                self.binary(ArithOp::$op, other)
            }
        }

        impl<'a> ops::$operator<Real<'a>> for f64 {
            type Output = Real<'a>;
            fn $method(self, other: Real<'a>) -> Real<'a> {
                other.constant(self).binary(ArithOp::$op, other)
            }
        }
    )*};
}

operators!(Add::add = AddF, Sub::sub = SubF, Mul::mul = MulF, Div::div = DivF);
operators!(BitAnd::bitand = AndI, BitOr::bitor = OrI);

impl ops::Neg for Real<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        self.unary(ArithOp::NegF)
    }
}
