//! `veclift run`.

use std::io::IsTerminal;

use veclift::{Parameter, Tensor};

use crate::arguments::Run;
use crate::arrays::{self, Missing, npy};
use crate::progress::Progress;
use crate::streams::ProgramOutput;
use crate::{Result, files, load};

/// Calls the function, saves the outputs that have a path, and returns the text for the others.
pub fn run(Run { call, outputs: paths }: &Run, progress: &Progress) -> Result<String> {
    let jit = call.compile.jit().print_to(ProgramOutput { saves_files: !paths.is_empty() });
    let program = load(&call.compile, jit, progress)?.program;
    let kernel = program.function(call.entry.name(&program)?)?;
    // It holds the weights as they were read.
    drop(program);
    let written: Vec<bool> = kernel.arguments().iter().map(Parameter::is_written).collect();
    let available = kernel.results().len() + written.iter().filter(|&&written| written).count();
    if paths.len() > available {
        let (name, found) = (kernel.name(), paths.len());
        let limit = "one for each result and each written argument";
        return Err(format!(
            "expected at most {available} --output for @{name} ({limit}), found {found}"
        )
        .into());
    }
    let mut arguments = arrays::inputs(&kernel, &call.inputs, Missing::IsAnError)?;

    // The program's own printing must not run into the progress line.
    if std::io::stdout().is_terminal() {
        progress.stop()
    } else {
        progress.show("running")
    }
    let mut outputs: Vec<Tensor> = kernel.call(&mut arguments)?;
    outputs.extend(
        arguments.into_iter().zip(written).filter_map(|(array, written)| written.then_some(array)),
    );

    let (saved, printed) = outputs.split_at(paths.len());
    let headers: Vec<Vec<u8>> = saved.iter().map(npy::header).collect();
    let contents: Vec<[&[u8]; 2]> =
        headers.iter().zip(saved).map(|(header, array)| [header, array.as_bytes()]).collect();
    files::write_all(
        &paths.iter().zip(&contents).map(|(path, parts)| (&**path, &parts[..])).collect::<Vec<_>>(),
    )?;
    Ok(printed.iter().map(|array| arrays::summary(array) + "\n").collect())
}
