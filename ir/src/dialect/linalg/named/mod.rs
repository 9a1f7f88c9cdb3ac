//! What a named op stands for: the maps, iterators and body of a generic.

mod function;
mod maps;
mod payload;
mod table;

use crate::dialect::prelude::*;
use function::Function;
pub use table::ROWS;

/// Why a named op has no meaning for the operands and attributes that it was given.
type Refusal = String;

/// The families of named ops. The strings are formulas, as [`ROWS`] explains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Fill,
    Copy,
    Transpose,
    Broadcast,
    /// A body of the user's, on operands of one shape.
    Map,
    /// A body of the user's, along some dimensions.
    Reduce,
    Random,
    /// A function that the op's name gives.
    Pointwise(Function),
    /// A function and maps that attributes give.
    Elementwise,
    /// A sum of products. With two more inputs, those are the factors' zero points.
    Product(&'static str),
    /// A product whose maps and casts can be overridden.
    Matmul(&'static str),
    /// A product whose maps are given.
    Contract,
    /// A product with strides and dilations.
    Convolution(&'static str),
    Pooling(&'static str, Function),
}

impl Kind {
    pub fn of(name: &str) -> Option<Self> {
        ROWS.iter().find(|row| row.0 == name).map(|row| row.1)
    }

    /// The attributes that are the op's own. Any others are discardable.
    pub fn attribute_names(self) -> &'static [&'static str] {
        match self {
            Self::Copy => &["cast"],
            Self::Transpose => &["permutation"],
            Self::Broadcast | Self::Reduce => &["dimensions"],
            Self::Elementwise => &["kind", "indexing_maps"],
            Self::Matmul(_) | Self::Contract => &["indexing_maps", "cast"],
            Self::Convolution(_) | Self::Pooling(..) => &["dilations", "strides"],
            _ => &[],
        }
    }
}

/// The function that `linalg.elementwise` applies.
fn elementwise_function(attributes: &Attributes) -> Result<Function, Refusal> {
    let keyword = attributes.get("kind").and_then(Attribute::as_keyword);
    let expected = "expected a kind such as #linalg.elementwise_kind<add>";
    keyword.and_then(Function::from_keyword).ok_or_else(|| expected.into())
}
