//! Folds, pattern sets and unrolling keep what random programs print, and so does compiling them.

mod arrays;
mod program;
mod vectors;

use program::Program;
use veclift::{Backend, Jit};
use veclift_dice::{Dice, for_each_seed};
use veclift_ir::dialect::transform::PATTERN_SETS;
use veclift_ir::{Attribute, Attributes, OpId, Rewriter};
use veclift_passes::simplify;
use veclift_passes::transform::patterns::{PatternSet, Patterns, unroll};

use crate::support::Printed;

#[test]
fn folds_keep_results() {
    for_each_seed(200, check_folds);
}

#[test]
fn pattern_sets_keep_results() {
    for_each_seed(120, check_pattern_sets);
}

#[test]
fn unrolling_keeps_results() {
    for_each_seed(60, check_unrolling);
}

#[test]
fn back_ends_agree_with_the_interpreter() {
    for_each_seed(40, check_back_ends);
}

pub fn check_folds(dice: &mut Dice) {
    let text = &generate(dice);
    let folded = rewritten(text, |rw, root| _ = simplify::simplify(rw, root));
    assert_eq!(printed(text, Backend::Interp), printed(&folded, Backend::Interp), "\n{folded}");
}

pub fn check_pattern_sets(dice: &mut Dice) {
    let text = &generate(dice);
    let names =
        PATTERN_SETS.iter().map(|name| name.trim_start_matches("transform.apply_patterns."));
    let chosen: Vec<_> = names.filter(|_| dice.one_in(5)).collect();
    let options: Vec<_> = chosen.iter().map(|name| random_options(name, dice)).collect();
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
            assert!(rw.op_count() < 50_000, "{chosen:?} undo each other");
        }
    });
    let expected = printed(text, Backend::Interp);
    assert_eq!(printed(&after, Backend::Interp), expected, "{chosen:?}\n{after}");
}

pub fn check_unrolling(dice: &mut Dice) {
    let text = &generate(dice);
    let tile = [dice.integer(1..=2), dice.integer(1..=3)];
    let after = rewritten(text, |rw, root| _ = unroll(rw, root, &tile));
    let expected = printed(text, Backend::Interp);
    assert_eq!(printed(&after, Backend::Interp), expected, "{tile:?}\n{after}");
}

pub fn check_back_ends(dice: &mut Dice) {
    let integer = dice.pick(&["i32", "i16", "i64", "i13"]);
    let text = &generate(dice).replace("i32", integer);
    let expected = printed(text, Backend::Interp);
    for backend in [Backend::Auto, Backend::Cranelift] {
        assert_eq!(printed(text, backend), expected, "{backend:?}, with {integer} for i32");
    }
}

fn generate(dice: &mut Dice) -> String {
    let mut p = Program::new(dice);
    let shape = p.shape(1..4);
    match p.dice.below(4) {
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
            let value = p.vector(&shape);
            p.line(format_args!("vector.print {value} : {}", vectors::vector(&shape)));
            let value = if p.dice.flip() { p.contract(&[]) } else { p.part(&[]) };
            p.line(format_args!("vector.print {value} : i32"));
        }
    }
    let text = p.text();
    dice.show(&text);
    text
}

fn random_options(set: &str, dice: &mut Dice) -> Attributes {
    let strategies: &[&str] = match set {
        "vector.lower_contraction" => &["outerproduct", "dot", "parallelarith"],
        "vector.lower_multi_reduction" => &["innerparallel", "innerreduction"],
        "vector.lower_transpose" => &["eltwise", "shuffle_1d"],
        _ => &[],
    };
    let mut options = Attributes::default();
    if let Some(strategy) = dice.try_pick(strategies) {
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
