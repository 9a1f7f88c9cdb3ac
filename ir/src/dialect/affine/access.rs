//! Loads and stores.

use crate::dialect::prelude::*;

/// The text of an access: two formats, with the subscripts between them.
macro_rules! access_syntax {
    ($before:literal, $after:literal) => {
        fn parse(&mut self, p: &mut Parser) -> Result<()> {
            p.format(self, $before)?;
            (self.map, self.operands) = p.applied_map("[", "]")?;
            p.format(self, $after)
        }

        fn print(&self, p: &mut Printer) {
            p.format(self, concat!($before, "["));
            p.applied_map(&self.map, &self.operands);
            p.format(self, concat!("] ", $after));
        }
    };
}

op_struct! {
    /// Loads the element at the map's results.
    pub struct Load = "affine.load" {
        pub memref: Value,
        pub operands: Values,
        pub map: AffineMap,
    }
}

impl Definition for Load {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.memref));
    }

    access_syntax!("$memref", "$attrs : $type(memref) => $element(memref)");

    fn verify(&self, v: &Verifier) -> Result<()> {
        let element = verify_access(v, self.memref, &self.map, &self.operands)?;
        v.expect_result(&element)
    }
}

op_struct! {
    /// Stores an element at the map's results.
    pub struct Store = "affine.store" {
        pub value: Value,
        pub memref: Value,
        pub operands: Values,
        pub map: AffineMap,
    }
}

impl Definition for Store {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Write(self.memref));
    }

    access_syntax!("$value, $memref", "$attrs : $type(memref)");

    fn verify(&self, v: &Verifier) -> Result<()> {
        let element = verify_access(v, self.memref, &self.map, &self.operands)?;
        v.same("the value", v.ty(self.value), &element)
    }
}

op_struct! {
    /// Loads a vector at the map's results.
    pub struct VectorLoad = "affine.vector_load" {
        pub memref: Value,
        pub operands: Values,
        pub map: AffineMap,
    }
}

impl Definition for VectorLoad {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.memref));
    }

    access_syntax!("$memref", "$attrs : $type(memref), $result");

    fn verify(&self, v: &Verifier) -> Result<()> {
        verify_access(v, self.memref, &self.map, &self.operands)?;
        verify_vector(v, v.result_value()?, self.memref)
    }
}

op_struct! {
    /// Stores a vector at the map's results.
    pub struct VectorStore = "affine.vector_store" {
        pub value: Value,
        pub memref: Value,
        pub operands: Values,
        pub map: AffineMap,
    }
}

impl Definition for VectorStore {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Write(self.memref));
    }

    access_syntax!("$value, $memref", "$attrs : $type(memref), $type(value)");

    fn verify(&self, v: &Verifier) -> Result<()> {
        verify_access(v, self.memref, &self.map, &self.operands)?;
        verify_vector(v, self.value, self.memref)
    }
}

op_struct! {
    /// A hint for the element at the map's results, which may be out of bounds.
    pub struct Prefetch = "affine.prefetch" {
        pub memref: Value,
        pub operands: Values,
        pub map: AffineMap,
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
        self.memref = p.operand()?;
        (self.map, self.operands) = p.applied_map("[", "]")?;
        (self.write, self.locality, self.data) = p.prefetch_hint()?;
        p.format(self, "$attrs : $type(memref)")
    }

    fn print(&self, p: &mut Printer) {
        p.format(self, "$memref[");
        p.applied_map(&self.map, &self.operands);
        p.text("]");
        p.prefetch_hint(self.write, self.locality, self.data);
        p.format(self, " $attrs : $type(memref)");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        verify_access(v, self.memref, &self.map, &self.operands)?;
        v.locality(self.locality)
    }
}

/// Gives the element type.
fn verify_access(v: &Verifier, memref: Value, map: &AffineMap, operands: &[Value]) -> Result<Type> {
    let ty = v.memref(memref)?;
    v.count("subscripts", map.results().len(), ty.rank())?;
    v.map_operands(map, operands)?;
    Ok(ty.element())
}

fn verify_vector(v: &Verifier, vector: Value, memref: Value) -> Result<()> {
    let (vector, memref) = (v.vector(vector)?, v.ty(memref));
    ensure!(v, vector.rank() <= memref.rank(), "`{vector}` has more dimensions than `{memref}`");
    v.same_element(vector, memref)
}
