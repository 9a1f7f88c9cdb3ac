//! Structured ops, softmax and packing.

use std::rc::Rc;

use veclift_ir::dialect::arith::ArithOp;

use super::arith::apply;
use super::prelude::*;
use super::sums::{WideSum, converted};
use crate::machine::bad_divisor;
use crate::view::ensure_index;

/// How a structured op finds an operand's element at a point.
enum Access<'m> {
    /// A scalar or a vector, the same at every point.
    Whole(Datum),
    /// A view indexed by the point itself.
    Linear(View),
    Mapped(Rc<View>, &'m AffineMap),
}

impl<'m> Access<'m> {
    fn new(view: Rc<View>, map: &'m AffineMap, extents: &[i64]) -> Outcome<Self> {
        // Only its own loops excuse an operand's indices by being empty.
        let own = |(dim, &extent)| if map.uses_dim(dim) { extent } else { 1 };
        let (is_idle, extents) =
            (extents.contains(&0), &Shape::from_iter(extents.iter().enumerate().map(own))[..]);
        let forms = map.results().iter().map(|result| result.linear(extents.len()));
        let Some(forms) = forms.collect::<Option<Vec<_>>>().filter(|_| !extents.contains(&0))
        else {
            let access = Self::Mapped(view, map);
            if is_idle {
                for_each_index(extents, |point| access.locate(point).map(drop))?;
            }
            return Ok(access);
        };
        let (mut start, mut strides) = (Shape::new(), Shape::from_elem(0, extents.len()));
        for (dim, LinearForm { coefficients, constant }) in forms.into_iter().enumerate() {
            for (stride, coefficient) in strides.iter_mut().zip(&coefficients) {
                *stride = stride.wrapping_add(coefficient.wrapping_mul(view.strides[dim]));
            }
            let (low, high) = view.with_layout(constant, extents.into(), coefficients).span();
            for index in [low, high] {
                ensure_index(index.try_into().unwrap_or(i64::MAX), dim, view.shape[dim])?;
            }
            start.push(constant);
        }
        Ok(Self::Linear(view.with_layout(view.position(&start), extents.into(), strides)))
    }

    fn locate(&self, point: &[i64]) -> Outcome<(&View, i64)> {
        match self {
            Self::Linear(view) => Ok((view, view.position(point))),
            Self::Mapped(view, map) => {
                Ok((view, view.locate(&map.evaluate(point).ok_or_else(bad_divisor)?)?))
            }
            Self::Whole(_) => fail!("an output must be a tensor or a memref"),
        }
    }
}

