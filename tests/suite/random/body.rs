//! Random scalar code.
//!
//! Every float is a whole number small enough for its type to hold exactly, so neither fusing nor
//! reordering can change a result, and results can be compared for equality.

use veclift_dice::Dice;

use super::Number;

#[derive(Clone)]
pub struct Scalar {
    pub name: String,
    pub number: Number,
    /// The greatest magnitude of a float.
    pub bound: f64,
}

/// Every whole number up to this is exact.
pub fn capacity(number: Number) -> f64 {
    match number {
        Number::BF16 => 256.0,
        Number::F16 => 2048.0,
        _ => 16_777_216.0,
    }
}

/// The text of a function as it grows.
pub struct Code<'a> {
    pub dice: &'a mut Dice,
    pub text: String,
    names: usize,
}

impl<'a> Code<'a> {
    pub fn new(dice: &'a mut Dice) -> Self {
        Code { dice, text: String::new(), names: 0 }
    }

    pub fn fresh(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    pub fn line(&mut self, line: &str) {
        self.text += &format!("  {line}\n");
    }

    pub fn define(&mut self, op: &str) -> String {
        let name = self.fresh();
        self.line(&format!("{name} = {op}"));
        name
    }

    fn scalar(&mut self, op: &str, number: Number, bound: f64) -> Scalar {
        Scalar { name: self.define(op), number, bound }
    }

    pub fn constant(&mut self, number: Number, value: i64) -> Scalar {
        let point = if number.is_float() { ".0" } else { "" };
        self.scalar(
            &format!("arith.constant {value}{point} : {}", number.name),
            number,
            value.abs() as f64,
        )
    }

    pub fn binary(&mut self, op: &str, a: &Scalar, b: &Scalar, bound: f64) -> Scalar {
        self.scalar(
            &format!("arith.{op} {}, {} : {}", a.name, b.name, a.number.name),
            a.number,
            bound,
        )
    }

    fn unary(&mut self, op: &str, x: &Scalar) -> Scalar {
        self.scalar(&format!("{op} {} : {}", x.name, x.number.name), x.number, x.bound)
    }

    pub fn compare(&mut self, predicate: &str, a: &Scalar, b: &Scalar) -> String {
        let op = if a.number.is_float() { "cmpf" } else { "cmpi" };
        self.define(&format!("arith.{op} {predicate}, {}, {} : {}", a.name, b.name, a.number.name))
    }

    pub fn select(&mut self, condition: &str, a: &Scalar, b: &Scalar) -> Scalar {
        let op = format!("arith.select {condition}, {}, {} : {}", a.name, b.name, a.number.name);
        self.scalar(&op, a.number, a.bound.max(b.bound))
    }

    /// Clamps a float that may be greater than `bound`.
    pub fn limit(&mut self, x: Scalar, bound: f64) -> Scalar {
        if !x.number.is_float() || x.bound <= bound {
            return x;
        }
        let (high, low) =
            (self.constant(x.number, bound as i64), self.constant(x.number, -bound as i64));
        let below = self.binary("minimumf", &x, &high, bound);
        self.binary("maximumf", &below, &low, bound.floor())
    }

    pub fn convert(&mut self, x: Scalar, to: Number) -> Scalar {
        let is_wider = to.element.size() > x.number.element.size();
        let (op, x) = match (x.number.is_float(), to.is_float()) {
            _ if x.number == to => return x,
            _ if x.number == Number::INDEX && to.is_float() => {
                let integer = self.cast("index_cast", &x, Number::I32);
                return self.convert(integer, to);
            }
            _ if x.number == Number::INDEX || to == Number::INDEX => ("index_cast", x),
            (false, false) if is_wider => (self.dice.pick(&["extsi", "extsi", "extui"]), x),
            (false, false) => ("trunci", x),
            (false, true) if x.number == Number::I8 => ("sitofp", Scalar { bound: 128.0, ..x }),
            (false, true) => {
                let low_bits = self.constant(x.number, 63);
                (self.dice.pick(&["sitofp", "uitofp"]), self.binary("andi", &x, &low_bits, 63.0))
            }
            (true, false) => ("fptosi", self.limit(x, 127.0)),
            (true, true) if is_wider => ("extf", x),
            (true, true) => {
                let wide = if x.number.element.size() == 2 {
                    self.cast("extf", &x, Number::F32)
                } else {
                    x
                };
                ("truncf", self.limit(wide, capacity(to)))
            }
        };
        self.cast(op, &x, to)
    }

    fn cast(&mut self, op: &str, x: &Scalar, to: Number) -> Scalar {
        self.scalar(
            &format!("arith.{op} {} : {} to {}", x.name, x.number.name, to.name),
            to,
            x.bound,
        )
    }

    pub fn multiply(&mut self, a: Scalar, b: Scalar) -> Scalar {
        let room = if a.bound * b.bound <= capacity(a.number) {
            f64::MAX
        } else {
            capacity(a.number).sqrt()
        };
        let (a, b) = (self.limit(a, room), self.limit(b, room));
        self.binary(if a.number.is_float() { "mulf" } else { "muli" }, &a, &b, a.bound * b.bound)
    }

    /// Some function of all of `leaves`.
    pub fn expression(&mut self, leaves: &[Scalar], number: Number) -> Scalar {
        let mut leaves: Vec<Scalar> =
            leaves.iter().map(|leaf| self.convert(leaf.clone(), number)).collect();
        if leaves.is_empty() || self.dice.one_in(4) {
            let value = self.dice.between(0, 6) as i64 - 3;
            leaves.push(self.constant(number, value));
        }
        self.dice.shuffle(&mut leaves);
        let mut value = leaves[0].clone();
        for leaf in &leaves[1..] {
            value = self.combine(value, leaf.clone());
        }
        while self.dice.one_in(4) {
            let again = self.dice.pick(&leaves);
            value =
                if self.dice.one_in(2) { self.combine(value, again) } else { self.alter(&value) };
        }
        value
    }

    fn combine(&mut self, a: Scalar, b: Scalar) -> Scalar {
        let is_float = a.number.is_float();
        match self.dice.below(8) {
            0..=2 if is_float => {
                let [a, b] = [a, b].map(|x| self.limit(x.clone(), capacity(x.number) / 2.0));
                let op = self.dice.pick(&["addf", "addf", "subf"]);
                self.binary(op, &a, &b, a.bound + b.bound)
            }
            3 | 4 => self.multiply(a, b),
            5 => {
                let floats = ["olt", "ole", "oeq", "one", "ugt", "une"];
                let predicate = self.dice.pick(if is_float {
                    &floats
                } else {
                    &["slt", "sge", "eq", "ne", "ult", "ugt"]
                });
                let (condition, other) = (self.compare(predicate, &a, &b), self.alter(&b));
                self.select(&condition, &a, &other)
            }
            _ if is_float => {
                let op = self.dice.pick(&["maximumf", "minimumf", "maxnumf", "minnumf"]);
                self.binary(op, &a, &b, a.bound.max(b.bound))
            }
            6 => self.divide_or_shift(&a, &b),
            _ => {
                let op = self
                    .dice
                    .pick(&["addi", "addi", "subi", "andi", "ori", "xori", "maxsi", "minui"]);
                self.binary(op, &a, &b, 0.0)
            }
        }
    }

    /// The divisor comes from data, and would be 0 in a lane past the end.
    fn divide_or_shift(&mut self, a: &Scalar, b: &Scalar) -> Scalar {
        let (seven, one) = (self.constant(a.number, 7), self.constant(a.number, 1));
        let small = self.binary("andi", b, &seven, 0.0);
        let amount = self.binary("maxui", &small, &one, 0.0);
        let op = self.dice.pick(&[
            "divsi",
            "divui",
            "remsi",
            "remui",
            "floordivsi",
            "ceildivsi",
            "shli",
            "shrsi",
            "shrui",
        ]);
        self.binary(op, a, &amount, 0.0)
    }

    fn alter(&mut self, x: &Scalar) -> Scalar {
        let ops = match x.number.is_float() {
            true => ["arith.negf", "math.absf", "math.floor"],
            false => ["math.absi", "math.ctpop", "math.ctlz"],
        };
        let op = self.dice.pick(&ops);
        self.unary(op, x)
    }

    /// A function whose result is rounded, and so may only be compared with a tolerance.
    pub fn inexact(&mut self, x: Scalar) -> Scalar {
        let x = self.limit(x, 8.0);
        let op = self.dice.pick(&["math.exp", "math.tanh", "math.erf", "math.sin"]);
        self.unary(op, &x)
    }

    /// One step of a reduction of `count` terms into `total`, whose bound is that of its start.
    pub fn reduce(&mut self, total: &Scalar, term: Scalar, count: usize, is_sum: bool) -> Scalar {
        let room = (capacity(total.number) - total.bound) / count.max(1) as f64;
        let op = match total.number.is_float() {
            true if room < 1.0 => "maximumf",
            true if is_sum => "addf",
            true => self.dice.pick(&[
                "addf", "addf", "subf", "mulf", "maximumf", "minimumf", "maxnumf", "minnumf",
            ]),
            false if is_sum => "addi",
            false => self.dice.pick(&[
                "addi", "subi", "muli", "maxsi", "minsi", "maxui", "minui", "andi", "ori", "xori",
            ]),
        };
        let term = match op {
            "addf" | "subf" => self.limit(term, room.floor()),
            "mulf" => self.limit(term, 1.0),
            _ => term,
        };
        let is_additive = matches!(op, "addf" | "subf");
        let bound = if is_additive {
            total.bound + term.bound * count as f64
        } else {
            total.bound.max(term.bound)
        };
        match !op.starts_with("sub") && self.dice.one_in(2) {
            true => self.binary(op, &term, total, bound),
            false => self.binary(op, total, &term, bound),
        }
    }
}
