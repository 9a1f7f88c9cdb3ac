//! Transfers between vectors and memrefs or tensors.

use super::*;
use crate::dialect::prelude::*;

op_struct! {
    /// Reads a vector. Lanes that are masked off or out of bounds get the padding.
    pub struct TransferRead = "vector.transfer_read" {
        pub source: Value,
        pub indices: Values,
        pub padding: Value,
        /// Over the source dimensions that `map` uses and in their order.
        pub mask: Option<Value>,
        /// For each vector dimension a source dimension or 0 to broadcast.
        pub map: AffineMap = "permutation_map",
        pub in_bounds: InBounds,
    }
    syntax "$source[$indices], $padding{, $mask} $attrs(in_bounds, map) : $type(source), $result"
}

impl Definition for TransferRead {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
    }

    fn finish(&mut self, p: &mut Parser) -> Result<()> {
        if let Some(vector) = p.op.results.first() {
            add_defaults(p.rw.ty(self.source), vector, &mut self.map, &mut self.in_bounds);
        }
        Ok(())
    }

    fn print(&self, p: &mut Printer) {
        p.format(self, "$source[$indices], $padding{, $mask}");
        p.attr_dict(&without_defaults(&self.map, &self.in_bounds));
        p.format(self, " : $type(source), $result");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let source = rules::indexed(v, self.source, &self.indices)?;
        v.same("the padding", v.ty(self.padding), &source.element())?;
        verify_transfer(v, source, rules::vector_result(v)?, &self.map, &self.in_bounds, self.mask)
    }

    simplify!(rewrites: [with_known_bounds, of_cast, of_slice], folds: [of_nothing, of_write]);
}

op_struct! {
    /// Writes a vector. On a tensor, the result is the new tensor.
    pub struct TransferWrite = "vector.transfer_write" {
        pub vector: Value,
        pub dest: Value,
        pub indices: Values,
        pub mask: Option<Value>,
        pub map: AffineMap = "permutation_map",
        pub in_bounds: InBounds,
    }
    syntax "$vector, $dest[$indices]{, $mask} $attrs(in_bounds, map) : $type(vector), $type(dest) => $tensor(dest)"
}

impl Definition for TransferWrite {
    destination!(dest);

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Write(self.dest));
    }

    fn finish(&mut self, p: &mut Parser) -> Result<()> {
        add_defaults(p.rw.ty(self.dest), p.rw.ty(self.vector), &mut self.map, &mut self.in_bounds);
        Ok(())
    }

    fn print(&self, p: &mut Printer) {
        p.format(self, "$vector, $dest[$indices]{, $mask}");
        p.attr_dict(&without_defaults(&self.map, &self.in_bounds));
        p.format(self, " : $type(vector), $type(dest)");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.vector(self.vector)?;
        let (dest, vector) = (rules::indexed(v, self.dest, &self.indices)?, v.ty(self.vector));
        verify_transfer(v, dest, vector, &self.map, &self.in_bounds, self.mask)?;
        ensure!(
            v,
            self.map.projected_permutation().is_some(),
            "a write cannot broadcast, as the map {} does",
            self.map
        );
        rules::updates(v, self.dest)
    }

    simplify!(rewrites: [of_nothing, with_known_bounds, onto_cast, over_write], folds: [of_read]);
}

/// The dimensions of a transfer's vector that its mask covers, in the mask's order.
pub fn transfer_mask_dims(map: &AffineMap) -> Shape {
    (0..map.dims()).filter_map(|dim| Some(map.position_of(dim)? as i64)).collect()
}

/// The shape of the mask for a transfer of a vector of `shape`. It has at least one dimension.
pub fn transfer_mask_shape(map: &AffineMap, shape: &[i64]) -> Shape {
    let size = |dim| shape.get(map.position_of(dim)?).copied();
    let sizes: Shape = (0..map.dims()).filter_map(size).collect();
    if sizes.is_empty() { Shape::from_elem(1, 1) } else { sizes }
}

fn add_defaults(base: &Type, vector: &Type, map: &mut AffineMap, in_bounds: &mut InBounds) {
    if map.dims() == 0 && map.results().is_empty() {
        let rank = vector.rank().saturating_sub(base.element().rank());
        *map = match (base.rank(), vector.shape()) {
            (0, [1]) if rank == 1 => AffineMap::new(0, 0, [0.into()]),
            (dims, _) => AffineMap::minor_identity(dims, rank),
        };
    }
    if in_bounds.is_empty() {
        in_bounds.resize(map.results().len(), false);
    }
}

fn without_defaults(map: &AffineMap, in_bounds: &InBounds) -> Attributes {
    let mut attributes = Attributes::default();
    if let Some(flags) = in_bounds.to_attribute().filter(|_| in_bounds.contains(&true)) {
        attributes.set("in_bounds", flags);
    }
    if !map.is_minor_identity() {
        attributes.set("permutation_map", Attribute::Map(map.clone()));
    }
    attributes
}

fn verify_transfer(
    v: &Verifier,
    base: &Type,
    vector: &Type,
    map: &AffineMap,
    in_bounds: &[bool],
    mask: Option<Value>,
) -> Result<()> {
    let element = base.element();
    if element.is_vector() {
        let fits = element.rank() <= vector.rank() && row_bits(vector) % row_bits(&element) == 0;
        ensure!(v, fits, "`{vector}` is not made of whole elements of `{base}`");
        ensure!(v, mask.is_none(), "a transfer of vector elements cannot have a mask");
    } else {
        v.same_element(base, vector)?;
    }
    let (dims, rank) = (base.rank(), vector.rank() - element.rank());
    ensure!(
        v,
        map.dims() == dims && map.symbols() == 0 && map.results().len() == rank,
        "expected a permutation map from {dims} dimensions to {rank}, found `{map}`"
    );
    let is_valid = |(at, result): (usize, &AffineExpr)| match result.as_dim() {
        Some(dim) => map.position_of(dim) == Some(at),
        None => result.as_constant() == Some(0),
    };
    ensure!(
        v,
        map.results().iter().enumerate().all(is_valid),
        "expected distinct dimensions or 0 in the permutation map, found `{map}`"
    );
    ensure!(
        v,
        in_bounds.len() == rank,
        "expected {rank} in_bounds flags, found {}",
        in_bounds.len()
    );
    mask.map_or(Ok(()), |mask| {
        rules::mask_of_shape(v, mask, &transfer_mask_shape(map, vector.shape()))
    })
}
