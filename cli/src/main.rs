//! The veclift command line.

#![forbid(unsafe_code)]

mod arguments;
mod arrays;
mod bench;
mod disassemble;
mod files;
mod progress;
mod run;
mod streams;

use std::process::ExitCode;

use clap::Parser;
use veclift::{Jit, Program};

use arguments::{Cli, Command, Compile, Entry};
use progress::Progress;

/// A fault in the program or its inputs, worded for the user.
type Fault = Box<dyn std::error::Error>;
type Result<T, E = Fault> = std::result::Result<T, E>;

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let outcome = execute(&command, &Progress::start());
    match outcome.and(streams::flush()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(fault) => {
            streams::complain(&fault);
            ExitCode::FAILURE
        }
    }
}

fn execute(command: &Command, progress: &Progress) -> Result<()> {
    let text = match command {
        Command::Run(run) => run::run(run, progress)?,
        Command::Bench(bench) => bench::bench(bench, progress)?,
        Command::Opt { compile, passes, output } => {
            let program = load(compile, compile.jit(), progress)?.program;
            let passes: Vec<&str> = passes.iter().map(String::as_str).collect();
            let text = program.run_passes(&passes)?.to_string();
            match output {
                Some(path) => return files::write_all(&[(path, &[text.as_bytes()])]),
                None => text,
            }
        }
        Command::Explain { compile, entry } => {
            let program = load(compile, compile.jit(), progress)?.program;
            program.function(entry.name(&program)?)?.report()?.to_string()
        }
        Command::Emit { compile, entry, stage } => {
            let program = load(compile, compile.jit(), progress)?.program;
            match stage.as_str() {
                "asm" => disassemble::kernel(&program.function(entry.name(&program)?)?)?,
                _ => program.emit(entry.name(&program)?, stage)?,
            }
        }
    };
    progress.stop();
    streams::print_lines(&text)
}

struct Loaded {
    program: Program,
    /// When the text was in memory.
    start: std::time::Instant,
}

/// Reads and parses the program. The text is dropped here, before the compiler needs memory.
fn load(compile: &Compile, jit: Jit, progress: &Progress) -> Result<Loaded> {
    progress.show("reading");
    let (name, text) = files::read_text(&compile.file)?;
    let schedule = compile.schedule.as_deref().map(files::read_text).transpose()?;
    progress.show("compiling");
    let start = std::time::Instant::now();
    let mut program = jit.compile_named(&name, &text)?;
    if let Some((name, text)) = schedule {
        program = program.schedule_named(&name, text)?;
    }
    Ok(Loaded { program, start })
}

impl Entry {
    fn name<'a>(&'a self, program: &'a Program) -> Result<&'a str> {
        match &self.entry {
            Some(name) => Ok(name),
            None if program.functions().next().is_none() => Ok(program.default_function()?),
            None => Ok(program
                .default_function()
                .map_err(|error| format!("{error}; choose one with --entry"))?),
        }
    }
}
