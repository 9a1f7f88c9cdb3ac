//! Standard output, which the program's printing and the command's own share, and standard error.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::{LazyLock, Mutex, PoisonError};

use crate::{Fault, Result};

/// A terminal gets each line at once, and anything else gets large writes.
static BUFFER: LazyLock<Mutex<BufWriter<Stdout>>> = LazyLock::new(|| {
    let capacity = if io::stdout().is_terminal() { 0 } else { 64 << 10 };
    Mutex::new(BufWriter::with_capacity(capacity, io::stdout()))
});

/// Where a running program prints. It cannot handle a failure, so that ends the process.
pub struct ProgramOutput {
    /// Whether the run is of use even when nobody reads what it prints.
    pub saves_files: bool,
}

impl Write for ProgramOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match with_buffer(|buffer| buffer.write_all(bytes)) {
            Ok(Reader::Gone) if !self.saves_files => std::process::exit(0),
            Ok(_) => Ok(bytes.len()),
            Err(fault) => {
                complain(&fault);
                std::process::exit(1)
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Prints text, and ends its last line if it has one.
pub fn print_lines(text: &str) -> Result<()> {
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    with_buffer(|buffer| write!(buffer, "{text}{end}")).map(drop)
}

pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    with_buffer(|buffer| buffer.write_all(bytes)).map(drop)
}

pub fn flush() -> Result<()> {
    with_buffer(BufWriter::flush).map(drop)
}

/// Prints a fault to standard error.
pub fn complain(fault: &Fault) {
    let _ = writeln!(io::stderr(), "error: {fault}");
}

/// Prints a schedule's remark to standard error.
pub fn remark(remark: &veclift::Remark) {
    let place = remark.location.as_ref().map_or(String::new(), |location| format!("{location}: "));
    let _ = writeln!(io::stderr(), "{place}remark: {}", remark.message);
}

enum Reader {
    Listening,
    /// It has seen enough, as `head` does, which is no fault.
    Gone,
}

fn with_buffer(write: impl FnOnce(&mut BufWriter<Stdout>) -> io::Result<()>) -> Result<Reader> {
    match write(&mut BUFFER.lock().unwrap_or_else(PoisonError::into_inner)) {
        Ok(()) => Ok(Reader::Listening),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(Reader::Gone),
        Err(error) => Err(format!("cannot write to standard output: {error}").into()),
    }
}
