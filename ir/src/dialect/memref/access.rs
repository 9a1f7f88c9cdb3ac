//! Loads, stores and copies.

use crate::dialect::prelude::*;

op_struct! {
    /// Loads one element.
    pub struct Load = "memref.load" {
        pub memref: Value,
        pub indices: Values,
    }
    syntax "$memref[$indices] $attrs : $type(memref) => $element(memref)"
}

impl Definition for Load {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.memref));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let element = v.memref(self.memref)?.element();
        v.indices(self.memref, &self.indices)?;
        v.expect_result(&element)
    }

    fn simplify(rw: &mut Rewriter, op: OpId) -> bool {
        absorb_memref_casts(rw, op)
    }
}

op_struct! {
    /// Stores one element.
    pub struct Store = "memref.store" {
        pub value: Value,
        pub memref: Value,
        pub indices: Values,
    }
    syntax "$value, $memref[$indices] $attrs : $type(memref)"
}

impl Definition for Store {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Write(self.memref));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let element = v.memref(self.memref)?.element();
        v.indices(self.memref, &self.indices)?;
        v.same("the value", v.ty(self.value), &element)
    }

    fn simplify(rw: &mut Rewriter, op: OpId) -> bool {
        absorb_memref_casts(rw, op)
    }
}

op_struct! {
    /// Copies between buffers of one shape.
    pub struct Copy = "memref.copy" {
        pub source: Value,
        pub dest: Value,
    }
    syntax "$source, $dest $attrs : $type(source) to $type(dest)"
}

impl Definition for Copy {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
        report(Effect::Write(self.dest));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.compatible(v.any_memref(self.source)?, v.any_memref(self.dest)?)
    }

    simplify!(rewrites: [onto_itself, without_casts]);
}

op_struct! {
    /// Combines a value into an element, and gives the old one.
    pub struct AtomicRmw = "memref.atomic_rmw" {
        pub value: Value,
        pub memref: Value,
        pub indices: Values,
        pub kind: AtomicKind,
    }
    syntax "$kind $value, $memref[$indices] $attrs : ($type(value), $type(memref)) -> $result"
}

impl Definition for AtomicRmw {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.memref));
        report(Effect::Write(self.memref));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let element = v.memref(self.memref)?.element();
        v.indices(self.memref, &self.indices)?;
        v.same("the value", v.ty(self.value), &element)?;
        self.kind.verify(v, &element)?;
        v.expect_result(&element)
    }
}

op_struct! {
    /// Replaces an element with what the body makes of it, and gives the old one.
    pub struct GenericAtomicRmw = "memref.generic_atomic_rmw" {
        pub memref: Value,
        pub indices: Values,
    }
    syntax "$memref[$indices] : $type(memref) $region $attrs => $element(memref)"
}

impl Definition for GenericAtomicRmw {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.memref));
        report(Effect::Write(self.memref));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let element = [v.memref(self.memref)?.element()];
        v.kind(&element[0], Type::is_scalar, "a scalar element")?;
        v.indices(self.memref, &self.indices)?;
        v.yields::<AtomicYield>(v.only_block(&element)?, &element)?;
        v.expect_results(&element)
    }
}

op_struct! {
    /// Ends the body of an atomic update.
    pub struct AtomicYield = "memref.atomic_yield" {
        pub value: Value,
    }
    syntax "$value $attrs : $type(value)"
}

impl Definition for AtomicYield {
    fn is_terminator(&self) -> bool {
        true
    }

    fn verify(&self, _: &Verifier) -> Result<()> {
        Ok(())
    }
}

op_struct! {
    /// A hint. The indices may be out of bounds.
    pub struct Prefetch = "memref.prefetch" {
        pub memref: Value,
        pub indices: Values,
        pub write: bool = "isWrite",
        pub locality: i64 = "localityHint",
        pub data: bool = "isDataCache",
    }
}

impl Definition for Prefetch {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Output);
    }

    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        p.format(self, "$memref[$indices]")?;
        (self.write, self.locality, self.data) = p.prefetch_hint()?;
        p.format(self, "$attrs : $type(memref)")
    }

    fn print(&self, p: &mut Printer) {
        p.format(self, "$memref[$indices]");
        p.prefetch_hint(self.write, self.locality, self.data);
        p.format(self, " $attrs : $type(memref)");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.memref(self.memref)?;
        v.locality(self.locality)?;
        v.indices(self.memref, &self.indices)
    }
}

impl Parser<'_> {
    /// Reads `, write, locality<3>, data` or the like.
    pub(crate) fn prefetch_hint(&mut self) -> Result<(bool, i64, bool)> {
        let choice = |p: &mut Self, yes, no| {
            p.expect(",")?;
            if p.eat(yes) { Ok(true) } else { p.expect(no).map(|()| false) }
        };
        let write = choice(self, "write", "read")?;
        [",", "locality", "<"].into_iter().try_for_each(|token| self.expect(token))?;
        let locality = self.integer()?;
        self.expect(">")?;
        Ok((write, locality, choice(self, "data", "instr")?))
    }
}

impl Printer<'_> {
    pub(crate) fn prefetch_hint(&mut self, write: bool, locality: i64, data: bool) {
        let (access, cache) =
            (if write { "write" } else { "read" }, if data { "data" } else { "instr" });
        write!(self, ", {access}, locality<{locality}>, {cache}");
    }
}

impl Verifier<'_> {
    pub(crate) fn locality(&self, locality: i64) -> Result<()> {
        ensure!(self, (0..=3).contains(&locality), "expected a locality from 0 to 3");
        Ok(())
    }
}
