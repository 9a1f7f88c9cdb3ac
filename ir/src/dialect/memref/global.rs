//! Globals.

use crate::dialect::builtin::ModuleOp;
use crate::dialect::prelude::*;

op_struct! {
    /// A buffer that belongs to the program.
    pub struct Global = "memref.global" {
        pub name: Name = "sym_name",
        pub ty: Type = "type",
        pub visibility: Option<Name> = "sym_visibility",
        pub constant: bool,
        /// Dense elements or unit for `uninitialized`. An external global has none.
        pub initial: Option<Attribute> = "initial_value",
    }
}

impl Global {
    /// The type of the initial value.
    fn contents(&self) -> Type {
        Type::tensor(self.ty.shape(), self.ty.element())
    }
}

impl Definition for Global {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Output);
    }

    fn symbol(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        if p.at("\"") {
            self.visibility = Some(p.string()?.into());
        }
        p.format(self, "$constant $symbol(name) : $ty")?;
        if p.eat("=") {
            self.initial = Some(if p.eat("uninitialized") {
                Attribute::Unit
            } else {
                Attribute::Dense(p.dense(Some(self.contents()))?)
            });
        }
        p.attr_dict()
    }

    fn print(&self, p: &mut Printer) {
        p.format(self, "$visibility $constant $symbol(name) : $ty");
        match &self.initial {
            Some(Attribute::Dense(dense)) => write!(p, " = {dense}"),
            Some(_) => p.text(" = uninitialized"),
            None => {}
        }
        p.format(self, "$attrs");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let ty = &self.ty;
        let is_static = ty.as_memref().is_some() && ty.element_count().is_some();
        ensure!(v, is_static, "expected a memref of static shape, found `{ty}`");
        let in_module = v.parent(v.op).is_some_and(|parent| v.is::<ModuleOp>(parent));
        ensure!(v, in_module, "expected a global directly in a module");
        let is_row_major = ty.strided() == Some(Strided::row_major(ty.shape()));
        ensure!(v, is_row_major, "a global with a layout is not supported: found `{ty}`");
        match &self.initial {
            Some(Attribute::Dense(dense)) => {
                v.same("the initial value", dense.ty(), &self.contents())
            }
            Some(Attribute::Unit) | None => Ok(()),
            Some(_) => Err(v.error("expected dense elements as the initial value")),
        }
    }
}

op_struct! {
    /// A global's buffer.
    pub struct GetGlobal = "memref.get_global" {
        pub name: Name,
    }
    syntax "$symbol(name) : $result $attrs"
}

impl Definition for GetGlobal {
    fn verify(&self, v: &Verifier) -> Result<()> {
        v.expect_result(&v.lookup::<Global>(&self.name, "global")?.ty)
    }
}
