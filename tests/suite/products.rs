//! Sums of products of narrow integers are exact, for every mix of signs and with zero points.

use std::fmt::Write;

use veclift::Jit;
use veclift_dice::{Dice, for_each_seed};

use crate::random::{Case, Input, Number, Side};

/// The indices of both factors and of the result. `x` stands for `h + r`, and `y` for `w + s`.
const LAYOUTS: [[&str; 3]; 10] = [
    ["mk", "kn", "mn"],
    ["mk", "kn", "mn"],
    ["mk", "nk", "mn"],
    ["km", "kn", "nm"],
    ["hmk", "hkn", "hmn"],
    ["xyc", "rscn", "hwn"],
    ["cxy", "ncrs", "nhw"],
    ["mk", "k", "m"],
    ["hk", "hk", "h"],
    ["k", "k", ""],
];

#[test]
fn products_of_narrow_integers() {
    for_each_seed(30, |dice| {
        let case = Product::new(dice).case(dice);
        dice.show(&case);
        let jit = Jit::new().threads(dice.between(1, 2));
        let side = dice.pick(&[Side::End, Side::Start]);
        case.check(&jit, side).unwrap_or_else(|why| panic!("{why}"));
    });
}

struct Product {
    layout: [&'static str; 3],
    /// Each loop's name and extent, and whether types spell that.
    loops: Vec<(char, usize, bool)>,
    has_constant_weights: bool,
}

impl Product {
    fn new(dice: &mut Dice) -> Self {
        let layout = dice.pick(&LAYOUTS);
        let has_constant_weights = dice.one_in(4);
        let is_dynamic = dice.flip();
        let is_convolution = layout[0].contains('x');
        let mut loops = Vec::new();
        for name in "hwmnrsck".chars().filter(|&name| layout.concat().contains(name)) {
            let most = match name {
                'k' if !layout[2].contains('n') => 600,
                'k' => 140,
                'n' if !is_convolution => 70,
                'm' | 'n' | 'c' => 9,
                _ => 3,
            };
            let is_static = !is_dynamic || has_constant_weights && layout[1].contains(name);
            loops.push((name, dice.between(1, most), is_static));
        }
        Self { layout, loops, has_constant_weights }
    }

    fn size(&self, index: char) -> (usize, bool) {
        if let Some(&(_, extent, is_static)) = self.loops.iter().find(|each| each.0 == index) {
            return (extent, is_static);
        }
        let [places, taps] =
            if index == 'x' { ['h', 'r'] } else { ['w', 's'] }.map(|i| self.size(i));
        (places.0 + taps.0 - 1, places.1 && taps.1)
    }

    fn input(&self, dice: &mut Dice, indices: &str, number: Number) -> (Input, String) {
        let shape: Vec<_> = indices.chars().map(|index| self.size(index).0).collect();
        let spell = |index| match self.size(index) {
            (size, true) => format!("{size}x"),
            _ => "?x".into(),
        };
        let sizes: String = indices.chars().map(spell).collect();
        let mut input =
            Input::random(number, &shape, Input::row_major(&shape), 1 << 31, dice.bits());
        if dice.one_in(4) {
            // The extremes of both signs, where a saturating instruction would fail.
            let top_bit = 1 << (8 * number.element.size() - 1);
            input.values.fill(dice.pick(&[top_bit, top_bit - 1, -1]));
        }
        (input, format!("tensor<{sizes}{}>", number.name))
    }

    fn case(&self, dice: &mut Dice) -> Case {
        let numbers = [(); 2].map(|()| if dice.one_in(6) { Number::I16 } else { Number::I8 });
        let (left, left_type) = self.input(dice, self.layout[0], numbers[0]);
        let (right, right_type) = self.input(dice, self.layout[1], numbers[1]);
        let (sums, sums_type) = self.input(dice, self.layout[2], Number::I32);
        let (zero_point, _) = self.input(dice, "", Number::I32);

        let (mut weights, mut constant) = ("%b", String::new());
        if self.has_constant_weights {
            let size = right.number.element.size();
            let bytes =
                right.values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(size));
            let digits: String = bytes.map(|byte| format!("{byte:02X}")).collect();
            constant = format!("%w = arith.constant dense<\"0x{digits}\"> : {right_type}");
            weights = "%w";
        }
        let mut factors = String::new();
        for (side, Number { name, .. }) in numbers.iter().enumerate() {
            let cast = dice.pick(&["extsi", "extui"]);
            let shift = dice.pick(&["%none", "%none", "%none", "%none", "%fixed", "%given"]);
            writeln!(factors, "%e{side} = arith.{cast} %x{side} : {name} to i32").unwrap();
            writeln!(factors, "%f{side} = arith.subi %e{side}, {shift} : i32").unwrap();
        }
        let dims: Vec<_> = self.loops.iter().map(|each| each.0.to_string()).collect();
        let map = |indices: &str| {
            let results: Vec<_> = indices.chars().map(String::from).collect();
            let results = results.join(", ").replace('x', "h + r").replace('y', "w + s");
            format!("affine_map<({}) -> ({results})>", dims.join(", "))
        };
        let maps = [self.layout[0], self.layout[1], "", self.layout[2]].map(map).join(", ");
        let kind = |dim| if self.layout[2].contains(dim) { "parallel" } else { "reduction" };
        let kinds: Vec<_> = self.loops.iter().map(|each| kind(each.0)).collect();
        let [x0, x1] = numbers.map(|number| number.name);
        let text = format!(
            "func.func @kernel(%a: {left_type}, %b: {right_type}, %z: tensor<i32>, %c: {sums_type})
               -> {sums_type} {{
             {constant}
             %none = arith.constant 0 : i32
             %fixed = arith.constant 131 : i32
             %r = linalg.generic {{indexing_maps = [{maps}], iterator_types = {kinds:?}}}
               ins(%a, {weights}, %z : {left_type}, {right_type}, tensor<i32>) outs(%c : {sums_type}) {{
             ^bb0(%x0: {x0}, %x1: {x1}, %given: i32, %sum: i32):
               {factors}
               %product = arith.muli %f0, %f1 : i32
               %new = arith.addi %sum, %product : i32
               linalg.yield %new : i32
             }} -> {sums_type}
             return %r : {sums_type}
            }}"
        );
        // The passes before the schedule have tests of their own.
        let (inputs, points) = (vec![left, right, zero_point, sums], usize::MAX);
        Case { text, inputs, schedule: None, tolerance: 0.0, points }
    }
}
