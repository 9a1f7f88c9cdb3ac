//! The folds of `affine.apply`, `affine.min` and `affine.max`.

use smallvec::SmallVec;

use super::{Apply, Max, Min};
use crate::dialect::prelude::*;
use crate::dialect::scf;

/// Composition stops at this many leaves, since sharing could make it grow exponentially.
const MAX_LEAVES: usize = 48;

impl Apply {
    pub(super) fn composed(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let (map, operands) = Composition::of(rw, &self.map, &self.operands).into_map();
        match map.results()[0] {
            AffineExpr::Constant(number) => Some(rw.index(number)),
            AffineExpr::Dim(_) | AffineExpr::Symbol(_) => Some(operands[0]),
            _ if map == self.map && operands == self.operands => None,
            _ => Some(rw.value(Self { map, operands }, ty.clone())),
        }
    }
}

impl Min {
    pub(super) fn composed(&self, rw: &mut Rewriter, _: &Type) -> Option<Value> {
        extreme(rw, &self.map, &self.operands, 1, |map, operands| Self { map, operands }.into())
    }
}

impl Max {
    pub(super) fn composed(&self, rw: &mut Rewriter, _: &Type) -> Option<Value> {
        extreme(rw, &self.map, &self.operands, -1, |map, operands| Self { map, operands }.into())
    }
}

/// Simplifies the least of `sign` times each result, by dropping those that never win.
fn extreme(
    rw: &mut Rewriter,
    old_map: &AffineMap,
    old_operands: &[Value],
    sign: i64,
    make: fn(AffineMap, Values) -> Op,
) -> Option<Value> {
    require(old_map.results().len() <= MAX_LEAVES)?;
    let mut composition = Composition::of(rw, old_map, old_operands);
    let mut candidate = composition.results.len();
    while candidate > 0 {
        candidate -= 1;
        let results = &composition.results;
        let is_beaten_by = |rival: usize| {
            let [own, other] = [candidate, rival].map(|at| Sum::of(&results[at]));
            let lead = if sign > 0 { own.minus(other) } else { other.minus(own) };
            rival != candidate && lead.and_then(|lead| composition.least(rw, &lead)) >= Some(0)
        };
        if (0..results.len()).any(is_beaten_by) {
            composition.results.remove(candidate);
        }
    }
    let (map, operands) = composition.into_map();
    let op = match map.results() {
        [_] => Apply { map, operands }.into(),
        _ if map == *old_map && operands[..] == *old_operands => return None,
        _ => make(map, operands),
    };
    Some(rw.value(op, Type::INDEX))
}

/// A map's results with constants and other `affine.apply` ops substituted, and like terms merged.
#[derive(Default)]
struct Composition {
    /// Distinct values, each with whether it has to be a symbol. All are dimensions in `results`.
    inputs: SmallVec<[(Value, bool); 4]>,
    results: SmallVec<[AffineExpr; 2]>,
}

impl Composition {
    fn of(module: &Module, map: &AffineMap, operands: &[Value]) -> Self {
        let own = map.results().iter().map(leaves).sum::<usize>();
        let inlines = |inner: &&Apply| own * leaves(&inner.map.results()[0]) <= MAX_LEAVES;
        let mut composition = Self::default();
        let mut arguments = SmallVec::<[AffineExpr; 4]>::new();
        for (position, &operand) in operands.iter().enumerate() {
            let is_symbol = position >= map.dims();
            arguments.push(match module.defined_by::<Apply>(operand).filter(inlines) {
                Some(Apply { map, operands }) => {
                    let input = |(at, &value)| {
                        composition.input(module, value, is_symbol || at >= map.dims())
                    };
                    let inputs: Vec<_> = operands.iter().enumerate().map(input).collect();
                    map.results()[0].substitute(&inputs[..map.dims()], &inputs[map.dims()..])
                }
                None => composition.input(module, operand, is_symbol),
            });
        }
        let (dims, symbols) = arguments.split_at(map.dims());
        let result = |result: &AffineExpr| Sum::of(&result.substitute(dims, symbols)).into_expr();
        composition.results = map.results().iter().map(result).collect();
        composition
    }

