//! The choice between the two back ends.

use crate::image::{Image, Object};
use crate::lir::{Backend, Function, Isa, Module};
use crate::statistics::LoopStatistics;
use crate::{cranelift, x64};

/// Compiles functions that have been cleaned up. An error is a message for the user.
pub enum Compiler {
    Wide(Isa),
    Cranelift(Box<cranelift::Compiler>),
}

impl Compiler {
    pub fn new(isa: Isa) -> Result<Compiler, String> {
        Ok(match isa.backend {
            Backend::Wide => Compiler::Wide(isa),
            Backend::Cranelift => Compiler::Cranelift(Box::new(cranelift::Compiler::new(isa)?)),
        })
    }

    pub fn image(&mut self, module: &Module) -> Result<Image, String> {
        let objects = module.functions.values().map(|func| self.compile(func));
        let image = Image::new(objects.collect::<Result<_, _>>()?);
        if image.bytes > Image::MAX_BYTES {
            return Err(format!("it exceeds the limit of {} bytes", Image::MAX_BYTES));
        }
        Ok(image)
    }

    fn compile(&mut self, func: &Function) -> Result<Object, String> {
        match self {
            Compiler::Wide(isa) => Ok(x64::compile(func, *isa)),
            Compiler::Cranelift(compiler) => compiler.compile(func),
        }
    }

    /// What each innermost loop executes in one iteration.
    pub fn count_loops(&mut self, func: &Function) -> Result<Vec<LoopStatistics>, String> {
        match self {
            Compiler::Wide(isa) => Ok(x64::count_loops(func, *isa)),
            Compiler::Cranelift(compiler) => compiler.count_loops(func),
        }
    }
}
