//! A parsed program, before any of its functions is compiled.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use veclift_interp::Interpreter;
use veclift_ir::dialect::func::Func;
use veclift_ir::limits::MAX_SOURCE_BYTES;
use veclift_ir::{Diagnostic, Listener, Module, OpId, Rewriter, Target};
use veclift_passes::pipeline;
use veclift_runtime::{Globals, Lock};

use crate::contain::contained;
use crate::report::ScheduleRemarks;
use crate::source::Source;
use crate::{Backend, Error, ErrorKind, Jit, Kernel, Result};

/// The memory limit is at least this many times the L2 cache that the schedule plans for.
const LIMIT_PER_CACHE: usize = 16;

/// A verified module, with the options to compile it under. Displays as MLIR text.
///
/// Its mutable `memref.global`s last between calls, and all its kernels share them. Calls that use
/// one take turns. A program that is made from it by passes or a schedule starts afresh.
///
/// ```
/// let program = veclift::Jit::new().compile(
///     "func.func @answer() -> i32 {
///        %half = arith.constant 21 : i32
///        %all = arith.addi %half, %half : i32
///        return %all : i32
///      }",
/// )?;
/// assert_eq!(program.default_function()?, "answer");
/// assert!(program.run_passes(&["canonicalize"])?.to_string().contains("arith.constant 42"));
/// assert_eq!(program.function("answer")?.call::<i32>(())?, 42);
/// # Ok::<(), veclift::Error>(())
/// ```
#[derive(Clone)]
pub struct Program {
    pub(crate) jit: Jit,
    pub(crate) module: Arc<Module>,
    pub(crate) source: Arc<Source>,
    pub(crate) state: Arc<State>,
    /// How long it took to get here.
    pub(crate) times: Vec<(&'static str, Duration)>,
}

/// The values of the mutable globals, which clones of a program and all their kernels share.
#[derive(Default)]
pub(crate) struct State {
    pub globals: Arc<Globals>,
    /// The interpreter keeps its own.
    pub interpreter: Lock<Interpreter>,
}

impl Program {
    pub(crate) fn new(jit: Jit, module: Module, source: Arc<Source>) -> Program {
        Program { jit, module: Arc::new(module), source, state: Arc::default(), times: Vec::new() }
    }

    pub(crate) fn parse(jit: Jit, name: &str, text: &str) -> Result<Program> {
        let start = Instant::now();
        let mut source = Source::default();
        source.add_text(name, text);
        let fault = |diagnostic| source.error(ErrorKind::Program, diagnostic);
        let is_host_function = |name: &str| jit.host_functions.contains_key(name);
        let mut module = contained(|| read(text, &is_host_function).map_err(fault))?;
        let parsed = Instant::now();
        contained(|| admit(&mut module).map_err(fault))?;
        let times = vec![("parse", parsed - start), ("verify", parsed.elapsed())];
        Ok(Program { times, ..Program::new(jit, module, source.into()) })
    }

    /// Adds a transform schedule, which is applied before the default pipeline: MLIR text with a
    /// `transform.named_sequence @__transform_main`, or anything that displays as that.
    ///
    /// ```
    /// # use veclift::{Function, Jit};
    /// let mut f = Function::new("negate");
    /// let x = f.input::<i32>([4]);
    /// let y = f.elementwise([x], |[x]| -x)?;
    /// let program = Jit::new().program(f.returning([y]))?.schedule(
    ///     r#"module attributes {transform.with_named_sequence} {
    ///       transform.named_sequence @__transform_main(%root: !transform.any_op) {
    ///         %op = transform.structured.match ops{["linalg.generic"]} in %root
    ///           : (!transform.any_op) -> !transform.any_op
    ///         %tile, %loop = transform.structured.tile_using_for %op tile_sizes [2]
    ///           : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    ///         transform.yield
    ///       }
    ///     }"#,
    /// )?;
    /// assert!(program.run_passes(&["transform"])?.to_string().contains("scf.for"));
    /// assert_eq!(program.function("negate")?.call::<Vec<i32>>(&[1, 2, 3, 4])?, [-1, -2, -3, -4]);
    /// # Ok::<(), veclift::Error>(())
    /// ```
    pub fn schedule(&self, schedule: impl fmt::Display) -> Result<Program> {
        self.schedule_named("<schedule>", schedule)
    }

