//! The kinds of field that an op's struct is made of.

use smallvec::{Array, SmallVec};

use crate::{Block, DYNAMIC, Value, Values};

/// An index that is either written as a number or computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mixed {
    Static(i64),
    Dynamic(Value),
}

/// A strided window of a tensor or a memref, with one entry for each dimension of the whole.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Slice {
    pub offsets: Vec<Mixed>,
    pub sizes: Vec<Mixed>,
    pub strides: Vec<Mixed>,
}

/// Where a branch leads, and what it passes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Successor {
    pub block: Block,
    pub arguments: Values,
}

impl Mixed {
    /// The number as a type spells it: [`DYNAMIC`] for a value.
    pub fn in_type(self) -> i64 {
        if let Self::Static(number) = self { number } else { DYNAMIC }
    }

    pub fn as_value(self) -> Option<Value> {
        if let Self::Dynamic(value) = self { Some(value) } else { None }
    }
}

impl From<i64> for Mixed {
    fn from(number: i64) -> Self {
        Self::Static(number)
    }
}

impl From<Value> for Mixed {
    fn from(value: Value) -> Self {
        Self::Dynamic(value)
    }
}

impl Successor {
    /// A successor that is passed nothing.
    pub fn bare(block: Block) -> Self {
        Self { block, arguments: Values::new() }
    }
}

impl Slice {
    /// A window without gaps.
    pub fn new(offsets: Vec<Mixed>, sizes: Vec<Mixed>) -> Self {
        Self { strides: vec![Mixed::Static(1); sizes.len()], offsets, sizes }
    }

    /// A window without gaps that starts at the first element.
    pub fn corner(sizes: Vec<Mixed>) -> Self {
        Self::new(vec![Mixed::Static(0); sizes.len()], sizes)
    }
}

/// Lets the module find the operands and successors in an op's struct.
#[allow(unused_variables)]
pub(crate) trait Field {
    /// The operand at `position`. If the field has fewer, they are taken off `position`.
    fn operand_mut(&mut self, position: &mut usize) -> Option<&mut Value> {
        None
    }

    /// [`Field::operand_mut`] for a list of these.
    fn operand_in<'a>(list: &'a mut [Self], position: &mut usize) -> Option<&'a mut Value>
    where
        Self: Sized,
    {
        list.iter_mut().find_map(|item| item.operand_mut(position))
    }

    fn for_each_operand(&mut self, visit: &mut dyn FnMut(&mut Value)) {}
    fn for_each_successor(&mut self, visit: &mut dyn FnMut(&mut Block)) {}
}

impl Field for Value {
    fn operand_mut(&mut self, position: &mut usize) -> Option<&mut Value> {
        Self::operand_in(std::slice::from_mut(self), position)
    }

    fn operand_in<'a>(list: &'a mut [Self], position: &mut usize) -> Option<&'a mut Value> {
        if *position < list.len() {
            return Some(&mut list[*position]);
        }
        *position -= list.len();
        None
    }

    fn for_each_operand(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        visit(self);
    }
}

impl Field for Mixed {
    fn operand_mut(&mut self, position: &mut usize) -> Option<&mut Value> {
        if let Self::Dynamic(value) = self { value.operand_mut(position) } else { None }
    }

    fn for_each_operand(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        if let Self::Dynamic(value) = self {
            visit(value);
        }
    }
}

impl Field for Slice {
    fn operand_mut(&mut self, position: &mut usize) -> Option<&mut Value> {
        let lists = [&mut self.offsets, &mut self.sizes, &mut self.strides];
        lists.into_iter().find_map(|list| list.operand_mut(position))
    }

    fn for_each_operand(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        for list in [&mut self.offsets, &mut self.sizes, &mut self.strides] {
            list.for_each_operand(visit);
        }
    }
}

impl Field for Successor {
    fn operand_mut(&mut self, position: &mut usize) -> Option<&mut Value> {
        self.arguments.operand_mut(position)
    }

    fn for_each_operand(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        self.arguments.for_each_operand(visit);
    }

