//! How each kind of field of an op's struct is written.

mod attributes;
mod generic;
mod operands;

use super::{Parser, Printer};
use crate::{Attribute, Result, Value, Values};
pub use attributes::AttributeField;
pub use generic::Generic;

/// An op's fields by name, each with the name of its attribute. `op_struct!` implements this.
pub trait Fields {
    /// The op before anything is read into it.
    fn blank() -> Self
    where
        Self: Sized;

    /// The format of the custom form. An op without one is written in the generic form.
    fn format(&self) -> Option<&'static str>;

    fn field_names(&self) -> &'static [&'static str];

    fn field(&self, name: &str) -> (&'static str, &dyn TextField);

    fn field_mut(&mut self, name: &str) -> (&'static str, &mut dyn TextField);

    fn operand_list(&mut self) -> Values;
}

/// A type that an op's field can have.
#[allow(unused_variables)]
pub trait TextField {
    fn blank() -> Self
    where
        Self: Sized;

    /// Reads the field where a format has `$name`.
    fn parse(&mut self, p: &mut Parser, name: &str) -> Result<()> {
        Ok(())
    }

    fn print(&self, p: &mut Printer, name: &str) {}

    /// Whether an optional group that starts with this field is printed.
    fn is_present(&self) -> bool {
        true
    }

    /// The values whose types `$type` stands for.
    fn values(&self) -> &[Value] {
        &[]
    }

    /// The field as an entry of a dictionary, if it needs one.
    fn attribute(&self) -> Option<Attribute> {
        None
    }

    /// Takes the field from an attribute, and says whether that was of the right kind.
    fn set_attribute(&mut self, attribute: &Attribute) -> bool {
        false
    }

    /// Takes the field out of the attributes that were read, where it is called `key`.
    fn take_attribute(&mut self, p: &mut Parser, key: &str) -> Result<()> {
        Ok(())
    }

    /// Takes the field from the generic form.
    fn read_generic(&mut self, p: &mut Parser, generic: &mut Generic, key: &str) -> Result<()> {
        self.take_attribute(p, key)
    }

    /// Whether the field is exactly one operand.
    fn is_single_operand(&self) -> bool {
        false
    }
}
