//! `ml_program`'s globals, in which torch-mlir keeps the seed of its random numbers. Each becomes a
//! `memref.global`, whose contents a load copies.

use rustc_hash::FxHashSet;
use veclift_ir::dialect::builtin::Opaque;
use veclift_ir::dialect::{bufferization, memref};

use crate::prelude::*;

/// Erases the globals among `ops` that none of the others names, whatever they hold.
pub fn drop_unused(rw: &mut Rewriter, ops: &[OpId]) {
    let used: FxHashSet<_> = ops.iter().filter_map(|&op| name_in(rw, op, "global")).collect();
    for &op in ops {
        let is_global = !rw.is_erased(op) && rw.op(op).name() == "ml_program.global";
        if is_global
            && rw.results(op).is_empty()
            && name_in(rw, op, "sym_name").is_some_and(|name| !used.contains(&name))
        {
            rw.erase(op);
        }
    }
}

fn name_in(module: &Module, op: OpId, key: &str) -> Option<Name> {
    let property = module.get::<Opaque>(op)?.properties.get(key);
    match property.or(module.attributes(op).get(key))? {
        Attribute::String(name) | Attribute::Symbol(name) => Some(name.clone()),
        _ => None,
    }
}

pub fn define(rw: &mut Rewriter, op: &ForeignOp) -> Result<Values> {
    op.expect_count("operands", op.operands.len(), 0)?;
    let (Some(Attribute::Type(ty)), Some(Attribute::Dense(value))) =
        (op.attributes.get("type"), op.attributes.get("value"))
    else {
        return Err(op.error("a global that is used must be a tensor with dense elements"));
    };
    op.expect_type(value.ty(), ty)?;
    let global = memref::Global {
        name: op.keyword("sym_name")?.into(),
        ty: buffer_type(op, ty)?,
        visibility: Some("private".into()),
        constant: op.attributes.get("is_mutable").is_none(),
        initial: Some(Attribute::Dense(value.clone())),
    };
    rw.create(global, &[]);
    Ok(Values::new())
}

pub fn load(rw: &mut Rewriter, op: &ForeignOp) -> Result<Values> {
    op.expect_count("operands", op.operands.len(), 0)?;
    op.expect_count("results", op.outputs.len(), 1)?;
    let ty = &op.outputs[0];
    let source = buffer(rw, op, ty)?;
    let buffer = rw.value(bufferization::Clone { source }, rw.ty(source).clone());
    let tensor = bufferization::ToTensor { buffer, restrict: true, writable: true };
    Ok(smallvec![rw.value(tensor, ty.clone())])
}

pub fn store(rw: &mut Rewriter, op: &ForeignOp) -> Result<Values> {
    op.expect_count("operands", op.operands.len(), 1)?;
    let source = op.operands[0];
    let dest = buffer(rw, op, &op.inputs[0])?;
    let store =
        bufferization::MaterializeInDestination { source, dest, restrict: false, writable: true };
    rw.create(store, &[]);
    Ok(Values::new())
}

/// The global that an op names. The verifier will see whether it exists, and has this type.
fn buffer(rw: &mut Rewriter, op: &ForeignOp, ty: &Type) -> Result<Value> {
    let Some(Attribute::Symbol(name)) = op.attributes.get("global") else {
        return Err(op.error("expected a symbol as `global`"));
    };
    Ok(rw.value(memref::GetGlobal { name: name.clone() }, buffer_type(op, ty)?))
}

fn buffer_type(op: &ForeignOp, ty: &Type) -> Result<Type> {
    expect_numbers(op, ty)?;
    ensure!(op, ty.element_count().is_some(), "expected a static shape, found `{ty}`");
    Ok(Type::memref(ty.shape(), ty.element()))
}
