//! Proofs about random index computations, checked on samples that include the ends of the range.

use rustc_hash::FxHashMap;
use veclift_dice::{Dice, for_each_seed};
use veclift_ir::dialect::IntPredicate;
use veclift_ir::dialect::arith::ArithOp::{self, *};
use veclift_ir::dialect::{func, scf};
use veclift_ir::*;

use super::Indices;

const OPS: &[ArithOp] = &[
    AddI, AddI, SubI, SubI, MulI, DivSI, DivUI, CeilDivSI, CeilDivUI, FloorDivSI, RemSI, RemUI,
    AndI, OrI, XorI, ShLI, ShRSI, ShRUI, MinSI, MinUI, MaxSI, MaxUI,
];

fn number(dice: &mut Dice) -> i64 {
    let centres = [0, 0, 0, 0, 4, 16, 128, 1 << 31, 1 << 62, i64::MAX, i64::MIN];
    centres[dice.below(centres.len())].wrapping_add(dice.integer(-3..=4))
}

/// A function that nests ever deeper, and the indices that its innermost block sees.
fn program(dice: &mut Dice) -> (Module, OpId, Vec<Value>) {
    let mut module = Module::new();
    let mut rewriter = Rewriter::new(&mut module);
    let rw = &mut rewriter;
    let function = rw.create(func::Func::new("f", FunctionType::default()), &[]);
    let body = rw.add_region(function, &[Type::INDEX, Type::INDEX]);
    let mut values = rw.at_end(body).arguments(body).to_vec();
    for _ in 0..dice.between(2, 8) {
        let mut operand = |rw: &mut Rewriter, constant_odds| match dice.below(4) < constant_odds {
            true => rw.index(number(dice)),
            false => values[dice.below(values.len())],
        };
        let (a, b, c) = (operand(rw, 1), operand(rw, 2), operand(rw, 4));
        let compare = |rw: &mut Rewriter, at| rw.compare(IntPredicate::ALL[at], a, b);
        match dice.below(13) {
            0..2 => {
                let step = rw.index(dice.integer(1..=4));
                let fields = scf::For {
                    lower: a,
                    upper: b,
                    step,
                    inits: Values::new(),
                    unsigned: dice.below(8) == 0,
                };
                let op = rw.create(fields, &[]);
                let block = rw.add_region(op, &[Type::INDEX]);
                values.push(rw.at_end(block).arguments(block)[0]);
            }
            2..4 => {
                let condition = compare(rw, dice.below(10));
                let op = rw.create(scf::If { condition }, &[]);
                let sides = [rw.add_region(op, &[]), rw.add_region(op, &[])];
                rw.at_end(sides[dice.below(2)]);
            }
            4 => {
                let narrow = Scalar::int([1, 8, 32][dice.below(3)]);
                let args = [a, b].map(|value| rw.cast(IndexCast, value, narrow));
                let result = rw.arith(OPS[dice.below(OPS.len())], &args);
                values.push(rw.cast(
                    [IndexCast, IndexCastUI][dice.below(2)],
                    result,
                    Scalar::Index,
                ));
            }
            5 | 6 => {
                let condition = compare(rw, dice.below(10));
                let sides = [(); 2].map(|()| dice.pick(&[a, b, c, values[values.len() - 1]]));
                values.push(rw.select(condition, sides[0], sides[1]));
            }
            _ => values.push(rw.arith(OPS[dice.below(OPS.len())], &[a, b])),
        }
    }
    let end = rw.create(func::Return { values: Values::new() }, &[]);
    drop(rewriter);
    (module, end, values)
}

