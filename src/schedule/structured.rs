//! The steps on structured ops.

use veclift_ir::List;

use super::{For, Forall, Handle, Id, Pad, Schedule, Structured};

impl Schedule {
    /// Puts loops around tiles of the given sizes, one for each leading loop of the op.
    /// Returns the tile's op and the new loops. A size of 0 makes none, and its handle is empty.
    pub fn tile<const N: usize>(
        &mut self,
        ops: Handle<Structured>,
        sizes: [usize; N],
    ) -> (Handle<Structured>, [Handle<For>; N]) {
        self.tile_in_order(ops, sizes, &[])
    }

    /// Like [`tile`](Self::tile), with the new loops nested in `order`, outermost first.
    /// Their handles are still in the order of `sizes`.
    pub fn tile_in_order<const N: usize>(
        &mut self,
        ops: Handle<Structured>,
        sizes: [usize; N],
        order: &[usize],
    ) -> (Handle<Structured>, [Handle<For>; N]) {
        let ops = self.name(&ops);
        let interchange =
            if order.is_empty() { String::new() } else { format!(" interchange = {order:?}") };
        let op = format!("tile_using_for {ops} tile_sizes {:?}{interchange}", significant(&sizes));
        self.tiling(&op, sizes, order)
    }

    /// Like [`tile`](Self::tile), and computes the tiles of the op's producers inside the loops.
    pub fn tile_and_fuse<const N: usize>(
        &mut self,
        ops: Handle<Structured>,
        sizes: [usize; N],
    ) -> (Handle<Structured>, [Handle<For>; N]) {
        let ops = self.name(&ops);
        self.tiling(&format!("fuse {ops} tile_sizes {:?}", significant(&sizes)), sizes, &[])
    }

    /// Tiles parallel loops into one `scf.forall`, whose tiles run on the kernel's threads.
    pub fn tile_parallel(
        &mut self,
        ops: Handle<Structured>,
        sizes: &[usize],
    ) -> (Handle<Structured>, Handle<Forall>) {
        let ops = self.name(&ops);
        let first = self
            .structured(&format!("tile_using_forall {ops} tile_sizes {:?}", significant(sizes)), 2);
        (Handle::new(first), Handle::new(first + 1))
    }

    /// Tiles a reduction with one output, with a partial result for each position in a tile.
    /// Returns the tile's op, the op that combines the partial results, and the outermost loop.
    pub fn tile_reduction(
        &mut self,
        ops: Handle<Structured>,
        sizes: &[usize],
    ) -> (Handle<Structured>, Handle<Structured>, Handle<For>) {
        let ops = self.name(&ops);
        let op = format!("tile_reduction_using_for {ops} by tile_sizes = {:?}", significant(sizes));
        let first = self.structured(&op, 4);
        (Handle::new(first + 1), Handle::new(first + 2), Handle::new(first + 3))
    }

    /// Splits a reduction into `lanes` interleaved ones, in a new first dimension.
    /// Returns the op that computes those, and the op that combines them.
    pub fn split_reduction(
        &mut self,
        ops: Handle<Structured>,
        lanes: usize,
    ) -> (Handle<Structured>, Handle<Structured>) {
        let ops = self.name(&ops);
        let first = self.structured(
            &format!("split_reduction {ops} {{split_factor = {lanes}, inner_parallel}}"),
            4,
        );
        (Handle::new(first + 2), Handle::new(first + 3))
    }

    /// Computes, inside one loop, the parts of `producers` that it reads.
    pub fn fuse_into<K, L>(&mut self, producers: Handle<K>, container: &Handle<L>) -> Handle<K> {
        let producers = self.name(&producers);
        let container = self.name(container);
        Handle::new(self.step(
            format_args!("structured.fuse_into_containing_op {producers} into {container}"),
            2,
            2,
        ))
    }

    /// Makes the old loop `order[i]` the new loop `i`.
    pub fn interchange(&mut self, ops: Handle<Structured>, order: &[usize]) -> Handle<Structured> {
        let generic = self.generalize(ops);
        let generic = self.name(&generic);
        Handle::new(
            self.structured(&format!("interchange {generic} iterator_interchange = {order:?}"), 1),
        )
    }

