//! Constants and poison.

use crate::dialect::prelude::*;

op_struct! {
    /// A scalar, vector or tensor constant.
    pub struct Constant {
        /// A number or dense elements.
        pub value: Attribute,
    }
}

/// Holds the name of a constant that was written in the `index` dialect, to be printed again.
const WRITTEN_AS: &str = "veclift.written_as";

const INDEX_NAMES: [&str; 3] = ["index.constant", "index.bool.constant", "index.sizeof"];
const INDEX_BITS: i64 = Scalar::Index.bits() as i64;

impl Constant {
    /// The name in the `index` dialect that gave this blank op, which is noted for printing.
    fn note_index_name(&self, p: &mut Parser) -> Option<&'static str> {
        let name = INDEX_NAMES.into_iter().find(|name| Self::named(name).as_ref() == Some(self))?;
        p.op.attributes.set(WRITTEN_AS, Attribute::String(name.into()));
        Some(name)
    }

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
            "index.sizeof" => Attribute::Number(Number::index(INDEX_BITS)),
            "index.bool.constant" => Attribute::Number(Number::bool(false)),
            _ => return None,
        };
        Some(Self { value })
    }

    fn names(all: &mut Vec<&'static str>) {
        all.push("arith.constant");
        all.extend(INDEX_NAMES);
    }
}

impl Definition for Constant {
    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        p.attr_dict()?;
        self.value = match (self.note_index_name(p), &self.value) {
            (Some("index.sizeof"), size) => size.clone(),
            (_, Attribute::Number(blank)) => Attribute::Number(p.number(blank.ty())?),
            _ => p.attribute()?,
        };
        p.infer(self.ty().ok_or_else(|| p.op_error("expected a number or dense elements"))?);
        Ok(())
    }

    fn read_generic(&mut self, p: &mut Parser, generic: &mut Generic) -> Result<()> {
        if self.note_index_name(p) == Some("index.sizeof") {
            Ok(())
        } else {
            generic.read_fields(p, self)
        }
    }

    fn print(&self, p: &mut Printer) {
        let mut attributes = p.module.attributes(p.op).clone();
        let written = attributes.remove(WRITTEN_AS);
        let index_name = written.as_ref().and_then(Attribute::as_keyword).filter(|&name| {
            let is_alike =
                |blank: Self| blank == *self || name != "index.sizeof" && blank.ty() == self.ty();
            Self::named(name).is_some_and(is_alike)
        });
        index_name.inspect(|name| p.rename(name));
        if !attributes.is_empty() {
            write!(p, "{attributes} ");
        }
        match (index_name, &self.value) {
            (Some("index.sizeof"), _) => {}
            (Some(_), Attribute::Number(number)) => write!(p, "{number}"),
            _ => write!(p, "{}", self.value),
        }
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let ty = self.ty().filter(|ty| !ty.is_memref());
        v.expect_result(&ty.ok_or_else(|| v.error("expected a number, a vector or a tensor"))?)
    }
}

op_struct! {
    /// A value that MLIR leaves undefined. It is zero.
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
