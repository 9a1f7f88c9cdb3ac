//! A random program under construction, and its scalars.
//!
//! Each method is asked for a value of some type, picks an op that can give one, and asks for that
//! op's operands in turn. So the ops stand in the chains that folds look for.

use std::fmt::{Display, Write};

use veclift_dice::Dice;

pub struct Program<'a> {
    pub dice: &'a mut Dice,
    body: String,
    /// The arguments of `@kernel`, which no fold can see through: their types and values.
    arguments: Vec<(String, String)>,
    /// The values made so far, with their types.
    values: Vec<(String, String)>,
    names: usize,
    depth: usize,
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl<'a> Program<'a> {
    pub fn new(dice: &'a mut Dice) -> Self {
        let (body, arguments, values) = Default::default();
        Self { dice, body, arguments, values, names: 0, depth: 0 }
    }

    pub fn text(&self) -> String {
        let numbered = || self.arguments.iter().enumerate();
        let parameters = list(numbered().map(|(at, (ty, _))| format!("%a{at}: {ty}")));
        let constants: Vec<_> = numbered()
            .map(|(at, (ty, value))| format!("  %a{at} = arith.constant {value} : {ty}\n"))
            .collect();
        let (names, types) = (
            list(numbered().map(|(at, _)| format!("%a{at}"))),
            list(self.arguments.iter().map(|a| &a.0)),
        );
        format!(
            "func.func @kernel({parameters}) {{\n{}  return\n}}\nfunc.func @main() {{\n{}  call @kernel({names}) : ({types}) -> ()\n  return\n}}\n",
            self.body,
            constants.concat()
        )
    }

    pub fn line(&mut self, text: impl Display) {
        writeln!(self.body, "  {text}").unwrap();
    }

    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("%{}", self.names)
    }

    pub fn op(&mut self, text: impl Display) -> String {
        let name = self.name();
        self.line(format_args!("{name} = {text}"));
        name
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        self.dice.pick(choices)
    }

    /// A constant, or an argument with that value.
    pub fn leaf(&mut self, ty: &str, value: impl Display) -> String {
        if self.dice.one_in(3) {
            return self.op(format_args!("arith.constant {value} : {ty}"));
        }
        self.arguments.push((ty.into(), value.to_string()));
        format!("%a{}", self.arguments.len() - 1)
    }

    /// An earlier value with the same `key`, what `make` builds one level deeper, or else a `leaf`.
    pub fn value(
        &mut self,
        key: &str,
        make: impl FnOnce(&mut Self) -> Option<String>,
        leaf: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let earlier = self.values.iter().rfind(|value| value.0 == key);
        if let Some((_, name)) = earlier.filter(|_| self.depth > 0 && self.dice.one_in(3)) {
            return name.clone();
        }
        self.depth += 1;
        let made = if self.depth <= self.dice.between(2, 5) { make(self) } else { None };
        self.depth -= 1;
        let name = made.unwrap_or_else(|| leaf(self));
        self.values.push((key.into(), name.clone()));
        name
    }

    /// Builds the inside of a region, which sees `arguments` and leaves no value behind.
    pub fn region(&mut self, arguments: &[(&str, &str)], build: impl FnOnce(&mut Self)) {
        let known = self.values.len();
        self.values.extend(arguments.iter().map(|&(key, name)| (key.into(), name.into())));
        build(self);
        self.values.truncate(known);
    }

    /// A value of type `ty` from a loop or a condition, whose parts `make` builds.
    pub fn control_flow(
        &mut self,
        key: &str,
        ty: &str,
        make: &dyn Fn(&mut Self) -> String,
    ) -> String {
        let (result, carried) = (self.name(), self.name());
        let yielding = |p: &mut Self| {
            let value = make(p);
            p.line(format_args!("scf.yield {value} : {ty}"));
        };
        if self.dice.flip() {
            let condition = self.scalar("i1");
            self.line(format_args!("{result} = scf.if {condition} -> ({ty}) {{"));
            self.region(&[], yielding);
            self.line("} else {");
            self.region(&[], yielding);
        } else {
            let [lower, upper, step] =
                [0..=1, 0..=4, 1..=2].map(|range| self.dice.integer(range)).map(|n| self.index(n));
            let (init, variable) = (make(self), self.name());
            self.line(format_args!("{result} = scf.for {variable} = {lower} to {upper} step {step} iter_args({carried} = {init}) -> ({ty}) {{"));
            self.region(&[("index", &variable), (key, &carried)], yielding);
        }
        self.line("}");
        result
    }

    /// An index that is `value` when the program runs.
    pub fn index(&mut self, value: i64) -> String {
        let make = |p: &mut Self| {
            let part = p.dice.integer(0..=2);
            Some(match p.dice.below(10) {
                0 => {
                    let (a, b) = (p.index(value - 2 * part + 1), p.index(part));
                    p.op(format_args!(
                        "affine.apply affine_map<(d0)[s0] -> (d0 + s0 * 2 - 1)>({a})[{b}]"
                    ))
                }
                1 => {
                    let (a, b) = (p.index(value), p.index(value + part));
                    p.op(format_args!(
                        "affine.min affine_map<(d0, d1) -> (d1, d0 + 1, d0, {})>({a}, {b})",
                        value + 1
                    ))
                }
                2 => {
                    let (a, b) = (p.index(value + part), p.index(part));
                    p.op(format_args!("arith.subi {a}, {b} : index"))
                }
                3 if value > 0 && value < 6 => return Some(p.size(value as usize)),
                _ => return None,
            })
        };
        self.value(&format!("index {value}"), make, |p| p.leaf("index", value))
    }

    pub fn indices(&mut self, values: &[usize]) -> String {
        list(values.iter().map(|&value| self.index(value as i64)))
    }

    /// Each value as a number or as an index.
    pub fn mixed(&mut self, values: &[usize]) -> String {
        list(
            values
                .iter()
                .map(|&n| if self.dice.flip() { n.to_string() } else { self.index(n as i64) }),
        )
    }

    pub fn scalar(&mut self, ty: &'static str) -> String {
        let make = |p: &mut Self| match p.dice.below(10) {
            0 => Some(p.control_flow(ty, ty, &|p| p.scalar(ty))),
            1 => {
                let (condition, a, b) = (p.scalar("i1"), p.scalar(ty), p.scalar(ty));
                Some(p.op(format_args!("arith.select {condition}, {a}, {b} : {ty}")))
            }
            2..5 => p.conversion(ty),
            _ => Some(p.binary(ty)),
        };
        self.value(ty, make, |p| {
            let values: &[&str] = match ty {
                "i1" => &["0", "1"],
                "f32" => &[
                    "0.0",
                    "-0.0",
                    "1.0",
                    "2.0",
                    "0.25",
                    "-3.0",
                    "0x7FC00000",
                    "0x7F800000",
                    "0xFF800000",
                ],
                "f64" => &["0.1", "-0.0", "1.0"],
                _ => &["0", "1", "-1", "2", "127", "-128"],
            };
            let value = p.pick(values);
            p.leaf(ty, value)
        })
    }

    fn binary(&mut self, ty: &'static str) -> String {
        let (a, mut b) = (self.scalar(ty), self.scalar(ty));
        let name = match ty {
            "f32" | "f64" => self.pick(&["addf", "subf", "mulf", "divf", "minimumf", "maximumf"]),
            "i1" => self.pick(&["andi", "ori", "xori"]),
            _ if self.dice.one_in(5) => {
                let amount = self.dice.between(1, 3);
                b = self.leaf(ty, amount);
                self.pick(&[
                    "divsi",
                    "divui",
                    "remsi",
                    "remui",
                    "ceildivsi",
                    "floordivsi",
                    "shli",
                    "shrsi",
                    "shrui",
                ])
            }
            _ => self.pick(&[
                "addi", "addi", "subi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxsi",
                "minui", "maxui",
            ]),
        };
        self.op(format_args!("arith.{name} {a}, {b} : {ty}"))
    }

    fn conversion(&mut self, ty: &'static str) -> Option<String> {
        let (name, from) = match ty {
            "i1" if self.dice.flip() => {
                let (predicate, from) = (
                    self.pick(&["eq", "ne", "slt", "sge", "sgt", "ult", "ule", "uge"]),
                    self.pick(&["i8", "i32"]),
                );
                let (a, b) = (self.scalar(from), self.scalar(from));
                return Some(self.op(format_args!("arith.cmpi {predicate}, {a}, {b} : {from}")));
            }
            "i1" => ("trunci", "i8"),
            "i8" => self.pick(&[
                ("trunci", "i32"),
                ("extui", "i1"),
                ("extsi", "i1"),
                ("index_cast", "index"),
            ]),
            "i32" => self.pick(&[
                ("extsi", "i8"),
                ("extui", "i8"),
                ("index_cast", "index"),
                ("index_castui", "index"),
            ]),
            "index" => self.pick(&[
                ("index_cast", "i32"),
                ("index_castui", "i32"),
                ("index_cast", "i8"),
                ("index_castui", "i8"),
            ]),
            "f32" => self.pick(&[("truncf", "f64"), ("sitofp", "i8")]),
            _ => ("extf", "f32"),
        };
        let source = self.scalar(from);
        Some(self.op(format_args!("arith.{name} {source} : {from} to {ty}")))
    }
}