    /// Like [`schedule`](Self::schedule), with a file name for messages.
    pub fn schedule_named(&self, name: &str, schedule: impl fmt::Display) -> Result<Program> {
        let (start, text) = (Instant::now(), schedule.to_string());
        let (mut module, mut source) = (Module::clone(&self.module), Source::clone(&self.source));
        let first_offset = source.end() as u32;
        source.add_text(name, &text);
        if source.end() > MAX_SOURCE_BYTES {
            let message = format!(
                "the program and its schedule exceed the limit of {MAX_SOURCE_BYTES} bytes"
            );
            return Err(Error::new(ErrorKind::Program, message));
        }
        contained(|| {
            veclift_ir::parse_into(&mut module, &text, first_offset)
                .and_then(|()| admit(&mut module))
                .map_err(|diagnostic| source.error(ErrorKind::Program, diagnostic))
        })?;
        let times = [&self.times[..], &[("parse", start.elapsed())]].concat();
        Ok(Program { times, ..Program::new(self.jit.clone(), module, source.into()) })
    }

    /// Compiles one function, and all that it calls, to machine code.
    pub fn function(&self, name: &str) -> Result<Kernel> {
        Kernel::compile(self.clone(), self.find(name)?)
    }

    /// The names of the functions that have a body.
    pub fn functions(&self) -> impl Iterator<Item = &str> {
        self.definitions().map(|(_, function)| &*function.name)
    }

    /// The function to run when none is named: `main`, or else the only public one.
    pub fn default_function(&self) -> Result<&str> {
        let name = pipeline::default_entry(&self.module).and_then(|op| self.module.symbol_name(op));
        let name =
            name.ok_or_else(|| self.no_such_function("@main or a single public function"))?;
        Ok(name)
    }

    /// The names that [`run_passes`](Self::run_passes) takes.
    pub fn passes() -> impl Iterator<Item = &'static str> {
        pipeline::passes()
    }

    /// Applies passes in order, such as `"collapse"`, `"vectorize"` and `"hoist"`. A pass that takes an
    /// argument is written `"unroll=4x8"`.
    pub fn run_passes(&self, names: &[&str]) -> Result<Program> {
        let mut stems =
            names.iter().map(|name| name.split_once('=').map_or(*name, |(stem, _)| stem));
        if let Some(name) = stems.find(|stem| !pipeline::passes().any(|known| known == *stem)) {
            return Err(unknown("pass", name, Program::passes()));
        }
        let (options, target) = (&self.jit.options, self.target());
        let run = |rw: &mut Rewriter| pipeline::run_passes(rw, names, options, &target);
        Ok(self.with_module(contained(|| self.rewrite(None, run))?))
    }