    fn input(&mut self, module: &Module, value: Value, is_symbol: bool) -> AffineExpr {
        if let Some(number) = module.constant_int(value) {
            return number.into();
        }
        let position = self.inputs.iter().position(|input| input.0 == value).unwrap_or_else(|| {
            self.inputs.push((value, false));
            self.inputs.len() - 1
        });
        self.inputs[position].1 |= is_symbol;
        AffineExpr::dim(position)
    }

    /// A lower bound of a sum of constants and of induction variables with constant bounds.
    fn least(&self, module: &Module, sum: &Sum) -> Option<i64> {
        sum.terms.iter().try_fold(sum.constant, |least, (term, factor)| {
            let (first, last) = scf::For::constant_range(module, self.inputs[term.as_dim()?].0)?;
            least.checked_add(factor.checked_mul(if *factor > 0 { first } else { last })?)
        })
    }

    /// The map and its operands, without the inputs that nothing uses.
    fn into_map(self) -> (AffineMap, Values) {
        let (mut dims, mut symbols) = (Values::new(), Values::new());
        let mut rename = |(position, &(value, is_symbol)): (usize, &(Value, bool))| {
            let list = if is_symbol { &mut symbols } else { &mut dims };
            let new = list.len();
            list.extend(
                self.results.iter().any(|result| result.uses_dim(position)).then_some(value),
            );
            if is_symbol { AffineExpr::symbol(new) } else { AffineExpr::dim(new) }
        };
        let renamed: SmallVec<[_; 4]> = self.inputs.iter().enumerate().map(&mut rename).collect();
        let results = self.results.iter().map(|result| result.substitute(&renamed, &[]));
        let map = AffineMap::new(dims.len(), symbols.len(), results);
        dims.extend(symbols);
        (map, dims)
    }
}

fn leaves(expr: &AffineExpr) -> usize {
    if let AffineExpr::Binary(_, sides) = expr { sides.iter().map(leaves).sum() } else { 1 }
}

/// A constant plus multiples of distinct terms, in their first order. It wraps, as indices do.
#[derive(Default)]
struct Sum {
    terms: SmallVec<[(AffineExpr, i64); 4]>,
    constant: i64,
}

impl Sum {
    fn of(expr: &AffineExpr) -> Self {
        let mut sum = Self::default();
        sum.add(expr, 1);
        sum.terms.retain(|term| term.1 != 0);
        sum
    }

    fn add(&mut self, expr: &AffineExpr, factor: i64) {
        match expr {
            AffineExpr::Constant(number) => {
                self.constant = self.constant.wrapping_add(number.wrapping_mul(factor))
            }
            AffineExpr::Binary(AffineOperator::Add, sides) => {
                sides.iter().for_each(|side| self.add(side, factor))
            }
            AffineExpr::Binary(AffineOperator::Mul, sides)
                if let Some(scale) = sides[1].as_constant() =>
            {
                self.add(&sides[0], factor.wrapping_mul(scale));
            }
            _ => match self.terms.iter_mut().find(|term| term.0 == *expr) {
                Some(term) => term.1 = term.1.wrapping_add(factor),
                None => self.terms.push((expr.clone(), factor)),
            },
        }
    }

    /// The difference, unless a number in it would wrap.
    fn minus(mut self, other: Self) -> Option<Self> {
        self.constant = self.constant.checked_sub(other.constant)?;
        for (expr, factor) in other.terms {
            match self.terms.iter_mut().find(|term| term.0 == expr) {
                Some(term) => term.1 = term.1.checked_sub(factor)?,
                None => self.terms.push((expr, factor.checked_neg()?)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        Some(self)
    }

    fn into_expr(self) -> AffineExpr {
        let terms = self.terms.into_iter().map(|(term, factor)| term * factor);
        terms.reduce(|sum, term| sum + term).unwrap_or(0.into()) + self.constant
    }
}
