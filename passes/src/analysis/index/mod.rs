//! Integer values as linear forms over symbols, and proofs of inequalities between them.
//!
//! Whatever is not linear (an argument, an induction variable, a size, a minimum, a quotient) is a
//! symbol with a range and with linear constraints in terms of older symbols. A proof eliminates
//! the youngest symbol until a number is left, within a fixed number of steps.
//!
//! Machine arithmetic wraps and forms do not. [`Indices::of`] gives a form that equals the value,
//! and makes a symbol of any value that may have wrapped. [`Indices::wrapped`] looks through such
//! values, and its form equals the value only modulo 2^64.
//!
//! The guard pass makes two things true that are assumed here: a size is at least 0 and at most
//! [`MAX_BUFFER_BYTES`], and a loop's step is positive.

mod arithmetic;
mod conditions;
mod dependence;
mod linear;
mod prove;
mod sizes;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;
use veclift_ir::limits::MAX_BUFFER_BYTES;
use veclift_ir::{Mixed, Module, OpId, Value};

pub use linear::{Linear, Range, Symbol};

/// How far one query follows definitions. Answers are kept, so a long chain that is asked about in
/// the order of the text is understood whole.
const MAX_DEPTH: usize = 48;

/// The most symbols in a form, nested ones included. Without a bound, a chain of squares would be
/// built again as a tree.
const MAX_WEIGHT: u32 = 256;

const SIZES: Range = Range { min: 0, max: MAX_BUFFER_BYTES as i128 };

#[derive(Default)]
pub struct Indices {
    symbols: Vec<Knowledge>,
    interned: FxHashMap<Meaning, Symbol>,
    wrapped: FxHashMap<Value, Linear>,
    sizes: FxHashMap<(Value, usize), Linear>,
    depth: usize,
}

/// What a symbol stands for. The forms inside fit an index.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Meaning {
    /// The signed value of an integer.
    Value(Value),
    Size(Value, usize),
    /// Rounded down, by a positive number.
    Quotient(Linear, i64),
    Product(Box<[Linear; 2]>),
    Min(Vec<Linear>),
    Max(Vec<Linear>),
}

impl Meaning {
    fn parts(&self) -> &[Linear] {
        match self {
            Meaning::Value(_) | Meaning::Size(..) => &[],
            Meaning::Quotient(dividend, _) => std::slice::from_ref(dividend),
            Meaning::Product(factors) => &factors[..],
            Meaning::Min(forms) | Meaning::Max(forms) => forms,
        }
    }
}

struct Knowledge {
    meaning: Meaning,
    range: Range,
    /// How many symbols it is made of, itself included.
    weight: u32,
    /// Forms that are never negative, and whose youngest symbol is this one.
    constraints: Vec<Linear>,
    /// If there are any, the symbol equals one of them.
    cases: Vec<Linear>,
    /// Forms that are not negative once an op has run.
    assumed: Vec<(OpId, Linear)>,
}

impl Indices {
    /// A form that equals the signed value of an index or of another scalar integer.
    pub fn of(&mut self, module: &Module, index: impl Into<Mixed>) -> Linear {
        let index = index.into();
        let form = self.wrapped(module, index);
        match index {
            Mixed::Dynamic(value) if !self.fits(&form, Range::INDEX) => self.opaque(module, value),
            _ => form,
        }
    }

    /// A form that equals an index modulo 2^64. It is the index if it is shown to fit one.
    pub fn wrapped(&mut self, module: &Module, index: impl Into<Mixed>) -> Linear {
        let value = match index.into() {
            Mixed::Static(number) => return number.into(),
            Mixed::Dynamic(value) => value,
        };
        if let Some(number) = module.constant_int(value) {
            return number.into();
        }
        if let Some(form) = self.wrapped.get(&value) {
            return form.clone();
        }
        let form = self.deeper(|this| this.derive(module, value));
        let form = form.filter(|form| self.weight(form) <= MAX_WEIGHT);
        let form = form.unwrap_or_else(|| self.opaque(module, value));
        self.wrapped.insert(value, form.clone());
        form
    }

    /// Bounds from the symbols' ranges alone: quick, and blind to how symbols are related.
    pub fn range(&self, form: &Linear) -> Range {
        let add = |sum: Range, &(symbol, factor): &(Symbol, i64)| {
            let Range { min, max } = self.knowledge(symbol).range;
            let (a, b) = (min * i128::from(factor), max * i128::from(factor));
            Some(Range { min: sum.min.checked_add(a.min(b))?, max: sum.max.checked_add(a.max(b))? })
        };
        let range = form.terms().iter().try_fold(Range::new(form.constant(), form.constant()), add);
        range.filter(|_| !form.has_overflowed()).unwrap_or(Range::ANY)
    }

    /// Whether `form` always lies in `limits`.
    pub fn fits(&self, form: &Linear, limits: Range) -> bool {
        let range = self.range(form);
        (range.min >= limits.min || self.always(&(form - &Linear::number(limits.min))))
            && (range.max <= limits.max || self.always(&(Linear::number(limits.max) - form)))
    }

    fn deeper<T>(&mut self, query: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let answer = query(self);
        self.depth -= 1;
        answer
    }

    fn knowledge(&self, symbol: Symbol) -> &Knowledge {
        &self.symbols[symbol.0 as usize]
    }

    /// How many symbols a form is made of.
    pub fn weight(&self, form: &Linear) -> u32 {
        form.terms().iter().map(|term| self.knowledge(term.0).weight).fold(0, u32::saturating_add)
    }

    fn opaque(&mut self, module: &Module, value: Value) -> Linear {
        let bits = module.ty(value).as_scalar().map_or(64, |scalar| scalar.bits());
        self.symbol(Meaning::Value(value), Range::signed(bits), |_, _| {})
    }

    /// The symbol with this meaning. If it is new, `describe` adds what else is known about it.
    fn symbol(
        &mut self,
        meaning: Meaning,
        range: Range,
        describe: impl FnOnce(&Linear, &mut Knowledge),
    ) -> Linear {
        if let Some(&symbol) = self.interned.get(&meaning) {
            return symbol.into();
        }
        let symbol = Symbol(self.symbols.len() as u32);
        self.interned.insert(meaning.clone(), symbol);
        let (constraints, cases, assumed) = Default::default();
        let range = range.clamped(Range::INDEX);
        let parts = meaning.parts().iter().map(|part| self.weight(part));
        let weight = parts.fold(1, u32::saturating_add);
        let mut knowledge = Knowledge { meaning, range, weight, constraints, cases, assumed };
        let form = symbol.into();
        describe(&form, &mut knowledge);
        self.symbols.push(knowledge);
        form
    }
}
