//! Folds, pattern sets and unrolling keep what random programs print, and so does compiling them.
//!
//! `VECLIFT_CASES` sets the number of programs of each kind.

mod arrays;
mod program;
mod vectors;

use program::Program;
use veclift::{Backend, Jit};
use veclift_ir::dialect::transform::PATTERN_SETS;
use veclift_ir::{Attribute, Attributes, OpId, Rewriter};
use veclift_passes::simplify;
use veclift_passes::transform::patterns::{PatternSet, Patterns};

use crate::support::Printed;

#[test]
fn folds_keep_results() {
    for_each_program(200, |text, _| {
        let folded = rewritten(text, |rw, root| _ = simplify::simplify(rw, root));
        assert_eq!(
            printed(text, Backend::Interp),
            printed(&folded, Backend::Interp),
            "\n{text}\n{folded}"
        );
    });
}

#[test]
fn pattern_sets_keep_results() {
    for_each_program(120, |text, rng| {
        let names =
            PATTERN_SETS.iter().map(|name| name.trim_start_matches("transform.apply_patterns."));
        let chosen: Vec<_> = names.filter(|_| rng.u8(..5) == 0).collect();
        let options: Vec<_> = chosen.iter().map(|name| random_options(name, rng)).collect();
        let after = rewritten(text, |rw, root| {
            let sets: Vec<_> = chosen
                .iter()
                .zip(&options)
                .map(|(name, options)| PatternSet { name, options })
                .collect();
            // One set makes the subviews that the other folds away.
            let (last, others) =
                sets.iter().partition::<Vec<_>, _>(|set| set.name.ends_with("alias_ops"));
            for together in [others, last] {
                Patterns::of(&together).unwrap().apply(rw, root);
                assert!(rw.op_count() < 50_000, "{chosen:?} undo each other\n{text}");
            }
        });
        assert_eq!(
            printed(text, Backend::Interp),
            printed(&after, Backend::Interp),
            "{chosen:?}\n{text}\n{after}"
        );
    });
}

#[test]
fn unrolling_keeps_results() {
    for_each_program(60, |text, rng| {
        let tile = [rng.i64(1..3), rng.i64(1..4)];
        let after = rewritten(text, |rw, root| {
            _ = veclift_passes::transform::patterns::unroll(rw, root, &tile)
        });
        assert_eq!(
            printed(text, Backend::Interp),
            printed(&after, Backend::Interp),
            "{tile:?}\n{text}\n{after}"
        );
    });
}

#[test]
fn back_ends_agree_with_the_interpreter() {
    for_each_program(40, |text, rng| {
        let text = &text.replace("i32", rng.choice(["i32", "i16", "i64", "i13"]).unwrap());
        let expected = printed(text, Backend::Interp);
        for backend in [Backend::Auto, Backend::Cranelift] {
            assert_eq!(printed(text, backend), expected, "{backend:?}\n{text}");
        }
    });
}

fn for_each_program(count: u64, test: impl Fn(&str, &mut fastrand::Rng)) {
    for seed in 0..std::env::var("VECLIFT_CASES").map_or(count, |count| count.parse().unwrap()) {
        let mut p = Program::new(seed);
        let shape = p.shape(1..4);
        match seed % 4 {
            0 => {
                for ty in ["i1", "i8", "i32", "index", "f32"] {
                    let value = p.scalar(ty);
                    p.line(format_args!("vector.print {value} : {ty}"));
                }
            }
            1 => {
                let tensor = p.tensor(&shape);
                p.print(&tensor, &shape);
            }
            _ => {
                let (value, total) = (p.vector(&shape), p.rng.bool());
                p.line(format_args!("vector.print {value} : {}", vectors::vector(&shape)));
                let value = if total { p.contract(&[]) } else { p.part(&[]) };
                p.line(format_args!("vector.print {value} : i32"));
            }
        }
        test(&p.text(), &mut p.rng);
    }
}

fn random_options(set: &str, rng: &mut fastrand::Rng) -> Attributes {
    let strategies: &[&str] = match set {
        "vector.lower_contraction" => &["outerproduct", "dot", "parallelarith"],
        "vector.lower_multi_reduction" => &["innerparallel", "innerreduction"],
        "vector.lower_transpose" => &["eltwise", "shuffle_1d"],
        _ => &[],
    };
    let mut options = Attributes::default();
    if let Some(&strategy) = rng.choice(strategies) {
        options.set("lowering_strategy", Attribute::String(strategy.into()));
    }
    options
}

fn rewritten(text: &str, rewrite: impl FnOnce(&mut Rewriter, OpId)) -> String {
    let mut module = veclift_ir::parse(text).unwrap_or_else(|error| panic!("{error:?}\n{text}"));
    veclift_ir::verify(&module).unwrap_or_else(|error| panic!("{error:?}\n{text}"));
    let root = module.root();
    rewrite(&mut Rewriter::new(&mut module), root);
    veclift_ir::print(&module)
}

fn printed(text: &str, backend: Backend) -> String {
    let output = Printed::default();
    let program = Jit::new().backend(backend).print_to(output.clone()).compile(text);
    let outcome: veclift::Result<()> =
        program.and_then(|program| program.function("main")?.call(()));
    outcome.unwrap_or_else(|error| panic!("{backend:?}: {error}\n{text}"));
    output.take().replace("-nan", "nan")
}
