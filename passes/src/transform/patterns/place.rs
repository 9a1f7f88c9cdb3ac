//! What reads and writes have in common, so that a rewrite can treat both at once.

use veclift_ir::dialect::InBounds;
use veclift_ir::dialect::vector::{
    TransferRead, TransferWrite, build, transfer_mask_dims, transfer_mask_shape,
};
use veclift_ir::*;

/// The place that a transfer of scalar elements reads or writes.
#[derive(Clone)]
pub struct Transfer {
    pub base: Value,
    pub indices: Values,
    pub mask: Option<Value>,
    pub map: AffineMap,
    pub in_bounds: InBounds,
    pub shape: Shape,
    pub direction: Direction,
}

#[derive(Clone, Copy)]
pub enum Direction {
    Read { padding: Value },
    Write { vector: Value },
}

impl Transfer {
    pub fn of(module: &Module, op: OpId) -> Option<Self> {
        let shape = |vector| Shape::from_slice(module.ty(vector).shape());
        let transfer = match module.op(op) {
            Op::TransferRead(read) => {
                let TransferRead { source: base, indices, padding, mask, map, in_bounds } =
                    read.clone();
                let (shape, direction) = (shape(module.result(op)), Direction::Read { padding });
                Self { base, indices, mask, map, in_bounds, shape, direction }
            }
            Op::TransferWrite(write) => {
                let TransferWrite { vector, dest: base, indices, mask, map, in_bounds } =
                    write.clone();
                Self {
                    base,
                    indices,
                    mask,
                    map,
                    in_bounds,
                    shape: shape(vector),
                    direction: Direction::Write { vector },
                }
            }
            _ => return None,
        };
        module.ty(transfer.base).element().is_scalar().then_some(transfer)
    }

    /// Creates the op. Gives the vector that it reads, or the base as the write leaves it.
    pub fn build(self, rw: &mut Rewriter) -> Value {
        let Self { base, indices, mask, map, in_bounds, shape, direction } = self;
        match direction {
            Direction::Read { padding } => {
                let ty = Type::vector(&shape, rw.scalar(base));
                rw.value(TransferRead { source: base, indices, padding, mask, map, in_bounds }, ty)
            }
            Direction::Write { vector } => rw
                .updated(TransferWrite { vector, dest: base, indices, mask, map, in_bounds }, base),
        }
    }

    pub fn is_read(&self) -> bool {
        matches!(self.direction, Direction::Read { .. })
    }

    /// The part of the transfer that moves the lanes of `sizes` from `offsets` on.
    pub fn window(&self, rw: &mut Rewriter, offsets: &[i64], sizes: &[i64]) -> Self {
        let mut part = Self { shape: sizes.into(), ..self.clone() };
        for (result, &offset) in self.map.results().iter().zip(offsets) {
            if let Some(dim) = result.as_dim() {
                let index = rw.add(self.indices[dim], offset);
                part.indices[dim] = rw.index(index);
            }
        }
        let dims = transfer_mask_dims(&self.map);
        if let Some(mask) = self.mask.filter(|_| !dims.is_empty()) {
            let [offsets, sizes] =
                [offsets, sizes].map(|list| dialect::vector::permuted::<_, Shape>(list, &dims));
            part.mask = Some(build::extract_window(rw, mask, &offsets, &sizes));
        }
        if let Direction::Write { vector } = &mut part.direction {
            *vector = build::extract_window(rw, *vector, offsets, sizes);
        }
        part
    }

    /// The same transfer with a vector that has dimensions of size 1 added or dropped.
    pub fn reshaped(
        mut self,
        rw: &mut Rewriter,
        dims: impl Iterator<Item = (AffineExpr, i64, bool)>,
    ) -> Self {
        let (results, shape, in_bounds): (Vec<_>, Shape, InBounds) = dims.collect();
        self.map = AffineMap::new(self.indices.len(), 0, results);
        self.mask = self
            .mask
            .map(|mask| build::shape_cast(rw, mask, &transfer_mask_shape(&self.map, &shape)));
        if let Direction::Write { vector } = &mut self.direction {
            *vector = build::shape_cast(rw, *vector, &shape);
        }
        Self { shape, in_bounds, ..self }
    }

    /// For each dimension of the vector: where it runs, its size, and whether it is in bounds.
    pub fn dims(&self) -> Vec<(AffineExpr, i64, bool)> {
        let results = self.map.results().iter().enumerate();
        results.map(|(at, result)| (result.clone(), self.shape[at], self.in_bounds[at])).collect()
    }
}

/// Lets what [`Transfer::build`] gave stand for the transfer `op`.
pub fn replace_transfer(rw: &mut Rewriter, op: OpId, value: Value) -> Option<()> {
    let values = rw
        .results(op)
        .first()
        .map(|&result| rw.ty(result).clone())
        .map(|ty| if ty.is_vector() { build::reshape(rw, value, &ty) } else { value });
    rw.replace(op, values.as_slice());
    Some(())
}
