//! Addresses as polynomials in opaque values, with wrapping coefficients.

use cranelift_entity::packed_option::ReservedValue;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::lir::{Binary, Function, Op, Value};

/// Past these sizes a value stays opaque, which bounds the cost of each address.
const MAX_TERMS: usize = 12;
const MAX_FACTORS: usize = 3;
const MAX_DEPTH: usize = 24;

/// A product of values: sorted, and padded with the reserved value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Product([Value; MAX_FACTORS]);

impl Product {
    fn of(factors: impl Iterator<Item = Value>) -> Option<Product> {
        let mut product = [Value::reserved_value(); MAX_FACTORS];
        for (index, factor) in factors.enumerate() {
            *product.get_mut(index)? = factor;
        }
        product.sort_unstable();
        Some(Product(product))
    }

    pub fn factors(self) -> impl Iterator<Item = Value> {
        self.0.into_iter().filter(|factor| !factor.is_reserved_value())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Term {
    pub product: Product,
    pub coefficient: i64,
}

impl Term {
    /// The term with `replacement` in the place of `factor`, which it has once.
    pub fn substitute(self, factor: Value, replacement: &Polynomial) -> Option<Polynomial> {
        let product = Product::of(self.product.factors().filter(|&other| other != factor))?;
        let mut rest = Polynomial::default();
        rest.add_term(Term { product, ..self });
        rest.times(replacement)
    }
}

#[derive(Default)]
pub struct Polynomial {
    /// Sorted by their products, none of which is empty.
    pub terms: SmallVec<[Term; 4]>,
    pub constant: i64,
}

/// The derived form would copy term by term.
impl Clone for Polynomial {
    fn clone(&self) -> Polynomial {
        Polynomial { terms: SmallVec::from_slice(&self.terms), constant: self.constant }
    }
}

impl Polynomial {
    pub fn opaque(value: Value) -> Polynomial {
        let mut product = Product([Value::reserved_value(); MAX_FACTORS]);
        product.0[0] = value;
        Polynomial { terms: smallvec![Term { product, coefficient: 1 }], constant: 0 }
    }

    /// The terms of `self - other`.
    pub fn terms_beyond<'a>(&'a self, other: &'a Polynomial) -> impl Iterator<Item = Term> + 'a {
        let ours = self.terms.iter().map(|&term| Term {
            coefficient: term.coefficient.wrapping_sub(other.coefficient(term.product)),
            ..term
        });
        let theirs = other.terms.iter().filter(|term| self.coefficient(term.product) == 0);
        let theirs =
            theirs.map(|&term| Term { coefficient: term.coefficient.wrapping_neg(), ..term });
        ours.filter(|term| term.coefficient != 0).chain(theirs)
    }

    fn coefficient(&self, product: Product) -> i64 {
        self.terms.iter().find(|term| term.product == product).map_or(0, |term| term.coefficient)
    }

    /// `self + scale * other`.
    pub fn plus(mut self, scale: i64, other: &Polynomial) -> Polynomial {
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(scale));
        for &term in &other.terms {
            self.add_term(Term { coefficient: term.coefficient.wrapping_mul(scale), ..term });
        }
        self
    }

    fn scaled(mut self, scale: i64) -> Polynomial {
        self.constant = self.constant.wrapping_mul(scale);
        self.terms.retain(|term| {
            term.coefficient = term.coefficient.wrapping_mul(scale);
            term.coefficient != 0
        });
        self
    }

    fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        if other.terms.is_empty() {
            return Some(self.clone().scaled(other.constant));
        }
        let mut result = other.clone().scaled(self.constant);
        for &left in &self.terms {
            result.add_term(Term {
                coefficient: left.coefficient.wrapping_mul(other.constant),
                ..left
            });
            for right in &other.terms {
                result.add_term(Term {
                    product: Product::of(left.product.factors().chain(right.product.factors()))?,
                    coefficient: left.coefficient.wrapping_mul(right.coefficient),
                });
            }
        }
        Some(result)
    }

    fn add_term(&mut self, term: Term) {
        if term.product.0[0].is_reserved_value() {
            self.constant = self.constant.wrapping_add(term.coefficient);
            return;
        }
        match self.terms.binary_search_by_key(&term.product, |other| other.product) {
            Ok(index) => match self.terms[index].coefficient.wrapping_add(term.coefficient) {
                0 => drop(self.terms.remove(index)),
                sum => self.terms[index].coefficient = sum,
            },
            Err(index) if term.coefficient != 0 => self.terms.insert(index, term),
            Err(_) => {}
        }
    }
}

/// Expands `I64` values, and remembers the results.
#[derive(Default)]
pub struct Expander(FxHashMap<Value, Polynomial>);

impl Expander {
    pub fn expand(&mut self, func: &Function, value: Value) -> Polynomial {
        self.expand_at(func, value, 0)
    }

    fn expand_at(&mut self, func: &Function, value: Value, depth: usize) -> Polynomial {
        let inst = &func.insts[value];
        let op = match inst.op {
            Op::Const(bits) => return Polynomial { terms: SmallVec::new(), constant: bits as i64 },
            Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl)) => op,
            _ => return Polynomial::opaque(value),
        };
        if let Some(known) = self.0.get(&value) {
            return known.clone();
        }
        if depth == MAX_DEPTH {
            return Polynomial::opaque(value);
        }
        let [a, b] = [0, 1].map(|index| self.expand_at(func, inst.args[index], depth + 1));
        let expanded = match op {
            Binary::Add => Some(a.plus(1, &b)),
            Binary::Sub => Some(a.plus(-1, &b)),
            Binary::Mul => a.times(&b),
            _ => (b.terms.is_empty() && (0..64).contains(&b.constant))
                .then(|| a.scaled(1 << b.constant)),
        };
        let expanded = expanded
            .filter(|polynomial| polynomial.terms.len() <= MAX_TERMS)
            .unwrap_or_else(|| Polynomial::opaque(value));
        self.0.insert(value, expanded.clone());
        expanded
    }
}
