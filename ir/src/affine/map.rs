//! Maps from dimensions and symbols to a list of expressions.

use std::sync::Arc;

use smallvec::SmallVec;

use super::AffineExpr;

/// `(dims)[symbols] -> (results)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AffineMap {
    dims: u32,
    symbols: u32,
    results: Arc<[AffineExpr]>,
}

/// The points at which each result of `constraints` is zero (where `is_equality`) or not negative.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AffineSet {
    pub constraints: AffineMap,
    pub is_equality: Vec<bool>,
}

impl AffineMap {
    pub fn new(dims: usize, symbols: usize, results: impl IntoIterator<Item = AffineExpr>) -> Self {
        Self { dims: dims as u32, symbols: symbols as u32, results: results.into_iter().collect() }
    }

    /// The map that picks the given dimensions, in the given order.
    pub fn projection(dims: usize, picked: impl IntoIterator<Item = usize>) -> Self {
        Self::new(dims, 0, picked.into_iter().map(AffineExpr::dim))
    }

    pub fn identity(dims: usize) -> Self {
        Self::projection(dims, 0..dims)
    }

    /// The map that picks the last `results` dimensions.
    pub fn minor_identity(dims: usize, results: usize) -> Self {
        Self::projection(dims, dims.saturating_sub(results)..dims)
    }

    pub fn dims(&self) -> usize {
        self.dims as usize
    }

    pub fn symbols(&self) -> usize {
        self.symbols as usize
    }

    pub fn results(&self) -> &[AffineExpr] {
        &self.results
    }

    pub fn is_identity(&self) -> bool {
        self.results.len() == self.dims() && self.is_minor_identity()
    }

    pub fn is_minor_identity(&self) -> bool {
        let Some(skipped) = self.dims().checked_sub(self.results.len()) else { return false };
        self.results.iter().zip(skipped..).all(|(result, dim)| result.as_dim() == Some(dim))
    }

    /// The dimensions of those results that are plain dimensions.
    pub fn plain_dims(&self) -> impl Iterator<Item = usize> + '_ {
        self.results.iter().filter_map(AffineExpr::as_dim)
    }

    /// The dimension of each result, if the results are distinct plain dimensions.
    pub fn projected_permutation(&self) -> Option<SmallVec<[usize; 8]>> {
        let mut picked = SmallVec::new();
        for result in self.results() {
            picked.push(result.as_dim().filter(|dim| !picked.contains(dim))?);
        }
        Some(picked)
    }

    pub fn is_permutation(&self) -> bool {
        self.results.len() == self.dims() && self.projected_permutation().is_some()
    }

    pub fn uses_dim(&self, dim: usize) -> bool {
        self.results.iter().any(|result| result.uses_dim(dim))
    }

    /// Whether some result is more than `dim` itself, and depends on it.
    pub fn is_compound_in(&self, dim: usize) -> bool {
        self.results.iter().any(|result| result.uses_dim(dim) && result.as_dim().is_none())
    }

    /// Whether at most one result depends on `dim`, and that is `dim` itself.
    pub fn is_plain_in(&self, dim: usize) -> bool {
        !self.is_compound_in(dim) && self.plain_dims().filter(|&other| other == dim).count() <= 1
    }

    /// The first result that is exactly `dim`.
    pub fn position_of(&self, dim: usize) -> Option<usize> {
        self.results.iter().position(|result| result.as_dim() == Some(dim))
    }

    /// The map that recovers every dimension from the results, if each appears plainly in one.
    pub fn inverse(&self) -> Option<Self> {
        let positions: Option<SmallVec<[usize; 8]>> =
            (0..self.dims()).map(|dim| self.position_of(dim)).collect();
        Some(Self::projection(self.results.len(), positions?))
    }

    /// Applies `inner` first and `self` to its results. `self` must have no symbols.
    pub fn after(&self, inner: &Self) -> Self {
        let results = self.results.iter().map(|result| result.substitute(inner.results(), &[]));
        Self::new(inner.dims(), inner.symbols(), results)
    }

    /// The results at a point given as dimensions, then symbols.
    pub fn evaluate(&self, operands: &[i64]) -> Option<crate::Shape> {
        let (dims, symbols) = operands.split_at_checked(self.dims())?;
        self.results.iter().map(|result| result.evaluate(dims, symbols)).collect()
    }
}
