//! Functions.

use crate::dialect::prelude::*;

op_struct! {
    /// A function. A declaration has one empty region.
    pub struct Func = "func.func" {
        pub name: Name,
        pub ty: FunctionType,
        pub visibility: Option<Name>,
        /// Empty or one entry for each argument.
        pub argument_attributes: Vec<Attributes>,
        /// Empty or one entry for each result.
        pub result_attributes: Vec<Attributes>,
    }
}

impl Definition for Func {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Output);
    }
}

op_struct! {
    /// Leaves a function.
    pub struct Return = "func.return" {
        pub values: Values,
    }
}

impl Definition for Return {
    fn is_terminator(&self) -> bool {
        true
    }
}

impl Func {
    /// An argument attribute: the buffer overlaps no global and no other argument, unless the call
    /// writes neither.
    pub const EXCLUSIVE: &str = "veclift.exclusive";

    pub fn new(name: impl Into<Name>, ty: FunctionType) -> Self {
        let (argument_attributes, result_attributes) = Default::default();
        Self { name: name.into(), ty, visibility: None, argument_attributes, result_attributes }
    }

    pub fn is_public(&self) -> bool {
        self.visibility.as_deref().is_none_or(|visibility| visibility == "public")
    }

    pub fn is_exclusive(&self, argument: usize) -> bool {
        self.argument_attributes.get(argument).is_some_and(|a| a.get(Self::EXCLUSIVE).is_some())
    }
}
