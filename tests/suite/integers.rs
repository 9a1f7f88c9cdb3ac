//! Random integer expressions give the interpreter's bits, however narrowly they are computed.

use std::fmt::Write;

use veclift::{Backend, Jit};
use veclift_dice::{Dice, for_each_seed};

use crate::random::{Case, Input, Number, Side};

const STORED: [(Number, u32); 4] =
    [(Number::I8, 8), (Number::I16, 16), (Number::I32, 32), (Number::I64, 64)];

#[test]
fn random_integer_expressions() {
    for_each_seed(60, |dice| check(generate(dice), dice));
}

#[test]
fn random_sums_of_narrow_integers() {
    for_each_seed(16, |dice| check(integer_sums(dice), dice));
}

#[test]
fn random_products_with_narrow_weights() {
    for_each_seed(8, |dice| check(weighted_sums(dice), dice));
}

fn check(case: Case, dice: &mut Dice) {
    dice.show(&case);
    let expected = case.reference().unwrap();
    for backend in [Backend::Auto, Backend::Cranelift] {
        let kernel = Jit::new().backend(backend).compile(&case.text).unwrap().function("kernel");
        let checked = case.check_kernel(&kernel.unwrap(), Side::End, &expected);
        checked.unwrap_or_else(|why| panic!("on {backend:?}: {why}"));
    }
}

fn integer_sums(dice: &mut Dice) -> Case {
    let stored = [(); 2].map(|()| dice.pick(&[STORED[0], STORED[0], STORED[1]]));
    let (sum, bits) = dice.pick(&[STORED[2], STORED[2], STORED[2], STORED[3]]);
    let mut body = Body::new(dice, (sum.name, bits), 8);
    let [x, y] = [("%x", stored[0]), ("%y", stored[1])].map(|(name, (number, from))| {
        let is_signed = body.dice.flip();
        body.cast(name, (number.name, from), (sum.name, bits), is_signed)
    });
    let difference = body.arith("subi", &x, &y);
    let term = match body.dice.below(7) {
        0 => x,
        1 => body.line(format!("math.absi {difference} : {}", sum.name)),
        2 => body.arith("muli", &difference, &difference),
        3 => {
            let [one, zero] = [1, 0].map(|number| body.constant(number));
            body.select("sle", [&x, &y, &one, &zero])
        }
        4 => {
            let edge = body.edge();
            let edge = body.constant(edge);
            let shifted = body.arith("subi", &y, &edge);
            body.arith("muli", &x, &shifted)
        }
        _ => body.arith("muli", &x, &y),
    };
    let text = format!("{}    %t = arith.addi %o, {term} : {}\n", body.text, sum.name);
    let rows = dice.pick(&[1, 1, 2]);
    product(dice, stored.map(|(number, _)| number), sum, rows, &text)
}

/// All numbers are whole and small, so every order of a sum gives the same.
fn weighted_sums(dice: &mut Dice) -> Case {
    let sum = dice.pick(&[Number::F32, Number::F32, Number::F64]);
    let mut body = Body::new(dice, ("i8", 8), 8);
    let mut weight = String::from("%y");
    for (op, choices) in [("shrui", [4, 4, 2]), ("andi", [15, 15, 7]), ("subi", [8, 1, -120])] {
        if !body.dice.one_in(3) {
            let number = body.dice.pick(&choices);
            let number = body.constant(number);
            weight = body.arith(op, &weight, &number);
        }
    }
    let (ty, sign) = (sum.name, body.dice.pick(&['s', 'u']));
    let offset = body.dice.pick(&["0.0", "8.0"]);
    let text = format!(
        "{}    %w = arith.{sign}itofp {weight} : i8 to {ty}
    %z = arith.constant {offset} : {ty}
    %v = arith.subf %w, %z : {ty}
    %p = arith.mulf %x, %v : {ty}
    %t = arith.addf %o, %p : {ty}
",
        body.text
    );
    let rows = dice.pick(&[1, 2, 3, 8, 11]);
    product(dice, [sum, Number::I8], sum, rows, &text)
}

