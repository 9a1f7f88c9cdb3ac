//! Constants and poison.

use crate::dialect::prelude::*;

op_struct! {
    /// A scalar, vector or tensor constant.
    pub struct Constant {
        /// A number or dense elements.
        pub value: Attribute,
    }
}

/// Marks a constant that was written in the `index` dialect, so that it is printed there again.
const INDEX_DIALECT: &str = "veclift.index_dialect";

impl Constant {
    fn ty(&self) -> Option<Type> {
        match &self.value {
            Attribute::Number(number) => Some(number.ty().into()),
            Attribute::Dense(dense) => Some(dense.ty().clone()),
            _ => None,
        }
    }
}

impl OpName for Constant {
    fn name(&self) -> &str {
        "arith.constant"
    }

    /// In the `index` dialect the name gives the type, which the blank value then has.
    fn named(name: &str) -> Option<Self> {
        let value = match name {
            "arith.constant" => Attribute::Unit,
            "index.constant" => Attribute::Number(Number::index(0)),
            "index.bool.constant" => Attribute::Number(Number::bool(false)),
            _ => return None,
        };
        Some(Self { value })
    }

    fn names(all: &mut Vec<&'static str>) {
        all.extend(["arith.constant", "index.constant", "index.bool.constant"]);
    }
}

impl Definition for Constant {
    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        p.attr_dict()?;
        self.value = match self.value {
            Attribute::Number(blank) => {
                p.op.attributes.set(INDEX_DIALECT, Attribute::Unit);
                Attribute::Number(p.number(blank.ty())?)
            }
            _ => p.attribute()?,
        };
        p.infer(self.ty().ok_or_else(|| p.op_error("expected a number or dense elements"))?);
        Ok(())
    }

    fn print(&self, p: &mut Printer) {
        let mut attributes = p.module.attributes(p.op).clone();
        let index_form = match (attributes.remove(INDEX_DIALECT), &self.value) {
            (Some(_), Attribute::Number(n)) if n.ty() == Scalar::Index => {
                Some(("index.constant", n))
            }
            (Some(_), Attribute::Number(n)) if n.ty() == Scalar::I1 => {
                Some(("index.bool.constant", n))
            }
            _ => None,
        };
        if let Some((name, _)) = index_form {
            p.rename(name);
        }
        if !attributes.is_empty() {
            write!(p, "{attributes} ");
        }
        match index_form {
            Some((_, number)) => write!(p, "{number}"),
            None => write!(p, "{}", self.value),
        }
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let ty = self.ty().filter(|ty| !ty.is_memref());
        v.expect_result(&ty.ok_or_else(|| v.error("expected a number, a vector or a tensor"))?)
    }
}

op_struct! {
    /// An unspecified value.
    pub struct Poison = "ub.poison" {}
    syntax "$attrs : $result"
}

impl Definition for Poison {
    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        p.attr_dict()?;
        if p.eat("<") {
            p.attribute()?;
            p.expect(">")?;
        }
        p.format(self, ": $result")
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.result().map(drop)
    }
}
