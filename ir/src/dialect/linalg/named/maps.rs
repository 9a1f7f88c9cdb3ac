//! The maps and iterators of named ops.

use super::{Kind, Refusal, elementwise_function};
use crate::dialect::linalg::Structured;
use crate::dialect::prelude::*;
use crate::dialect::vector::{are_distinct_below, without_dims};

impl Kind {
    /// Gives `op` the maps and iterators that its operands and `attributes` call for.
    pub fn add_loops(
        self,
        module: &Module,
        attributes: &Attributes,
        op: &mut Structured,
    ) -> Result<(), Refusal> {
        let outputs = if self == Self::Reduce { op.inputs.len().max(1) } else { 1 };
        if op.outputs.len() != outputs {
            return Err(format!("expected {outputs} in `outs`, found {}", op.outputs.len()));
        }
        op.maps = self.maps(module, attributes, op)?;
        let inputs = op.maps.len() - outputs;
        if op.inputs.len() != inputs {
            return Err(format!("expected {inputs} in `ins`, found {}", op.inputs.len()));
        }
        let output = &op.maps[inputs];
        let kind = |dim| {
            if output.uses_dim(dim) { IteratorKind::Parallel } else { IteratorKind::Reduction }
        };
        op.iterators = (0..output.dims()).map(kind).collect();
        Ok(())
    }

    fn maps(
        self,
        module: &Module,
        attributes: &Attributes,
        op: &Structured,
    ) -> Result<Vec<AffineMap>, Refusal> {
        let rank = module.ty(op.outputs[0]).rank();
        let all = || AffineMap::identity(rank);
        // A scalar input is the same at every point.
        let pointwise = |arity: usize| {
            let is_scalar =
                |at| op.inputs.get(at).is_some_and(|&input| module.ty(input).rank() == 0);
            let map = |at| AffineMap::minor_identity(rank, if is_scalar(at) { 0 } else { rank });
            (0..arity).map(map).chain([all()]).collect()
        };
        Ok(match self {
            Self::Fill => vec![AffineMap::projection(rank, []), all()],
            Self::Random => {
                [vec![AffineMap::projection(2, []); 3], vec![AffineMap::identity(2)]].concat()
            }
            Self::Copy => pointwise(1),
            Self::Pointwise(function) => pointwise(function.arity()),
            Self::Map => vec![all(); op.inputs.len() + 1],
            Self::Elementwise => {
                let count = elementwise_function(attributes)?.arity() + 1;
                let maps = given_maps(attributes, count)?.unwrap_or_else(|| vec![all(); count]);
                require(maps[count - 1].is_permutation())
                    .ok_or("expected the output's map to be a permutation")?;
                maps
            }
            Self::Transpose => {
                let permutation = dimensions(attributes, "permutation", rank)?;
                let inverse = picking(rank, &permutation).inverse();
                vec![inverse.ok_or(format!("expected a permutation of {rank} dimensions"))?, all()]
            }
            Self::Broadcast => {
                vec![dropping(rank, &dimensions(attributes, "dimensions", rank)?), all()]
            }
            Self::Reduce => {
                let rank = op.inputs.first().map_or(0, |&input| module.ty(input).rank());
                let reduced = dimensions(attributes, "dimensions", rank)?;
                require(reduced.is_sorted())
                    .ok_or("expected the dimensions in increasing order")?;
                let maps = [AffineMap::identity(rank), dropping(rank, &reduced)];
                maps.map(|map| vec![map; op.outputs.len()]).concat()
            }
            Self::Contract => {
                let maps = given_maps(attributes, 3)?.ok_or("expected indexing_maps")?;
                let is_summed =
                    |dim| maps.iter().map(|map| map.uses_dim(dim)).eq([true, true, false]);
                require((0..maps[2].dims()).any(is_summed))
                    .ok_or("expected a dimension to contract")?;
                projections(maps)?
            }
            Self::Matmul(formula) => {
                let usual = formula_maps(formula, attributes)?;
                given_maps(attributes, 3)?
                    .map_or(Ok(usual.clone()), |maps| overriding(maps, &usual))?
            }
            Self::Product(formula) | Self::Convolution(formula) | Self::Pooling(formula, _) => {
                formula_maps(formula, attributes)?
            }
        })
    }
}

