//! Contractions whose operands have their dimensions in any order, against the interpreter.

use veclift::Jit;
use veclift_dice::{Dice, for_each_seed};

use crate::random::{Case, Input, Number, Side};

/// The loops that only the left factor has, only the right one, both, and every operand.
const ROLES: [[&str; 4]; 5] = [
    ["abd", "m", "k", ""],
    ["abd", "m", "k", ""],
    ["ab", "mn", "kl", ""],
    ["ab", "mn", "k", ""],
    ["ab", "m", "k", "h"],
];

/// The interpreter takes a moment for this many points.
const MOST_POINTS: usize = 30_000;

#[test]
fn permuted_contractions() {
    for_each_seed(24, |dice| {
        let case = contraction(dice);
        dice.show(&case);
        let jit = Jit::new().threads(dice.between(1, 2));
        let side = dice.pick(&[Side::End, Side::Start]);
        case.check(&jit, side).unwrap_or_else(|why| panic!("{why}"));
    });
}

fn contraction(dice: &mut Dice) -> Case {
    let [left, right, depth, batch] = dice.pick(&ROLES);
    let mut loops: Vec<_> = [left, right, batch, depth]
        .concat()
        .chars()
        .map(|name| (name, dice.between(2, 21)))
        .collect();
    let points = |loops: &[(char, usize)]| loops.iter().map(|each| each.1).product::<usize>();
    while points(&loops) > MOST_POINTS {
        let position = dice.below(loops.len());
        loops[position].1 = loops[position].1.div_ceil(2);
    }
    let number = dice.pick(&[Number::F32, Number::F32, Number::F64, Number::I32]);
    let element = number.name;
    let is_dynamic = dice.one_in(4);
    let dims = join(loops.iter().map(|each| each.0));

    let (mut inputs, mut types, mut maps) = (Vec::new(), Vec::new(), Vec::new());
    for roles in [[left, depth, batch], [right, depth, batch], [batch, right, left]] {
        let mut indices: Vec<_> = roles.concat().chars().collect();
        // An output often keeps one factor's loops together, which lets the lanes span them.
        if inputs.len() < 2 || dice.flip() {
            for last in 1..indices.len() {
                indices.swap(dice.below(last + 1), last);
            }
        }
        let extent = |index: &char| loops.iter().find(|each| each.0 == *index).unwrap().1;
        let shape: Vec<_> = indices.iter().map(extent).collect();
        let spell = |size: &usize| if is_dynamic { "?x".into() } else { format!("{size}x") };
        types.push(format!("tensor<{}{element}>", shape.iter().map(spell).collect::<String>()));
        maps.push(format!("affine_map<({dims}) -> ({})>", join(indices.into_iter())));
        inputs.push(Input::random(number, &shape, Input::row_major(&shape), 7, dice.bits()));
    }
    let kind = |name| if depth.contains(name) { "reduction" } else { "parallel" };
    let kinds: Vec<_> = loops.iter().map(|each| kind(each.0)).collect();
    let suffix = if element == "i32" { 'i' } else { 'f' };
    let [a, b, c] = &types[..] else { unreachable!("three operands") };
    let maps = maps.join(", ");
    let text = format!(
        "func.func @kernel(%a: {a}, %b: {b}, %c: {c}) -> {c} {{
         %r = linalg.generic {{indexing_maps = [{maps}], iterator_types = {kinds:?}}}
           ins(%a, %b : {a}, {b}) outs(%c : {c}) {{
         ^bb0(%x: {element}, %y: {element}, %sum: {element}):
           %product = arith.mul{suffix} %x, %y : {element}
           %new = arith.add{suffix} %sum, %product : {element}
           linalg.yield %new : {element}
         }} -> {c}
         return %r : {c}
        }}"
    );
    // The passes before the schedule have tests of their own.
    Case { text, inputs, schedule: None, tolerance: 0.0, points: usize::MAX }
}

fn join(names: impl Iterator<Item = char>) -> String {
    names.map(String::from).collect::<Vec<_>>().join(", ")
}
