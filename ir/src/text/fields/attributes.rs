//! Fields that MLIR keeps as attributes.

use std::sync::Arc;

use smallvec::SmallVec;

use super::TextField;
use crate::text::{Parser, Printer};
use crate::*;

/// A field that converts to and from an [`Attribute`], and by default is written as one.
pub trait AttributeField: Sized {
    /// What the attribute must be, for messages.
    const EXPECTED: &str;
    /// Whether leaving the attribute out is an error. If not, the field keeps its blank value.
    const REQUIRED: bool = true;

    fn blank_value() -> Self;

    fn from_attribute(attribute: &Attribute) -> Option<Self>;

    /// None where the attribute is left out.
    fn to_attribute(&self) -> Option<Attribute>;

    /// Reads the field where a format has `$name`.
    fn parse_inline(p: &mut Parser, _name: &str) -> Result<Self> {
        let start = p.position();
        let attribute = p.attribute()?;
        let message = || format!("expected {}, found `{attribute}`", Self::EXPECTED);
        Self::from_attribute(&attribute).ok_or_else(|| p.error_from(start, message()))
    }

    fn print_inline(&self, p: &mut Printer, _name: &str) {
        self.to_attribute().inspect(|attribute| write!(p, "{attribute}"));
    }

    fn is_set(&self) -> bool {
        self.to_attribute().is_some()
    }

    /// Reads a list of these, which for most kinds has brackets.
    fn parse_list(p: &mut Parser, name: &str) -> Result<Vec<Self>> {
        p.list("[", "]", |p| Self::parse_inline(p, name))
    }

    fn print_list(list: &[Self], p: &mut Printer, name: &str) {
        p.text("[");
        p.separated(list, |p, item| item.print_inline(p, name));
        p.text("]");
    }
}

impl<T: AttributeField> TextField for T {
    fn blank() -> Self {
        T::blank_value()
    }

    fn parse(&mut self, p: &mut Parser, name: &str) -> Result<()> {
        T::parse_inline(p, name).map(|value| *self = value)
    }

    fn print(&self, p: &mut Printer, name: &str) {
        self.print_inline(p, name);
    }

    fn is_present(&self) -> bool {
        self.is_set()
    }

    fn attribute(&self) -> Option<Attribute> {
        self.to_attribute()
    }

    fn set_attribute(&mut self, attribute: &Attribute) -> bool {
        T::from_attribute(attribute).map(|value| *self = value).is_some()
    }

    fn take_attribute(&mut self, p: &mut Parser, key: &str) -> Result<()> {
        if T::REQUIRED || p.op.attributes.get(key).is_some() {
            *self = p.take_required(key)?;
        }
        Ok(())
    }
}

/// Implements the conversions of a type from a pattern and an expression.
macro_rules! conversions {
    ($expected:literal, $blank:expr, $from:pat => $value:expr, |$this:ident| $to:expr) => {
        const EXPECTED: &str = $expected;

        fn blank_value() -> Self {
            $blank
        }

        #[allow(irrefutable_let_patterns)]
        fn from_attribute(attribute: &Attribute) -> Option<Self> {
            if let $from = attribute { $value } else { None }
        }

        fn to_attribute(&self) -> Option<Attribute> {
            let $this = self;
            Some($to)
        }
    };
}

impl AttributeField for Attribute {
    conversions!("an attribute", Self::Unit, any => Some(any.clone()), |any| any.clone());
}

impl AttributeField for Attributes {
    conversions!("a dictionary", Self::default(), Attribute::Dictionary(all) => Some(all.clone()),
        |all| Attribute::Dictionary(all.clone()));
    const REQUIRED: bool = false;
}

impl AttributeField for Name {
    conversions!("a name", Self::default(),
        Attribute::String(name) | Attribute::Symbol(name) => Some(name.clone()),
        |name| Attribute::String(name.clone()));

    fn parse_inline(p: &mut Parser, _: &str) -> Result<Self> {
        Ok(p.string()?.into())
    }
}

impl AttributeField for Type {
    conversions!("a type", Self::INDEX, Attribute::Type(ty) => Some(ty.clone()),
        |ty| Attribute::Type(ty.clone()));
}

impl AttributeField for FunctionType {
    conversions!("a function type", Self::default(),
        Attribute::Type(Type::Function(ty)) => Some((**ty).clone()),
        |ty| Attribute::Type(Type::Function(Arc::new(ty.clone()))));
}

impl AttributeField for AffineSet {
    conversions!("an affine set",
        Self { constraints: AffineMap::blank_value(), is_equality: Vec::new() },
        Attribute::Set(set) => Some(set.clone()), |set| Attribute::Set(set.clone()));
}

/// The blank map is `() -> ()`.
impl AttributeField for AffineMap {
    conversions!("an affine map", Self::default(), Attribute::Map(map) => Some(map.clone()),
        |map| Attribute::Map(map.clone()));
    const REQUIRED: bool = false;
}

