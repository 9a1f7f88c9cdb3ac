//! Reductions, scans and products.

use veclift_ir::dialect::arith::{ArithOp, Flags};
use veclift_ir::dialect::{CombiningKind, vector};
use veclift_ir::{self as ir, OpId, Result};

use crate::legalize::function::Lowering;
use crate::legalize::number::Element;
use crate::legalize::vector::{Combiner, Contraction, Dims, Vector, row_major};

impl Lowering<'_, '_> {
    fn combiner(&self, kind: CombiningKind, like: ir::Value, flags: Flags) -> Combiner {
        let ty = self.module.scalar(like);
        let flags = self.permitted(flags);
        Combiner { op: kind.op(ty), flags, neutral: kind.under(flags).neutral(ty).bits() }
    }

    pub(super) fn reduction(&mut self, op: &vector::Reduction) -> Vector {
        let (source, shape) = (self.vector(op.vector), self.shape(op.vector));
        let acc = op.acc.map(|acc| self.vector(acc));
        let combiner = self.combiner(op.kind, op.vector, op.flags);
        self.e.reduce_dims(combiner, &source, &shape, &[true], acc)
    }

    pub(super) fn multi_reduction(&mut self, op: &vector::MultiReduction) -> Vector {
        let (source, acc, shape) =
            (self.vector(op.source), self.vector(op.acc), self.shape(op.source));
        let reduced: Vec<bool> =
            (0..shape.len() as i64).map(|dim| op.dims.contains(&dim)).collect();
        let combiner = self.combiner(op.kind, op.source, Flags::REASSOC | Flags::CONTRACT);
        self.e.reduce_dims(combiner, &source, &shape, &reduced, Some(acc))
    }

    pub(super) fn scan(&mut self, id: OpId, op: &vector::Scan) {
        let (source, shape) = (self.vector(op.source), self.shape(op.source));
        let start = (!op.inclusive).then(|| self.vector(op.initial));
        let combine = op.kind.op(self.module.scalar(op.source));
        let results = self.e.scan(combine, &source, &shape, op.dim, start);
        for (&result, vector) in self.module.results(id).iter().zip(results) {
            self.define_vector(result, vector);
        }
    }

    pub(super) fn outer_product(&mut self, result: ir::Value, op: &vector::OuterProduct) -> Vector {
        let sizes = self.shape(result);
        let rank = sizes.len();
        let loops = Contraction {
            sizes,
            result_rank: rank,
            strides: [[1, 0], [0, 1]].map(|strides| Dims::from_slice(&strides[..rank])),
            combiner: self.combiner(op.kind, result, Flags::NONE),
            is_fused: true,
        };
        let (lhs, rhs, acc) =
            (self.vector(op.lhs), self.vector(op.rhs), op.acc.map(|acc| self.vector(acc)));
        self.e.contract(&loops, [&lhs, &rhs], acc)
    }

    pub(super) fn contraction(&mut self, id: OpId, op: &vector::Contract) -> Result<Vector> {
        let maps = op.maps.iter().map(|map| map.projected_permutation());
        let maps: Option<Vec<_>> = maps.collect();
        let maps =
            maps.ok_or_else(|| self.fault(id, "a contraction's maps must pick dimensions"))?;
        // The result's loops, and then the others in the order of the left factor's dimensions.
        let mut order = Dims::new();
        for &dim in maps[2].iter().chain(&maps[0]).chain(&maps[1]) {
            if !order.contains(&dim) {
                order.push(dim);
            }
        }
        if self.program.strict_fp {
            order[maps[2].len()..].sort_unstable();
        }
        let mut sizes = Dims::from_elem(1, order.len());
        let strides = [(op.lhs, &maps[0]), (op.rhs, &maps[1])].map(|(factor, map)| {
            let shape = self.shape(factor);
            let own = row_major(&shape);
            let stride = |(size, dim): (&mut usize, &usize)| match map.iter().position(|d| d == dim)
            {
                Some(place) => {
                    *size = shape[place];
                    own[place]
                }
                None => 0,
            };
            sizes.iter_mut().zip(&order).map(stride).collect()
        });
        let products = sizes.iter().fold(1, |count: usize, &size| count.saturating_mul(size));
        self.check_growth(
            id,
            products.saturating_mul(self.element(op.acc).bytes()) / self.e.isa().vector_bytes,
        )?;

        let acc = self.vector(op.acc);
        let [lhs, rhs] = [op.lhs, op.rhs].map(|factor| self.promoted(factor, acc.element));
        let combiner = self.combiner(op.kind, op.acc, Flags::REASSOC | Flags::CONTRACT);
        let loops =
            Contraction { sizes, result_rank: maps[2].len(), strides, combiner, is_fused: false };
        Ok(self.e.contract(&loops, [&lhs, &rhs], Some(acc)))
    }

    fn promoted(&mut self, factor: ir::Value, to: Element) -> Vector {
        let factor = self.vector(factor);
        let cast = match (factor.element.is_float(), to.is_float()) {
            (true, true) => ArithOp::ExtF,
            (false, true) => ArithOp::SIToFP,
            (true, false) => ArithOp::FPToSI,
            (false, false) => ArithOp::ExtSI,
        };
        self.e.cast(cast, &factor, to)
    }
}
