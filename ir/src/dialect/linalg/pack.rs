//! Conversion to and from tiled layouts.

use crate::dialect::prelude::*;
use crate::dialect::vector::{are_distinct_below, permuted};

op_struct! {
    /// Splits `inner_dims` into tiles, which become the last dimensions.
    pub struct Pack = "linalg.pack" {
        pub source: Value,
        pub dest: Value,
        pub padding: Option<Value>,
        pub inner_tiles: Vec<Mixed> = "static_inner_tiles",
        pub inner_dims: Shape = "inner_dims_pos",
        /// Empty for the identity.
        pub outer_permutation: Shape = "outer_dims_perm",
    }
    syntax "$source{ padding_value($padding : $type(padding))}{ outer_dims_perm = [$outer_permutation]} inner_dims_pos = [$inner_dims] inner_tiles = [$inner_tiles] into $dest $attrs : $type(source) -> $type(dest) => $type(dest)"
}

impl Pack {
    fn tiling(&self) -> Tiling<'_> {
        Tiling { tiles: &self.inner_tiles, dims: &self.inner_dims, outer: &self.outer_permutation }
    }

    fn with_constant_tiles(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let inner_tiles = self.tiling().more_static(rw, self.dest)?;
        set_fields(rw, op, Self { inner_tiles, ..self.clone() })
    }

    /// Unpacking loses what the padding held, so only whole tiles come back as they were.
    fn of_unpack(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let unpack = rw.defined_by::<Unpack>(self.source)?;
        let is_whole = ty.element_count()? == rw.ty(self.source).element_count()?;
        let is_inverse = unpack.tiling() == self.tiling() && rw.ty(unpack.source) == ty;
        (is_whole && is_inverse).then_some(unpack.source)
    }
}

impl Definition for Pack {
    destination!(dest);

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
        report(Effect::Write(self.dest));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        self.tiling().verify(v, self.source, self.dest)?;
        let source = v.ty(self.source);
        if let Some(padding) = self.padding {
            v.same("the padding", v.ty(padding), &source.element())?;
        }
        for (&dim, tile) in self.inner_dims.iter().zip(&self.inner_tiles) {
            let (size, tile) = (source.shape()[dim as usize], tile.in_type());
            let divides = size == DYNAMIC || tile == DYNAMIC || size % tile == 0;
            ensure!(
                v,
                divides || self.padding.is_some(),
                "tiles of {tile} need a padding value to cover {size}"
            );
        }
        v.same("the result", v.result()?, v.ty(self.dest))
    }

    simplify!(rewrites: [with_constant_tiles], folds: [of_unpack]);
}

op_struct! {
    /// The inverse of packing.
    pub struct Unpack = "linalg.unpack" {
        pub source: Value,
        pub dest: Value,
        pub inner_tiles: Vec<Mixed> = "static_inner_tiles",
        pub inner_dims: Shape = "inner_dims_pos",
        /// Empty for the identity.
        pub outer_permutation: Shape = "outer_dims_perm",
    }
    syntax "$source{ outer_dims_perm = [$outer_permutation]} inner_dims_pos = [$inner_dims] inner_tiles = [$inner_tiles] into $dest $attrs : $type(source) -> $type(dest) => $type(dest)"
}

impl Unpack {
    fn tiling(&self) -> Tiling<'_> {
        Tiling { tiles: &self.inner_tiles, dims: &self.inner_dims, outer: &self.outer_permutation }
    }

    fn with_constant_tiles(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let inner_tiles = self.tiling().more_static(rw, self.source)?;
        set_fields(rw, op, Self { inner_tiles, ..self.clone() })
    }

    fn of_pack(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let pack = rw.defined_by::<Pack>(self.source)?;
        let is_same_size = rw.ty(pack.source) == ty && ty.element_count().is_some();
        (is_same_size && pack.tiling() == self.tiling()).then_some(pack.source)
    }
}

impl Definition for Unpack {
    destination!(dest);

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
        report(Effect::Write(self.dest));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        self.tiling().verify(v, self.dest, self.source)?;
        v.same("the result", v.result()?, v.ty(self.dest))
    }

    simplify!(rewrites: [with_constant_tiles], folds: [of_pack]);
}

/// What a pack and its unpack have in common.
#[derive(Clone, Copy, PartialEq)]
struct Tiling<'a> {
    tiles: &'a [Mixed],
    dims: &'a [i64],
    outer: &'a [i64],
}

impl Tiling<'_> {
    fn verify(&self, v: &Verifier, plain: Value, packed: Value) -> Result<()> {
        v.tensor(plain).and(v.tensor(packed))?;
        let (plain, packed, Self { tiles, dims, outer }) = (v.ty(plain), v.ty(packed), *self);
        let rank = plain.rank();
        ensure!(
            v,
            are_distinct_below(dims, rank) && dims.len() == tiles.len(),
            "expected a distinct dimension below {rank} for each tile, found {dims:?}"
        );
        ensure!(
            v,
            outer.is_empty() || outer.len() == rank && are_distinct_below(outer, rank),
            "expected a permutation of {rank} dimensions, found {outer:?}"
        );
        for &tile in tiles {
            match tile {
                Mixed::Static(size) => {
                    ensure!(v, size > 0, "expected a positive tile size, found {size}")
                }
                Mixed::Dynamic(size) => v.index(&[size])?,
            }
        }
        let expected = plain.with_shape(&self.packed_shape(plain.shape()));
        ensure!(
            v,
            packed.element() == plain.element() && may_be_equal(packed.shape(), expected.shape()),
            "`{plain}` packs to `{expected}`, not to `{packed}`"
        );
        Ok(())
    }

    fn packed_shape(&self, plain: &[i64]) -> Shape {
        let mut shape = Shape::from_slice(plain);
        for (&dim, tile) in self.dims.iter().zip(self.tiles) {
            let size = &mut shape[dim as usize];
            let count = AffineOperator::CeilDiv.apply(*size, tile.in_type());
            *size = count.filter(|_| *size != DYNAMIC).unwrap_or(DYNAMIC);
        }
        if !self.outer.is_empty() {
            shape = permuted(&shape, self.outer);
        }
        shape.extend(self.tiles.iter().map(|tile| tile.in_type()));
        shape
    }

    /// The tiles with those constants as numbers that the type of `packed` spells too.
    fn more_static(&self, module: &Module, packed: Value) -> Option<Vec<Mixed>> {
        let (mut tiles, shape) = (self.tiles.to_vec(), module.ty(packed).shape());
        let spelt = &shape[shape.len() - tiles.len()..];
        make_static(module, &mut tiles, |at, size| size > 0 && spelt[at] == size).then_some(tiles)
    }
}
