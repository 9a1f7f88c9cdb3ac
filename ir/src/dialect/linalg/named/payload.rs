//! The bodies of named ops.

use super::function::{Function, convert};
use super::{Kind, Refusal, elementwise_function};
use crate::dialect::arith::ArithOp::{self, AddF, AddI, MulF, MulI, SubF};
use crate::dialect::linalg::Index;
use crate::dialect::prelude::*;

impl Kind {
    /// Builds the output's new element from the elements of the inputs and of the output.
    pub fn build_payload(
        self,
        rw: &mut Rewriter,
        attributes: &Attributes,
        inputs: &[Value],
        output: Value,
    ) -> Result<Value, Refusal> {
        let ty = rw.ty(output).clone();
        match self {
            Self::Transpose | Self::Broadcast => Ok(inputs[0]),
            Self::Fill | Self::Copy => convert(rw, inputs[0], &ty, casts_unsigned(attributes)?),
            Self::Pointwise(function) => function.apply(rw, inputs),
            Self::Elementwise => elementwise_function(attributes)?.apply(rw, inputs),
            Self::Pooling(_, function) => {
                let element = convert(rw, inputs[0], &ty, function.is_unsigned())?;
                function.apply(rw, &[output, element])
            }
            Self::Product(_) | Self::Matmul(_) | Self::Contract | Self::Convolution(_) => {
                let unsigned = casts_unsigned(attributes)?;
                let mut factor = |at: usize| {
                    let element = convert(rw, inputs[at], &ty, unsigned)?;
                    let Some(&zero_point) = inputs.get(at + 2) else { return Ok(element) };
                    let zero_point = convert(rw, zero_point, &ty, unsigned)?;
                    Function::Sub.apply(rw, &[element, zero_point])
                };
                let factors = [factor(0)?, factor(1)?];
                let product = Function::Mul.apply(rw, &factors)?;
                Function::Add.apply(rw, &[output, product])
            }
            Self::Random => {
                let number = random_between(rw, inputs[0], inputs[1], inputs[2])?;
                convert(rw, number, &ty, false)
            }
            Self::Map | Self::Reduce => Err("expected a body".into()),
        }
    }
}

fn casts_unsigned(attributes: &Attributes) -> Result<bool, Refusal> {
    match attributes.get("cast").map(Attribute::as_keyword) {
        None | Some(Some("cast_signed")) => Ok(false),
        Some(Some("cast_unsigned")) => Ok(true),
        _ => Err("expected #linalg.type_fn<cast_signed> or <cast_unsigned> as the cast".into()),
    }
}

/// One step of a linear congruential generator for each index, scaled to the range.
fn random_between(
    rw: &mut Rewriter,
    min: Value,
    max: Value,
    seed: Value,
) -> Result<Value, Refusal> {
    if rw.types(&[min, max, seed]) != [Scalar::F64, Scalar::F64, Scalar::I32].map(Type::from) {
        return Err("expected two f64 bounds and an i32 seed".into());
    }
    let [factor, increment] =
        [1_103_515_245, 12345].map(|n| rw.number(Number::int(Scalar::I32, n)));
    let state = (0..2).fold(seed, |state, dim| {
        let index = rw.value(Index { dim }, Type::INDEX);
        let index = rw.cast(ArithOp::IndexCast, index, Scalar::I32);
        let mixed = rw.arith(AddI, &[index, state]);
        let scaled = rw.arith(MulI, &[mixed, factor]);
        rw.arith(AddI, &[scaled, increment])
    });
    let [middle, unit] =
        [2_147_483_647.0, 2.328_306_4e-10].map(|n| rw.number(Number::float(Scalar::F64, n)));
    let signed = rw.cast(ArithOp::SIToFP, state, Scalar::F64);
    let draw = rw.arith(AddF, &[middle, signed]);
    let range = rw.arith(SubF, &[max, min]);
    let step = rw.arith(MulF, &[range, unit]);
    let offset = rw.arith(MulF, &[draw, step]);
    Ok(rw.arith(AddF, &[offset, min]))
}
