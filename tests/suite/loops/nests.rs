//! Writes a function of scalar loops, as a front end might, but with no care for what depends on what.

use std::fmt::Write;

use veclift_dice::Dice;

use super::idioms;
use super::places::{Array, Place, SIDE, Subscript, Variable};
use crate::random::{Case, Input, Number};

const MOST_POINTS: i64 = 1200;

pub fn generate(dice: &mut Dice) -> Case {
    let number = dice.pick(&[Number::F32, Number::F64, Number::I32]);
    let mut writer = Writer {
        is_dynamic: dice.flip(),
        has_narrow_indices: dice.one_in(6),
        dice,
        number,
        text: String::new(),
        parameters: Vec::new(),
        inputs: Vec::new(),
        names: 0,
        arrays: Vec::new(),
        constants: Vec::new(),
        variables: Vec::new(),
        values: Vec::new(),
        places: Vec::new(),
        points: 1,
    };
    writer.constants = vec![writer.argument(&[SIDE, SIDE]), writer.argument(&[SIDE * SIDE])];
    if !writer.dice.one_in(3) {
        writer.dice.pick(&idioms::ALL)(&mut writer);
    } else {
        writer.arrays();
        if writer.dice.one_in(3) {
            writer.fill(&writer.arrays[0].clone());
        }
        writer.counted_loop();
    }
    let Writer { text, parameters, inputs, .. } = writer;
    let text = format!("func.func @kernel({}) {{\n{text}return\n}}\n", parameters.join(", "));
    Case { text, inputs, schedule: None, tolerance: 0.0, points: 0 }
}

pub struct Writer<'a> {
    pub dice: &'a mut Dice,
    pub number: Number,
    /// Whether sizes, and some other integers, are arguments.
    pub is_dynamic: bool,
    /// Whether subscripts are computed in `i32`.
    has_narrow_indices: bool,
    text: String,
    parameters: Vec<String>,
    inputs: Vec<Input>,
    names: usize,
    /// Those that may be written.
    arrays: Vec<Array>,
    /// Those that are only read.
    pub constants: Vec<Array>,
    /// What is in scope.
    pub variables: Vec<Variable>,
    values: Vec<String>,
    /// Those that were accessed so far, in arrays that may be written.
    places: Vec<Place>,
    points: i64,
}

