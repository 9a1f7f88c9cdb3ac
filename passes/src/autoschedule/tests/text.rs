//! Writes programs of generics from a short notation, with each size static or dynamic.

use std::collections::HashMap;
use std::fmt::Write;

use veclift_dice::Dice;

/// A function under construction. An operand is written `name[i, 2*j+r]`, and is an argument unless
/// an earlier op made it. One that ends in `:T` has that element type.
pub struct Text<'a> {
    pub dice: &'a mut Dice,
    element: &'static str,
    /// Each loop's extent, and whether types spell it.
    extents: HashMap<char, (i64, bool)>,
    types: HashMap<String, String>,
    pub arguments: Vec<(String, Vec<i64>, String)>,
    body: String,
    serial: usize,
}

impl<'a> Text<'a> {
    pub fn new(dice: &'a mut Dice, element: &'static str) -> Self {
        let (extents, types, arguments, body) = Default::default();
        Self { dice, element, extents, types, arguments, body, serial: 0 }
    }

    /// Gives loops random extents of at most `most`.
    pub fn loops(&mut self, names: &str, most: i64) -> &mut Self {
        let dynamic_share = self.dice.pick(&[0.0, 0.0, 0.5, 1.0]);
        for name in names.chars() {
            let least = i64::from(most < 8 || self.dice.below(12) > 0);
            let extent =
                if self.dice.below(3) == 0 { most } else { self.dice.integer(least..=most) };
            self.extents.insert(name, (extent, self.dice.fraction() >= dynamic_share));
        }
        self
    }

    /// The same, but types always spell them.
    pub fn fixed_loops(&mut self, names: &str, most: i64) -> &mut Self {
        for name in names.chars() {
            self.extents.insert(name, (self.dice.integer(2..=most), true));
        }
        self
    }

    /// Gives a loop a static extent that is a multiple of 4, and at most `most`.
    pub fn loop_of_quads(&mut self, name: char, most: i64) -> &mut Self {
        self.extents.insert(name, (4 * self.dice.integer(1..=most / 4), true));
        self
    }

    /// Gives a loop a random extent of a little more than `least`.
    pub fn long_loop(&mut self, name: char, least: i64) -> &mut Self {
        self.extents.insert(name, (least + self.dice.integer(0..=least / 8 - 1), self.dice.flip()));
        self
    }

    /// Fills a new tensor.
    pub fn fill(&mut self, output: &str, value: &str) -> &mut Self {
        self.op("", output, &format!("y = arith.constant {value}"))
    }

    /// A generic whose body sees `x0..` and `a0..`, and yields `y` or else `y0..`.
    /// Statements are separated by `;`, and have the element type unless they state one.
    pub fn op(&mut self, inputs: &str, outputs: &str, body: &str) -> &mut Self {
        let [inputs, outputs] =
            [inputs, outputs].map(|list| list.split_whitespace().collect::<Vec<_>>());
        let mut loops: Vec<char> = Vec::new();
        for operand in outputs.iter().chain(&inputs) {
            let names = parts(operand).1.chars().filter(char::is_ascii_lowercase);
            names.for_each(|name| loops.extend((!loops.contains(&name)).then_some(name)));
        }
        let dims = join(loops.iter().map(char::to_string));
        let maps = join(
            inputs
                .iter()
                .chain(&outputs)
                .map(|o| format!("affine_map<({dims}) -> ({})>", parts(o).1)),
        );
        let is_parallel =
            |name: &char| outputs.iter().all(|output| parts(output).1.contains(*name));
        let kinds =
            join(loops.iter().map(|name| {
                if is_parallel(name) { "\"parallel\"" } else { "\"reduction\"" }.into()
            }));
        let ins: Vec<_> = inputs.iter().map(|input| self.input(input)).collect();
        let outs: Vec<_> = outputs.iter().map(|output| self.output(output)).collect();
        let list = |operands: &[(String, String)]| {
            format!(
                "{} : {}",
                join(operands.iter().map(|o| o.0.clone())),
                join(operands.iter().map(|o| o.1.clone()))
            )
        };
        let elements = |prefix: char, operands: &[&str]| -> Vec<String> {
            operands
                .iter()
                .enumerate()
                .map(|(i, o)| format!("%{prefix}{i}: {}", self.element_of(o)))
                .collect()
        };
        let block = join([elements('x', &inputs), elements('a', &outputs)].concat().into_iter());
        let yields = if outputs.len() == 1 {
            "%y".into()
        } else {
            join((0..outputs.len()).map(|i| format!("%y{i}")))
        };
        let yield_types = join(outputs.iter().map(|output| self.element_of(output)));
        let statements: String =
            body.split(';').map(|statement| self.statement(statement)).collect();
        self.serial += 1;
        let results =
            join(outputs.iter().map(|output| format!("%{}_{}", parts(output).0, self.serial)));
        for (output, (_, ty)) in outputs.iter().zip(&outs) {
            self.types.insert(
                parts(output).0.into(),
                format!("%{}_{} {ty}", parts(output).0, self.serial),
            );
        }
        let ins = if ins.is_empty() { String::new() } else { format!("ins({})", list(&ins)) };
        writeln!(
            self.body,
            "  {results} = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}\n    {ins} outs({}) {{\n  \
             ^bb0({block}):\n{statements}    linalg.yield {yields} : {yield_types}\n  }} -> ({})",
            list(&outs),
            join(outs.iter().map(|o| o.1.clone()))
        )
        .unwrap();
        self
    }

