//! The one struct behind every row of the table of transform ops.

use super::{Kind, Yield, syntax};
use crate::dialect::prelude::*;

op_struct! {
    /// One step of a schedule.
    pub struct Transform {
        /// Handles and parameters. Those in a list of sizes come last.
        pub handles: Values,
        pub kind: Kind,
        /// All attributes, under MLIR's names, wherever the text has them.
        pub options: Attributes,
    }
}

/// What a value of a schedule stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandleType<'a> {
    /// Ops, all of one name if there is one.
    Ops(Option<&'a str>),
    Values,
    Parameters,
}

plain_fields!(Kind);

impl TextField for Kind {
    fn blank() -> Self {
        Self::Sequence
    }
}

impl<'a> HandleType<'a> {
    pub fn of(ty: &'a Type) -> Option<Self> {
        let Type::Opaque(text) = ty else { return None };
        match text.strip_prefix("transform.")?.split('<').next()? {
            "any_op" => Some(Self::Ops(None)),
            "op" => Some(Self::Ops(Some(text.split('"').nth(1)?))),
            "any_value" => Some(Self::Values),
            "any_param" | "param" | "type" | "affine_map" => Some(Self::Parameters),
            _ => None,
        }
    }
}

impl OpName for Transform {
    fn name(&self) -> &str {
        self.kind.name()
    }

    fn named(name: &str) -> Option<Self> {
        name.strip_prefix("transform.")?;
        Kind::all().find(|kind| kind.name() == name).map(|kind| Self { kind, ..Self::blank() })
    }

    fn names(all: &mut Vec<&'static str>) {
        Kind::all().for_each(|kind| all.push(kind.name()));
    }
}

impl Definition for Transform {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Output);
    }

    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        syntax::parse(self, p)
    }

    fn read_generic(&mut self, _: &mut Parser, generic: &mut Generic) -> Result<()> {
        self.handles = generic.rest();
        Ok(())
    }

    fn finish(&mut self, p: &mut Parser) -> Result<()> {
        self.options = std::mem::take(&mut p.op.attributes);
        if self.kind == Kind::Replicate {
            self.handles.iter().skip(1).for_each(|&handle| p.infer(p.rw.ty(handle).clone()));
        }
        Ok(())
    }

    fn print(&self, p: &mut Printer) {
        syntax::print(self, p);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        verify_handles(v, &self.handles)?;
        verify_handles(v, v.result_values())?;
        syntax::verify(self, v)?;
        match self.kind {
            Kind::Sequence | Kind::Foreach | Kind::Alternatives => self.verify_bodies(v),
            Kind::ApplyPatterns => {
                let is_set =
                    |op| v.get::<Self>(op).is_some_and(|op| matches!(op.kind, Kind::Patterns(_)));
                ensure!(v, v.ops(v.only_block(&[])?).all(is_set), "expected only sets of patterns");
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

impl Transform {
    fn verify_bodies(&self, v: &Verifier) -> Result<()> {
        let count = if self.kind == Kind::Alternatives { v.regions(v.op).len().max(1) } else { 1 };
        v.region_count(count)?;
        ensure!(v, self.kind != Kind::Foreach || !self.handles.is_empty(), "expected a handle");
        for region in 0..count {
            let arguments = v.entry_block(v.op, region).map_or(&[][..], |block| v.arguments(block));
            verify_handles(v, arguments)?;
            v.count("block arguments", arguments.len(), self.handles.len().max(1))?;
            v.yields::<Yield>(v.block(region, &v.types(arguments))?, &v.result_types())?;
        }
        Ok(())
    }
}

pub(super) fn verify_handles(v: &Verifier, values: &[Value]) -> Result<()> {
    let is_handle = |ty: &Type| HandleType::of(ty).is_some();
    values.iter().try_for_each(|&value| v.kind(v.ty(value), is_handle, "a handle").map(drop))
}