impl Writer<'_> {
    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        writeln!(self.text, "{}", line.as_ref()).unwrap();
    }

    pub fn define(&mut self, op: impl AsRef<str>) -> String {
        let name = self.name();
        self.line(format!("{name} = {}", op.as_ref()));
        name
    }

    pub fn argument(&mut self, shape: &[i64]) -> Array {
        let spell = |size: &i64| if self.is_dynamic { "?x".into() } else { format!("{size}x") };
        let ty =
            format!("memref<{}{}>", shape.iter().map(spell).collect::<String>(), self.number.name);
        let name = self.name();
        self.parameters.push(format!("{name}: {ty}"));
        let sizes: Vec<_> = shape.iter().map(|&size| size as usize).collect();
        let strides = Input::row_major(&sizes);
        self.inputs.push(Input::random(self.number, &sizes, strides, 50, self.dice.bits()));
        Array { name, ty, shape: shape.into() }
    }

    /// An index that the compiler does not know.
    pub fn parameter(&mut self, value: i64) -> String {
        let name = format!("%is{}", value.to_string().replace('-', "_"));
        let parameter = format!("{name}: index");
        if !self.parameters.contains(&parameter) {
            self.parameters.push(parameter);
            let values = vec![value];
            self.inputs.push(Input {
                number: Number::INDEX,
                shape: vec![],
                strides: vec![],
                values,
            });
        }
        name
    }

    pub fn constant(&mut self, value: i64) -> String {
        self.define(format!("arith.constant {value} : index"))
    }

    pub fn index(&mut self, value: i64) -> String {
        let is_hidden = self.is_dynamic && (value.abs() > 3 || self.dice.one_in(8));
        if is_hidden { self.parameter(value) } else { self.constant(value) }
    }

    fn arrays(&mut self) {
        const ALL: i64 = SIDE * SIDE;
        let element = self.number.name;
        let matrix = self.argument(&[SIDE, SIDE]);
        let vector = self.argument(&[ALL]);
        let short = self.argument(&[SIDE]);
        self.arrays = vec![matrix.clone(), vector.clone(), short];
        let Array { name, ty, .. } = &vector;
        let (op, view, shape) = match self.dice.below(10) {
            0 => {
                let (at, size) = (self.dice.integer(0..=3), 2 * SIDE);
                let view = format!("memref<{size}x{element}, strided<[1], offset: {at}>>");
                (format!("subview {name}[{at}] [{size}] [1] : {ty}"), view, vec![size])
            }
            1 | 2 => {
                // Its rows may overlap.
                let row = self.dice.pick(&[1, 2, SIDE, SIDE]);
                let layout = format!("offset: [0], sizes: [{SIDE}, {SIDE}], strides: [{row}, 1]");
                let view = format!("memref<{SIDE}x{SIDE}x{element}, strided<[{row}, 1]>>");
                (format!("reinterpret_cast {name} to {layout} : {ty}"), view, vec![SIDE, SIDE])
            }
            3 => return self.arrays = vec![self.perhaps(&matrix), matrix],
            4 => {
                let ty = format!("memref<{element}>");
                let name = self.define(format!("memref.alloca() : {ty}"));
                return self.arrays.push(Array { name, ty, shape: Vec::new() });
            }
            _ => return,
        };
        let name = self.define(format!("memref.{op} to {view}"));
        self.arrays = vec![vector, Array { name, ty: view, shape }];
    }

    /// `array` or a new one, as the call decides.
    pub fn perhaps(&mut self, array: &Array) -> Array {
        let other = self.argument(&array.shape).name;
        let choice = self.dice.pick(&[0, 0, 0, 1]);
        let (choice, zero) = (self.parameter(choice), self.constant(0));
        let is_same = self.define(format!("arith.cmpi eq, {choice}, {zero} : index"));
        let Array { name, ty, .. } = array;
        let name = self.define(format!("arith.select {is_same}, {name}, {other} : {ty}"));
        Array { name, ..array.clone() }
    }

    pub fn fill(&mut self, Array { name, ty, .. }: &Array) {
        let (value, element) = (self.constant(7), self.number.name);
        let value = self.converted(&value);
        self.line(format!("linalg.fill ins({value} : {element}) outs({name} : {ty})"));
    }

    /// Runs `write`, and then forgets what it has defined.
    pub fn scoped(&mut self, write: impl FnOnce(&mut Self)) {
        let (variables, values, points) = (self.variables.len(), self.values.len(), self.points);
        write(self);
        self.variables.truncate(variables);
        self.values.truncate(values);
        self.points = points;
    }

    /// The bounds and the step as values, and the range of the variable.
    fn bounds(&mut self) -> ([String; 3], [i64; 2]) {
        let most_steps = (MOST_POINTS / self.points).clamp(1, SIDE - 5);
        let steps = self.dice.pick(&[0..=3, 4..=11, 4..=11, 12..=20, 12..=20, 12..=20, 17..=SIDE]);
        let steps = self.dice.integer(steps);
        let step = self.dice.pick(&[1, 1, 1, 1, 1, 2, 3]);
        let mut lower = self.dice.pick(&[0, 0, 0, 1, 2, 3]);
        let mut upper =
            (lower + steps.min(most_steps) * step - self.dice.integer(0..=step - 1)).min(SIDE - 1);
        let mut bounds = [self.index(lower), self.index(upper), self.constant(step)];
        if let Some(outer) = self.dice.try_pick(&self.variables).filter(|_| self.dice.one_in(5)) {
            let shift = self.dice.integer(0..=1);
            let name = self.constant(shift);
            let bound = self.define(format!("arith.addi {}, {name} : index", outer.name));
            if self.dice.flip() {
                (bounds[0], lower) = (bound, outer.least + shift);
            } else {
                (bounds[1], upper) = (bound, outer.most + shift);
            }
        }
        self.points *= ((upper - lower) / step).max(1);
        (bounds, [lower, (upper - 1).max(lower)])
    }

    fn counted_loop(&mut self) {
        let points = self.points;
        let ([lower, upper, step], [least, most]) = self.bounds();
        let variable = Variable { name: self.name(), least, most };
        let name = variable.name.clone();
        let range = format!("{name} = {lower} to {upper} step {step}");
        match self.dice.below(14) {
            0..=3 => self.carrying_loop(&range, variable),
            4 => self.counting_loop(&range, variable),
            5 => self.ending_loop(&range, variable),
            6 => {
                self.line(format!(
                    "scf.parallel ({name}) = ({lower}) to ({upper}) step ({step}) {{"
                ));
                self.body(variable, |_| {});
            }
            7 => {
                let narrow = |bound| format!("arith.index_cast {bound} : index to i32");
                let [lower, upper, step] = [lower, upper, step].map(|it| self.define(narrow(it)));
                self.line(format!("scf.for {name}n = {lower} to {upper} step {step} : i32 {{"));
                self.line(format!("{name} = arith.index_cast {name}n : i32 to index"));
                self.body(variable, |_| {});
            }
            8 if self.dice.one_in(3) => {
                self.line(format!("scf.while ({name}w = {lower}) : (index) -> index {{"));
                let goes_on = self.define(format!("arith.cmpi slt, {name}w, {upper} : index"));
                self.line(format!("scf.condition({goes_on}) {name}w : index"));
                self.line(format!("}} do {{\n^body({name}: index):"));
                self.body(variable, |writer| {
                    let next = writer.define(format!("arith.addi {name}, {step} : index"));
                    writer.line(format!("scf.yield {next} : index"));
                });
            }
            _ => {
                self.line(format!("scf.for {range} {{"));
                self.body(variable, |_| {});
            }
        }
        self.points = points;
    }

    fn body(&mut self, variable: Variable, end: impl FnOnce(&mut Self)) {
        self.scoped(|writer| {
            writer.variables.push(variable);
            writer.statements(1);
            end(writer);
        });
        self.line("}");
    }

    /// A loop that carries numbers, which may pass through a loop inside it.
    fn carrying_loop(&mut self, range: &str, variable: Variable) {
        let count = self.dice.pick(&[1, 1, 1, 2]);
        let inits: Vec<_> = (0..count).map(|_| self.expression(0)).collect();
        let results = self.carry(range, variable, &inits);
        for result in results {
            let place = self.written_place();
            self.store(&result, &place);
            self.values.push(result);
        }
    }

    fn carry(&mut self, range: &str, variable: Variable, inits: &[String]) -> Vec<String> {
        let carried: Vec<_> = inits.iter().map(|_| self.name()).collect();
        let results: Vec<_> = inits.iter().map(|_| self.name()).collect();
        let pairs: Vec<_> = carried.iter().zip(inits).map(|(a, b)| format!("{a} = {b}")).collect();
        let types = vec![self.number.name; inits.len()].join(", ");
        let (names, pairs) = (results.join(", "), pairs.join(", "));
        self.line(format!("{names} = scf.for {range} iter_args({pairs}) -> ({types}) {{"));
        self.scoped(|writer| {
            writer.variables.push(variable);
            if writer.dice.one_in(3) {
                writer.values.extend(carried.iter().cloned());
            }
            let mut next = carried.clone();
            if writer.variables.len() < 3 && writer.dice.one_in(3) {
                let ([lower, upper, step], [least, most]) = writer.bounds();
                let name = writer.name();
                let range = format!("{name} = {lower} to {upper} step {step}");
                next = writer.carry(&range, Variable { name, least, most }, &carried);
                if writer.dice.one_in(3) {
                    writer.values.extend(next.iter().cloned());
                }
            }
            if writer.dice.one_in(3) {
                writer.statements(1);
            }
            if next == carried || writer.dice.one_in(4) {
                next = next.iter().map(|value| writer.step(value)).collect();
            }
            if writer.dice.one_in(6) {
                next.reverse();
            }
            writer.line(format!("scf.yield {} : {types}", next.join(", ")));
        });
        self.line("}");
        results
    }

    /// A loop with a second counter, which may be narrow enough to wrap.
    fn counting_loop(&mut self, range: &str, variable: Variable) {
        let (ty, first) = self.dice.pick(&[("i64", 1), ("i32", 0), ("i8", 2), ("i8", 120)]);
        let start = self.define(format!("arith.constant {first} : {ty}"));
        let one = self.define(format!("arith.constant 1 : {ty}"));
        let (end, counter) = (self.name(), self.name());
        self.line(format!("{end} = scf.for {range} iter_args({counter} = {start}) -> ({ty}) {{"));
        let name = self.define(format!("arith.index_cast {counter} : {ty} to index"));
        let steps = variable.most - variable.least;
        let (least, most) = if first + steps > 127 { (-128, 127) } else { (first, first + steps) };
        let variable = if self.dice.one_in(4) { variable } else { Variable { name, least, most } };
        // No bound of an inner loop must take so large a value.
        self.points = if most > SIDE { i64::from(i32::MAX) } else { self.points };
        self.body(variable, |writer| {
            let next = writer.define(format!("arith.addi {counter}, {one} : {ty}"));
            writer.line(format!("scf.yield {next} : {ty}"));
        });
        let end = self.define(format!("arith.index_cast {end} : {ty} to index"));
        let (value, place) = (self.converted(&end), self.written_place());
        self.store(&value, &place);
    }

    /// A loop that does nothing more once a condition has failed, as a `break` is written.
    fn ending_loop(&mut self, range: &str, variable: Variable) {
        let yes = self.define("arith.constant true");
        let [result, is_live, goes_on] = [(); 3].map(|()| self.name());
        self.line(format!("{result} = scf.for {range} iter_args({is_live} = {yes}) -> (i1) {{"));
        self.line(format!("{goes_on} = scf.if {is_live} -> (i1) {{"));
        self.body(variable, |writer| {
            let condition = writer.condition();
            writer.line(format!("scf.yield {condition} : i1"));
        });
        self.line(format!("else {{\nscf.yield {is_live} : i1\n}}\nscf.yield {goes_on} : i1\n}}"));
    }

    fn statements(&mut self, branches: usize) {
        let nests = self.variables.len() < 3 && self.points <= MOST_POINTS / 4;
        if nests && self.dice.below(5) > self.variables.len() + 1 {
            return self.counted_loop();
        }
        for _ in 0..self.dice.pick(&[1, 1, 2, 2, 3]) {
            if self.dice.one_in(3) {
                let value = self.expression(0);
                self.values.push(value);
            }
            match self.dice.below(16) {
                0..=2 if nests => self.counted_loop(),
                3 | 4 if branches > 0 => self.branch(branches - 1),
                5 => self.guarded_access(),
                6..=9 => {
                    let place = self.written_place();
                    let old = self.load(&place);
                    let new = self.step(&old);
                    self.store(&new, &place);
                }
                10 if self.dice.one_in(3) => {
                    self.assertion();
                    self.assignment();
                }
                _ => self.assignment(),
            }
        }
    }

    fn assignment(&mut self) {
        let (value, place) = (self.expression(1), self.written_place());
        self.store(&value, &place);
        if self.dice.one_in(3) {
            self.values.push(value);
        }
    }

    fn branch(&mut self, branches: usize) {
        let condition = self.condition();
        self.line(format!("scf.if {condition} {{"));
        self.scoped(|writer| writer.statements(branches));
        if self.dice.one_in(3) {
            self.line("} else {");
            self.scoped(Self::assignment);
        }
        self.line("}");
    }

    /// An access at an edge of its array, which a condition or an assertion may keep it from passing.
    fn guarded_access(&mut self) {
        let is_store = self.dice.flip();
        let arrays = if is_store { &self.arrays } else { &self.constants };
        let Some(array) = arrays.iter().rfind(|array| array.shape.len() == 1).cloned() else {
            return self.assignment();
        };
        let Variable { name, least, most } = self.variables[self.variables.len() - 1].clone();
        let size = array.shape[0];
        let excess = self.dice.pick(&[0, 1, 1, 3]);
        let offset = self.dice.pick(&[-least - excess, size - 1 - most + excess]);
        let [offset, size] = [offset, size].map(|number| self.index(number));
        let index = self.define(format!("arith.addi {name}, {offset} : index"));
        let is_inside = self.define(format!("arith.cmpi ult, {index}, {size} : index"));
        let condition = if self.dice.one_in(4) { self.condition() } else { is_inside };
        self.line(format!("scf.if {condition} {{"));
        let element = format!("{}[{index}] : {}", array.name, array.ty);
        if is_store {
            let value = self.expression(0);
            self.line(format!("memref.store {value}, {element}"));
        } else {
            let (value, place) =
                (self.define(format!("memref.load {element}")), self.written_place());
            self.store(&value, &place);
        }
        self.line("}");
    }

    pub fn assertion(&mut self) {
        let Variable { name, most, .. } = self.dice.pick(&self.variables);
        let limit = most + self.dice.pick(&[-2, 1, 1]);
        let limit = self.index(limit);
        let holds = self.define(format!("arith.cmpi slt, {name}, {limit} : index"));
        self.line(format!("cf.assert {holds}, \"planned failure\""));
    }

    fn condition(&mut self) -> String {
        if self.dice.one_in(3) {
            let Variable { name, least, most } = self.dice.pick(&self.variables);
            let limit = self.dice.integer(least..=most);
            let (limit, predicate) = (self.index(limit), self.dice.pick(&["slt", "sge", "ne"]));
            return self.define(format!("arith.cmpi {predicate}, {name}, {limit} : index"));
        }
        let (a, b) = (self.expression(0), self.expression(0));
        self.is_less(&a, &b)
    }

    pub fn is_less(&mut self, a: &str, b: &str) -> String {
        let compare = if self.number.is_float() { "cmpf olt" } else { "cmpi slt" };
        self.define(format!("arith.{compare}, {a}, {b} : {}", self.number.name))
    }

    /// The next value of a running one.
    fn step(&mut self, running: &str) -> String {
        let term = self.expression(1);
        self.combined(running, &term)
    }

    pub fn combined(&mut self, a: &str, b: &str) -> String {
        let ops: &[_] = match self.number.is_float() {
            true => &["addf", "addf", "addf", "subf", "mulf", "maximumf"],
            false => &["addi", "addi", "subi", "muli", "xori", "maxsi"],
        };
        let op = self.dice.pick(ops);
        self.define(format!("arith.{op} {a}, {b} : {}", self.number.name))
    }

    fn expression(&mut self, depth: usize) -> String {
        if depth > 0 && self.dice.flip() {
            let (a, b) = (self.expression(depth - 1), self.expression(depth - 1));
            return self.combined(&a, &b);
        }
        let value = match self.dice.below(16) {
            0..=4 if !self.values.is_empty() => return self.dice.pick(&self.values),
            5 if !self.variables.is_empty() => {
                let variable = self.dice.pick(&self.variables).name;
                self.converted(&variable)
            }
            6 if self.dice.flip() => self.lookup(),
            7..=10 => {
                let place = self.written_place();
                return self.load(&place);
            }
            _ => return self.input(),
        };
        self.scaled(value)
    }

    /// A value from an array that is only read.
    pub fn input(&mut self) -> String {
        let array = self.dice.pick(&self.constants);
        let mut place = Place::random(self.dice, array, &self.variables);
        place.fit(&self.variables);
        let value = self.load(&place);
        self.scaled(value)
    }

    /// A product that is not exact shows any change in the order or in the roundings of a sum.
    fn scaled(&mut self, value: String) -> String {
        let element = self.number.name;
        let (factor, op) = if self.number.is_float() { ("0.37", "mulf") } else { ("3", "muli") };
        let factor = self.define(format!("arith.constant {factor} : {element}"));
        self.define(format!("arith.{op} {value}, {factor} : {element}"))
    }

    fn converted(&mut self, index: &str) -> String {
        let integer = self.define(format!("arith.index_cast {index} : index to i32"));
        if !self.number.is_float() {
            return integer;
        }
        self.define(format!("arith.sitofp {integer} : i32 to {}", self.number.name))
    }

    /// A load at an index that is read from the data, and that is seldom out of bounds.
    fn lookup(&mut self) -> String {
        let mut place = Place::random(self.dice, self.constants[1].clone(), &self.variables);
        place.fit(&self.variables);
        let mut position = self.load(&place);
        if self.number.is_float() {
            position =
                self.define(format!("arith.fptosi {position} : {} to i32", self.number.name));
        }
        let position = self.define(format!("arith.index_cast {position} : i32 to index"));
        let mask = self.dice.pick(&[15, 15, 15, 15, 15, 15, 1023]);
        let mask = self.index(mask);
        let position = self.define(format!("arith.andi {position}, {mask} : index"));
        let tables = self.arrays.iter().chain(&self.constants).filter(|it| it.shape.len() == 1);
        let Array { name, ty, .. } = self.dice.pick(&tables.cloned().collect::<Vec<_>>());
        self.define(format!("memref.load {name}[{position}] : {ty}"))
    }

    fn written_place(&mut self) -> Place {
        let earlier = self.dice.try_pick(&self.places).filter(|_| self.dice.flip());
        let mut place = match earlier {
            Some(place) => place.varied(self.dice, &self.variables),
            None => {
                let array = self.dice.pick(&self.arrays);
                Place::random(self.dice, array, &self.variables)
            }
        };
        let twins = self.arrays.iter().filter(|it| it.shape.len() == place.array.shape.len());
        if self.dice.one_in(3) {
            place.array = self.dice.pick(&twins.cloned().collect::<Vec<_>>());
        }
        place.fit(&self.variables);
        self.places.push(place.clone());
        place
    }

    pub fn load(&mut self, place: &Place) -> String {
        let element = self.element(place);
        self.define(format!("memref.load {element}"))
    }

    pub fn store(&mut self, value: &str, place: &Place) {
        let element = self.element(place);
        self.line(format!("memref.store {value}, {element}"));
    }

    fn element(&mut self, place: &Place) -> String {
        let indices: Vec<_> = place.subscripts.iter().map(|it| self.subscript(it)).collect();
        format!("{}[{}] : {}", place.array.name, indices.join(", "), place.array.ty)
    }

    fn subscript(&mut self, subscript: &Subscript) -> String {
        let ty = if self.has_narrow_indices { "i32" } else { "index" };
        let cast = |writer: &mut Self, value: String, from: &str, to: &str| match from == to {
            true => value,
            false => writer.define(format!("arith.index_cast {value} : {from} to {to}")),
        };
        let offset = match subscript.offset {
            small @ -3..=3 => self.constant(small),
            large => self.index(large),
        };
        let mut sum = cast(self, offset, "index", ty);
        for (&slope, variable) in subscript.slopes.iter().zip(self.variables.clone()) {
            if slope != 0 {
                let slope = if slope == 1 { self.constant(1) } else { self.index(slope) };
                let [a, b] = [variable.name, slope].map(|it| cast(self, it, "index", ty));
                let term = self.define(format!("arith.muli {a}, {b} : {ty}"));
                sum = self.define(format!("arith.addi {sum}, {term} : {ty}"));
            }
        }
        cast(self, sum, ty, "index")
    }
}