    /// The names that [`emit`](Self::emit) takes, in the order of the pipeline.
    pub fn stages() -> impl Iterator<Item = &'static str> {
        pipeline::stages().chain(["lir", "clif"])
    }

    /// Compiles a function as far as a stage, and prints what it has become. This is for reading:
    /// the stages and their output may change in any release.
    ///
    /// ```
    /// # use veclift::{Function, Jit};
    /// let mut f = Function::new("widen");
    /// let x = f.input::<i8>([1000]);
    /// let y = f.cast::<f32>(x)?;
    /// let program = Jit::new().program(f.returning([y]))?;
    /// assert!(program.emit("widen", "schedule")?.contains("vector<"));
    /// # Ok::<(), veclift::Error>(())
    /// ```
    pub fn emit(&self, function: &str, stage: &str) -> Result<String> {
        if !Program::stages().any(|known| known == stage) {
            return Err(unknown("stage", stage, Program::stages()));
        }
        let entry = self.find(function)?;
        let (target, strict_fp) = (self.target(), self.jit.options.strict_fp);
        contained(|| {
            let module = self.optimise_until(entry, stage)?;
            let text = match stage {
                "lir" => veclift_lower::lir_text(&module, entry, &target, strict_fp),
                "clif" => veclift_lower::clif_text(&module, entry, &target, strict_fp),
                _ => Ok(veclift_ir::print(&module)),
            };
            text.map_err(|diagnostic| self.fault(diagnostic))
        })
    }

    /// Runs the default pipeline on a copy of the module.
    pub(crate) fn optimise(
        &self,
        entry: OpId,
        listener: Option<&dyn Listener>,
        mut after_stage: impl FnMut(&'static str) -> ControlFlow<()>,
    ) -> Result<Module> {
        self.rewrite(listener, |rw| {
            pipeline::compile(rw, entry, &self.jit.options, &self.target(), &mut |stage, _| {
                after_stage(stage)
            })
        })
    }

    /// Like [`optimise`](Self::optimise), but stops after the stage `last`.
    pub(crate) fn optimise_until(&self, entry: OpId, last: &str) -> Result<Module> {
        let stop =
            |done| if done == last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        self.optimise(entry, None, stop)
    }

    pub(crate) fn with_module(&self, module: Module) -> Program {
        Program::new(self.jit.clone(), module, self.source.clone())
    }

    /// Changes a copy of the module. Without a listener, a schedule's remarks go to the embedder.
    fn rewrite(
        &self,
        listener: Option<&dyn Listener>,
        change: impl FnOnce(&mut Rewriter) -> veclift_ir::Result<()>,
    ) -> Result<Module> {
        let mut module = Module::clone(&self.module);
        // Listening makes every pass word its decisions, so only a possible schedule is worth it.
        let handler = self.jit.on_remark.as_ref().filter(|_| self.may_have_schedule());
        let relay = handler.map(|handler| ScheduleRemarks { handler, source: &self.source });
        let outcome = match listener.or(relay.as_ref().map(|relay| relay as _)) {
            Some(listener) => change(&mut Rewriter::new(&mut module).with_listener(listener)),
            None => change(&mut Rewriter::new(&mut module)),
        };
        outcome.map_err(|diagnostic| self.fault(diagnostic))?;
        Ok(module)
    }

    /// Whether the module holds more than functions and globals.
    pub(crate) fn may_have_schedule(&self) -> bool {
        self.module.children(self.module.root()).any(|op| self.module.symbol_name(op).is_none())
    }

    pub(crate) fn target(&self) -> Target {
        let host = veclift_lower::host_target(self.jit.backend != Backend::Cranelift);
        // A thread's cache blocks take about as much as L2 holds, so a tight limit shrinks them.
        let for_blocks = self.jit.memory_limit.chosen().unwrap_or(usize::MAX) / LIMIT_PER_CACHE;
        let l2_bytes = host.l2_bytes.min(for_blocks.max(host.l1_bytes));
        Target { threads: self.jit.thread_count(), l2_bytes, ..host }
    }

    pub(crate) fn fault(&self, diagnostic: Diagnostic) -> Error {
        self.source.error(ErrorKind::Program, diagnostic)
    }

    fn definitions(&self) -> impl Iterator<Item = (OpId, &Func)> {
        let defined =
            self.module.functions().filter(|&op| self.module.entry_block(op, 0).is_some());
        defined.filter_map(|op| Some((op, self.module.get(op)?)))
    }

    fn find(&self, name: &str) -> Result<OpId> {
        let named = |name| self.definitions().find(|(_, function)| &*function.name == name);
        let bare = name.strip_prefix('@').unwrap_or(name);
        let found = named(name).or_else(|| named(bare));
        found.map(|(op, _)| op).ok_or_else(|| self.no_such_function(&format!("a function @{bare}")))
    }

    fn no_such_function(&self, expected: &str) -> Error {
        let names: Vec<_> = self.functions().map(|name| format!("@{name}")).collect();
        let found =
            if names.is_empty() { "no function with a body".into() } else { names.join(", ") };
        Error::new(ErrorKind::Argument, format!("expected {expected}, found {found}"))
    }
}

/// Parses a text, and lets each front end turn its ops into core ones.
fn read(text: &str, is_host_function: &dyn Fn(&str) -> bool) -> veclift_ir::Result<Module> {
    let mut module = veclift_ir::parse_with(text, |p, name| {
        veclift_stablehlo::custom_form(p, name).or_else(|| veclift_torch_mlir::custom_form(p, name))
    })?;
    veclift_stablehlo::translate(&mut module, is_host_function)?;
    veclift_torch_mlir::translate(&mut module)?;
    Ok(module)
}

/// Checks and establishes what every pass and the interpreter take for granted.
fn admit(module: &mut Module) -> veclift_ir::Result<()> {
    veclift_ir::verify(module)?;
    module.check_loop_depth()?;
    veclift_passes::bufferize::place_snapshots(&mut Rewriter::new(module));
    Ok(())
}

fn unknown<'a>(noun: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let known = known.collect::<Vec<_>>().join(", ");
    Error::new(ErrorKind::Argument, format!("there is no {noun} `{name}`; expected one of {known}"))
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&contained(|| Ok(veclift_ir::print(&self.module))).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Program").field(&self.functions().collect::<Vec<_>>()).finish()
    }
}
