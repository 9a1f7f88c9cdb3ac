//! The passes, and the order in which the default pipeline runs them.

use std::ops::ControlFlow;

use veclift_ir::dialect::func::Func;
use veclift_ir::{Diagnostic, Module, OpId, Result, Rewriter, Scalar, Span, Target};

use crate::transform::{self, patterns};
use crate::{
    Options, autoschedule, bufferize, expand, fft, fuse, guard, hoist, loops, memory, narrow, nest,
    outline, raise, scalarize, scatter_loops, simplify, sort,
};

/// The default pipeline: each stage, with its passes.
const STAGES: &[(&str, &[&str])] = &[
    // Everything that the program merely claims is checked before it is relied on.
    ("guard", &["guard"]),
    // The user's schedule has been applied.
    ("transform", &["transform"]),
    // Only what the entry reaches is left, mostly inlined, and in the core ops.
    (
        "expand",
        &[
            "inline",
            "expand",
            "split-complex",
            "widen-factors",
            "expand-tensors",
            "if-convert",
            "sums",
            "canonicalize",
            "prepare-sorts",
        ],
    ),
    // Loops that count are `scf.for`s, and tiny tensors are scalars.
    ("scalarize", &["count-loops", "scalarize", "fold-clamps"]),
    // Shapes are related, elementwise ops are fused, and transfers have left loops on tensors.
    ("fuse", &["fuse", "hoist-vectors"]),
    // No tensor is left, every forall may run in parallel, and nothing is read before it is written.
    ("bufferize", &["bufferize", "serialize-races", "zero-unwritten"]),
    // Scalar loops have become structured ops where they can, and then no structured op is left.
    ("schedule", &["raise", "if-convert", "narrow", "sorts", "autoschedule", "fft"]),
    // Accumulators are carried by their loops, and short scatters take two steps at a time.
    ("hoist", &["hoist", "unroll-scatters"]),
    // Buffers have their lifetimes, and a big function's loop nests are functions.
    ("outline", &["plan-memory", "outline"]),
];

/// Each pass works on any verified module.
#[rustfmt::skip]
const PASSES: &[(&str, Pass)] = &[
    ("autoschedule",    Plain(|rw, cx| autoschedule::run(rw, cx.root, cx.options, cx.target))),
    ("bufferize",       Fallible(|rw, cx| bufferize::run(rw, cx.root, cx.entry))),
    ("canonicalize",    Plain(|rw, cx| _ = simplify::simplify(rw, cx.root))),
    ("collapse",        Plain(|rw, cx| nest::collapse::run(rw, cx.root))),
    ("count-loops",     Plain(|rw, cx| loops::count_loops(rw, cx.root))),
    ("cse",             Plain(|rw, cx| _ = simplify::merge_duplicates(rw, cx.root))),
    ("expand",          Plain(|rw, cx| expand::expand(rw, cx.root))),
    ("expand-tensors",  Plain(expand_tensors)),
    ("fft",             Fallible(|rw, cx| fft::run(rw, cx.target))),
    ("fold-clamps",     Plain(|rw, cx| loops::fold_clamps(rw, cx.root))),
    ("forward",         Plain(|rw, cx| hoist::forward(rw, cx.root))),
    ("fuse",            Plain(|rw, cx| fuse::run(rw, cx.root, cx.options))),
    ("guard",           Plain(add_guards)),
    ("hoist",           Plain(|rw, cx| hoist::hoist(rw, cx.root))),
    ("hoist-vectors",   Plain(|rw, cx| hoist::hoist_vectors(rw, cx.root))),
    ("if-convert",      Plain(|rw, cx| expand::convert_branches(rw, cx.root))),
    ("inline",          WithArgument(inline)),
    ("licm",            Plain(|rw, cx| hoist::hoist_invariants(rw, cx.root))),
    ("lower-contract",  Plain(lower_contractions)),
    ("narrow",          Plain(|rw, cx| narrow::run(rw, cx.root))),
    ("outline",         Plain(|rw, _| outline::outline(rw))),
    ("plan-memory",     Plain(|rw, _| memory::plan_memory(rw))),
    ("prepare-sorts",   Plain(|rw, cx| sort::prepare(rw, cx.root))),
    ("raise",           Plain(raise_loops)),
    ("scalarize",       Plain(|rw, cx| scalarize::run(rw, cx.root, cx.target))),
    ("serialize-races", Plain(|rw, cx| bufferize::serialize_races(rw, cx.root))),
    ("sorts",           Plain(|rw, cx| sort::expand(rw, cx.root, cx.options, cx.target))),
    ("split-complex",   Fallible(|rw, cx| expand::split_complex(rw, cx.root, cx.options.strict_fp))),
    ("sums",            Plain(loosen_sums)),
    ("transform",       Fallible(apply_schedule)),
    ("unroll",          WithArgument(unroll)),
    ("unroll-scatters", Plain(|rw, cx| scatter_loops::run(rw, cx.root))),
    ("vectorize",       Plain(|rw, cx| autoschedule::vectorize(rw, cx.root, cx.options, cx.target))),
    ("widen-factors",   Plain(widen_factors)),
    ("zero-unwritten",  Plain(|rw, cx| guard::zero_unwritten(rw, cx.root))),
];

