//! One op as the text gave it.

use veclift_ir::dialect::builtin::Opaque;
use veclift_ir::foreign::{ForeignOp, ensure};
use veclift_ir::*;

use crate::attributes;
use crate::scalar::Kind;

/// The name without its dialect, if that is one of this front end's.
pub fn short_name(name: &str) -> Option<&str> {
    ["stablehlo.", "chlo.", "sdy."].iter().find_map(|dialect| name.strip_prefix(dialect))
}

pub fn is_hlo(module: &Module, op: OpId) -> bool {
    module.get::<Opaque>(op).is_some_and(|opaque| short_name(&opaque.name).is_some())
}

/// An op to translate. Its operands and results are tensors of static shape, as are the arguments
/// and results of its regions. The fields of dimension numbers are attributes of their own.
pub type Hlo = ForeignOp;

pub fn read(module: &Module, op: OpId) -> Result<Hlo> {
    let mut hlo = Hlo::read(module, op, "stablehlo.return")?;
    for (key, value) in std::mem::take(&mut hlo.attributes).iter() {
        attributes::add(&mut hlo.attributes, key, value).map_err(|why| hlo.error(why))?;
    }
    hlo.inputs.iter().chain(&hlo.outputs).try_for_each(|ty| check_type(&hlo, ty))?;
    for &block in &hlo.regions {
        for &value in module.arguments(block).iter().chain(module.yielded(block)) {
            check_type(&hlo, module.ty(value))?;
        }
    }
    Ok(hlo)
}

fn check_type(op: &Hlo, ty: &Type) -> Result<()> {
    ensure!(op, ty.is_tensor(), "expected tensors, found `{ty}`");
    let is_static = ty.element_count().is_some();
    ensure!(op, is_static, "dynamic shapes are not supported: found `{ty}`");
    ensure!(op, Kind::try_of(ty).is_some(), "StableHLO has no `{ty}`");
    let is_plain = ty.as_tensor().is_some_and(|tensor| tensor.encoding.is_none());
    ensure!(op, is_plain, "encodings are not supported: found `{ty}`");
    Ok(())
}
