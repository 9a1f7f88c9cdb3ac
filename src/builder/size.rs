//! What the builder knows of a dimension's size.

use std::fmt;
use std::sync::Arc;

use veclift_ir::{self as ir, Mixed, Rewriter};

/// The dimension of a reshape that takes whatever is left.
pub(super) const INFERRED: &str = "_";

/// The size of a dimension: a number, or a name for a size that each call gives.
///
/// It converts from a `usize` and from a string:
///
/// | string | means |
/// |---|---|
/// | only digits | That number, so that one array can hold both kinds: `["batch", "784"]`. |
/// | `"_"` | In [`reshape`](crate::Function::reshape), whatever is left. Elsewhere a mistake. |
/// | `""` | A mistake. |
/// | any other | A name. |
///
/// Dimensions of one name have one size, which each call checks. It is a mistake to match
/// dimensions of different names.
#[derive(Clone, Debug, PartialEq)]
pub struct Dim(pub(super) Size);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Size {
    Fixed(usize),
    Named(Arc<str>),
    /// The size of a dimension of an array, described for messages. Only a call can check it.
    Computed {
        description: Arc<str>,
        of: ir::Value,
        dim: usize,
    },
}

impl Dim {
    /// The size, if it is a number.
    pub fn fixed(&self) -> Option<usize> {
        self.0.fixed()
    }
}

impl From<usize> for Dim {
    fn from(size: usize) -> Dim {
        Dim(Size::Fixed(size))
    }
}

impl From<&str> for Dim {
    fn from(name: &str) -> Dim {
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_digit()) {
            return Dim(Size::Named(name.into()));
        }
        Dim(Size::Fixed(name.parse().unwrap_or(usize::MAX)))
    }
}

impl From<String> for Dim {
    fn from(name: String) -> Dim {
        name.as_str().into()
    }
}

impl<T: Clone + Into<Dim>> From<&T> for Dim {
    fn from(dim: &T) -> Dim {
        dim.clone().into()
    }
}

impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Size {
    pub fn fixed(&self) -> Option<usize> {
        if let Size::Fixed(size) = *self { Some(size) } else { None }
    }

    pub fn name(&self) -> Option<&str> {
        if let Size::Named(name) = self { Some(name) } else { None }
    }

    pub fn in_type(&self) -> i64 {
        self.fixed().map_or(ir::DYNAMIC, |size| size.try_into().unwrap_or(i64::MAX))
    }

    /// The size of a dimension of `value`: a number if its type has one.
    pub fn of(
        module: &ir::Module,
        value: ir::Value,
        dim: usize,
        description: impl fmt::Display,
    ) -> Size {
        match usize::try_from(module.ty(value).shape()[dim]) {
            Ok(size) => Size::Fixed(size),
            Err(_) => {
                Size::Computed { description: description.to_string().into(), of: value, dim }
            }
        }
    }

    /// How much this tells: of two sizes that must agree, the better known stands for both.
    pub fn certainty(&self) -> u8 {
        match self {
            Size::Fixed(_) => 2,
            Size::Named(_) => 1,
            Size::Computed { .. } => 0,
        }
    }

    /// Whether it is a mistake to match the two.
    pub fn conflicts_with(&self, other: &Size) -> bool {
        self.certainty() > 0 && self.certainty() == other.certainty() && self != other
    }
}

/// A size together with its value in the IR.
#[derive(Clone)]
pub(super) struct Extent {
    pub size: Size,
    pub value: Mixed,
}

impl Extent {
    pub fn of(rw: &mut Rewriter, array: &super::Array, dim: usize) -> Extent {
        let size = array.sizes[dim].clone();
        let value = size
            .fixed()
            .map_or_else(|| rw.size(array.value, dim), |_| Mixed::Static(size.in_type()));
        Extent { size, value }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Size::Fixed(size) => size.fmt(f),
            Size::Named(text) | Size::Computed { description: text, .. } => text.fmt(f),
        }
    }
}

/// `[m, 3]`.
pub(super) fn list(sizes: &[Size]) -> String {
    format!("[{}]", sizes.iter().map(Size::to_string).collect::<Vec<_>>().join(", "))
}
