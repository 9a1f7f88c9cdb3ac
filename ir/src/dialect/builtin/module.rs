//! The module, and ops of dialects that veclift does not know.

use crate::dialect::prelude::*;

op_struct! {
    /// One block without a terminator. It holds functions, globals and other modules.
    pub struct ModuleOp = "builtin.module" {
        pub name: Option<Name> = "sym_name",
    }
}

impl Definition for ModuleOp {
    fn is_isolated(&self) -> bool {
        true
    }

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Output);
    }

    fn symbol(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        p.format(self, "{$symbol(name)} $attributes")?;
        p.isolated_region(&[])?;
        p.ensure_block();
        Ok(())
    }

    fn print(&self, p: &mut Printer) {
        p.format(self, "{$symbol(name)} $attributes");
        p.region(0, Show::Body);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.unterminated(v.only_block(&[])?)
    }
}

op_struct! {
    /// A cast that only a dialect conversion could remove.
    pub struct UnrealizedCast = "builtin.unrealized_conversion_cast" {
        pub inputs: Values,
    }
    syntax "{$inputs : $type(inputs)} to $results $attrs"
}

impl UnrealizedCast {
    fn there_and_back(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let inner = rw
            .defining_op(*self.inputs.first()?)
            .filter(|&inner| rw.results(inner) == &self.inputs[..]);
        let earlier = inner.and_then(|inner| rw.get::<Self>(inner));
        let has_types = |cast: &&Self| rw.types(&cast.inputs) == rw.types(rw.results(op));
        let values = [self].into_iter().chain(earlier).find(has_types)?.inputs.clone();
        replace(rw, op, &values)
    }
}

impl Definition for UnrealizedCast {
    fn verify(&self, v: &Verifier) -> Result<()> {
        v.result_values();
        Ok(())
    }

    simplify!(rewrites: [there_and_back]);
}

op_struct! {
    /// An unknown op in generic form. It is printed again, and cannot be compiled.
    pub struct Opaque {
        pub name: Name,
        pub operands: Values,
        pub successors: Vec<Successor>,
        pub properties: Attributes,
    }
}

impl Definition for Opaque {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Unknown);
    }
}

impl OpName for Opaque {
    fn name(&self) -> &str {
        &self.name
    }
}
