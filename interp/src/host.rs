//! The world outside the program.

use std::sync::mpsc::{self, Sender};

use veclift_ir::{Name, Number};

use crate::Data;
use crate::fault::{Fault, Outcome};
use crate::machine::Machine;

/// Receives what a program prints and calls, on the thread that called the interpreter.
pub trait Host {
    /// Prints a number without a newline. An `index` or a `ui` type is unsigned, and an `i1` too.
    fn print_number(&mut self, number: Number);

    fn print_text(&mut self, text: &str);

    /// Calls a function that the program only declares. It may change writable arrays.
    fn external(&mut self, name: &str, arguments: &mut [Data]) -> Result<Vec<Data>, String>;
}

/// The arguments as an external function left them, and its results.
type Reply = (Vec<Data>, Result<Vec<Data>, String>);

/// A message from the interpreter's thread to the caller's.
pub(crate) enum Request {
    Number(Number),
    Text(Name),
    External(Name, Vec<Data>, Sender<Reply>),
}

impl Request {
    pub fn serve(self, host: &mut dyn Host) {
        match self {
            Self::Number(number) => host.print_number(number),
            Self::Text(text) => host.print_text(&text),
            Self::External(name, mut arguments, reply) => {
                let results = host.external(&name, &mut arguments);
                reply.send((arguments, results)).ok();
            }
        }
    }
}

const HOST_GONE: &str = "the host has stopped listening";

impl Machine<'_> {
    pub(crate) fn request(&self, request: Request) -> Outcome {
        self.host.send(request).map_err(|_| Fault::new(HOST_GONE))
    }

    pub(crate) fn ask_host(&self, name: &Name, arguments: Vec<Data>) -> Outcome<Reply> {
        let (reply, answer) = mpsc::channel();
        self.request(Request::External(name.clone(), arguments, reply))?;
        answer.recv().map_err(|_| Fault::new(HOST_GONE))
    }
}
