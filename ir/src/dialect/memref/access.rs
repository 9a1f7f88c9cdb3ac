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
        p.format(self, "$memref[$indices], $write")?;
        if !self.write {
            p.expect("read")?;
        }
        p.format(self, ", locality<$locality>, $data")?;
        if !self.data {
            p.expect("instr")?;
        }
        p.format(self, "$attrs : $type(memref)")
    }

    fn print(&self, p: &mut Printer) {
        p.format(self, "$memref[$indices], ");
        p.text(if self.write { "write" } else { "read" });
        p.format(self, ", locality<$locality>, ");
        p.text(if self.data { "data" } else { "instr" });
        p.format(self, " $attrs : $type(memref)");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.memref(self.memref)?;
        ensure!(v, (0..=3).contains(&self.locality), "expected a locality from 0 to 3");
        v.indices(self.memref, &self.indices)
    }
}
