//! What the compiler did to a function, and why.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use veclift_ir::{Listener, OpId, Remarks};

use crate::source::Source;
use crate::{Backend, Location, Program, Result};

/// The compiler's account of one kernel. It displays as `veclift explain` prints it.
///
/// ```
/// # let text = "func.func @f(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
/// #   %y = arith.addf %x, %x : tensor<?x?xf32>
/// #   return %y : tensor<?x?xf32> }";
/// # let kernel = veclift::Jit::new().compile(text)?.function("f")?;
/// let report = kernel.report()?;
/// assert!(report.remarks.iter().any(|remark| remark.pass == "vectorize" && remark.applied));
/// assert!(report.loops.iter().all(|innermost| innermost.spills == 0));
/// println!("{report}");
/// # Ok::<(), veclift::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The decisions, in the order of the source.
    pub remarks: Vec<Remark>,
    /// Each innermost loop of the machine code.
    pub loops: Vec<Loop>,
    /// What generated the code: `"wide x86-64"` or `"Cranelift"`. The `"interpreter"` runs the
    /// program as it is written, so it has no remarks and no loops.
    pub backend: &'static str,
}

/// One decision of a pass.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Remark {
    /// Who decided: `"fuse"`, `"bufferize"`, `"collapse"`, `"vectorize"`, `"hoist"` and others.
    /// A `"plan"` has the loops that the default schedule chose, in several lines.
    pub pass: &'static str,
    /// Whether the pass did what it does. If not, the message says why.
    pub applied: bool,
    /// The op concerned.
    pub location: Option<Location>,
    /// The decision in words.
    pub message: String,
    /// Other places involved, such as the access that stood in the way.
    pub notes: Vec<(Location, String)>,
}

/// The instructions in one innermost loop.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loop {
    /// The op that the loop came from.
    pub location: Option<Location>,
    /// All instructions.
    pub instructions: usize,
    /// Reads of the program's memory.
    pub loads: usize,
    /// Writes to the program's memory.
    pub stores: usize,
    /// Fused multiply-adds, and dot products of narrow integers that add to a sum.
    pub fmas: usize,
    /// Registers saved to the stack, or restored from it.
    pub spills: usize,
    /// Copies between registers.
    pub moves: usize,
}

impl Report {
    pub(crate) fn new(program: &Program, entry: OpId) -> Result<Report> {
        if program.jit.backend == Backend::Interp {
            return Ok(Report { remarks: Vec::new(), loops: Vec::new(), backend: "interpreter" });
        }
        let (listener, source, target) = (Remarks::default(), &program.source, program.target());
        let module = program.optimise(entry, Some(&listener), |_| ControlFlow::Continue(()))?;
        let remarks = listener.into_vec().into_iter().map(|remark| Remark::new(remark, source));
        // The copies of an unrolled or a versioned loop all get the same remark.
        let mut remarks = Vec::from_iter(remarks.collect::<indexmap::IndexSet<_>>());
        remarks.sort_by(|a, b| a.location.cmp(&b.location));

        let statistics =
            veclift_lower::loop_statistics(&module, entry, &target, program.jit.options.strict_fp);
        let loops =
            statistics.map_err(|diagnostic| program.fault(diagnostic))?.into_iter().map(|counts| {
                Loop {
                    location: counts.source.and_then(|span| source.locate(span)),
                    instructions: counts.instructions,
                    loads: counts.loads,
                    stores: counts.stores,
                    fmas: counts.fmas,
                    spills: counts.spills,
                    moves: counts.moves,
                }
            });
        let backend = match target.backend {
            veclift_ir::Backend::Wide => "wide x86-64",
            veclift_ir::Backend::Cranelift => "Cranelift",
        };
        Ok(Report { remarks, loops: loops.collect(), backend })
    }

    /// The loop that most likely takes the time: the one with the most arithmetic.
    pub fn main_loop(&self) -> Option<&Loop> {
        let other_work = |each: &Loop| each.instructions.saturating_sub(each.spills + each.moves);
        self.loops.iter().max_by_key(|each| (each.fmas, other_work(each)))
    }
}

impl Remark {
    fn new(remark: veclift_ir::Remark, source: &Source) -> Remark {
        let veclift_ir::Remark { pass, applied, span, message, notes } = remark;
        Remark {
            pass,
            applied,
            location: source.locate(span),
            message,
            notes: source.locate_notes(notes),
        }
    }
}

pub(crate) type RemarkHandler = Arc<dyn Fn(&Remark) + Send + Sync>;

/// Passes on the remarks that a schedule itself makes.
pub(crate) struct ScheduleRemarks<'a> {
    pub handler: &'a RemarkHandler,
    pub source: &'a Source,
}

impl Listener for ScheduleRemarks<'_> {
    fn remarked(&self, remark: &dyn Fn() -> veclift_ir::Remark) {
        let remark = remark();
        if remark.pass == veclift_passes::transform::REMARKS {
            (self.handler)(&Remark::new(remark, self.source));
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let remarks = self.remarks.iter().map(|remark| (&remark.location, remark.to_string()));
        let loops = self
            .loops
            .iter()
            .map(|each| (&each.location, format!("{} loop: {each}", self.backend)));
        let mut lines: Vec<_> = remarks.chain(loops).collect();
        lines.sort_by_key(|&(location, _)| location);
        for group in lines.chunk_by(|a, b| a.0 == b.0) {
            match group[0].0 {
                Some(location) => writeln!(f, "{location}: {:.80}", location.excerpt().trim())?,
                None => writeln!(f, "generated code:")?,
            }
            group
                .iter()
                .flat_map(|(_, text)| text.lines())
                .try_for_each(|line| writeln!(f, "    {line}"))?;
        }
        write!(f, "back end: {}", self.backend)
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let sign = if self.applied { '+' } else { '-' };
        if self.message.contains('\n') {
            write!(f, "{sign} {}:", self.pass)?;
            self.message.lines().try_for_each(|line| write!(f, "\n    {line}"))?;
        } else {
            write!(f, "{sign} {}: {}", self.pass, self.message)?;
        }
        let place = |at: &Location| (at.line(), at.column());
        let mut elsewhere = self
            .notes
            .iter()
            .filter(|(at, _)| Some(place(at)) != self.location.as_ref().map(place));
        elsewhere.try_for_each(|(location, note)| write!(f, "\n    {location}: {note}"))
    }
}

impl fmt::Display for Loop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Loop { instructions, loads, stores, fmas, spills, moves, .. } = self;
        write!(f, "instructions {instructions}, loads {loads}, stores {stores}, FMAs {fmas}, ")?;
        write!(f, "spills {spills}, moves {moves}")
    }
}