    fn for_each_successor(&mut self, visit: &mut dyn FnMut(&mut Block)) {
        visit(&mut self.block);
    }
}

macro_rules! container_fields {
    ($(<$parameter:ident: $bound:path> $container:ty),*) => {$(
        impl<$parameter: $bound> Field for $container {
            fn operand_mut(&mut self, position: &mut usize) -> Option<&mut Value> {
                Field::operand_in(self.as_mut_slice(), position)
            }

            fn for_each_operand(&mut self, visit: &mut dyn FnMut(&mut Value)) {
                self.iter_mut().for_each(|item| item.for_each_operand(visit));
            }

            fn for_each_successor(&mut self, visit: &mut dyn FnMut(&mut Block)) {
                self.iter_mut().for_each(|item| item.for_each_successor(visit));
            }
        }
    )*};
}

container_fields!(<T: Field> Option<T>, <T: Field> Vec<T>, <A: Array<Item: Field>> SmallVec<A>);

/// Declares types that hold neither operands nor successors.
macro_rules! plain_fields {
    ($($ty:ty),*) => {$(impl $crate::op::Field for $ty {})*};
}

plain_fields!(bool, i64, usize, crate::Name, crate::Type, crate::FunctionType, crate::Dense);
plain_fields!(crate::AffineMap, crate::AffineSet, crate::Attribute, crate::Attributes);

/// Defines an op's struct. Operands come in MLIR's order. Without a name, implement `OpName`.
///
/// A field's `= "key"` names its attribute in MLIR, where that is not the field's own name.
/// The `syntax` is the format of the op's custom form.
macro_rules! op_struct {
    (
        $(#[$doc:meta])*
        pub struct $op:ident $(= $name:literal)? {
            $($(#[$field_doc:meta])* pub $field:ident: $ty:ty $(= $key:literal)?,)*
        }
        $(syntax $format:literal $(;)?)?
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub struct $op {
            $($(#[$field_doc])* pub $field: $ty,)*
        }

        $(impl $crate::OpName for $op {
            fn name(&self) -> &str {
                $name
            }

            #[inline]
            fn named(name: &str) -> Option<Self> {
                (name == $name).then(<Self as $crate::text::Fields>::blank)
            }

            fn names(all: &mut Vec<&'static str>) {
                all.push($name);
            }
        })?

        impl $crate::text::Fields for $op {
            fn blank() -> Self {
                Self { $($field: $crate::text::TextField::blank(),)* }
            }

            fn format(&self) -> Option<&'static str> {
                None $(.or(Some($format)))?
            }

            fn field_names(&self) -> &'static [&'static str] {
                &[$(stringify!($field),)*]
            }

            fn field(&self, name: &str) -> (&'static str, &dyn $crate::text::TextField) {
                match name {
                    $(stringify!($field) => ([$($key,)? stringify!($field)][0], &self.$field),)*
                    _ => unreachable!("a format names the missing field `{name}`"),
                }
            }

            fn field_mut(&mut self, name: &str) -> (&'static str, &mut dyn $crate::text::TextField) {
                match name {
                    $(stringify!($field) => ([$($key,)? stringify!($field)][0], &mut self.$field),)*
                    _ => unreachable!("a format names the missing field `{name}`"),
                }
            }

            fn operand_list(&mut self) -> $crate::Values {
                let mut operands = $crate::Values::new();
                $crate::op::Field::for_each_operand(self, &mut |&mut value| operands.push(value));
                operands
            }
        }

        #[allow(unused_variables)]
        impl $crate::op::Field for $op {
            fn operand_mut(&mut self, position: &mut usize) -> Option<&mut $crate::Value> {
                None $(.or_else(|| self.$field.operand_mut(position)))*
            }

            fn for_each_operand(&mut self, visit: &mut dyn FnMut(&mut $crate::Value)) {
                $(self.$field.for_each_operand(visit);)*
            }

            fn for_each_successor(&mut self, visit: &mut dyn FnMut(&mut $crate::Block)) {
                $(self.$field.for_each_successor(visit);)*
            }
        }
    };
}

pub(crate) use {op_struct, plain_fields};
