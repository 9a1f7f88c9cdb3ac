//! Faults of the running program.

use veclift_ir::{Diagnostic, Span};

pub(crate) type Outcome<T = ()> = Result<T, Fault>;

/// A message, and the innermost op that it has passed on its way out.
#[derive(Debug)]
pub(crate) struct Fault(Box<(String, Option<Span>)>);

impl Fault {
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new((message.into(), None)))
    }

    pub fn at(mut self, span: Span) -> Self {
        self.0.1.get_or_insert(span);
        self
    }
}

impl From<Fault> for Diagnostic {
    fn from(fault: Fault) -> Self {
        let (message, span) = *fault.0;
        Self::new(span.unwrap_or_default(), message)
    }
}

/// Returns a fault with a formatted message.
macro_rules! fail {
    ($($message:tt)*) => {
        return Err($crate::fault::Fault::new(format!($($message)*)))
    };
}

/// Returns a fault unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            $crate::fault::fail!($($message)*);
        }
    };
}

pub(crate) use {ensure, fail};
