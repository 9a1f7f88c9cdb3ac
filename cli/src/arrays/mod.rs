//! Arrays on the command line: `--input`, `--output` and printed results.

mod literal;
pub mod npy;
mod summary;

use std::ffi::{OsStr, OsString};
use std::path::Path;

use veclift::{Kernel, Parameter, Tensor};

pub use summary::summary;

use crate::Result;

/// What to do about an argument that has no `--input`.
#[derive(Clone, Copy, PartialEq)]
pub enum Missing {
    IsAnError,
    /// Possible only if its shape is static.
    IsRandom,
}

/// Makes the kernel's arguments. The call itself checks their types and shapes.
pub fn inputs(kernel: &Kernel, given: &[OsString], missing: Missing) -> Result<Vec<Tensor>> {
    let (name, parameters) = (kernel.name(), kernel.arguments());
    if given.len() > parameters.len()
        || given.len() < parameters.len() && missing == Missing::IsAnError
    {
        let types = parameters.iter().map(Parameter::to_string).collect::<Vec<_>>().join(", ");
        let (expected, found) = (parameters.len(), given.len());
        return Err(
            format!("expected {expected} --input for @{name}({types}), found {found}").into()
        );
    }
    let make = |(index, parameter): (usize, &Parameter)| {
        // Each argument gets other numbers, and the same ones in every run.
        let seed = index as u64;
        match given.get(index) {
            Some(input) => read(input, parameter, seed)
                .map_err(|why| format!("--input {}: {why}", input.display())),
            None => literal::parse("random", parameter, seed)
                .map_err(|why| format!("argument {index} of @{name} needs an --input: {why}")),
        }
    };
    Ok(parameters.iter().enumerate().map(make).collect::<Result<_, _>>()?)
}

fn read(input: &OsStr, parameter: &Parameter, seed: u64) -> Result<Tensor> {
    let path = Path::new(input);
    match input.to_str() {
        Some(text) if literal::is_literal(text) && !path.is_file() => {
            literal::parse(text, parameter, seed)
        }
        _ => npy::load(path),
    }
}
