//! Where a call's time goes.
//!
//! A second compilation calls a host function before each loop nest of the optimised entry. That
//! charges the time since its last call to the nest before, so the nests themselves are unchanged.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use veclift_ir::dialect::func::{Call, Func, Return};
use veclift_ir::{FunctionType, Module, Name, OpId, Rewriter, Span, Type, Values};

use super::derive::unused_name;
use super::{Engine, Inner, Kernel, Native, native};
use crate::contain::contained;
use crate::{Location, Result};

/// The mark at which no nest begins.
const IDLE: i64 = -1;

struct Clock {
    running: i64,
    since: Instant,
    totals: Vec<Duration>,
}

impl Kernel {
    /// Lets `calls` use a copy of the kernel that times its loop nests, one call at a time. Returns
    /// the total for each op of the source, the largest first. A fused nest counts as one of its ops.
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
        let Inner { program, entry, engine: Engine::Native(_), signature, .. } = &*self.0 else {
            return Err(self.misuse("the interpreter cannot be profiled".into()));
        };
        let (mut program, entry, mut signature) = (program.clone(), *entry, signature.clone());
        let mut times = Vec::new();
        let mut module = contained(|| native::optimise(&program, entry, &mut times))?;
        let name = unused_name(&program.module, "veclift_profile");
        let spans = add_marks(&mut module, entry, &name);

        let totals = vec![Duration::ZERO; spans.len()];
        let clock = Arc::new(Mutex::new(Clock { running: IDLE, since: Instant::now(), totals }));
        let shared = Arc::clone(&clock);
        program.jit = program.jit.host_function(&name, move |call| {
            let now = Instant::now();
            let Clock { running, since, totals } =
                &mut *shared.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(total) = totals.get_mut(*running as usize) {
                *total += now.saturating_duration_since(*since);
            }
            (*running, *since) = (call.scalar(0)?, Instant::now());
            Ok(())
        });
        let compile = || Native::new(&program, &module, entry, &mut signature, &mut times);
        let engine = Engine::Native(contained(compile)?);
        let variants = super::Variants::none();
        calls(&Kernel(Arc::new(Inner { engine, program, entry, signature, variants, times })))?;

        let mut by_location = BTreeMap::<Location, Duration>::new();
        for (span, total) in
            spans.into_iter().zip(&clock.lock().unwrap_or_else(PoisonError::into_inner).totals)
        {
            if let Some(location) = self.0.program.source.locate(span) {
                *by_location.entry(location).or_default() += *total;
            }
        }
        let mut costs: Vec<_> = by_location.into_iter().collect();
        costs.sort_by_key(|&(_, total)| std::cmp::Reverse(total));
        Ok(costs)
    }
}

/// Returns the span of each mark. The first covers whatever comes before the first nest.
fn add_marks(module: &mut Module, entry: OpId, name: &Name) -> Vec<Span> {
    let ops: Vec<OpId> = module.children(entry).collect();
    let mut rw = Rewriter::new(module);
    let ty = FunctionType { inputs: vec![Type::INDEX], results: Vec::new() };
    let declaration = Func { visibility: Some("private".into()), ..Func::new(name.clone(), ty) };
    let declaration = rw.before(entry).create(declaration, &[]);
    rw.attach_region(declaration, &[]);

    let mark = |rw: &mut Rewriter, op: OpId, number: i64| {
        let arguments = Values::from_slice(&[rw.before(op).index(number)]);
        rw.create(Call { callee: name.clone(), arguments }, &[]);
    };
    let mut spans = vec![rw.span(entry)];
    mark(&mut rw, ops[0], 0);
    for op in ops {
        if rw.is::<Return>(op) {
            mark(&mut rw, op, IDLE);
        } else if rw.is::<Call>(op) || !rw.regions(op).is_empty() {
            mark(&mut rw, op, spans.len() as i64);
            spans.push(rw.span(op));
        }
    }
    spans
}