fn formula_maps(formula: &str, attributes: &Attributes) -> Result<Vec<AffineMap>, Refusal> {
    let (loops, operands) = formula.split_once(": ").expect("a formula lists its loops");
    let (inputs, output) = operands.split_once(" -> ").expect("a formula has an output");
    let windows = || loops.chars().filter(char::is_ascii_uppercase);
    let strides = window_factors(attributes, "strides", windows().count())?;
    let dilations = window_factors(attributes, "dilations", windows().count())?;
    let dim = |letter: char| AffineExpr::dim(loops.find(letter).expect("an index is a loop"));
    let sliding = |letter: char| {
        let window = letter.to_ascii_uppercase();
        match windows().position(|other| other == window) {
            Some(at) => dim(letter) * strides[at] + dim(window) * dilations[at],
            None => dim(letter),
        }
    };
    let map = |(operand, indices): (usize, &str)| {
        let index = |letter| if operand == 0 { sliding(letter) } else { dim(letter) };
        AffineMap::new(loops.len(), 0, indices.chars().map(index))
    };
    Ok(inputs.split(',').chain([output]).enumerate().map(map).collect())
}

/// The strides or the dilations, which are 1 unless given.
fn window_factors(attributes: &Attributes, name: &str, count: usize) -> Result<Shape, Refusal> {
    match attributes.get(name) {
        None => Ok(Shape::from_elem(1, count)),
        Some(Attribute::Dense(dense))
            if dense.scalar() == Scalar::I64 && dense.ty().shape() == [count as i64] =>
        {
            Ok(dense.iter().map(Number::signed).collect())
        }
        Some(other) => Err(format!("expected {name} of type tensor<{count}xi64>, found `{other}`")),
    }
}

fn given_maps(attributes: &Attributes, count: usize) -> Result<Option<Vec<AffineMap>>, Refusal> {
    let as_map =
        |item: &Attribute| if let Attribute::Map(map) = item { Some(map.clone()) } else { None };
    let maps = match attributes.get("indexing_maps") {
        None => return Ok(None),
        Some(Attribute::Array(items)) if items.len() == count => items.iter().map(as_map).collect(),
        Some(_) => None,
    };
    maps.map(Some).ok_or_else(|| format!("expected {count} affine maps as indexing_maps"))
}

/// A matmul's own maps may transpose and broadcast the factors, and change nothing else.
fn overriding(maps: Vec<AffineMap>, usual: &[AffineMap]) -> Result<Vec<AffineMap>, Refusal> {
    for (operand, (map, usual)) in maps.iter().zip(usual).enumerate() {
        let is_allowed =
            |dim| map.uses_dim(dim) == usual.uses_dim(dim) || operand < 2 && !map.uses_dim(dim);
        if map.dims() != usual.dims() || !(0..usual.dims()).all(is_allowed) {
            return Err(format!("`{map}` is no transposition or broadcast of `{usual}`"));
        }
    }
    projections(maps)
}

fn projections(maps: Vec<AffineMap>) -> Result<Vec<AffineMap>, Refusal> {
    match maps.iter().find(|map| map.projected_permutation().is_none()) {
        Some(map) => Err(format!("expected a map that picks distinct dimensions, found `{map}`")),
        None => Ok(maps),
    }
}

/// An attribute that lists distinct dimensions.
fn dimensions(attributes: &Attributes, name: &str, rank: usize) -> Result<Shape, Refusal> {
    let Some(Attribute::DenseArray(_, numbers)) = attributes.get(name) else {
        return Err(format!("expected the attribute `{name}`"));
    };
    let dims: Shape = numbers.iter().map(|number| number.signed()).collect();
    if !are_distinct_below(&dims, rank) {
        return Err(format!("expected distinct dimensions below {rank}, found {dims:?}"));
    }
    Ok(dims)
}

fn picking(rank: usize, dims: &[i64]) -> AffineMap {
    AffineMap::projection(rank, dims.iter().map(|&dim| dim as usize))
}

fn dropping(rank: usize, dims: &[i64]) -> AffineMap {
    picking(rank, &without_dims(&(0..rank as i64).collect::<Shape>(), dims))
}
