//! The one struct behind every row of the table of scalar ops.

use super::spelling::ALIASES;
use super::{ArithOp, Signature};
use crate::dialect::prelude::*;

op_struct! {
    /// A scalar op, applied to scalars, or lane by lane to vectors or tensors of one shape.
    /// Only the condition of a `select` may be a scalar beside shaped operands.
    pub struct Arith {
        pub op: ArithOp,
        pub args: Values,
        pub flags: Flags,
        /// The name as written if it is not the row's own, such as `index.add` or `vector.fma`.
        pub alias: Option<&'static str>,
    }
}

plain_fields!(ArithOp, Flags, &'static str);

impl Arith {
    pub fn new(op: ArithOp, args: &[Value]) -> Self {
        Self { op, args: args.into(), flags: Flags::NONE, alias: None }
    }
}

impl OpName for Arith {
    fn name(&self) -> &str {
        self.alias.unwrap_or(self.op.name())
    }

    fn named(name: &str) -> Option<Self> {
        ArithOp::named(name).map(|op| Self::new(op, &[])).or_else(|| {
            let &(alias, op) = ALIASES.iter().find(|(alias, _)| *alias == name)?;
            Some(Self { alias: Some(alias), ..Self::new(op, &[]) })
        })
    }

    fn names(all: &mut Vec<&'static str>) {
        all.extend(["arith.cmpi", "arith.cmpf"]);
        all.extend(ArithOp::ALL.iter().map(|op| op.name()));
        all.extend(ALIASES.iter().map(|(alias, _)| alias));
    }
}

impl Definition for Arith {
    fn sizes(&self, module: &Module, _: OpId, _: usize) -> Option<Sizes<'_>> {
        // A select on one condition may choose between different sizes.
        module.ty(self.args[0]).is_tensor().then_some(Sizes::Like(self.args[0]))
    }

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        if self.op.is_integer_division() {
            report(Effect::Partial);
        }
    }

    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        self.parse_custom(p)
    }

    fn read_generic(&mut self, p: &mut Parser, generic: &mut Generic) -> Result<()> {
        self.args = generic.many(p)?;
        self.read_properties(p)
    }

    fn print(&self, p: &mut Printer) {
        self.print_custom(p);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let signature = self.op.signature();
        v.count("operands", self.args.len(), signature.arity())?;
        let (ty, alike) = match signature {
            Signature::Cast => return self.verify_cast(v),
            Signature::Select => return self.verify_select(v),
            Signature::FloatIntPower => (v.ty(self.args[0]), &self.args[..1]),
            _ => (v.ty(self.args[0]), &self.args[..]),
        };
        let (scalar, integers) = (lane_type(v, ty)?, signature.takes_integers());
        let kind = if integers { "integers" } else { "floats" };
        ensure!(v, scalar.is_integer() == integers, "expected {kind}, found `{ty}`");
        ensure!(v, self.op.has_width(scalar.bits()), "there is no such op on `{scalar}`");
        alike.iter().try_for_each(|&arg| v.same("each operand", v.ty(arg), ty))?;
        if signature == Signature::FloatIntPower {
            let power = v.ty(self.args[1]);
            let lanes = lane_type(v, power)?;
            ensure!(v, lanes.is_integer(), "expected an integer power, found `{power}`");
            v.same("the power", power, &ty.with_scalar(lanes))?;
        }
        v.expect_results(&signature.results(ty))
    }

    simplify!(rewrites: [of_constant_pair, with_constant_last], folds: [of_constants, by_identity]);
}

impl Arith {
    fn verify_cast(&self, v: &Verifier) -> Result<()> {
        let (source, result) = (v.ty(self.args[0]), v.result()?);
        let (from, to) = (lane_type(v, source)?, lane_type(v, result)?);
        ensure!(v, self.op.can_cast(from, to), "cannot cast `{from}` to `{to}`");
        let rounding = v.attributes(v.op).get("roundingmode").and_then(Attribute::as_int);
        ensure!(v, rounding.unwrap_or(0) == 0, "only `to_nearest_even` rounding is supported");
        v.expect_result(&source.with_scalar(to))
    }

    fn verify_select(&self, v: &Verifier) -> Result<()> {
        let (condition, ty) = (v.ty(self.args[0]), v.ty(self.args[1]));
        if *condition != Type::I1 {
            lane_type(v, condition)?;
            v.same("the condition", condition, &ty.with_scalar(Scalar::I1))?;
        }
        v.same("each choice", v.ty(self.args[2]), ty)?;
        v.expect_result(ty)
    }
}

/// The number type of a scalar, a vector or a tensor of scalars.
fn lane_type(v: &Verifier, ty: &Type) -> Result<Scalar> {
    let scalar = ty.element().as_scalar().filter(|_| !ty.is_memref());
    scalar.ok_or_else(|| v.error(format!("expected a scalar, a vector or a tensor, found `{ty}`")))
}
