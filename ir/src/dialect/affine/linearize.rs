//! Conversion between one index and several.

use crate::dialect::prelude::*;

op_struct! {
    /// The row-major position of `indices`.
    pub struct Linearize = "affine.linearize_index" {
        pub indices: Values,
        pub basis: Vec<Mixed> = "static_basis",
        pub disjoint: bool,
    }
    syntax "$disjoint [$indices] by ($basis) $attrs : $result"
}

impl Definition for Linearize {
    fn verify(&self, v: &Verifier) -> Result<()> {
        v.index(&self.indices)?;
        verify_basis(v, &self.basis, self.indices.len())?;
        v.expect_result(&Type::INDEX)
    }
}

op_struct! {
    /// The indices at a row-major position.
    pub struct Delinearize = "affine.delinearize_index" {
        pub index: Value,
        pub basis: Vec<Mixed> = "static_basis",
    }
    syntax "$index into ($basis) $attrs : $results"
}

impl Definition for Delinearize {
    fn verify(&self, v: &Verifier) -> Result<()> {
        v.index(&[self.index])?;
        v.index(v.result_values())?;
        verify_basis(v, &self.basis, v.result_values().len())
    }
}

/// The outermost size may be left out.
fn verify_basis(v: &Verifier, basis: &[Mixed], rank: usize) -> Result<()> {
    let fits = rank > 0 && (rank - 1..=rank).contains(&basis.len());
    ensure!(v, fits, "a basis of {} sizes does not fit {rank} indices", basis.len());
    let is_positive = |size: &Mixed| !matches!(size, Mixed::Static(..=0));
    ensure!(v, basis.iter().all(is_positive), "expected positive sizes in the basis");
    v.mixed(basis)
}