/// Sums along the rows of two matrices, with a `body` that makes `%t` of `%x`, `%y` and `%o`.
fn product(dice: &mut Dice, stored: [Number; 2], sum: Number, rows: usize, body: &str) -> Case {
    let (columns, depth) = (dice.pick(&[1, 9, 13]), dice.pick(&[16, 64, 75, 160]));
    let size = if dice.one_in(3) { "?".into() } else { depth.to_string() };
    let [x, y, o] = [stored[0], stored[1], sum].map(|number| number.name);
    let (ta, tb) = (format!("tensor<{rows}x{size}x{x}>"), format!("tensor<{columns}x{size}x{y}>"));
    let to = format!("tensor<{rows}x{columns}x{o}>");
    let text = format!(
        "func.func @kernel(%a: {ta}, %b: {tb}, %c: {to}) -> {to} {{
  %r = linalg.generic {{
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>,
                       affine_map<(i, j, k) -> (i, j)>],
      iterator_types = [\"parallel\", \"parallel\", \"reduction\"]}}
      ins(%a, %b : {ta}, {tb}) outs(%c : {to}) {{
  ^bb0(%x: {x}, %y: {y}, %o: {o}):
{body}    linalg.yield %t : {o}
  }} -> {to}
  return %r : {to}
}}
"
    );
    let shapes = [[rows, depth], [columns, depth], [rows, columns]];
    let mut inputs = Vec::new();
    for (number, shape) in [stored[0], stored[1], sum].into_iter().zip(shapes) {
        let mut input = Input::random(number, &shape, Input::row_major(&shape), 9, dice.bits());
        if !number.is_float() {
            input.values.fill_with(|| element(dice, 8 * number.element.size() as u32));
        }
        inputs.push(input);
    }
    Case { text, inputs, schedule: None, tolerance: 0.0, points: rows * columns * depth }
}

