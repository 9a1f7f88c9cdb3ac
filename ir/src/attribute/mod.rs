//! Compile-time data on ops.

mod bytes;
mod dense;
mod number;

use std::sync::Arc;

use crate::{AffineMap, AffineSet, Scalar, Strided, Type};
pub use bytes::{Bytes, Recipe};
pub use dense::Dense;
pub use number::Number;

/// The name of a function, a global or an attribute.
pub type Name = Arc<str>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    Unit,
    /// An integer, a float, or `true` or `false` as an `i1`.
    Number(Number),
    String(Arc<str>),
    /// `@name`.
    Symbol(Name),
    Type(Type),
    Map(AffineMap),
    Set(AffineSet),
    Strided(Arc<Strided>),
    Dense(Dense),
    /// `array<i64: 1, 2>`.
    DenseArray(Scalar, Arc<[Number]>),
    Array(Arc<[Attribute]>),
    Dictionary(Attributes),
    /// Another dialect's attribute, such as `#vector.kind<add>`: its text after the `#`.
    Opaque(Arc<str>),
}

/// Named attributes, in the order in which they were written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes(Vec<(Name, Attribute)>);

impl Attribute {
    /// An `i64`.
    pub fn int(value: i64) -> Self {
        Self::Number(Number::int(Scalar::I64, value))
    }

    /// The signed value of an integer.
    pub fn as_int(&self) -> Option<i64> {
        match self {
            Self::Number(number) if number.ty().is_integer() => Some(number.signed()),
            _ => None,
        }
    }

    /// What stands between the angle brackets of another dialect's attribute, or a string's text.
    pub fn as_keyword(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            Self::Opaque(text) => {
                let body = text.split_once('<')?.1.strip_suffix('>')?.trim();
                // `#index<cmp_predicate slt>` has its name inside.
                Some(if body.contains(',') { body } else { body.rsplit(' ').next()? })
            }
            _ => None,
        }
    }
}

impl Attributes {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Name, &Attribute)> {
        self.0.iter().map(|(name, value)| (name, value))
    }

    pub fn get(&self, name: &str) -> Option<&Attribute> {
        self.iter().find(|(key, _)| &***key == name).map(|(_, value)| value)
    }

    pub fn set(&mut self, name: impl Into<Name>, value: Attribute) {
        let name = name.into();
        match self.0.iter_mut().find(|(key, _)| *key == name) {
            Some((_, old)) => *old = value,
            None => self.0.push((name, value)),
        }
    }

    pub fn remove(&mut self, name: &str) -> Option<Attribute> {
        let position = self.0.iter().position(|(key, _)| &**key == name)?;
        Some(self.0.remove(position).1)
    }
}
