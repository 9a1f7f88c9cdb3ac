//! Sizes as products of unknowns, and what is known about those.
//!
//! A product equals its value modulo 2^64, as machine arithmetic does. It is exact where it has a
//! [range](Unknowns::range), and only then may it be divided or ordered.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use veclift_ir::Value;
use veclift_ir::limits::MAX_BUFFER_BYTES;

/// The most unknowns in one product.
const MAX_DEGREE: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Unknown(usize);

type Factors = SmallVec<[Unknown; 3]>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Product {
    pub coefficient: i64,
    /// Sorted, with repeats.
    pub factors: Factors,
}

/// Where the program has an unknown.
#[derive(Clone, Copy)]
pub enum Source {
    Integer(Value),
    Size(Value, usize),
}

#[derive(Clone, Copy)]
pub struct Range {
    pub min: i64,
    pub max: i64,
}

struct Facts {
    source: Source,
    range: Range,
    /// In terms of other unknowns.
    equal: Option<Product>,
}

#[derive(Default)]
pub struct Unknowns {
    facts: Vec<Facts>,
    /// Greatest values of products that count the elements of some tensor.
    limits: FxHashMap<Factors, i64>,
}

impl Range {
    pub const ANY: Self = Self { min: i64::MIN, max: i64::MAX };
    pub const SIZE: Self = Self { min: 0, max: MAX_BUFFER_BYTES };

    fn times(self, other: Self) -> Option<Self> {
        let [a, b] =
            [self.min, self.max].map(|x| [x.checked_mul(other.min), x.checked_mul(other.max)]);
        let corners = [a[0]?, a[1]?, b[0]?, b[1]?];
        Some(Self { min: corners.into_iter().min()?, max: corners.into_iter().max()? })
    }
}

impl Product {
    pub fn number(coefficient: i64) -> Self {
        Self { coefficient, factors: Factors::new() }
    }

    pub fn as_number(&self) -> Option<i64> {
        self.factors.is_empty().then_some(self.coefficient)
    }

    fn as_unknown(&self) -> Option<Unknown> {
        if let (1, &[only]) = (self.coefficient, &self.factors[..]) { Some(only) } else { None }
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        let coefficient = self.coefficient.checked_mul(other.coefficient)?;
        let all = self.factors.iter().chain(&other.factors).filter(|_| coefficient != 0);
        let mut factors: Factors = all.copied().collect();
        factors.sort_unstable();
        (factors.len() <= MAX_DEGREE).then_some(Self { coefficient, factors })
    }

    pub fn of_all<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        parts.into_iter().try_fold(Self::number(1), |all, part| all.times(part))
    }

    /// The quotient, if `divisor` is part of this product.
    pub fn over(&self, divisor: &Self) -> Option<Self> {
        let mut factors = self.factors.clone();
        for factor in &divisor.factors {
            factors.remove(factors.binary_search(factor).ok()?);
        }
        let is_whole = self.coefficient.checked_rem(divisor.coefficient)? == 0;
        is_whole.then(|| Self { coefficient: self.coefficient / divisor.coefficient, factors })
    }
}

impl Unknowns {
    pub fn add(&mut self, source: Source, range: Range) -> Product {
        self.facts.push(Facts { source, range, equal: None });
        Product { coefficient: 1, factors: Factors::from_slice(&[Unknown(self.facts.len() - 1)]) }
    }

    pub fn source(&self, unknown: Unknown) -> Source {
        self.facts[unknown.0].source
    }

    /// The same number without the unknowns that were found to equal others.
    pub fn resolve(&mut self, product: &Product) -> Product {
        let mut resolved = product.clone();
        while let Some(at) = resolved.factors.iter().position(|f| self.facts[f.0].equal.is_some()) {
            let mut rest = resolved.clone();
            let equal = self.facts[rest.factors.remove(at).0].equal.as_ref();
            let Some(next) = equal.and_then(|equal| rest.times(equal)) else { break };
            resolved = next;
        }
        if let Some(unknown) = product.as_unknown().filter(|_| resolved != *product) {
            self.facts[unknown.0].equal = Some(resolved.clone());
        }
        resolved
    }

    /// The bounds of a product that cannot have wrapped.
    pub fn range(&self, product: &Product) -> Option<Range> {
        let mut ranges = product.factors.iter().map(|factor| self.facts[factor.0].range);
        let limit = self.limits.get(&product.factors).copied();
        let unscaled = match limit.filter(|_| ranges.clone().all(|range| range.min >= 0)) {
            Some(limit) => ranges.fold(Range { min: 1, max: 1 }, |all, range| Range {
                min: all.min.saturating_mul(range.min).min(limit),
                max: all.max.saturating_mul(range.max).min(limit),
            }),
            None => ranges.try_fold(Range { min: 1, max: 1 }, Range::times)?,
        };
        unscaled.times(Range { min: product.coefficient, max: product.coefficient })
    }

    /// The bounds of the value, wrapped or not.
    pub fn bounds(&self, product: &Product) -> Range {
        self.range(product).unwrap_or(Range::ANY)
    }

    pub fn is_natural(&self, product: &Product) -> bool {
        self.range(product).is_some_and(|range| range.min >= 0)
    }

    pub fn assume_within(&mut self, product: &Product, bounds: Range) {
        if let Some(unknown) = product.as_unknown() {
            let range = &mut self.facts[unknown.0].range;
            let narrowed = Range { min: range.min.max(bounds.min), max: range.max.min(bounds.max) };
            // Facts that contradict each other belong to code that never runs.
            if narrowed.min <= narrowed.max {
                *range = narrowed;
            }
        }
    }

    /// Notes that a tensor with these sizes exists.
    pub fn assume_tensor(&mut self, sizes: &[Product]) {
        sizes.iter().for_each(|size| self.assume_within(size, Range::SIZE));
        if let Some(count) = Product::of_all(sizes).filter(|count| count.factors.len() > 1)
            && sizes.iter().all(|size| self.is_natural(size))
        {
            let limit = self.limits.entry(count.factors).or_insert(MAX_BUFFER_BYTES);
            *limit = (*limit).min(MAX_BUFFER_BYTES / count.coefficient.max(1));
        }
    }

    /// Notes that two resolved products are equal, by giving up the younger unknown.
    pub fn assume_equal(&mut self, a: &Product, b: &Product) {
        let are_exact = self.range(a).is_some() && self.range(b).is_some();
        let common = [a.coefficient, b.coefficient].into_iter().filter(|_| are_exact).min();
        let common = Product::number(common.unwrap_or(1));
        let reduced = a.over(&common).zip(b.over(&common));
        let (a, b) = reduced.unwrap_or_else(|| (a.clone(), b.clone()));
        let solves = |(side, other): (&Product, &Product)| {
            side.as_unknown().filter(|unknown| other.factors.iter().all(|factor| factor < unknown))
        };
        for (side, other) in [(&a, &b), (&b, &a)] {
            if let Some(unknown) = solves((side, other)) {
                self.assume_within(other, self.facts[unknown.0].range);
                self.facts[unknown.0].equal = Some(other.clone());
                return;
            }
        }
    }
}