/// In a format, a flag is a keyword of the field's name.
impl AttributeField for bool {
    conversions!("`true` or `false`", false,
        flag => flag.as_int().map(|flag| flag != 0).or((*flag == Attribute::Unit).then_some(true)),
        |flag| Attribute::Number(Number::bool(*flag)));
    const REQUIRED: bool = false;

    fn parse_inline(p: &mut Parser, name: &str) -> Result<Self> {
        Ok(p.eat(name))
    }

    fn print_inline(&self, p: &mut Printer, name: &str) {
        p.text(if *self { name } else { "" });
    }

    fn is_set(&self) -> bool {
        *self
    }
}

macro_rules! integer_fields {
    ($($ty:ty: $expected:literal),*) => {$(
        impl AttributeField for $ty {
            conversions!($expected, 0, number => number.as_int().and_then(|n| n.try_into().ok()),
                |number| Attribute::int(*number as i64));

            fn parse_inline(p: &mut Parser, _: &str) -> Result<Self> {
                let start = p.position();
                let number = p.integer()?.try_into();
                number.map_err(|_| p.error_from(start, concat!("expected ", $expected)))
            }

            fn print_inline(&self, p: &mut Printer, _: &str) {
                write!(p, "{self}");
            }

            fn parse_list(p: &mut Parser, name: &str) -> Result<Vec<Self>> {
                if p.at_integer() { p.separated(|p| Self::parse_inline(p, name)) } else { Ok(vec![]) }
            }

            fn print_list(list: &[Self], p: &mut Printer, name: &str) {
                p.separated(list, |p, number| number.print_inline(p, name));
            }
        }
    )*};
}

integer_fields!(i64: "an integer", usize: "an integer that is not negative");

impl<T: AttributeField> AttributeField for Option<T> {
    const EXPECTED: &str = T::EXPECTED;
    const REQUIRED: bool = false;

    fn blank_value() -> Self {
        None
    }

    fn from_attribute(attribute: &Attribute) -> Option<Self> {
        T::from_attribute(attribute).map(Some)
    }

    fn to_attribute(&self) -> Option<Attribute> {
        self.as_ref()?.to_attribute()
    }

    fn parse_inline(p: &mut Parser, name: &str) -> Result<Self> {
        T::parse_inline(p, name).map(Some)
    }

    fn print_inline(&self, p: &mut Printer, name: &str) {
        self.as_ref().inspect(|value| value.print_inline(p, name));
    }
}

/// The longest `dense` splat that is expanded into a list.
const MAX_SPLAT: i64 = 1 << 16;

macro_rules! list_fields {
    ($([$($generics:tt)*] $list:ty: $item:ty),*) => {$(
        impl<$($generics)*> AttributeField for $list {
            const EXPECTED: &str = "a list of the right kind";
            const REQUIRED: bool = false;

            fn blank_value() -> Self {
                Self::new()
            }

            fn from_attribute(attribute: &Attribute) -> Option<Self> {
                let of_number = |number| <$item>::from_attribute(&Attribute::Number(number));
                match attribute {
                    Attribute::Array(items) => items.iter().map(<$item>::from_attribute).collect(),
                    Attribute::DenseArray(_, items) => items.iter().copied().map(of_number).collect(),
                    Attribute::Dense(dense) if dense.ty().element_count()? <= MAX_SPLAT => {
                        dense.ty().element().as_scalar()?;
                        dense.iter().map(of_number).collect()
                    }
                    _ => None,
                }
            }

            fn to_attribute(&self) -> Option<Attribute> {
                let items = self.iter().filter_map(<$item>::to_attribute);
                (!self.is_empty()).then(|| Attribute::Array(items.collect()))
            }

            fn parse_inline(p: &mut Parser, name: &str) -> Result<Self> {
                <$item>::parse_list(p, name).map(Self::from_iter)
            }

            fn print_inline(&self, p: &mut Printer, name: &str) {
                <$item>::print_list(self, p, name);
            }

            /// A list of lists is written as the attribute that it is.
            fn parse_list(p: &mut Parser, _: &str) -> Result<Vec<Self>> {
                let start = p.position();
                let lists = Vec::<Self>::from_attribute(&p.attribute()?);
                lists.ok_or_else(|| p.error_from(start, "expected a list of lists"))
            }

            fn print_list(lists: &[Self], p: &mut Printer, _: &str) {
                let list = |list: &Self| list.to_attribute().unwrap_or(Attribute::Array([].into()));
                write!(p, "{}", Attribute::Array(lists.iter().map(list).collect()));
            }
        }
    )*};
}

list_fields!([T: AttributeField] Vec<T>: T, [T: AttributeField, const N: usize] SmallVec<[T; N]>: T);
