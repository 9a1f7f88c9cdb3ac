//! The `affine.min` ops that give the sizes of tiles.

use veclift_ir::dialect::affine;
use veclift_ir::{AffineExpr, AffineOperator, Mixed, Module};

use crate::analysis::{Indices, Linear};

/// The forms of which `index` is the least: one for each result of an `affine.min`, or else itself.
pub fn candidates(module: &Module, indices: &mut Indices, index: Mixed) -> Option<Vec<Linear>> {
    let Some(min) = index.as_value().and_then(|value| module.defined_by::<affine::Min>(value))
    else {
        return Some(vec![indices.of(module, index)]);
    };
    let operands: Vec<Linear> =
        min.operands.iter().map(|&value| indices.of(module, value)).collect();
    min.map.results().iter().map(|result| form(result, &operands, min.map.dims())).collect()
}

fn form(expr: &AffineExpr, operands: &[Linear], dims: usize) -> Option<Linear> {
    Some(match expr {
        AffineExpr::Dim(dim) => operands[*dim as usize].clone(),
        AffineExpr::Symbol(symbol) => operands[dims + *symbol as usize].clone(),
        AffineExpr::Constant(constant) => Linear::number(*constant),
        AffineExpr::Binary(AffineOperator::Add, sides) => {
            form(&sides[0], operands, dims)?.plus(1, &form(&sides[1], operands, dims)?)
        }
        AffineExpr::Binary(AffineOperator::Mul, sides) => {
            Linear::number(0).plus(sides[1].as_constant()?, &form(&sides[0], operands, dims)?)
        }
        AffineExpr::Binary(..) => return None,
    })
}

/// Whether `a` is `b` plus a number that is not negative.
pub fn is_at_least(a: &Linear, b: &Linear) -> bool {
    a.distance_from(b).is_some_and(|distance| distance >= 0)
}
