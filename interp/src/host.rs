//! The world outside the program.

use veclift_ir::{Name, Number};

use crate::Data;
use crate::fault::Outcome;
use crate::machine::Machine;

/// Receives what a program prints and calls.
pub trait Host {
    /// Prints a number without a newline. An `index` or a `ui` type is unsigned, and an `i1` too.
    fn print_number(&mut self, number: Number);

    fn print_text(&mut self, text: &str);

    /// Calls a function that the program only declares. It may change writable arrays.
    fn external(&mut self, name: &str, arguments: &mut [Data]) -> Result<Vec<Data>, String>;
}

/// The arguments as an external function left them, and its results.
type Reply = (Vec<Data>, Result<Vec<Data>, String>);

impl Machine<'_> {
    pub(crate) fn ask_host(&self, name: &Name, mut arguments: Vec<Data>) -> Outcome<Reply> {
        let results = self.host.borrow_mut().external(name, &mut arguments);
        Ok((arguments, results))
    }
}
