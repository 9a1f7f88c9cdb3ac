//! The shapes of the operands of linalg ops.

use veclift_ir::dialect::linalg;
use veclift_ir::limits::MAX_BUFFER_BYTES;
use veclift_ir::*;

use super::placement::Sweep;
use super::{Forms, Guard};
use crate::analysis::Linear;

impl Guard<'_, '_> {
    pub(super) fn structured(&mut self, fields: &linalg::Structured) {
        let known = fields.static_extents(self.rw);
        let extent = |dim| match fields.extent_sources(dim).next() {
            Some((operand, at)) if known[dim] == DYNAMIC => self.size(operand, at),
            _ => known[dim].max(0).into(),
        };
        let extents: Forms = (0..fields.loop_count()).map(extent).collect();
        for (position, (operand, map)) in fields.operands().enumerate() {
            for (dim, result) in map.results().iter().enumerate() {
                let Some(along) = result.as_dim() else { continue };
                let size = self.size(operand, dim);
                self.size_is(
                    &size,
                    &extents[along],
                    format_args!("dimension {dim} of operand {position}"),
                );
            }
        }
        for (operand, map) in fields.operands() {
            // An operand may be accessed outside the loops that it does not move along, so it is
            // no excuse that one of those is empty.
            let used = extents.iter().enumerate().filter(|&(along, _)| map.uses_dim(along));
            let own: Forms = used.map(|(_, extent)| extent.clone()).collect();
            for (dim, result) in map.results().iter().enumerate() {
                if result.as_dim().is_none() {
                    self.unless_empty(&own, |guard| {
                        guard.computed_index(operand, dim, result, &extents)
                    });
                }
            }
        }
    }

    /// Requires that an index which is not just a loop's counter is in bounds at every point.
    fn computed_index(
        &mut self,
        operand: Value,
        dim: usize,
        index: &AffineExpr,
        extents: &[Linear],
    ) {
        if let Some(form) = index.linear(extents.len()) {
            let mut sweep = Sweep::from(Linear::from(form.constant));
            for (&slope, extent) in form.coefficients.iter().zip(extents) {
                sweep.repeat(slope.into(), extent.clone());
            }
            return self.in_dimension(sweep, &1.into(), operand, dim);
        }
        let used: Vec<usize> = (0..extents.len()).filter(|&along| index.uses_dim(along)).collect();
        let counts: Forms = used.iter().map(|&along| extents[along].clone()).collect();
        self.at_every_index(&counts, |guard, counters| {
            let mut point = Values::from_elem(guard.here().index(0), extents.len());
            used.iter().zip(counters).for_each(|(&along, &counter)| point[along] = counter);
            let map = AffineMap::new(extents.len(), 0, [index.clone()]);
            guard.divisors(&map, &point);
            let index = guard.affine_value(&map, index, &point);
            guard.extent_along(operand, dim, index, &1.into());
        });
    }

    pub(super) fn pack(&mut self, fields: &linalg::Pack) {
        let tiles = fields.inner_dims.iter().zip(&fields.inner_tiles);
        self.tiled(
            [fields.source, fields.dest],
            tiles,
            &fields.outer_permutation,
            fields.padding.is_some(),
        );
    }

    pub(super) fn unpack(&mut self, fields: &linalg::Unpack) {
        let tiles = fields.inner_dims.iter().zip(&fields.inner_tiles);
        self.tiled([fields.dest, fields.source], tiles, &fields.outer_permutation, true);
    }

    /// Requires that `packed` has just the tiles that cover `plain`.
    fn tiled<'t>(
        &mut self,
        [plain, packed]: [Value; 2],
        tiles: impl Iterator<Item = (&'t i64, &'t Mixed)>,
        order: &[i64],
        may_overhang: bool,
    ) {
        let mut sizes = self.sizes(plain);
        for (&dim, &tile) in tiles {
            let (size, tile) = (sizes[dim as usize].clone(), self.of(tile));
            self.positive(&tile, format_args!("the tile size {{1}} must be positive"));
            self.at_most(
                &tile,
                &MAX_BUFFER_BYTES.into(),
                format_args!("the tile size {{0}} is past the limit of {{1}}"),
            );
            let raised = &size + &tile - 1;
            let count = match tile.as_constant() {
                Some(tile @ 1..=MAX_BUFFER_BYTES) => self.indices.quotient(raised, tile),
                _ => {
                    let (raised, tile) = (self.build(&raised), self.build(&tile));
                    let divisor = self.rw.max(tile, 1);
                    let count = self.rw.div(raised, divisor);
                    self.of(count)
                }
            };
            if !may_overhang {
                let covered = self.product([&count, &tile]);
                let message = format_args!(
                    "without padding, dimension {dim} of size {{0}} cannot fill tiles of {{1}} elements in all"
                );
                self.equal(&size, &covered, message);
            }
            sizes[dim as usize] = count;
            sizes.push(tile);
        }
        let unpermuted = sizes.clone();
        for (size, &dim) in sizes.iter_mut().zip(order) {
            *size = unpermuted[dim as usize].clone();
        }
        self.has_sizes(packed, &sizes);
    }
}
