//! Random bodies with branches, loops and computed reads agree with the interpreter.
//!
//! Each division, read and assertion is valid only where the conditions around it hold, so a lane
//! that ran it needlessly would fail a check or reach a table's inaccessible neighbour.

use std::fmt::Write;

use veclift::{Backend, Jit};
use veclift_dice::{Dice, for_each_seed};

use crate::random::{Case, Input, Number, Side};

#[test]
fn random_branches_loops_and_reads() {
    for_each_seed(24, |dice| {
        let case = Generator::new(dice, false).case();
        dice.show(&case);
        let jit = Jit::new().threads(dice.between(1, 2));
        case.check(&jit, dice.pick(&[Side::End, Side::Start])).unwrap();
    });
}

#[test]
fn a_live_lane_fails_its_check() {
    for_each_seed(24, |dice| {
        let case = Generator::new(dice, true).case();
        dice.show(&case);
        let Ok(expected) = case.reference() else {
            for backend in [Backend::Auto, Backend::Cranelift] {
                let program = Jit::new().backend(backend).compile(&case.text).unwrap();
                let error = case.call(&program.function("kernel").unwrap(), Side::End).unwrap_err();
                let messages = ["out of bounds", "by zero", "unlucky"];
                assert!(messages.iter().any(|text| error.message().contains(text)), "{error}");
            }
            return;
        };
        let kernel = Jit::new().compile(&case.text).unwrap().function("kernel").unwrap();
        case.check_kernel(&kernel, Side::End, &expected).unwrap();
    });
}

const MAX_DEPTH: usize = 3;

/// The elements of the inputs and of the tables lie within this distance of zero.
const BOUND: i64 = 40;

struct Table {
    ty: String,
    input: Input,
}

struct Generator<'d> {
    dice: &'d mut Dice,
    /// The integer type that the body computes in.
    number: Number,
    tables: Vec<Table>,
    /// Whether some conditions are slightly too generous.
    is_sloppy: bool,
    text: String,
    /// The values that the cursor sees.
    scope: Vec<String>,
    names: usize,
    depth: usize,
}

impl<'d> Generator<'d> {
    fn new(dice: &'d mut Dice, is_sloppy: bool) -> Self {
        let number = dice.pick(&[Number::I16, Number::I32, Number::I32, Number::I64]);
        let tables = vec![table(dice), table(dice)];
        let scope = ["%x", "%y", "%row", "%column", "%same"].map(String::from).into();
        Self { dice, number, tables, is_sloppy, text: String::new(), scope, names: 0, depth: 0 }
    }

