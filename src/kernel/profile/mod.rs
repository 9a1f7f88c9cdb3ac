//! Where a call's time goes.
//!
//! A second compilation calls a host function before each loop nest of the optimised entry. That
//! charges the time since its last call to the nest before, so the nests themselves are unchanged.
//!
//! Inside a loop such a probe could take longer than a step. There the code only leaves [`marks`],
//! which another thread samples, and a nest's time is shared out as its samples are.

mod heaviest;
mod marks;

use std::collections::BTreeMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use veclift_ir::dialect::func::{Call, Func, Return};
use veclift_ir::{FunctionType, Name, OpId, Rewriter, Span, Type, Values};
use veclift_passes::pipeline;

use super::derive::unused_name;
use super::{Engine, Inner, Kernel, Native};
use crate::contain::contained;
use crate::{Location, Result};
use heaviest::Owners;

/// The probe at which no nest begins.
const IDLE: i64 = -1;

/// A sample may take the core from the kernel for some microseconds.
const SAMPLE_PERIOD: Duration = Duration::from_micros(200);

struct Clock {
    running: i64,
    since: Instant,
    nests: Vec<Nest>,
}

struct Nest {
    span: Span,
    total: Duration,
    /// How often each mark has been seen while it ran.
    samples: BTreeMap<u32, u32>,
}

impl Clock {
    fn running_nest(&mut self) -> Option<&mut Nest> {
        self.nests.get_mut(self.running as usize)
    }
}

impl Kernel {
    /// Lets `calls` use a copy of the kernel that times its loop nests, one call at a time. Returns
    /// the total for each op of the source, the largest first. A fused nest counts as its heaviest
    /// op. The ops in a loop are sampled, so they need a few milliseconds of calls. Those that are too
    /// small to resolve count as their loop.
    ///
    /// ```
    /// # let text = "func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
    /// #   %y = math.exp %x : tensor<?xf32>
    /// #   return %y : tensor<?xf32> }";
    /// # let kernel = veclift::Jit::new().compile(text)?.function("f")?;
    /// let (input, mut output) = (vec![1.0f32; 1000], vec![0.0f32; 1000]);
    /// let costs = kernel.profile(|timed| timed.call_into(&input, &mut output))?;
    /// assert!(costs.iter().any(|(op, _time)| op.excerpt().contains("math.exp")));
    /// # Ok::<(), veclift::Error>(())
    /// ```
    pub fn profile(
        &self,
        calls: impl FnOnce(&Kernel) -> Result<()>,
    ) -> Result<Vec<(Location, Duration)>> {
        let Inner { entry, engine: Engine::Native(_), signature, .. } = &*self.0 else {
            return Err(self.misuse("the interpreter cannot be profiled".into()));
        };
        let (mut program, entry, mut signature) = (self.whole_program(), *entry, signature.clone());
        let probe = unused_name(&program.module, "veclift_profile");
        let mark = unused_name(&program.module, "veclift_running");
        let owners = Owners::new(&program.module);
        let (module, marks, nests) = contained(|| {
            // Equal nests of different ops must be told apart before they share a function.
            let mut module = program.optimise_until(entry, "hoist")?;
            let target = program.target();
            for function in module.functions().collect::<Vec<_>>() {
                owners.charge(&mut Rewriter::new(&mut module), function, &target);
            }
            let marks = marks::add(&mut Rewriter::new(&mut module), entry, &mark, &target);
            let rest = pipeline::passes_of("outline");
            let options = &program.jit.options;
            let outcome =
                pipeline::run_passes(&mut Rewriter::new(&mut module), rest, options, &target);
            outcome.map_err(|diagnostic| program.fault(diagnostic))?;
            let nests = add_probes(&mut Rewriter::new(&mut module), entry, &probe);
            Ok((module, marks, nests))
        })?;

        let clock = Arc::new(Mutex::new(Clock { running: IDLE, since: Instant::now(), nests }));
        let shared = Arc::clone(&clock);
        program.jit = program.jit.host_function(&probe, move |call| {
            let now = Instant::now();
            let mut clock = lock(&shared);
            let elapsed = now.saturating_duration_since(clock.since);
            if let Some(nest) = clock.running_nest() {
                nest.total += elapsed;
            }
            (clock.running, clock.since) = (call.scalar(0)?, Instant::now());
            Ok(())
        });
        let mut times = Vec::new();
        let compile = || Native::new(&program, &module, entry, &mut signature, &mut times);
        let engine = Engine::Native(contained(compile)?);
        let (globals, variants) = (program.state.globals.clone(), super::Variants::none());
        let left_out = Default::default();
        let timed = Kernel(Arc::new(Inner {
            engine,
            program,
            left_out,
            entry,
            signature,
            variants,
            times,
        }));
        let sample = || {
            if let Some((nest, mark)) = lock(&clock).running_nest().zip(globals.peek(&mark)) {
                *nest.samples.entry(mark).or_default() += 1;
            }
        };
        if marks.is_empty() { calls(&timed) } else { while_sampling(sample, || calls(&timed)) }?;

        let mut by_location = BTreeMap::<Location, Duration>::new();
        let mut charge = |span, time| {
            if let Some(location) = self.0.program.source.locate(owners.of(span)) {
                *by_location.entry(location).or_default() += time;
            }
        };
        for nest in &lock(&clock).nests {
            let count: u32 = nest.samples.values().sum();
            if count == 0 {
                charge(nest.span, nest.total);
            }
            for (&mark, &samples) in &nest.samples {
                let span = marks.get_index(mark as usize).copied().unwrap_or(nest.span);
                charge(span, nest.total.mul_f64(f64::from(samples) / f64::from(count)));
            }
        }
        let mut costs: Vec<_> = by_location.into_iter().collect();
        costs.sort_by_key(|&(_, total)| std::cmp::Reverse(total));
        Ok(costs)
    }
}