    /// Turns named ops into `linalg.generic`.
    pub fn generalize(&mut self, ops: Handle<Structured>) -> Handle<Structured> {
        let ops = self.name(&ops);
        Handle::new(self.structured(&format!("generalize {ops}"), 1))
    }

    /// Merges each group of loops into one.
    pub fn collapse(&mut self, ops: Handle<Structured>, groups: &[&[usize]]) -> Handle<Structured> {
        let ops = self.name(&ops);
        Handle::new(self.step(format_args!("veclift.collapse {ops} groups = {groups:?}"), 1, 1))
    }

    /// Pads the operands of a tile with zeros, so that `loops` always have their full extents.
    /// The operands at the positions in `copied` are copied even if they need no padding.
    pub fn pad(
        &mut self,
        ops: Handle<Structured>,
        loops: &[usize],
        copied: &[u8],
    ) -> (Handle<Structured>, Handle<Pad>) {
        let ops = self.name(&ops);
        let last = copied.iter().copied().max().unwrap_or(0);
        let flags = List((0..=last).map(|operand| u8::from(copied.contains(&operand))));
        let options = format!(
            "padding_dimensions = {loops:?}, nofold_flags = [{flags}], copy_back_op = \"none\""
        );
        let first = self.structured(&format!("pad {ops} {{{options}}}"), 3);
        (Handle::new(first), Handle::new(first + 1))
    }

    /// Makes all the padded tiles that `loops` loops will read before them, each stored with its
    /// dimensions in the order `transpose`, unless that is empty.
    pub fn hoist_pad(
        &mut self,
        pads: Handle<Pad>,
        loops: usize,
        transpose: &[usize],
    ) -> Handle<Pad> {
        let pads = self.name(&pads);
        let transpose = if transpose.is_empty() {
            String::new()
        } else {
            format!(", transpose by {transpose:?}")
        };
        Handle::new(self.structured(&format!("hoist_pad {pads} by {loops} loops{transpose}"), 1))
    }

    /// Lays the operands out in tiles, with a size or 0 for each loop. The tiles' loops come last.
    pub fn pack(&mut self, ops: Handle<Structured>, sizes: &[usize]) -> Handle<Structured> {
        let ops = self.name(&ops);
        Handle::new(self.structured(&format!("pack {ops} packed_sizes = {sizes:?}"), 1))
    }

    /// Replaces ops of static size with vector code.
    pub fn vectorize(&mut self, ops: Handle<Structured>) {
        let ops = self.name(&ops);
        self.in_place(format_args!("structured.vectorize {ops}"));
    }

    /// Replaces ops with masked vector code, of a size for each loop that is at least its extent.
    pub fn vectorize_masked(&mut self, ops: Handle<Structured>, sizes: &[usize]) {
        let ops = self.name(&ops);
        self.in_place(format_args!("structured.vectorize {ops} vector_sizes {sizes:?}"));
    }

    /// Vectorizes every op of static size in functions, forms contractions and folds slices.
    pub fn vectorize_all(&mut self, functions: Handle) -> Handle {
        let functions = self.name(&functions);
        Handle::new(
            self.structured(&format!("vectorize_children_and_apply_patterns {functions}"), 1),
        )
    }

    fn structured(&mut self, op: &str, results: usize) -> Id {
        self.step(format_args!("structured.{op}"), 1, results)
    }

    fn tiling<const N: usize>(
        &mut self,
        op: &str,
        sizes: [usize; N],
        order: &[usize],
    ) -> (Handle<Structured>, [Handle<For>; N]) {
        let nesting = order.iter().copied().chain((0..N).filter(|dim| !order.contains(dim)));
        let tiled: Vec<usize> =
            nesting.filter(|&dim| sizes.get(dim).is_some_and(|&size| size > 0)).collect();
        let first = self.structured(op, 1 + tiled.len());
        let loops = std::array::from_fn(|dim| match tiled.iter().position(|&other| other == dim) {
            Some(level) => Handle::new(first + 1 + level),
            None => self.empty(),
        });
        (Handle::new(first), loops)
    }
}

/// Sizes without the zeros at the end, for which the op need not have loops.
fn significant(sizes: &[usize]) -> &[usize] {
    &sizes[..sizes.iter().rposition(|&size| size > 0).map_or(0, |last| last + 1)]
}
