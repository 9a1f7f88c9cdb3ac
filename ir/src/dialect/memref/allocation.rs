//! Allocation.

use crate::dialect::prelude::*;

op_struct! {
    /// A new buffer. What is not yet written reads as zero.
    pub struct Alloc = "memref.alloc" {
        /// One for each dynamic size.
        pub sizes: Values,
        /// One for each dynamic part of the layout.
        pub symbols: Values,
    }
    syntax "($sizes){[$symbols]} $attrs : $result"
}

impl Definition for Alloc {
    sizes!(Requested(sizes));

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Allocate);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        verify_allocation(v, &self.sizes, &self.symbols)
    }

    simplify!(rewrites: [with_constants, that_is_only_freed]);
}

op_struct! {
    /// A new buffer that lasts until the function or the enclosing scope ends.
    pub struct Alloca = "memref.alloca" {
        pub sizes: Values,
        pub symbols: Values,
    }
    syntax "($sizes){[$symbols]} $attrs : $result"
}

impl Definition for Alloca {
    sizes!(Requested(sizes));

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Allocate);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        verify_allocation(v, &self.sizes, &self.symbols)
    }

    simplify!(rewrites: [with_constants]);
}

op_struct! {
    /// A 1-D buffer of another size that starts with the same elements.
    pub struct Realloc = "memref.realloc" {
        pub source: Value,
        pub size: Option<Value>,
    }
    syntax "$source{($size)} $attrs : $type(source) to $result"
}

impl Definition for Realloc {
    fn sizes(&self, _: &Module, _: OpId, _: usize) -> Option<Sizes<'_>> {
        Some(Sizes::Requested(self.size.as_slice()))
    }

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Allocate);
        report(Effect::Read(self.source));
        report(Effect::Free(self.source));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, result) = (v.memref(self.source)?, v.memref(v.result_value()?)?);
        for ty in [source, result] {
            v.count("dimension", ty.rank(), 1)?;
            v.row_major(ty)?;
        }
        v.same_element(result, source)?;
        v.dynamic_sizes(result, self.size.as_slice())
    }
}

op_struct! {
    /// Lets the call use a buffer's memory again.
    pub struct Dealloc = "memref.dealloc" {
        pub memref: Value,
    }
    syntax "$memref $attrs : $type(memref)"
}

impl Definition for Dealloc {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Free(self.memref));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.any_memref(self.memref).map(drop)
    }

    fn simplify(rw: &mut Rewriter, op: OpId) -> bool {
        absorb_memref_casts(rw, op)
    }
}

op_struct! {
    /// Runs its region, and ends the life of the allocas in it.
    pub struct AllocaScope = "memref.alloca_scope" {}
    syntax "$arrow $region $attrs"
}

impl Definition for AllocaScope {
    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        p.format(self, "$arrow $region")?;
        p.ensure_terminator(AllocaScopeReturn::blank());
        p.attr_dict()
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.yields::<AllocaScopeReturn>(v.only_block(&[])?, &v.result_types())
    }
}

op_struct! {
    /// Ends a scope.
    pub struct AllocaScopeReturn = "memref.alloca_scope.return" {
        pub values: Values,
    }
    syntax "$attrs{ $values : $type(values)}"
}

impl Definition for AllocaScopeReturn {
    fn is_terminator(&self) -> bool {
        true
    }

    fn verify(&self, _: &Verifier) -> Result<()> {
        Ok(())
    }
}

fn verify_allocation(v: &Verifier, sizes: &[Value], symbols: &[Value]) -> Result<()> {
    let ty = v.memref(v.result_value()?)?;
    let expected = match ty.as_memref().map(|memref| &memref.layout) {
        Some(Layout::Map(map)) => map.symbols(),
        Some(Layout::Strided(Strided { offset, strides })) => {
            strides.iter().chain([offset]).filter(|&&entry| entry == DYNAMIC).count()
        }
        _ => 0,
    };
    v.count("symbols for the layout", symbols.len(), expected)?;
    v.index(symbols)?;
    v.dynamic_sizes(ty, sizes)
}
