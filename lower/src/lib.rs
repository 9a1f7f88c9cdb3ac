//! Internal to veclift: from bufferized IR to callable machine code.
//!
//! `legalize` translates the IR into `lir`, which is cleaned up and handed to one of two back
//! ends: the wide emitter for x86-64 with AVX2 or AVX-512, or Cranelift. The target's vector width
//! decides.
#![deny(unsafe_code)]

mod backend;
mod code;
mod cranelift;
mod host;
mod image;
mod legalize;
mod lir;
mod statistics;
#[cfg(test)]
mod tests;
mod x64;

pub use host::host_target;
pub use lir::Backend;
pub use statistics::LoopStatistics;

use std::ops::Range;
use std::time::{Duration, Instant};

use veclift_ir::{Diagnostic, Module, OpId, Result, Span, Target};
use veclift_runtime::{Globals, StackNeed, abi};

use backend::Compiler;
use code::Code;
use legalize::{Data, External, Legalized, Site};
use lir::Isa;

/// Compiles the function `entry` and all that it calls. With `strict_fp`, nothing is fused or
/// reordered unless an op demands it.
pub fn compile(
    module: &Module,
    entry: OpId,
    target: &Target,
    strict_fp: bool,
    globals: &Globals,
) -> Result<Compiled> {
    let (isa, mut clock) = (Isa::from(target), Clock::start());
    let mut program = legalize::legalize(module, entry, isa, strict_fp, globals)?;
    clock.lap("legalize");
    clean_up(&mut program, isa);
    clock.lap("clean up");
    let image = Compiler::new(isa).and_then(|mut compiler| compiler.image(&program.module));
    let image = image.map_err(|reason| failure(&program, reason))?;
    clock.lap("machine code");
    let code = Code::install(&image).map_err(|error| failure(&program, error.to_string()))?;
    clock.lap("install");
    let functions = (program.module.functions.into_iter())
        .map(|(id, func)| FunctionInfo {
            name: func.name,
            location: program.origins[id],
            code: image.code(id),
        })
        .collect();
    Ok(Compiled {
        code,
        entry: image.code(program.entry).start,
        sites: program.sites,
        externals: program.externals,
        has_mutable_globals: program.data.has_mutable_globals,
        stack: image.stack_need(program.entry),
        backend: isa.backend,
        functions,
        times: clock.laps,
        data: program.data,
    })
}

/// The LIR that [`compile`] hands to a back end.
pub fn lir_text(module: &Module, entry: OpId, target: &Target, strict_fp: bool) -> Result<String> {
    Ok(prepare(module, entry, target.into(), strict_fp)?.module.to_string())
}

/// The Cranelift IR that [`compile`] makes for a target with 128-bit vectors.
pub fn clif_text(module: &Module, entry: OpId, target: &Target, strict_fp: bool) -> Result<String> {
    let isa = Isa::from(&target.for_cranelift());
    let program = prepare(module, entry, isa, strict_fp)?;
    let mut compiler = cranelift::Compiler::new(isa).map_err(|reason| failure(&program, reason))?;
    let texts: Vec<_> = program.module.functions.values().map(|func| compiler.clif(func)).collect();
    Ok(texts.join("\n"))
}

/// Measures each innermost loop of the code that [`compile`] makes.
pub fn loop_statistics(
    module: &Module,
    entry: OpId,
    target: &Target,
    strict_fp: bool,
) -> Result<Vec<LoopStatistics>> {
    let program = prepare(module, entry, target.into(), strict_fp)?;
    let mut compiler = Compiler::new(target.into()).map_err(|reason| failure(&program, reason))?;
    let mut statistics = Vec::new();
    for (id, func) in &program.module.functions {
        let loops = compiler.count_loops(func).map_err(|reason| failure(&program, reason))?;
        let located = |found: LoopStatistics| LoopStatistics {
            source: found.source.or(Some(program.origins[id])),
            ..found
        };
        statistics.extend(loops.into_iter().map(located));
    }
    Ok(statistics)
}

/// A program in executable memory, which is freed when this is dropped.
pub struct Compiled {
    code: Code,
    entry: usize,
    /// By status, less one.
    pub sites: Vec<Site>,
    /// By the index that the code passes to the host.
    pub externals: Vec<External>,
    pub has_mutable_globals: bool,
    pub stack: StackNeed,
    pub backend: Backend,
    pub functions: Vec<FunctionInfo>,
    /// How long each stage took.
    pub times: Vec<(&'static str, Duration)>,
    /// The code holds addresses in here.
    data: Data,
}

pub struct FunctionInfo {
    pub name: String,
    /// The function or the parallel loop that it came from.
    pub location: Span,
    code: Range<usize>,
}

impl Compiled {
    /// It may be called only while `self` lives, and only if the target describes this machine.
    pub fn entry(&self) -> abi::Entry {
        self.code.function(self.entry)
    }

    /// The constants that the code reads.
    pub fn constants(&self) -> &[veclift_ir::Bytes] {
        &self.data.constants
    }

    /// A function's instructions, where they run.
    pub fn code(&self, function: &FunctionInfo) -> &[u8] {
        &self.code.bytes()[function.code.clone()]
    }
}

fn prepare(module: &Module, entry: OpId, isa: Isa, strict_fp: bool) -> Result<Legalized> {
    let mut program = legalize::legalize(module, entry, isa, strict_fp, &Globals::default())?;
    clean_up(&mut program, isa);
    Ok(program)
}

fn clean_up(program: &mut Legalized, isa: Isa) {
    program.module.functions.values_mut().for_each(|func| lir::clean_up(func, isa));
}

fn failure(program: &Legalized, reason: String) -> Diagnostic {
    Diagnostic::new(program.origins[program.entry], format!("cannot make machine code: {reason}"))
}

struct Clock {
    last: Instant,
    laps: Vec<(&'static str, Duration)>,
}

impl Clock {
    fn start() -> Clock {
        Clock { last: Instant::now(), laps: Vec::new() }
    }

    fn lap(&mut self, stage: &'static str) {
        let now = Instant::now();
        self.laps.push((stage, now - std::mem::replace(&mut self.last, now)));
    }
}
