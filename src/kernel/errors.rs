//! The checks outside a call, and the wording of what goes wrong inside one.

use veclift_ir::Attribute;
use veclift_ir::limits::{MAX_BUFFER_BYTES, MAX_RANK};
use veclift_runtime::{CallError, Failure, MemoryLimit, Operand, Shape};

use super::derive::dense_bytes;
use super::signature::DIMENSIONS;
use super::{Engine, Kernel};
use crate::{Error, ErrorKind, Result};

impl Kernel {
    #[cold]
    pub(super) fn explain(&self, error: CallError, arguments: &mut [Operand]) -> Error {
        match error {
            CallError::Count(why) => self.misuse(format!("@{}: {why}", self.name())),
            CallError::Argument(index, why) => self.bad_argument(index, &why),
            CallError::Destination(index, why) => self
                .misuse(format!("the destination for result {index} of @{}: {why}", self.name())),
            CallError::Failed(failure) => {
                self.blame_arguments(arguments).unwrap_or_else(|| self.failure(failure))
            }
        }
    }

    /// An error in how the kernel is used, shown at its signature.
    pub(super) fn misuse(&self, message: String) -> Error {
        let program = &self.0.program;
        Error::new(ErrorKind::Argument, message)
            .at(program.source.locate(program.module.span(self.0.entry)))
    }

    pub(super) fn bad_argument(&self, index: usize, why: &str) -> Error {
        self.misuse(format!("argument {index} of @{}: {why}", self.name()))
    }

    fn failure(&self, Failure { site, values, cause }: Failure) -> Error {
        let program = &self.0.program;
        let site = match &self.0.engine {
            Engine::Native(native) => site.and_then(|site| native.compiled.sites.get(site)),
            Engine::Interpreted(_) => None,
        };
        let message = cause
            .or_else(|| {
                site.map(|site| fill_holes(&site.message, &values[..site.values.min(values.len())]))
            })
            .unwrap_or_default();
        let span = site.map_or(program.module.span(self.0.entry), |site| site.span);
        Error::new(ErrorKind::Runtime, message).at(program.source.locate(span))
    }

    /// The better account of a failed call, if its arguments disagree about a named dimension.
    pub(super) fn blame_arguments(&self, arguments: &mut [Operand]) -> Option<Error> {
        let shaped = self.0.signature.arguments.iter().zip(arguments);
        let shaped: Vec<_> =
            shaped.map(|(parameter, argument)| parameter.shaped(argument.reborrow())).collect();
        self.check_named_dimensions(shaped.iter().map(Operand::shape)).err()
    }

    fn check_named_dimensions<'a>(&self, shapes: impl Iterator<Item = &'a [usize]>) -> Result<()> {
        let mut seen: Vec<(&str, usize, usize)> = Vec::new();
        for (index, (attributes, shape)) in
            self.declaration().argument_attributes.iter().zip(shapes).enumerate()
        {
            let Some(Attribute::Array(names)) = attributes.get(DIMENSIONS) else { continue };
            for (name, &size) in names.iter().zip(shape) {
                let Attribute::String(name) = name else { continue };
                match seen.iter().find(|(other, ..)| *other == &**name) {
                    Some(&(_, first, expected)) if expected != size => {
                        let why = format!(
                            "expected dimension `{name}` to be {expected} as in argument {first}, found {size}"
                        );
                        return Err(self.bad_argument(index, &why));
                    }
                    None if !name.is_empty() => seen.push((name, index, size)),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    pub(super) fn check_shapes(&self, shapes: &[&[usize]]) -> Result<()> {
        let parameters = &self.0.signature.arguments;
        if shapes.len() != parameters.len() {
            let (name, expected, found) = (self.name(), parameters.len(), shapes.len());
            return Err(self.misuse(format!("@{name}: expected {expected} shapes, found {found}")));
        }
        for (index, (parameter, shape)) in parameters.iter().zip(shapes).enumerate() {
            let found = Shape(shape, parameter.element);
            if !parameter.takes_shape(shape) {
                return Err(
                    self.bad_argument(index, &format!("expected {parameter}, found {found}"))
                );
            }
            let bytes = shape
                .iter()
                .try_fold(parameter.element.size(), |n, &size| n.checked_mul(size.max(1)));
            if shape.len() > MAX_RANK || bytes.is_none_or(|bytes| bytes > MAX_BUFFER_BYTES as usize)
            {
                let limits = format!("{MAX_RANK} dimensions and {MAX_BUFFER_BYTES} bytes");
                return Err(
                    self.bad_argument(index, &format!("{found} is beyond the limit of {limits}"))
                );
            }
        }
        self.check_named_dimensions(shapes.iter().copied())
    }

    /// Checks the value that an argument is to be bound to, and gives it the argument's shape.
    pub(super) fn constant_for<'a>(
        &'a self,
        index: usize,
        mut value: Operand<'a>,
    ) -> Result<Operand<'a>> {
        let Some(parameter) = self.0.signature.arguments.get(index) else {
            return Err(self.bad_argument(index, "there is no such argument"));
        };
        if parameter.written {
            return Err(self.bad_argument(index, "it is written, so it cannot be a constant"));
        }
        parameter.check(value.reborrow(), false).map_err(|why| self.bad_argument(index, &why))?;
        let value = parameter.shaped(value);
        if !MemoryLimit::default().admits(dense_bytes(&value)) {
            return Err(self.bad_argument(index, "a copy of it would exceed the machine's memory"));
        }
        let ty = &self.declaration().ty.inputs[index];
        let row_major = veclift_ir::Strided::row_major(
            &value.shape().iter().map(|&n| n as i64).collect::<Vec<_>>(),
        );
        let allows =
            |demanded: &i64, found: &i64| demanded == found || *demanded == veclift_ir::DYNAMIC;
        let fits = |layout: veclift_ir::Strided| {
            allows(&layout.offset, &0)
                && layout.strides.iter().zip(&row_major.strides).all(|(d, f)| allows(d, f))
        };
        if !ty.strided().is_none_or(fits) {
            return Err(
                self.bad_argument(index, &format!("a constant cannot have the layout of {ty}"))
            );
        }
        Ok(value)
    }
}

/// Puts the first value for `{0}`, and so on.
fn fill_holes(message: &str, values: &[i64]) -> String {
    let fill = |text: String, (index, value): (usize, &i64)| {
        text.replace(&format!("{{{index}}}"), &value.to_string())
    };
    values.iter().enumerate().fold(message.to_owned(), fill)
}