/// Three inputs and a scalar go through one body, to one output.
fn generate(dice: &mut Dice) -> Case {
    let length = dice.pick(&[65, 131, 256, 300]);
    let size = if dice.flip() { length.to_string() } else { "?".into() };
    let usual = dice.pick(&[0, 0, 0, 1, 1, 2]);
    let stored = [(); 5].map(|()| STORED[if dice.one_in(4) { dice.below(4) } else { usual }]);
    let [a, b, c, scalar, out] = stored.map(|(number, _)| number.name);
    let wide = dice.pick(&[("i16", 16), ("i24", 24), ("i32", 32), ("i32", 32), ("i64", 64)]);
    let (ty, bits) = if dice.one_in(8) { ("index", 64) } else { wide };

    let is_signed = dice.flip();
    let narrow = stored[4].1.min(32);
    let mut body = Body::new(dice, (ty, bits), narrow);
    for (name, (number, bits)) in ["%x", "%y", "%z", "%s"].into_iter().zip(stored) {
        let is_signed = is_signed != body.dice.one_in(6);
        let leaf = body.cast(name, (number.name, bits), (ty, body.bits), is_signed);
        body.leaves.push(leaf);
    }
    let depth = body.dice.between(1, 3);
    let root = body.expression(depth);
    let result = body.cast(&root, (ty, bits), (out, stored[4].1), is_signed);
    let body = body.text;

    let [ta, tb, tc, to] = [a, b, c, out].map(|element| format!("tensor<{size}x{element}>"));
    let sizes = if size == "?" { "%n" } else { "" };
    let text = format!(
        "#i = affine_map<(i) -> (i)>
func.func @kernel(%a: {ta}, %b: {tb}, %c: {tc}, %s: {scalar}) -> {to} {{
  %c0 = arith.constant 0 : index
  %n = tensor.dim %a, %c0 : {ta}
  %e = tensor.empty({sizes}) : {to}
  %r = linalg.generic {{indexing_maps = [#i, #i, #i, #i], iterator_types = [\"parallel\"]}}
      ins(%a, %b, %c : {ta}, {tb}, {tc}) outs(%e : {to}) {{
  ^bb0(%x: {a}, %y: {b}, %z: {c}, %o: {out}):
{body}    linalg.yield {result} : {out}
  }} -> {to}
  return %r : {to}
}}
"
    );
    let mut inputs = Vec::new();
    for (position, &(number, bits)) in stored[..4].iter().enumerate() {
        let shape = if position < 3 { vec![length] } else { vec![] };
        let values = (0..shape.iter().product()).map(|_| element(dice, bits)).collect();
        inputs.push(Input { number, strides: Input::row_major(&shape), shape, values });
    }
    Case { text, inputs, schedule: None, tolerance: 0.0, points: length }
}

fn element(dice: &mut Dice, bits: u32) -> i64 {
    match dice.below(4) {
        0 => dice.integer(-2..=2),
        1 => (1_i64 << (bits - 1)).wrapping_add(dice.integer(-1..=1)),
        _ => dice.bits() as i64,
    }
}

/// Scalar ops on one type.
struct Body<'a> {
    dice: &'a mut Dice,
    text: String,
    count: usize,
    /// The extended operands, and whatever has been computed.
    leaves: Vec<String>,
    ty: &'static str,
    bits: u32,
    /// The width that clamps tend to aim for.
    narrow: u32,
}

impl<'a> Body<'a> {
    fn new(dice: &'a mut Dice, (ty, bits): (&'static str, u32), narrow: u32) -> Self {
        Body { dice, text: String::new(), count: 0, leaves: Vec::new(), ty, bits, narrow }
    }

    fn expression(&mut self, depth: usize) -> String {
        if depth == 0 {
            return self.leaf();
        }
        let value = match self.dice.below(13) {
            0..=2 => self.binary(depth),
            3..=4 => self.clamp(depth),
            5 => self.division(depth),
            6 => self.shift(depth),
            7 => self.average(depth),
            8 => self.scaled_product(depth),
            9 => self.selection(depth),
            10 => self.round_trip(depth),
            11 => self.blend(depth),
            _ => self.unary(depth),
        };
        self.leaves.push(value.clone());
        value
    }

    fn operand(&mut self, depth: usize) -> String {
        let depth = if self.dice.flip() { depth - 1 } else { 0 };
        self.expression(depth)
    }

    fn leaf(&mut self) -> String {
        match self.dice.below(12) {
            0 => {
                let position = self.line("linalg.index 0 : index".into());
                self.cast(&position, ("index", 64), (self.ty, self.bits), true)
            }
            1 => {
                let number = self.edge();
                self.constant(number)
            }
            _ => self.dice.pick(&self.leaves),
        }
    }

    fn binary(&mut self, depth: usize) -> String {
        let ops =
            ["addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui"];
        let op = self.dice.pick(&ops);
        self.of_two(op, depth)
    }

    fn clamp(&mut self, depth: usize) -> String {
        let mut value = match self.dice.below(4) {
            0 => self.of_two("addi", depth),
            1 => self.of_two("subi", depth),
            2 => self.scaled_product(depth),
            _ => self.expression(depth - 1),
        };
        let tested = value.clone();
        let least = if self.dice.flip() { -1 << (self.narrow - 1) } else { 0 };
        let mut sides = [("max", "lt", least), ("min", "gt", least + (1 << self.narrow) - 1)];
        self.dice.shuffle(&mut sides);
        for (op, predicate, limit) in sides {
            let limit = if self.dice.one_in(6) { self.edge() } else { limit };
            let limit = self.constant(limit);
            let sign = if self.dice.one_in(6) { 'u' } else { 's' };
            value = match self.dice.below(6) {
                0 => value,
                1 => self.select(&format!("{sign}{predicate}"), [&tested, &limit, &limit, &value]),
                _ => self.arith(&format!("{op}{sign}i"), &value, &limit),
            };
        }
        value
    }

    fn division(&mut self, depth: usize) -> String {
        let ops = ["divsi", "divui", "remsi", "remui", "floordivsi", "ceildivsi", "ceildivui"];
        let (op, dividend) = (self.dice.pick(&ops), self.expression(depth - 1));
        let divisor = match self.dice.below(4) {
            0 => {
                let (any, one) = (self.operand(depth), self.constant(1));
                self.arith("maxsi", &any, &one)
            }
            1 => {
                let number = self.dice.integer(2..=32767);
                self.constant(number)
            }
            _ => {
                let number = self.dice.pick(&[2, 3, 7, 9, 10, 14, 16, 127, 128, 255, -2, -7, -128]);
                self.constant(number)
            }
        };
        self.arith(op, &dividend, &divisor)
    }

    fn shift(&mut self, depth: usize) -> String {
        let (op, value) = (self.dice.pick(&["shli", "shrsi", "shrui"]), self.expression(depth - 1));
        let amount = if self.dice.one_in(3) {
            let most = self.dice.pick(&[3, 7, 15]);
            let (any, most) = (self.leaf(), self.constant(most));
            self.arith("andi", &any, &most)
        } else {
            let most = self.dice.pick(&[7, self.bits - 1]);
            let amount = self.dice.integer(0..=most.into());
            self.constant(amount)
        };
        self.arith(op, &value, &amount)
    }

    fn average(&mut self, depth: usize) -> String {
        let sum = self.of_two("addi", depth);
        self.shifted_right(&sum, 1)
    }

    fn blend(&mut self, depth: usize) -> String {
        let [x, y, weight] = [(); 3].map(|()| self.operand(depth));
        let whole = self.dice.pick(&[128, 255, 256]);
        let whole = self.constant(whole);
        let rest = self.arith("subi", &whole, &weight);
        let (first, second) = (self.arith("muli", &x, &weight), self.arith("muli", &rest, &y));
        let sum = self.arith("addi", &first, &second);
        self.arith("divui", &sum, &whole)
    }

    fn scaled_product(&mut self, depth: usize) -> String {
        let product = self.of_two("muli", depth);
        let shift = self.dice.pick(&[7, 8, 15, 15, 15, 16, 17, 31, 32, 35]);
        self.shifted_right(&product, shift.min(self.bits - 1))
    }

    fn shifted_right(&mut self, value: &str, shift: u32) -> String {
        let half = if self.dice.flip() { 1 << (shift - 1) } else { 0 };
        let (half, shift) = (self.constant(half), self.constant(shift.into()));
        let rounded = self.arith("addi", value, &half);
        let op = self.dice.pick(&["shrsi", "shrui"]);
        self.arith(op, &rounded, &shift)
    }

    fn selection(&mut self, depth: usize) -> String {
        let predicates = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
        let predicate = self.dice.pick(&predicates);
        let [a, b, yes, no] = [(); 4].map(|()| self.operand(depth));
        self.select(predicate, [&a, &b, &yes, &no])
    }

    /// Through a narrower integer, and perhaps through a float that holds it.
    fn round_trip(&mut self, depth: usize) -> String {
        let value = self.expression(depth - 1);
        let (wide, signed) = ((self.ty, self.bits), self.dice.flip());
        let through = self.dice.pick(&[("i1", 1), ("i4", 4), ("i8", 8), ("i16", 16)]);
        let mut value = self.cast(&value, wide, through, signed);
        if self.dice.flip() {
            let (sign, ty) = (if signed { 's' } else { 'u' }, through.0);
            let long = self.cast(&value, through, ("i64", 64), signed);
            let float = self.line(format!("arith.{sign}itofp {long} : i64 to f32"));
            value = self.line(format!("arith.fpto{sign}i {float} : f32 to {ty}"));
        }
        self.cast(&value, through, wide, signed)
    }

    fn unary(&mut self, depth: usize) -> String {
        let op = self.dice.pick(&["absi", "absi", "absi", "ctpop", "ctlz", "cttz"]);
        let value = if self.dice.flip() { self.of_two("subi", depth) } else { self.operand(depth) };
        self.line(format!("math.{op} {value} : {}", self.ty))
    }

    /// A number near the end of some width.
    fn edge(&mut self) -> i64 {
        let power = 1 << self.dice.pick(&[0, 4, 7, 8, 15, 16, 31]);
        power * self.dice.pick(&[1, 1, -1]) + self.dice.integer(-1..=1)
    }

    fn of_two(&mut self, op: &str, depth: usize) -> String {
        let [a, b] = [(); 2].map(|()| self.operand(depth));
        self.arith(op, &a, &b)
    }

    fn select(&mut self, predicate: &str, [a, b, yes, no]: [&str; 4]) -> String {
        let condition = self.line(format!("arith.cmpi {predicate}, {a}, {b} : {}", self.ty));
        self.line(format!("arith.select {condition}, {yes}, {no} : {}", self.ty))
    }

    fn arith(&mut self, op: &str, a: &str, b: &str) -> String {
        self.line(format!("arith.{op} {a}, {b} : {}", self.ty))
    }

    fn constant(&mut self, number: i64) -> String {
        let unused = 64 - self.bits;
        self.line(format!("arith.constant {} : {}", number << unused >> unused, self.ty))
    }

    fn cast(&mut self, value: &str, from: (&str, u32), to: (&str, u32), signed: bool) -> String {
        let op = match (from.0 == "index" || to.0 == "index", signed) {
            _ if from == to => return value.into(),
            (true, true) => "index_cast",
            (true, false) => "index_castui",
            _ if to.1 < from.1 => "trunci",
            (false, true) => "extsi",
            (false, false) => "extui",
        };
        self.line(format!("arith.{op} {value} : {} to {}", from.0, to.0))
    }

    fn line(&mut self, op: String) -> String {
        self.count += 1;
        writeln!(self.text, "    %{} = {op}", self.count).unwrap();
        format!("%{}", self.count)
    }
}