impl Machine<'_> {
    pub(super) fn structured(&mut self, op: OpId, fields: &linalg::Structured) -> Outcome<Datums> {
        let extents = self.extents(fields)?;
        let mut operands = self.take_all(op, &fields.inputs)?;
        for &output in &fields.outputs {
            operands.push(self.destination(op, output)?.into());
        }
        let access = |((value, map), datum): (_, &Datum)| match self.module.ty(value) {
            Type::Tensor(_) | Type::MemRef(_) => Access::new(datum.array()?.clone(), map, &extents),
            _ => Ok(Access::Whole(datum.clone())),
        };
        let accesses = fields.operands().zip(&operands).map(access).collect::<Outcome<Vec<_>>>()?;
        let outer_point = std::mem::replace(&mut self.point, extents.clone());
        let outputs = &accesses[fields.inputs.len()..];
        let mut sums = self.wide_sums(op, fields, &extents);
        for_each_index(&extents, |point| {
            self.run_point(self.module.body(op), point, &accesses, outputs, &mut sums)
        })?;
        self.point = outer_point;
        let outputs = fields.outputs.iter().zip(operands.drain(fields.inputs.len()..));
        Ok(outputs
            .filter(|(value, _)| self.module.ty(**value).is_tensor())
            .map(|pair| pair.1)
            .collect())
    }

    /// The extent of each loop, on which all the dimensions that it runs over must agree.
    fn extents(&self, fields: &linalg::Structured) -> Outcome<Shape> {
        let mut extents = Shape::from_elem(DYNAMIC, fields.loop_count());
        for (operand, (value, map)) in fields.operands().enumerate() {
            for (dim, result) in map.results().iter().enumerate() {
                let Some(extent) = result.as_dim().map(|at| &mut extents[at]) else { continue };
                let size = self.array(value)?.shape[dim];
                ensure!(
                    *extent == DYNAMIC || *extent == size,
                    "dimension {dim} of operand {operand} has size {size}, but must have size {extent}"
                );
                *extent = size;
            }
        }
        ensure!(!extents.contains(&DYNAMIC), "no operand gives the extent of a loop");
        Ok(extents)
    }

    fn run_point(
        &mut self,
        body: Block,
        point: &[i64],
        accesses: &[Access],
        outputs: &[Access],
        sums: &mut [WideSum],
    ) -> Outcome {
        self.point.copy_from_slice(point);
        for (&argument, access) in self.module.arguments(body).iter().zip(accesses) {
            let element = if let Access::Whole(datum) = access {
                datum.clone()
            } else {
                let (view, position) = access.locate(point)?;
                self.memory.element(view, position)?
            };
            self.set(argument, element);
        }
        for sum in &mut *sums {
            let (view, position) = outputs[sum.output].locate(point)?;
            sum.resume(position, view.number(position));
        }
        let watch =
            |machine: &Self, op| sums.iter_mut().try_for_each(|sum| sum.follow(machine, op));
        let terminator = self.run_watched_block(body, watch)?;
        for sum in sums {
            self.set(self.module.operands(terminator)[sum.output], sum.suspend().into());
        }
        for (&value, output) in self.module.operands(terminator).iter().zip(outputs) {
            let (view, position) = output.locate(point)?;
            view.set_element(position, self.get(value)?);
        }
        Ok(())
    }

    pub(super) fn softmax(&mut self, op: OpId, fields: &linalg::Softmax) -> Outcome<Datum> {
        let (input, output) = (self.array(fields.input)?, self.destination(op, fields.output)?);
        input.ensure_shape(&output.shape)?;
        let rank = input.shape.len();
        let stored = input.element.scalar;
        let ty = if stored == Scalar::F64 { stored } else { Scalar::F32 };
        let sum_type = self.sum_type(ty, input.shape[fields.dim]);
        let order = (0..rank).filter(|&dim| dim != fields.dim).chain([fields.dim]);
        let [rows, dest] = [&*input, &output].map(|view| view.select_dims(order.clone()));
        let total = |kind: CombiningKind, row: &[Number], wide: Scalar| {
            let combine = |total, &x| eval::combine(kind, total, converted(x, wide));
            converted(row.iter().fold(kind.neutral(wide), combine), ty)
        };
        for_each_index(&rows.shape[..rank - 1], |index| {
            let (mut row, dest) = (rows.inner(index).numbers(), dest.inner(index));
            let greatest = total(CombiningKind::MaxNumF, &row, ty);
            for x in &mut row {
                let shifted = apply(ArithOp::SubF, &[converted(*x, ty), greatest], ty)?;
                *x = apply(ArithOp::Exp, &[shifted], ty)?;
            }
            let sum = total(CombiningKind::Add, &row, sum_type);
            for (at, x) in (0..).zip(row) {
                let share = apply(ArithOp::DivF, &[x, sum], ty)?;
                dest.set_number(dest.position(&[at]), converted(share, stored));
            }
            Ok(())
        })?;
        Ok(output.into())
    }

    pub(super) fn pack(&mut self, op: OpId, fields: &linalg::Pack) -> Outcome<Datum> {
        let (source, dest) = (self.array(fields.source)?, self.destination(op, fields.dest)?);
        let tiles = self.indices(&fields.inner_tiles)?;
        let tiling =
            Tiling { tiles: &tiles, dims: &fields.inner_dims, order: &fields.outer_permutation };
        dest.ensure_shape(&tiling.packed_shape(&source.shape)?)?;
        if let Some(padding) = fields.padding {
            let padding = self.get(padding)?;
            dest.for_each_position(|position| dest.set_element(position, padding));
        } else {
            ensure!(source.count() == dest.count(), "a pack without padding needs whole tiles");
        }
        for_each_index(&source.shape, |index| {
            let element = self.memory.element(&source, source.position(index))?;
            dest.set_element(dest.position(&tiling.packed_index(index)), &element);
            Ok(())
        })?;
        Ok(dest.into())
    }

    pub(super) fn unpack(&mut self, op: OpId, fields: &linalg::Unpack) -> Outcome<Datum> {
        let (source, dest) = (self.array(fields.source)?, self.destination(op, fields.dest)?);
        let tiles = self.indices(&fields.inner_tiles)?;
        let tiling =
            Tiling { tiles: &tiles, dims: &fields.inner_dims, order: &fields.outer_permutation };
        source.ensure_shape(&tiling.packed_shape(&dest.shape)?)?;
        for_each_index(&dest.shape, |index| {
            let element =
                self.memory.element(&source, source.position(&tiling.packed_index(index)))?;
            dest.set_element(dest.position(index), &element);
            Ok(())
        })?;
        Ok(dest.into())
    }
}

/// A packed layout: the outer dimensions in `order`, and then the tiles of `dims`.
struct Tiling<'a> {
    tiles: &'a [i64],
    dims: &'a [i64],
    order: &'a [i64],
}

impl Tiling<'_> {
    fn packed_shape(&self, shape: &[i64]) -> Outcome<Shape> {
        ensure!(
            self.tiles.iter().all(|&tile| tile > 0),
            "the tile sizes {:?} must be positive",
            self.tiles
        );
        Ok(self.split(shape, |size, tile| (size / tile + i64::from(size % tile != 0), tile)))
    }

    fn packed_index(&self, index: &[i64]) -> Shape {
        self.split(index, |at, tile| (at / tile, at % tile))
    }

    fn split(&self, plain: &[i64], parts: impl Fn(i64, i64) -> (i64, i64)) -> Shape {
        let mut packed = Shape::from_slice(plain);
        for (&dim, &tile) in self.dims.iter().zip(self.tiles) {
            let (outer, inner) = parts(plain[dim as usize], tile);
            packed[dim as usize] = outer;
            packed.push(inner);
        }
        let unpermuted = packed.clone();
        for (at, &dim) in self.order.iter().enumerate() {
            packed[at] = unpermuted[dim as usize];
        }
        packed
    }
}
