//! Any schedule gives the right result or an error.

mod kernels;
mod settings;

use std::collections::BTreeSet;

use veclift::schedule::{Handle, Schedule, Structured};
use veclift::{Backend, Jit, Program, Result, Tensor};
use veclift_dice::{Dice, for_each_seed};

use crate::support::{BACKENDS, numbers};

const CASES: usize = 100;

#[test]
fn random_schedules_keep_the_result() {
    let cases = for_each_seed(CASES, check);
    if cases.len() >= CASES {
        let made = BTreeSet::from_iter(cases.concat());
        assert_eq!(made, BTreeSet::from(TRACES), "every kind of step applies somewhere");
    }
}

/// Returns the [`TRACES`] that the schedule has left.
pub fn check(dice: &mut Dice) -> Vec<&'static str> {
    let kernel = kernels::random(dice);
    let schedule = random_schedule(dice, &kernel.loops);
    dice.show(format_args!("{}{schedule}", kernel.text));
    let compile = |backend| Jit::new().backend(backend).compile(&kernel.text).unwrap();
    let expected = run(&compile(Backend::Interp), &kernel.inputs).unwrap();
    for backend in BACKENDS {
        match run(&compile(backend).schedule(&schedule).unwrap(), &kernel.inputs) {
            Ok(found) => assert_eq!(found, expected, "on {backend:?}"),
            Err(error) if error.to_string().contains("the schedule's vector size") => {}
            Err(error) => panic!("on {backend:?}: {error}"),
        }
    }
    let scheduled = compile(Backend::Interp).schedule(&schedule).unwrap();
    let text = scheduled.run_passes(&["transform"]).unwrap().to_string();
    TRACES.into_iter().filter(|trace| text.contains(trace)).collect()
}

/// What shows in the program that a kind of step was not merely skipped.
const TRACES: [&str; 8] = [
    "scf.for ",
    "scf.forall",
    "tensor.pad",
    "linalg.pack",
    "linalg.fill",
    "memref.subview",
    "vector.create_mask",
    "vector.transfer_write",
];

fn run(program: &Program, inputs: &[Tensor]) -> Result<Vec<f64>> {
    let results: Vec<Tensor> =
        program.function("f")?.call(inputs.iter().map(Tensor::view).collect::<Vec<_>>())?;
    Ok(numbers(&results[0]))
}

fn random_schedule(dice: &mut Dice, loops: &[usize]) -> Schedule {
    let mut schedule = Schedule::new();
    for _ in 0..dice.between(1, 3) {
        schedule.attempt(|s| {
            let (all, position) = (s.all_structured(), dice.below(loops.len()));
            let mut op = s.nth(&all, position as u16);
            for _ in 0..dice.between(1, 3) {
                op = random_step(dice, s, op, loops[position]);
            }
            match dice.below(5) {
                0 => s.vectorize(op),
                1 => s.vectorize_masked(
                    op,
                    &(0..loops[position]).map(|_| dice.between(4, 5)).collect::<Vec<_>>(),
                ),
                _ => {}
            }
        });
        schedule.attempt(|s| random_cleanup(dice, s));
    }
    schedule
}

fn random_step(
    dice: &mut Dice,
    s: &mut Schedule,
    op: Handle<Structured>,
    loops: usize,
) -> Handle<Structured> {
    let sizes: [usize; 4] = std::array::from_fn(|dim| if dim < loops { dice.below(5) } else { 0 });
    let mut order: Vec<usize> = (0..loops).collect();
    dice.shuffle(&mut order);
    match dice.below(11) {
        0 | 1 => s.tile_in_order(op, sizes, &order).0,
        2 => s.tile_and_fuse(op, sizes).0,
        3 => s.interchange(op, &order),
        4 => s.pack(op, &sizes[..loops]),
        5 => s.tile_reduction(op, &sizes).0,
        6 => s.split_reduction(op, dice.between(1, 3)).0,
        7 => s.collapse(op, &[&order[..loops.min(2)]]),
        8 => {
            let producer = s.producer(&op, dice.below(3));
            let (tile, forall) = s.tile_parallel(op, &sizes[..dice.between(1, 2)]);
            if sizes[0] > 0 && dice.flip() {
                s.attempt(|s| _ = s.fuse_into(producer, &forall));
            }
            tile
        }
        _ => {
            let (tile, _) = s.tile(op, sizes);
            let operand = dice.pick(&[0, 1]);
            let (padded, _) = s.pad(tile, &order[..dice.between(0, loops)], &[operand]);
            let pad = s.producer(&padded, operand.into()).cast();
            s.hoist_pad(pad, dice.below(3), if dice.flip() { &[1, 0] } else { &[] });
            padded
        }
    }
}

fn random_cleanup(dice: &mut Dice, s: &mut Schedule) {
    let (function, loops) = (s.function("f"), s.find("scf.for"));
    let chosen = s.nth(&loops, dice.pick(&[0, 1, 2])).cast();
    match dice.below(8) {
        0 => _ = s.peel(chosen),
        1 => s.unroll(chosen, dice.between(1, 4)),
        2 => s.canonicalize(&function),
        3 => s.hoist(&function),
        4 => _ = s.vectorize_all(function),
        5 => _ = s.bufferize(function),
        _ => {}
    }
}

fn applied(schedule: &Schedule) -> veclift::Result<veclift::Kernel> {
    veclift::Jit::new().compile("func.func @f() { return }")?.schedule(schedule)?.function("f")
}

#[test]
fn a_handle_serves_its_own_schedule_and_later_clones() {
    let (mut own, mut other) = (Schedule::new(), Schedule::new());
    let (function, _) = (own.function("f"), other.function("f"));
    let mut clone = own.clone();
    [&mut own, &mut clone, &mut other].into_iter().for_each(|each| each.canonicalize(&function));
    assert!(applied(&own).is_ok() && applied(&clone).is_ok());
    assert!(applied(&other).unwrap_err().message().contains("another_schedule"));
}

#[test]
fn the_name_of_a_set_of_patterns_is_not_read_as_text() {
    let with = |set| {
        let mut schedule = Schedule::new();
        let function = schedule.function("f");
        schedule.apply_patterns(&function, &[set]);
        applied(&schedule)
    };
    with("vector.lower_contraction").unwrap();
    for set in ["unheard_of", "canonicalization transform.apply_patterns.canonicalization", "\"}"] {
        let error = with(set).unwrap_err();
        assert!(error.message().contains("expected only sets of patterns"), "{error}");
    }
}