    /// Makes an operand an argument even if it is first used as an output.
    pub fn argument(&mut self, operand: &str) -> &mut Self {
        self.input(operand);
        self
    }

    /// Makes an operand a constant.
    pub fn constant(&mut self, operand: &str) -> &mut Self {
        let (name, indices, _) = parts(operand);
        indices
            .split(',')
            .for_each(|index| self.extents.get_mut(&index.parse().unwrap()).unwrap().1 = true);
        let (shape, ty) = self.shape(operand);
        let mut lists: Vec<_> = (0..shape.iter().product())
            .map(|_| match parts(operand).2 {
                Some("i8") => self.dice.integer(-128..=127).to_string(),
                Some("i16") => self.dice.integer(-32768..=32767).to_string(),
                _ => format!("{}.0", self.dice.integer(-3..=3)),
            })
            .collect();
        if !lists.is_empty() {
            for &size in shape.iter().rev() {
                lists = lists
                    .chunks(size as usize)
                    .map(|row| format!("[{}]", row.join(", ")))
                    .collect();
            }
        }
        writeln!(self.body, "  %{name} = arith.constant dense<{}> : {ty}", lists.concat()).unwrap();
        self.types.insert(name.into(), format!("%{name} {ty}"));
        self
    }

    pub fn returning(&self, names: &str) -> String {
        let (values, types): (Vec<_>, Vec<_>) =
            names.split(' ').map(|name| self.known(name).unwrap()).unzip();
        let parameters = join(self.arguments.iter().map(|(parameter, ..)| parameter.clone()));
        let (values, types) = (values.join(", "), types.join(", "));
        format!(
            "func.func @main({parameters}) -> ({types}) {{\n{}  return {values} : {types}\n}}\n",
            self.body
        )
    }

    fn statement(&self, statement: &str) -> String {
        let (result, rest) = statement.trim().split_once(" = ").unwrap();
        let is_value =
            |word: &str| word.len() <= 3 && word.starts_with(['x', 'a', 'y', 't']) && word != "to";
        let word = |word: &str| if is_value(word) { format!("%{word}") } else { word.into() };
        let ty = if rest.contains(" : ") { String::new() } else { format!(" : {}", self.element) };
        format!("    %{result} = {}{ty}\n", rest.split(' ').map(word).collect::<Vec<_>>().join(" "))
    }

    fn element_of(&self, operand: &str) -> String {
        parts(operand).2.unwrap_or(self.element).into()
    }

    fn known(&self, name: &str) -> Option<(String, String)> {
        self.types.get(name)?.split_once(' ').map(|(value, ty)| (value.into(), ty.into()))
    }

    /// The sizes that the indices reach, and the type.
    fn shape(&self, operand: &str) -> (Vec<i64>, String) {
        let (mut shape, mut spelt) = (Vec::new(), String::new());
        for index in parts(operand).1.split(',').filter(|index| !index.is_empty()) {
            let (mut size, mut is_static) = (1, true);
            for term in index.split('+').filter(|&term| term != "0") {
                let (scale, name) = term.split_once('*').unwrap_or(("1", term));
                let (extent, is_spelt) = self.extents[&name.parse().unwrap()];
                size += scale.parse::<i64>().unwrap() * (extent - 1);
                is_static &= is_spelt;
            }
            shape.push(size.max(0));
            spelt += &if is_static { format!("{}x", size.max(0)) } else { "?x".into() };
        }
        (shape, format!("tensor<{spelt}{}>", self.element_of(operand)))
    }

    fn input(&mut self, operand: &str) -> (String, String) {
        let name = parts(operand).0;
        if !self.types.contains_key(name) {
            let (shape, ty) = self.shape(operand);
            self.arguments.push((format!("%{name}: {ty}"), shape, self.element_of(operand)));
            self.types.insert(name.into(), format!("%{name} {ty}"));
        }
        self.known(name).unwrap()
    }

    fn output(&mut self, operand: &str) -> (String, String) {
        let (name, indices, _) = parts(operand);
        self.known(name).unwrap_or_else(|| {
            let loops = indices
                .split(',')
                .filter_map(|index| index.parse().ok())
                .filter(char::is_ascii_lowercase);
            let dynamic: Vec<char> = loops.filter(|name| !self.extents[name].1).collect();
            let sizes = join(dynamic.into_iter().map(|name| self.size_argument(name)));
            let ty = self.shape(operand).1;
            writeln!(self.body, "  %{name} = tensor.empty({sizes}) : {ty}").unwrap();
            (format!("%{name}"), ty)
        })
    }

    fn size_argument(&mut self, name: char) -> String {
        let parameter = format!("%size_{name}: index");
        if self.arguments.iter().all(|argument| argument.0 != parameter) {
            self.arguments.push((parameter, vec![self.extents[&name].0], "size".into()));
        }
        format!("%size_{name}")
    }
}

/// The name, the indices and the element type of an operand.
fn parts(operand: &str) -> (&str, &str, Option<&str>) {
    let (name, rest) = operand.split_once('[').unwrap();
    let (indices, element) = rest.split_once(']').unwrap();
    (name, indices, element.strip_prefix(':'))
}

fn join(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
