//! Contractions and outer products.
//!
//! Each step of the reduction is one multiply-add on the whole result, from views of the operands
//! that are rows and broadcasts. Dot products along the lanes multiply first and reduce once.

use veclift_ir::dialect::arith::{ArithOp, Flags};

use super::{Combiner, Dims, Vector, for_each_offset, lane_dimension, row_major};
use crate::legalize::emitter::Emitter;

/// The loops of a contraction: those of the result in its order, and then the reductions.
pub struct Contraction {
    pub sizes: Dims,
    pub result_rank: usize,
    /// For each factor, its stride along each loop.
    pub strides: [Dims; 2],
    pub combiner: Combiner,
    /// Whether a product of floats must be added unrounded, on any target and under any flags.
    pub is_fused: bool,
}

impl Emitter {
    /// The factors have the result's element type.
    pub fn contract(
        &mut self,
        loops: &Contraction,
        factors: [&Vector; 2],
        acc: Option<Vector>,
    ) -> Vector {
        let Contraction { sizes, result_rank, strides, combiner, is_fused } = loops;
        let (shape, steps) = sizes.split_at(*result_rank);
        let element = factors[0].element;
        let multiply = if element.is_float() { ArithOp::MulF } else { ArithOp::MulI };
        if self.prefers_dots(loops, factors[0]) {
            let [a, b] = [0, 1].map(|side| self.view(factors[side], sizes, 0, &strides[side]));
            let products = self.combine(multiply, combiner.flags, &a, &b);
            let reduced: Vec<bool> = (0..sizes.len()).map(|dim| dim >= shape.len()).collect();
            return self.reduce_dims(*combiner, &products, sizes, &reduced, acc);
        }
        let [(a, a_strides), (b, b_strides)] =
            [0, 1].map(|side| self.with_rows_along_result(loops, factors[side], &strides[side]));
        let mut result = acc;
        let step_strides = [&a_strides[shape.len()..], &b_strides[shape.len()..]];
        for_each_offset(steps, step_strides, |[from_a, from_b]| {
            let a = self.view(&a, shape, from_a, &a_strides);
            let b = self.view(&b, shape, from_b, &b_strides);
            let fuses = *is_fused || combiner.flags.contains(Flags::CONTRACT) && self.isa().fma;
            result = Some(match &result {
                Some(acc) if fuses && combiner.op == ArithOp::AddF => {
                    self.apply(ArithOp::Fma, Flags::NONE, &[&a, &b, acc], element)
                }
                Some(acc) => {
                    let product = self.combine(multiply, Flags::NONE, &a, &b);
                    self.combine(combiner.op, Flags::NONE, acc, &product)
                }
                None => self.combine(multiply, Flags::NONE, &a, &b),
            });
        });
        result.expect("a vector is not empty")
    }

    /// Whether both factors run along the last reduction, which is longer than the result's rows.
    fn prefers_dots(&self, loops: &Contraction, factor: &Vector) -> bool {
        let Some(last) = lane_dimension(&loops.sizes) else { return false };
        let shape = &loops.sizes[..loops.result_rank];
        let width = lane_dimension(shape).map_or(1, |dim| shape[dim]);
        let rows = shape.iter().product::<usize>() / width;
        last >= loops.result_rank
            && loops.strides.iter().all(|strides| strides[last] == 1)
            && (loops.sizes[last] > width.max(2) && width < factor.grid.lanes
                || rows == 1 && loops.sizes[last] >= factor.grid.lanes)
            && loops.combiner.may_reorder(factor.element)
    }

    /// The factor and its strides, transposed once if each step would have to pick it apart.
    fn with_rows_along_result(
        &mut self,
        loops: &Contraction,
        factor: &Vector,
        strides: &Dims,
    ) -> (Vector, Dims) {
        let lane_dim = lane_dimension(&loops.sizes[..loops.result_rank]);
        let Some(lane_dim) = lane_dim.filter(|&dim| strides[dim] > 1) else {
            return (factor.clone(), strides.clone());
        };
        let others = (0..strides.len()).filter(|&dim| dim != lane_dim && strides[dim] != 0);
        let order: Dims = others.chain([lane_dim]).collect();
        let shape: Dims = order.iter().map(|&dim| loops.sizes[dim]).collect();
        let old: Dims = order.iter().map(|&dim| strides[dim]).collect();
        let mut new = Dims::from_elem(0, strides.len());
        for (&dim, stride) in order.iter().zip(row_major(&shape)) {
            new[dim] = stride;
        }
        (self.view(factor, &shape, 0, &old), new)
    }
}
