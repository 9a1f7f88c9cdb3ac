//! The text of the scalar ops, under their own names and under those of other dialects.

use super::{Arith, ArithOp, Signature};
use crate::dialect::prelude::*;

/// Ops of other dialects that mean the same as a row of the table.
pub(super) const ALIASES: &[(&str, ArithOp)] = &[
    ("vector.fma", ArithOp::Fma),
    ("index.add", ArithOp::AddI),
    ("index.sub", ArithOp::SubI),
    ("index.mul", ArithOp::MulI),
    ("index.divs", ArithOp::DivSI),
    ("index.divu", ArithOp::DivUI),
    ("index.ceildivs", ArithOp::CeilDivSI),
    ("index.ceildivu", ArithOp::CeilDivUI),
    ("index.floordivs", ArithOp::FloorDivSI),
    ("index.rems", ArithOp::RemSI),
    ("index.remu", ArithOp::RemUI),
    ("index.maxs", ArithOp::MaxSI),
    ("index.maxu", ArithOp::MaxUI),
    ("index.mins", ArithOp::MinSI),
    ("index.minu", ArithOp::MinUI),
    ("index.shl", ArithOp::ShLI),
    ("index.shrs", ArithOp::ShRSI),
    ("index.shru", ArithOp::ShRUI),
    ("index.and", ArithOp::AndI),
    ("index.or", ArithOp::OrI),
    ("index.xor", ArithOp::XorI),
    ("index.cmp", ArithOp::CmpI(IntPredicate::Eq)),
    ("index.casts", ArithOp::IndexCast),
    ("index.castu", ArithOp::IndexCastUI),
];

/// In a format, the op stands for its predicate.
impl TextField for ArithOp {
    fn blank() -> Self {
        Self::AddI
    }

    fn parse(&mut self, p: &mut Parser, name: &str) -> Result<()> {
        match self {
            Self::CmpI(predicate) => predicate.parse(p, name),
            Self::CmpF(predicate) => predicate.parse(p, name),
            _ => Ok(()),
        }
    }

    fn print(&self, p: &mut Printer, name: &str) {
        match self {
            Self::CmpI(predicate) => predicate.print(p, name),
            Self::CmpF(predicate) => predicate.print(p, name),
            _ => {}
        }
    }
}

impl TextField for Option<&'static str> {
    fn blank() -> Self {
        None
    }
}

impl Arith {
    fn is_index_op(&self) -> bool {
        self.alias.is_some_and(|alias| alias.starts_with("index."))
    }

    pub(super) fn parse_custom(&mut self, p: &mut Parser) -> Result<()> {
        self.parse_operands(p)?;
        let arity = self.op.signature().arity();
        if self.args.len() != arity {
            let (name, found) = (self.name(), self.args.len());
            return Err(p.op_error(format!("`{name}` takes {arity} operands, found {found}")));
        }
        if self.op == ArithOp::TruncF && p.eat("to_nearest_even") {
            p.op.attributes.set("roundingmode", Attribute::Number(Number::zero(Scalar::I32)));
        } else if matches!(p.peek_word(), "downward" | "upward" | "toward_zero" | "to_nearest_away")
        {
            return Err(p.error("only the rounding mode `to_nearest_even` is supported"));
        }
        self.flags = Flags::parse_inline(p, "")?;
        p.attr_dict()?;
        self.parse_types(p)
    }

    fn parse_operands(&mut self, p: &mut Parser) -> Result<()> {
        match self.op {
            ArithOp::CmpI(_) if self.is_index_op() => p.format(self, "$op($args)"),
            ArithOp::CmpI(_) | ArithOp::CmpF(_) => p.format(self, "$op, $args"),
            ArithOp::ClampF => {
                self.args.push(p.operand()?);
                p.expect("to")?;
                p.delimited_operands("[", "]").map(|bounds| self.args.extend(bounds))
            }
            _ => p.operands().map(|args| self.args = args),
        }
    }

    fn parse_types(&self, p: &mut Parser) -> Result<()> {
        let signature = self.op.signature();
        let mut ty = Type::INDEX;
        if !self.is_index_op() || signature == Signature::Cast {
            p.expect(":")?;
            ty = p.ty()?;
        }
        let mut alike = &self.args[..];
        match signature {
            Signature::Select => {
                let condition =
                    if p.eat(",") { std::mem::replace(&mut ty, p.ty()?) } else { Type::I1 };
                p.claim_type(alike[0], &condition)?;
                alike = &alike[1..];
            }
            Signature::FloatIntPower => {
                p.expect(",")?;
                p.operand_types(&alike[1..])?;
                alike = &alike[..1];
            }
            _ => {}
        }
        alike.iter().try_for_each(|&arg| p.claim_type(arg, &ty))?;
        let results = match signature {
            Signature::Cast => [p.expect("to").and_then(|()| p.ty())?].into_iter().collect(),
            Signature::IntCarry => [ty, p.expect(",").and_then(|()| p.ty())?].into(),
            _ => signature.results(&ty),
        };
        p.op.results = results;
        Ok(())
    }

    pub(super) fn print_custom(&self, p: &mut Printer) {
        let (module, signature) = (p.module, self.op.signature());
        // A pass may have given the op types or flags that its alias does not allow.
        let fits_alias = self.flags == Flags::NONE
            && ALIASES
                .iter()
                .any(|&(name, op)| Some(name) == self.alias && op.name() == self.op.name())
            && match module.ty(self.args[0]) {
                Type::Scalar(ty) if self.is_index_op() => {
                    *ty == Scalar::Index || signature == Signature::Cast
                }
                ty => ty.is_vector() && !self.is_index_op(),
            };
        if !fits_alias {
            p.rename(self.op.name());
        }
        let is_index_op = fits_alias && self.is_index_op();
        match self.op {
            ArithOp::CmpI(_) if is_index_op => p.format(self, "$op($args)"),
            ArithOp::CmpI(_) | ArithOp::CmpF(_) => p.format(self, "$op, $args"),
            ArithOp::ClampF => {
                p.value(self.args[0]);
                p.text(" to [");
                p.values(&self.args[1..]);
                p.text("]");
            }
            _ => p.values(&self.args),
        }
        p.space();
        (self.flags & self.op.allowed_flags()).print_inline(p, "");
        p.attr_dict(&Attributes::default());
        let shown = match signature {
            Signature::Cast => return p.format(self, " : $type(args) to $result"),
            _ if is_index_op => return,
            Signature::IntCarry => module.results(p.op),
            Signature::Select if module.ty(self.args[0]).is_scalar() => &self.args[1..2],
            Signature::Select | Signature::FloatIntPower => &self.args[..2],
            _ => &self.args[..1],
        };
        p.format(self, " : ");
        p.types_of(shown);
    }

    pub(super) fn read_properties(&mut self, p: &mut Parser) -> Result<()> {
        let key = if self.is_index_op() { "pred" } else { "predicate" };
        match &mut self.op {
            ArithOp::CmpI(predicate) => *predicate = p.take_required(key)?,
            ArithOp::CmpF(predicate) => *predicate = p.take_required(key)?,
            _ => {}
        }
        for key in ["fastmath", "overflowFlags"] {
            self.flags = self.flags | p.take_optional(key)?.unwrap_or_default();
        }
        if p.take_optional("isExact")? == Some(true) {
            self.flags = self.flags | Flags::EXACT;
        }
        Ok(())
    }
}