enum Pass {
    Plain(fn(&mut Rewriter, &mut Context)),
    Fallible(fn(&mut Rewriter, &mut Context) -> Result<()>),
    /// May be written `name=argument`. An error is about that argument.
    WithArgument(fn(&mut Rewriter, &mut Context, Option<&str>) -> Result<(), String>),
}

use Pass::{Fallible, Plain, WithArgument};

/// What passes are given, and what earlier ones tell later ones.
struct Context<'a> {
    root: OpId,
    options: &'a Options,
    target: &'a Target,
    /// The function that is being compiled, once `inline` has dropped all that it does not reach.
    entry: Option<OpId>,
    /// Whether `guard` has run, so that a schedule must have its own claims checked too.
    is_guarded: bool,
}

pub fn stages() -> impl Iterator<Item = &'static str> {
    STAGES.iter().map(|&(stage, _)| stage)
}

/// The passes of one of the [`stages`].
pub fn passes_of(stage: &str) -> &'static [&'static str] {
    STAGES.iter().find(|(name, _)| *name == stage).expect("a stage").1
}

pub fn passes() -> impl Iterator<Item = &'static str> {
    PASSES.iter().map(|&(name, _)| name)
}

/// Takes a verified module to the core ops that legalization accepts. `after_stage` may stop it.
pub fn compile(
    rw: &mut Rewriter,
    entry: OpId,
    options: &Options,
    target: &Target,
    after_stage: &mut dyn FnMut(&'static str, &Module) -> ControlFlow<()>,
) -> Result<()> {
    let mut context =
        Context { root: rw.root(), options, target, entry: Some(entry), is_guarded: false };
    for &(stage, passes) in STAGES {
        for &pass in passes {
            if options.hoist || !pass.starts_with("hoist") {
                run_pass(rw, &mut context, pass)?;
            }
        }
        if cfg!(debug_assertions)
            && let Err(fault) = veclift_ir::verify(rw)
        {
            panic!("invalid IR after `{stage}`: {}\n{}", fault.message, veclift_ir::print(rw));
        }
        if after_stage(stage, rw).is_break() {
            break;
        }
    }
    Ok(())
}

/// Applies some of the [`passes`] in order.
pub fn run_passes(
    rw: &mut Rewriter,
    names: &[&str],
    options: &Options,
    target: &Target,
) -> Result<()> {
    let mut context = Context { root: rw.root(), options, target, entry: None, is_guarded: false };
    names.iter().try_for_each(|name| run_pass(rw, &mut context, name))
}

fn run_pass(rw: &mut Rewriter, context: &mut Context, text: &str) -> Result<()> {
    let (name, argument) = match text.split_once('=') {
        Some((name, argument)) => (name, Some(argument)),
        None => (text, None),
    };
    let refusal = |why: &str| Diagnostic::new(Span::default(), format!("`{text}`: {why}"));
    let Some((_, pass)) = PASSES.iter().find(|(known, _)| *known == name) else {
        return Err(refusal("there is no such pass"));
    };
    match (pass, argument) {
        (WithArgument(run), _) => run(rw, context, argument).map_err(|why| refusal(&why)),
        (_, Some(_)) => Err(refusal("this pass takes no argument")),
        (Fallible(run), None) => run(rw, context),
        (Plain(run), None) => {
            run(rw, context);
            Ok(())
        }
    }
}

fn add_guards(rw: &mut Rewriter, context: &mut Context) {
    guard::guard(rw, context.root);
    context.is_guarded = true;
}

fn apply_schedule(rw: &mut Rewriter, context: &mut Context) -> Result<()> {
    let strict_fp = context.options.strict_fp;
    transform::apply(rw, transform::Rules { guarded: context.is_guarded, strict_fp })
}

fn inline(rw: &mut Rewriter, context: &mut Context, name: Option<&str>) -> Result<(), String> {
    let entry = match name {
        Some(name) => rw.symbol(name).filter(|&op| is_defined_function(rw, op)),
        None => context.entry.or_else(|| default_entry(rw)),
    };
    let entry = entry.ok_or("expected the name of a function with a body, as in `inline=main`")?;
    expand::inline(rw, entry);
    context.entry = Some(entry);
    Ok(())
}

/// The function to compile when none is named: `main`, or else the only public one.
pub fn default_entry(module: &Module) -> Option<OpId> {
    if let Some(main) = module.symbol("main").filter(|&op| is_defined_function(module, op)) {
        return Some(main);
    }
    let is_public = |&op: &OpId| module.get::<Func>(op).is_some_and(Func::is_public);
    let mut public =
        module.functions().filter(|&op| is_defined_function(module, op)).filter(is_public);
    public.next().filter(|_| public.next().is_none())
}

fn is_defined_function(module: &Module, op: OpId) -> bool {
    module.is::<Func>(op) && module.entry_block(op, 0).is_some()
}

fn loosen_sums(rw: &mut Rewriter, context: &mut Context) {
    if !context.options.strict_fp {
        nest::sums::loosen_all(rw, context.root);
        expand::widen_vector_sums(rw, context.root);
    }
}

fn widen_factors(rw: &mut Rewriter, context: &mut Context) {
    if context.options.fuse {
        expand::widen_half_factors(rw, context.root, |rw, op| {
            if !context.options.strict_fp {
                nest::sums::loosen(rw, op);
            }
        });
    }
}

fn raise_loops(rw: &mut Rewriter, context: &mut Context) {
    if context.options.vectorize {
        raise::run(rw, context.root);
    }
}

fn expand_tensors(rw: &mut Rewriter, context: &mut Context) {
    if !context.options.strict_fp {
        expand::widen_half_scans(rw, context.root);
    }
    expand::expand_sugar(rw, context.root);
}

fn lower_contractions(rw: &mut Rewriter, context: &mut Context) {
    if !context.options.strict_fp {
        expand::widen_vector_sums(rw, context.root);
    }
    patterns::lower_contractions(rw, context.root);
}

/// Unrolls to a `shape` such as `4x8`, or else to one register of `f32`.
fn unroll(rw: &mut Rewriter, context: &mut Context, shape: Option<&str>) -> Result<(), String> {
    let mut sizes = vec![context.target.lanes(Scalar::F32)];
    if let Some(shape) = shape {
        let parsed = shape.split('x').map(|size| size.parse().ok().filter(|&size| size > 0));
        sizes =
            parsed.collect::<Option<_>>().ok_or("expected positive sizes, as in `unroll=4x8`")?;
    }
    if !context.options.strict_fp {
        expand::widen_vector_sums(rw, context.root);
    }
    patterns::unroll(rw, context.root, &sizes);
    Ok(())
}
