//! Subscripts as affine functions of the loops, with slopes that need not be constants.

use std::collections::BTreeMap;

use veclift_ir::Value;
use veclift_ir::dialect::arith::{Arith, ArithOp};

use super::space::Space;
use crate::analysis::{Linear, Symbol};

/// How many symbols one subscript may be made of.
const STEPS: usize = 64;

/// `start + sum of slope * iteration`, modulo 2^64. The forms are invariants.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Affine {
    pub start: Linear,
    /// By level, without zeros.
    pub slopes: BTreeMap<usize, Linear>,
}

/// The claim that `0 <= index < size` in every iteration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Within {
    pub index: Affine,
    pub size: Linear,
}

impl From<Linear> for Affine {
    fn from(start: Linear) -> Self {
        Self { start, slopes: BTreeMap::new() }
    }
}

impl Affine {
    pub fn along(level: usize, slope: Linear) -> Self {
        Self { start: Linear::default(), slopes: BTreeMap::from([(level, slope)]) }
    }

    /// `self + factor * other`.
    pub fn plus(mut self, factor: i64, other: &Self) -> Self {
        self.start = self.start.plus(factor, &other.start);
        for (&level, slope) in &other.slopes {
            let sum = self.slope(level).plus(factor, slope);
            self.slopes.insert(level, sum);
        }
        self.slopes.retain(|_, slope| slope.as_constant() != Some(0));
        self
    }

    pub fn slope(&self, level: usize) -> Linear {
        self.slopes.get(&level).cloned().unwrap_or_default()
    }

    pub fn moves_along(&self, level: usize) -> bool {
        self.slopes.contains_key(&level)
    }

    /// Whether its numbers are so small that sums of a few cannot overflow.
    pub fn is_modest(&self) -> bool {
        let is_modest =
            |slope: &Linear| !slope.has_overflowed() && i32::try_from(slope.constant()).is_ok();
        !self.start.has_overflowed() && self.slopes.values().all(is_modest)
    }
}

impl Space<'_> {
    /// `form` as a function of the loops. That takes narrow integers not to wrap, which is added to
    /// the `claims`.
    pub fn affine(&mut self, form: &Linear, claims: &mut Vec<Within>) -> Option<Affine> {
        Reader { space: self, claims, steps: STEPS }.form(form).filter(Affine::is_modest)
    }

    pub fn affine_value(&mut self, value: Value, claims: &mut Vec<Within>) -> Option<Affine> {
        let form = self.indices.wrapped(self.module, value);
        self.affine(&form, claims)
    }
}

struct Reader<'r, 'a> {
    space: &'r mut Space<'a>,
    claims: &'r mut Vec<Within>,
    steps: usize,
}

impl Reader<'_, '_> {
    fn form(&mut self, form: &Linear) -> Option<Affine> {
        let mut sum = Affine::from(Linear::number(form.constant()));
        for &(symbol, factor) in form.terms() {
            sum = sum.plus(factor, &self.symbol(symbol)?);
        }
        (!form.has_overflowed()).then_some(sum)
    }

    fn symbol(&mut self, symbol: Symbol) -> Option<Affine> {
        self.steps = self.steps.checked_sub(1)?;
        if self.space.is_invariant(&symbol.into()) {
            return Some(Linear::from(symbol).into());
        }
        if let Some([a, b]) = self.space.indices.factors(symbol).cloned() {
            let factors = [self.form(&a)?, self.form(&b)?];
            return self.product(factors);
        }
        let value = self.space.indices.value_behind(symbol)?;
        let wrapped = match self.space.counters.get(&value) {
            Some(counter) if !counter.may_wrap => return Some(counter.form.clone()),
            Some(counter) => counter.form.clone(),
            None => self.arithmetic(value)?,
        };
        let bits = self.space.module.scalar(value).bits();
        if bits < 64 {
            let half = Linear::number(1i128 << (bits - 1));
            let index = wrapped.clone().plus(1, &half.clone().into());
            self.claims.push(Within { index, size: half * 2 });
        }
        Some(wrapped)
    }

    /// What `value` would be if its op did not wrap.
    fn arithmetic(&mut self, value: Value) -> Option<Affine> {
        let Arith { op, args, .. } = self.space.module.defined_by(value)?;
        match (op, &args[..]) {
            (ArithOp::AddI, &[a, b]) => Some(self.value(a)?.plus(1, &self.value(b)?)),
            (ArithOp::SubI, &[a, b]) => Some(self.value(a)?.plus(-1, &self.value(b)?)),
            (ArithOp::MulI, &[a, b]) => {
                let factors = [self.value(a)?, self.value(b)?];
                self.product(factors)
            }
            (ArithOp::IndexCast | ArithOp::TruncI, &[a]) => self.value(a),
            _ => None,
        }
    }

    fn value(&mut self, value: Value) -> Option<Affine> {
        let form = self.space.indices.wrapped(self.space.module, value);
        self.form(&form)
    }

    fn product(&mut self, [a, b]: [Affine; 2]) -> Option<Affine> {
        let (moving, fixed) = if a.slopes.is_empty() { (b, a) } else { (a, b) };
        if !fixed.slopes.is_empty() {
            return None;
        }
        let mut product = Affine::from(self.space.times(&moving.start, &fixed.start)?);
        for (&level, slope) in &moving.slopes {
            let slope = self.space.times(slope, &fixed.start)?;
            product = product.plus(1, &Affine::along(level, slope));
        }
        Some(product)
    }
}
