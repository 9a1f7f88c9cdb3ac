//! Fields that hold values.

use cranelift_entity::packed_option::ReservedValue;

use super::{Generic, TextField};
use crate::text::{Parser, Printer};
use crate::*;

impl TextField for Value {
    fn blank() -> Self {
        Self::reserved_value()
    }

    fn parse(&mut self, p: &mut Parser, _: &str) -> Result<()> {
        p.operand().map(|value| *self = value)
    }

    fn print(&self, p: &mut Printer, _: &str) {
        p.value(*self);
    }

    fn values(&self) -> &[Value] {
        std::slice::from_ref(self)
    }

    fn read_generic(&mut self, p: &mut Parser, generic: &mut Generic, _: &str) -> Result<()> {
        generic.one(p).map(|value| *self = value)
    }

    fn is_single_operand(&self) -> bool {
        true
    }
}

impl TextField for Option<Value> {
    fn blank() -> Self {
        None
    }

    fn parse(&mut self, p: &mut Parser, _: &str) -> Result<()> {
        p.operand().map(|value| *self = Some(value))
    }

    fn print(&self, p: &mut Printer, _: &str) {
        p.values(self.as_slice());
    }

    fn is_present(&self) -> bool {
        self.is_some()
    }

    fn values(&self) -> &[Value] {
        self.as_slice()
    }

    fn read_generic(&mut self, p: &mut Parser, generic: &mut Generic, key: &str) -> Result<()> {
        *self = match generic.many(p)?[..] {
            [] => None,
            [value] => Some(value),
            _ => return Err(p.op_error(format!("expected at most one operand for `{key}`"))),
        };
        Ok(())
    }
}

impl TextField for Values {
    fn blank() -> Self {
        Self::new()
    }

    fn parse(&mut self, p: &mut Parser, _: &str) -> Result<()> {
        p.operands().map(|values| *self = values)
    }

    fn print(&self, p: &mut Printer, _: &str) {
        p.values(self);
    }

    fn is_present(&self) -> bool {
        !self.is_empty()
    }

    fn values(&self) -> &[Value] {
        self
    }

    fn read_generic(&mut self, p: &mut Parser, generic: &mut Generic, _: &str) -> Result<()> {
        generic.many(p).map(|values| *self = values)
    }
}

/// The generic form has the numbers in an attribute, with [`DYNAMIC`] in place of each operand.
impl TextField for Vec<Mixed> {
    fn blank() -> Self {
        Self::new()
    }

    fn parse(&mut self, p: &mut Parser, _: &str) -> Result<()> {
        if p.at("%") || p.at_integer() {
            *self = p.separated(Parser::mixed)?;
        }
        Ok(())
    }

    fn print(&self, p: &mut Printer, _: &str) {
        p.separated(self, |p, &index| p.mixed(index));
    }

    fn is_present(&self) -> bool {
        !self.is_empty()
    }

    fn read_generic(&mut self, p: &mut Parser, generic: &mut Generic, key: &str) -> Result<()> {
        let numbers: Shape = p.take_optional(key)?.unwrap_or_default();
        *self = numbers.iter().copied().map(Mixed::Static).collect();
        let values = generic.exactly(p, numbers.iter().filter(|&&n| n == DYNAMIC).count())?;
        let holes = self.iter_mut().filter(|index| **index == Mixed::Static(DYNAMIC));
        holes.zip(values).for_each(|(hole, value)| *hole = value.into());
        Ok(())
    }
}

impl TextField for Slice {
    fn blank() -> Self {
        Self::default()
    }

    fn parse(&mut self, p: &mut Parser, _: &str) -> Result<()> {
        for list in [&mut self.offsets, &mut self.sizes, &mut self.strides] {
            *list = p.list("[", "]", Parser::mixed)?;
        }
        Ok(())
    }

    fn print(&self, p: &mut Printer, name: &str) {
        for (open, list) in [("[", &self.offsets), (" [", &self.sizes), (" [", &self.strides)] {
            p.text(open);
            list.print(p, name);
            p.text("]");
        }
    }

    fn read_generic(&mut self, p: &mut Parser, generic: &mut Generic, _: &str) -> Result<()> {
        self.offsets.read_generic(p, generic, "static_offsets")?;
        self.sizes.read_generic(p, generic, "static_sizes")?;
        self.strides.read_generic(p, generic, "static_strides")
    }
}

impl TextField for Successor {
    fn blank() -> Self {
        Self::bare(Block::reserved_value())
    }

    fn parse(&mut self, p: &mut Parser, _: &str) -> Result<()> {
        self.block = p.block_reference()?;
        if p.eat("(") {
            self.arguments = p.typed_operands()?;
            p.expect(")")?;
        }
        Ok(())
    }

    fn print(&self, p: &mut Printer, _: &str) {
        p.label(self.block);
        if !self.arguments.is_empty() {
            p.text("(");
            p.typed_values(&self.arguments);
            p.text(")");
        }
    }

    fn read_generic(&mut self, p: &mut Parser, generic: &mut Generic, _: &str) -> Result<()> {
        *self = Self { block: generic.successor(p)?, arguments: generic.many(p)? };
        Ok(())
    }
}

/// Only an op's own hooks read and print these.
impl TextField for Vec<Successor> {
    fn blank() -> Self {
        Self::new()
    }
}

impl Parser<'_> {
    /// A value or an integer.
    pub fn mixed(&mut self) -> Result<Mixed> {
        if self.at("%") {
            return self.operand().map(Mixed::Dynamic);
        }
        let start = self.position();
        match self.integer()? {
            DYNAMIC => Err(self.error_from(start, "this index does not fit in 63 bits")),
            number => Ok(Mixed::Static(number)),
        }
    }
}

impl Printer<'_> {
    pub fn mixed(&mut self, index: Mixed) {
        match index {
            Mixed::Static(number) => write!(self, "{number}"),
            Mixed::Dynamic(value) => self.value(value),
        }
    }
}

impl TextField for Option<crate::dialect::linalg::Named> {
    fn blank() -> Self {
        None
    }
}