    fn case(mut self) -> Case {
        let shape = [self.dice.between(1, 5), self.dice.pick(&[3, 16, 21, 70])];
        let int = self.number.name;
        let is_dynamic = self.dice.flip();
        let [rows, columns] = shape.map(|n| if is_dynamic { "?".into() } else { n.to_string() });
        let (out_shape, out_map, iterators) = match self.dice.below(4) {
            0 => (rows.clone(), "i", r#""parallel", "reduction""#),
            1 => (columns.clone(), "j", r#""reduction", "parallel""#),
            _ => (format!("{rows}x{columns}"), "i, j", r#""parallel", "parallel""#),
        };
        let extent = |name: &str| shape[usize::from(name == "j")];
        let outputs: Vec<usize> = out_map.split(", ").map(extent).collect();
        let mut sum = "%old".to_owned();
        for _ in 0..3 {
            self.statement();
            let latest = self.scope[self.scope.len() - 1].clone();
            sum = self.op(format!("arith.addi {sum}, {latest} : {int}"));
        }
        let [first, second] = [0, 1].map(|table| &self.tables[table].ty);
        let inputs = format!("tensor<{rows}x{columns}x{int}>, tensor<{columns}x{int}>");
        let out = format!("tensor<{out_shape}x{int}>");
        let body = &self.text;
        let text = format!(
            "func.func @kernel(%xs: tensor<{rows}x{columns}x{int}>, %ys: tensor<{columns}x{int}>,
    %out: {out}, %same: {int}, %t0: {first}, %t1: {second}) -> {out} {{
  %r = linalg.generic {{iterator_types = [{iterators}], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> ({out_map})>]}}
      ins(%xs, %ys : {inputs}) outs(%out : {out}) {{
  ^bb0(%x: {int}, %y: {int}, %old: {int}):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %row = arith.index_cast %i : index to {int}
    %column = arith.index_cast %j : index to {int}
{body}    linalg.yield {sum} : {int}
  }} -> {out}
  return %r : {out}
}}
"
        );
        let mut inputs = Vec::new();
        for shape in [&shape[..], &shape[1..], &outputs, &[]] {
            let strides = Input::row_major(shape);
            inputs.push(Input::random(self.number, shape, strides, BOUND, self.dice.bits()));
        }
        inputs.extend(self.tables.into_iter().map(|table| table.input));
        // Interpreting the program after each pass takes long, so only the smaller ones are.
        let points = if shape[0] * shape[1] <= 48 { 0 } else { usize::MAX };
        Case { text, inputs, schedule: None, tolerance: 0.0, points }
    }

    /// Adds a value to the scope.
    fn statement(&mut self) {
        let kinds = if self.depth == MAX_DEPTH { 3 } else { 13 };
        let value = match self.dice.below(kinds) {
            0 | 1 => self.arithmetic(),
            2 | 3 => self.bounded_read(),
            4 | 5 => self.guarded_read(),
            6 => self.guarded_division(),
            7 => self.guarded_assertion(),
            8 => {
                let condition = self.condition();
                self.branch(&condition, Self::block, Self::block)
            }
            9 => self.switch(),
            10 | 11 => self.for_loop(),
            _ => self.while_loop(),
        };
        self.scope.push(value);
    }

    fn block(&mut self) -> String {
        for _ in 0..self.dice.between(0, 2) {
            self.statement();
        }
        self.scope[self.scope.len() - 1].clone()
    }

    fn arithmetic(&mut self) -> String {
        let op = self.dice.pick(&["addi", "subi", "muli", "xori", "minsi"]);
        let (a, b) = (self.any(), self.any());
        self.op(format!("arith.{op} {a}, {b} : {}", self.number.name))
    }

    fn condition(&mut self) -> String {
        let predicate = self.dice.pick(&["slt", "sge", "eq", "ne", "ult"]);
        let (a, b) = (self.any(), self.any());
        self.op(format!("arith.cmpi {predicate}, {a}, {b} : {}", self.number.name))
    }

    fn guarded_division(&mut self) -> String {
        let int = self.number.name;
        let (dividend, divisor, zero) = (self.any(), self.any(), self.constant(0));
        let predicate = if self.slips() { "sge" } else { "sgt" };
        let op = self.dice.pick(&["divsi", "remui"]);
        let is_positive = self.op(format!("arith.cmpi {predicate}, {divisor}, {zero} : {int}"));
        let divide = |this: &mut Self| this.op(format!("arith.{op} {dividend}, {divisor} : {int}"));
        self.branch(&is_positive, divide, Self::block)
    }

    fn guarded_assertion(&mut self) -> String {
        let holds = self.condition();
        let tested = if self.slips() { self.condition() } else { holds.clone() };
        let assert = |this: &mut Self| {
            this.line(format!("cf.assert {holds}, \"unlucky\""));
            this.block()
        };
        self.branch(&tested, assert, Self::block)
    }

    /// Reads at indices that cannot leave the table.
    fn bounded_read(&mut self) -> String {
        let table = self.dice.below(2);
        let mut indices = Vec::new();
        for size in self.tables[table].input.shape.clone() {
            let index = self.index();
            let (op, limit) =
                self.dice.pick(&[("remui", size), ("minui", size - 1), ("andi", size - 1)]);
            let limit = self.op(format!("arith.constant {limit} : index"));
            indices.push(self.op(format!("arith.{op} {index}, {limit} : index")));
        }
        self.read(table, &indices)
    }

    fn guarded_read(&mut self) -> String {
        let table = self.dice.below(2);
        let mut indices = Vec::new();
        let mut is_inside = self.op("arith.constant true".into());
        for size in self.tables[table].input.shape.clone() {
            let index = self.index();
            let predicate = if self.slips() { "ule" } else { "ult" };
            let size = self.op(format!("arith.constant {size} : index"));
            let fits = self.op(format!("arith.cmpi {predicate}, {index}, {size} : index"));
            is_inside = self.op(format!("arith.andi {is_inside}, {fits} : i1"));
            indices.push(index);
        }
        self.branch(&is_inside, |this| this.read(table, &indices), Self::block)
    }

    fn index(&mut self) -> String {
        let (int, value) = (self.number.name, self.any());
        match self.dice.below(4) {
            0 => {
                let position = self.dice.pick(&["%i", "%j", "%j"]);
                let shift = self.dice.integer(-3..=3);
                self.op(format!("affine.apply affine_map<(d) -> (d + {shift})>({position})"))
            }
            1 => {
                let byte = self.op(format!("arith.trunci {value} : {int} to i8"));
                self.op(format!("arith.index_castui {byte} : i8 to index"))
            }
            _ => self.op(format!("arith.index_cast {value} : {int} to index")),
        }
    }

    fn read(&mut self, table: usize, indices: &[String]) -> String {
        let (ty, from) = (self.tables[table].ty.clone(), self.tables[table].input.number);
        let op = if ty.starts_with("tensor") { "tensor.extract" } else { "memref.load" };
        let element = self.op(format!("{op} %t{table}[{}] : {ty}", indices.join(", ")));
        let cast = match from.element.size().cmp(&self.number.element.size()) {
            _ if from.is_float() => "fptosi",
            std::cmp::Ordering::Less => "extsi",
            std::cmp::Ordering::Equal => return element,
            std::cmp::Ordering::Greater => "trunci",
        };
        self.op(format!("arith.{cast} {element} : {} to {}", from.name, self.number.name))
    }

    fn branch(
        &mut self,
        condition: &str,
        then: impl FnOnce(&mut Self) -> String,
        otherwise: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let result = self.op(format!("scf.if {condition} -> {} {{", self.number.name));
        self.yielding(then);
        self.line("} else {".into());
        self.yielding(otherwise);
        self.line("}".into());
        result
    }

    fn switch(&mut self) -> String {
        let (int, choice) = (self.number.name, self.small());
        let index = self.op(format!("arith.index_cast {choice} : {int} to index"));
        let result = self.op(format!("scf.index_switch {index} -> {int}"));
        for case in &["case 2", "case 0", "default"][self.dice.below(3)..] {
            self.line(format!("{case} {{"));
            self.yielding(Self::block);
            self.line("}".into());
        }
        result
    }

    fn for_loop(&mut self) -> String {
        let int = self.number.name;
        let (lower, length, one) = (self.small(), self.small(), self.constant(1));
        let lower = if self.dice.one_in(3) { "%column".into() } else { lower };
        let upper = self.op(format!("arith.addi {lower}, {length} : {int}"));
        let extra = if self.dice.one_in(3) { self.small() } else { self.constant(0) };
        let step = self.op(format!("arith.addi {extra}, {one} : {int}"));
        let (init, counter, carried) = (self.any(), self.name(), self.name());
        let sign = self.dice.pick(&["", "unsigned "]);
        let result = self.op(format!(
            "scf.for {sign}{counter} = {lower} to {upper} step {step} \
             iter_args({carried} = {init}) -> {int} : {int} {{"
        ));
        self.yielding(|this| {
            this.scope.extend([carried.clone(), counter]);
            let term = this.block();
            this.op(format!("arith.addi {carried}, {term} : {int}"))
        });
        self.line("}".into());
        result
    }

    /// A lane that went on after its count had reached the limit would take very long to stop.
    fn while_loop(&mut self) -> String {
        let int = self.number.name;
        let (limit, zero, one, init) =
            (self.small(), self.constant(0), self.constant(1), self.any());
        let [count, value, result, last] = [(); 4].map(|()| self.name());
        self.line(format!(
            "{result}, {last} = scf.while ({count} = {zero}, {value} = {init}) \
             : ({int}, {int}) -> ({int}, {int}) {{"
        ));
        self.region(|this| {
            this.scope.extend([count.clone(), value.clone()]);
            let passed = this.block();
            let goes_on = this.op(format!("arith.cmpi ne, {count}, {limit} : {int}"));
            format!("scf.condition({goes_on}) {passed}, {count} : {int}, {int}")
        });
        self.line(format!("}} do {{ ^bb0({value}: {int}, {count}: {int}):"));
        self.region(|this| {
            this.scope.extend([count.clone(), value.clone()]);
            let next = this.block();
            let count = this.op(format!("arith.addi {count}, {one} : {int}"));
            format!("scf.yield {count}, {next} : {int}, {int}")
        });
        self.line("}".into());
        if self.dice.flip() {
            result
        } else {
            self.op(format!("arith.xori {result}, {last} : {int}"))
        }
    }

    fn yielding(&mut self, build: impl FnOnce(&mut Self) -> String) {
        self.region(|this| format!("scf.yield {} : {}", build(this), this.number.name));
    }

    /// `build` returns the terminator.
    fn region(&mut self, build: impl FnOnce(&mut Self) -> String) {
        let visible = self.scope.len();
        self.depth += 1;
        let terminator = build(self);
        self.line(terminator);
        self.depth -= 1;
        self.scope.truncate(visible);
    }

    /// A value from 0 to 3.
    fn small(&mut self) -> String {
        let (value, three) = (self.any(), self.constant(3));
        self.op(format!("arith.andi {value}, {three} : {}", self.number.name))
    }

    fn any(&mut self) -> String {
        self.dice.pick(&self.scope)
    }

    fn slips(&mut self) -> bool {
        self.is_sloppy && self.dice.flip()
    }

    fn constant(&mut self, number: i64) -> String {
        self.op(format!("arith.constant {number} : {}", self.number.name))
    }

    fn op(&mut self, text: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {text}"));
        name
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn line(&mut self, text: String) {
        writeln!(self.text, "{}{text}", "  ".repeat(self.depth + 2)).unwrap();
    }
}

/// The sizes lie on both sides of what fits in registers.
fn table(dice: &mut Dice) -> Table {
    use Number as N;
    let number = dice.pick(&[N::I8, N::I8, N::I16, N::F16, N::I32, N::F32, N::I64, N::F64]);
    let mut shape = vec![dice.pick(&[1, 7, 16, 30, 64, 100, 256, 601, 1000])];
    if dice.one_in(3) {
        shape.insert(dice.below(2), dice.between(1, 6));
    }
    let spell = |size: &usize| if dice.one_in(4) { "?x".into() } else { format!("{size}x") };
    let sizes: String = shape.iter().map(spell).collect();
    let mut strides = Input::row_major(&shape);
    let ty = match dice.below(4) {
        0 => {
            let step = dice.between(1, 2) as isize;
            strides.iter_mut().for_each(|stride| *stride *= step);
            strides[0] += (shape.len() - 1) as isize;
            let is_dynamic = dice.flip();
            let spell = |stride: &isize| if is_dynamic { "?".into() } else { stride.to_string() };
            let spelled: Vec<String> = strides.iter().map(spell).collect();
            format!("memref<{sizes}{}, strided<[{}]>>", number.name, spelled.join(", "))
        }
        1 => format!("memref<{sizes}{}>", number.name),
        _ => format!("tensor<{sizes}{}>", number.name),
    };
    Table { ty, input: Input::random(number, &shape, strides, BOUND, dice.bits()) }
}