/// The values on one way to `end`, if the random choices lead there and nothing is poison.
fn sample(module: &Module, end: OpId, dice: &mut Dice) -> Option<FxHashMap<Value, Number>> {
    let mut known = FxHashMap::<Value, Number>::default();
    for op in module.nested(module.root()) {
        let args: Vec<Number> = module.operands(op).iter().map(|value| known[value]).collect();
        match module.op(op) {
            Op::Func(_) => {
                let arguments = module.arguments(module.body(op)).iter();
                known.extend(arguments.map(|&argument| (argument, Number::index(number(dice)))));
            }
            Op::Constant(_) => {
                _ = known.insert(module.result(op), module.constant(module.result(op))?)
            }
            Op::Arith(arith) => {
                let (result, is_shift) =
                    (module.result(op), matches!(arith.op, ShLI | ShRSI | ShRUI));
                dialect::require(!is_shift || args[1].bits() < args[1].ty().bits().into())?;
                known.insert(result, eval::apply(arith.op, &args, module.scalar(result))?);
            }
            Op::If(_) => {
                let taken = module.entry_block(op, usize::from(args[0].bits() == 0))?;
                module.ancestor_in(taken, end)?;
            }
            Op::For(fields) => {
                let widen = |n: Number| {
                    if fields.unsigned { n.bits().into() } else { i128::from(n.signed()) }
                };
                let [lower, upper, step] = [0, 1, 2].map(|at| widen(args[at]));
                let last = Some(upper - lower - 1).filter(|&span| span >= 0)? / step;
                let trip = [0, last, i128::from(dice.bits()) % (last + 1)][dice.below(3)];
                known.insert(
                    module.arguments(module.body(op))[0],
                    Number::index((lower + trip * step) as i64),
                );
            }
            _ => {}
        }
    }
    Some(known)
}

#[test]
fn what_is_proved_holds_although_arithmetic_wraps() {
    let proofs = for_each_seed(1500, |dice| {
        let mut proofs = 0;
        let (mut module, end, values) = program(dice);
        let mut indices = Indices::default();
        let mut rw = Rewriter::new(&mut module);
        let rebuild = |&value: &Value| {
            let form = indices.wrapped(&rw, value);
            let built = indices.build(rw.before(end), &form);
            rw.index(built)
        };
        let rebuilt: Vec<Value> = values.iter().map(rebuild).collect();
        drop(rw);
        let samples: Vec<_> = (0..24).filter_map(|_| sample(&module, end, dice)).collect();
        for (&a, built) in values.iter().zip(&rebuilt) {
            assert!(samples.iter().all(|known| known[&a] == known[built]), "{a} differs");
            for &b in &values {
                let (slack, factor) = (dice.integer(-2..=2), dice.integer(-2..=2));
                let form = indices.of(&module, a).plus(factor, &indices.of(&module, b)) + slack;
                let holds = |known: &FxHashMap<Value, Number>| {
                    let [a, b] = [a, b].map(|value| i128::from(known[&value].signed()));
                    a + i128::from(factor) * b + i128::from(slack) >= 0
                };
                if indices.proves(&module, end, &form) {
                    assert!(samples.iter().all(holds), "{a} + {factor} * {b} + {slack} < 0");
                    proofs += usize::from(!samples.is_empty());
                }
            }
        }
        proofs
    });
    let total: usize = proofs.iter().sum();
    assert!(total > proofs.len() || proofs.len() < 100, "only {total} proofs");
}

#[test]
fn the_accesses_of_tiled_loops_are_proved_in_bounds() {
    let module = parse(
        "func.func @f(%m: memref<?xf32>) {
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %c8 = arith.constant 8 : index
           %n = memref.dim %m, %c0 : memref<?xf32>
           %rest = arith.remsi %n, %c8 : index
           %whole = arith.subi %n, %rest : index
           scf.for %i = %c0 to %whole step %c8 {
             %v = vector.load %m[%i] : memref<?xf32>, vector<8xf32>
           }
           scf.for %i = %c0 to %n step %c8 {
             %size = affine.min affine_map<(i)[n] -> (8, n - i)>(%i)[%n]
             scf.for %j = %c0 to %size step %c1 {
               %at = arith.addi %i, %j : index
               %v = vector.load %m[%at] : memref<?xf32>, vector<1xf32>
             }
           }
           return
         }",
    )
    .unwrap();
    let mut indices = Indices::default();
    let loads = module.nested_of::<dialect::vector::Load>(module.root());
    assert_eq!(loads.len(), 2);
    for load in loads {
        let (&[base, index], lanes) =
            (module.operands(load), module.ty(module.result(load)).shape()[0])
        else {
            panic!("a load with one index");
        };
        let size = indices.size(&module, base, 0);
        assert!(indices.proves_within(&module, load, index, &lanes.into(), &size));
        assert!(!indices.proves_within(&module, load, index, &(lanes + 1).into(), &size));
    }
}