fn lock(clock: &Mutex<Clock>) -> MutexGuard<'_, Clock> {
    clock.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work`, while another thread calls `sample` now and then.
fn while_sampling<T>(sample: impl Fn() + Send, work: impl FnOnce() -> T) -> T {
    thread::scope(|scope| {
        // It hangs up as `work` ends or panics.
        let (_sender, receiver) = mpsc::channel::<()>();
        // Without the thread, each nest keeps its time for itself.
        let _ = thread::Builder::new().spawn_scoped(scope, move || {
            while receiver.recv_timeout(SAMPLE_PERIOD) == Err(RecvTimeoutError::Timeout) {
                sample();
            }
        });
        work()
    })
}

/// Returns the nest of each probe. The first is whatever comes before the others.
fn add_probes(rw: &mut Rewriter, entry: OpId, name: &Name) -> Vec<Nest> {
    let ops: Vec<OpId> = rw.children(entry).collect();
    let ty = FunctionType { inputs: vec![Type::INDEX], results: Vec::new() };
    let declaration = Func { visibility: Some("private".into()), ..Func::new(name.clone(), ty) };
    let declaration = rw.before(entry).create(declaration, &[]);
    rw.attach_region(declaration, &[]);

    let probe = |rw: &mut Rewriter, op: OpId, number: i64| {
        let arguments = Values::from_slice(&[rw.before(op).index(number)]);
        rw.create(Call { callee: name.clone(), arguments }, &[]);
    };
    let mut spans = vec![rw.span(entry)];
    probe(rw, ops[0], 0);
    for op in ops {
        if rw.is::<Return>(op) {
            probe(rw, op, IDLE);
        } else if marks::is_nest(rw, op) {
            probe(rw, op, spans.len() as i64);
            spans.push(rw.span(op));
        }
    }
    let nest = |span| Nest { span, total: Duration::ZERO, samples: BTreeMap::new() };
    spans.into_iter().map(nest).collect()
}
