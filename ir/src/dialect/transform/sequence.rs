//! The functions of a schedule.

use super::op::verify_handles;
use crate::dialect::func::Func;
use crate::dialect::prelude::*;

op_struct! {
    /// A schedule's function. A declaration has one empty region.
    pub struct NamedSequence = "transform.named_sequence" {
        pub function: Box<Func>,
    }
}

impl NamedSequence {
    /// The one with which a schedule starts.
    pub const MAIN: &str = "__transform_main";
}

plain_fields!(Box<Func>);

impl TextField for Box<Func> {
    fn blank() -> Self {
        Self::new(Func::blank())
    }
}

impl Definition for NamedSequence {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Output);
    }

    fn is_isolated(&self) -> bool {
        true
    }

    fn symbol(&self) -> Option<&str> {
        Some(&self.function.name)
    }

    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        self.function.parse_definition(p)
    }

    fn read_generic(&mut self, p: &mut Parser, generic: &mut Generic) -> Result<()> {
        generic.read_fields(p, &mut *self.function)
    }

    fn print(&self, p: &mut Printer) {
        self.function.print_heading(p);
        if p.module.entry_block(p.op, 0).is_some() {
            p.region(0, Show::Body);
        }
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.region_count(1)?;
        let Some(body) = v.entry_block(v.op, 0) else { return Ok(()) };
        verify_handles(v, v.arguments(body))?;
        v.yields::<Yield>(v.block(0, &self.function.ty.inputs)?, &self.function.ty.results)
    }
}

op_struct! {
    /// Ends a region of a schedule.
    pub struct Yield = "transform.yield" {
        pub handles: Values,
    }
    syntax "$handles $attrs{ : $type(handles)}"
}

impl Definition for Yield {
    fn is_terminator(&self) -> bool {
        true
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        verify_handles(v, &self.handles)
    }
}
