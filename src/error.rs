//! The one error type.

use std::fmt;

use crate::{ArrayError, Location};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault in a program, in the arguments of a call, or during a call.
///
/// It displays as `FILE:LINE:COLUMN: message`, followed by the source lines involved.
///
/// ```
/// let error = veclift::Jit::new().compile("func.func @f() {\n  return %x : f32\n}").unwrap_err();
/// assert_eq!(error.kind(), veclift::ErrorKind::Program);
/// assert_eq!(error.location().map(|at| at.line()), Some(2));
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    location: Option<Location>,
    notes: Vec<(Location, String)>,
}

/// Who is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The program is invalid, unsupported or beyond a limit.
    Program,
    /// What the caller passed does not fit: an argument, a destination or a name.
    Argument,
    /// A call began and failed: a check, an assertion, an allocation or a host function.
    Runtime,
    /// A bug in veclift stopped a compilation.
    Internal,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error(Box::new(Details {
            kind,
            message: message.into(),
            location: None,
            notes: Vec::new(),
        }))
    }

    pub(crate) fn at(mut self, location: Option<Location>) -> Error {
        self.0.location = location;
        self
    }

    pub(crate) fn with_notes(mut self, notes: Vec<(Location, String)>) -> Error {
        self.0.notes = notes;
        self
    }

    /// Who is at fault.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What is wrong, without the location and the source lines.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where the fault is: in the program's text, or in the Rust code that built it.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0.location {
            Some(location) => location.show(&self.0.message, f)?,
            None => f.write_str(&self.0.message)?,
        }
        self.0.notes.iter().try_for_each(|(location, note)| {
            writeln!(f)?;
            location.show(&format!("note: {note}"), f)
        })
    }
}

/// The same as `Display`, so that `unwrap` and `main` show the source lines.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<ArrayError> for Error {
    fn from(error: ArrayError) -> Error {
        Error::new(ErrorKind::Argument, error.to_string())
    }
}
