//! Writes programs whose inputs the compiler cannot see, and which print their results exactly.

use std::fmt::{self, Write};

use veclift_dice::Dice;

pub const FLOATS: [&str; 6] = ["f32", "f32", "f32", "f64", "f16", "bf16"];
pub const INTEGERS: [&str; 14] =
    ["i1", "i1", "i3", "i4", "i8", "i8", "i13", "i16", "i24", "i32", "i32", "i41", "i64", "i64"];

/// A vector, or without a shape a scalar.
#[derive(Clone, PartialEq)]
pub struct Type {
    pub shape: Option<Vec<usize>>,
    pub element: &'static str,
}

impl Type {
    pub fn vector(shape: &[usize], element: &'static str) -> Type {
        Type { shape: Some(shape.to_vec()), element }
    }

    /// A scalar if the shape is empty.
    pub fn shaped(shape: &[usize], element: &'static str) -> Type {
        Type { shape: (!shape.is_empty()).then(|| shape.to_vec()), element }
    }

    pub fn with(&self, element: &'static str) -> Type {
        Type { element, ..self.clone() }
    }

    pub fn dims(&self) -> &[usize] {
        self.shape.as_deref().unwrap_or(&[])
    }

    pub fn is_float(&self) -> bool {
        self.element.contains('f')
    }

    pub fn bits(&self) -> u32 {
        self.element.trim_start_matches(char::is_alphabetic).parse().unwrap_or(64)
    }

    pub fn as_integer(&self) -> Type {
        match self.element {
            "f16" | "bf16" => self.with("i16"),
            "f32" => self.with("i32"),
            "f64" => self.with("i64"),
            _ => self.clone(),
        }
    }

    /// `2x3xf32`.
    pub fn inner(&self) -> String {
        self.dims().iter().map(|size| format!("{size}x")).chain([self.element.into()]).collect()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.shape {
            Some(_) => write!(f, "vector<{}>", self.inner()),
            None => f.write_str(self.element),
        }
    }
}

/// Which numbers an input holds.
#[derive(Clone, Copy)]
pub enum Numbers {
    /// Any bits, and often the extremes.
    Any,
    /// Whole numbers in this range, wrapped to the type.
    Between(i64, i64),
    /// 1 and -1, and for an integer any other odd number: sums and products stay exact.
    Units,
}

pub struct Program<'a> {
    pub dice: &'a mut Dice,
    globals: String,
    body: String,
    names: usize,
}

impl<'a> Program<'a> {
    pub fn new(dice: &'a mut Dice) -> Self {
        Program { dice, globals: String::new(), body: String::new(), names: 0 }
    }

    pub fn text(&self) -> String {
        format!("{}func.func @main() {{\n{}  return\n}}\n", self.globals, self.body)
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        self.dice.pick(options)
    }

    pub fn element(&mut self) -> &'static str {
        if self.dice.flip() { self.pick(&FLOATS) } else { self.pick(&INTEGERS) }
    }

    /// Sizes around the register widths, with at most 200 elements.
    pub fn shape(&mut self, rank: usize) -> Vec<usize> {
        loop {
            let sizes =
                [1, 1, 2, 3, 4, 4, 5, 6, 7, 8, 8, 9, 12, 13, 16, 17, 24, 32, 35, 50, 64, 67];
            let shape: Vec<usize> = (0..rank).map(|_| self.pick(&sizes)).collect();
            if shape.iter().product::<usize>() <= 200 {
                return shape;
            }
        }
    }

    /// A scalar or a vector of any rank.
    pub fn any_type(&mut self, element: &'static str) -> Type {
        let rank = self.pick(&[0, 0, 1, 1, 1, 1, 2, 2, 3]);
        let shape = self.shape(rank);
        if self.dice.flip() { Type::shaped(&shape, element) } else { Type::vector(&shape, element) }
    }

    pub fn line(&mut self, op: impl fmt::Display) {
        writeln!(self.body, "  {op}").unwrap();
    }

    pub fn define(&mut self, op: impl fmt::Display) -> String {
        self.define_many(1, op).remove(0)
    }

    pub fn define_many(&mut self, count: usize, op: impl fmt::Display) -> Vec<String> {
        let names: Vec<String> =
            (self.names..self.names + count).map(|n| format!("%v{n}")).collect();
        self.names += count;
        self.line(format!("{} = {op}", names.join(", ")));
        names
    }

    /// A constant, or a number that is only known at run time.
    pub fn index(&mut self, number: i64) -> String {
        if self.dice.flip() {
            return self.define(format!("arith.constant {number} : index"));
        }
        let cell = self.buffer(&Type::shaped(&[], "index"), Numbers::Between(number, number));
        self.define(format!("memref.load {cell}[] : memref<index>"))
    }

    /// A mutable global with the type's shape.
    pub fn buffer(&mut self, ty: &Type, numbers: Numbers) -> String {
        let (name, memref) = (format!("@g{}", self.names), format!("memref<{}>", ty.inner()));
        let contents = self.literal(ty, ty.dims(), numbers);
        writeln!(self.globals, "memref.global \"private\" {name} : {memref} = dense<{contents}>")
            .unwrap();
        self.define(format!("memref.get_global {name} : {memref}"))
    }

    pub fn load_all(&mut self, buffer: &str, ty: &Type) -> String {
        let memref = format!("memref<{}>", ty.inner());
        if ty.shape.is_none() {
            return self.define(format!("memref.load {buffer}[] : {memref}"));
        }
        let zero = self.define("arith.constant 0 : index");
        let origin = vec![zero; ty.dims().len()].join(", ");
        self.define(format!("vector.load {buffer}[{origin}] : {memref}, {ty}"))
    }

    /// A value in one of the forms that lowering tells apart.
    pub fn input(&mut self, ty: &Type, numbers: Numbers) -> String {
        let is_any_mask = ty.element == "i1" && matches!(numbers, Numbers::Any);
        match self.dice.below(10) {
            0 if ty.shape.is_some() => {
                let scalar = self.input(&Type::shaped(&[], ty.element), numbers);
                self.define(format!("vector.broadcast {scalar} : {} to {ty}", ty.element))
            }
            1 => {
                let contents = self.literal(ty, ty.dims(), numbers);
                match ty.shape {
                    Some(_) => self.define(format!("arith.constant dense<{contents}> : {ty}")),
                    None if ty.element == "i1" => self.define(format!("arith.constant {contents}")),
                    None => self.define(format!("arith.constant {contents} : {ty}")),
                }
            }
            2 => {
                let [yes, no] = [(); 2].map(|_| self.input(ty, numbers));
                let flag = self.input(&Type::shaped(&[], "i1"), Numbers::Any);
                let [yes, no] = [yes, no].map(|value| format!("{{ scf.yield {value} : {ty} }}"));
                self.define(format!("scf.if {flag} -> {ty} {yes} else {no}"))
            }
            3..=5 if is_any_mask && !ty.dims().is_empty() => {
                let bound = |&size: &usize| {
                    let bound = self.dice.integer(-1..=size as i64 + 3);
                    self.index(bound)
                };
                let bounds: Vec<String> = ty.dims().iter().map(bound).collect();
                self.define(format!("vector.create_mask {} : {ty}", bounds.join(", ")))
            }
            6..=7 if is_any_mask => {
                let compared = ty.with(self.pick(&["i8", "i16", "i32", "i64"]));
                let [a, b] = [(); 2].map(|_| self.input(&compared, Numbers::Any));
                self.define(format!("arith.cmpi sle, {a}, {b} : {compared}"))
            }
            _ => {
                let buffer = self.buffer(ty, numbers);
                self.load_all(&buffer, ty)
            }
        }
    }

    /// Prints the bits, with all NaNs as one.
    pub fn print(&mut self, value: &str, ty: &Type) {
        if !ty.is_float() {
            return self.line(format!("vector.print {value} : {ty}"));
        }
        let (integer, flags) = (ty.as_integer(), ty.with("i1"));
        let bits = self.define(format!("arith.bitcast {value} : {ty} to {integer}"));
        let is_nan = self.define(format!("arith.cmpf uno, {value}, {value} : {ty}"));
        let ones = self.define(format!("arith.extsi {is_nan} : {flags} to {integer}"));
        let shown = self.define(format!("arith.ori {bits}, {ones} : {integer}"));
        self.print(&shown, &integer);
    }

    /// Like [`Program::print`], with both zeros as one.
    pub fn print_unsigned_zeros(&mut self, value: &str, ty: &Type) {
        if !ty.is_float() {
            return self.print(value, ty);
        }
        let zero = self.input(ty, Numbers::Between(0, 0));
        let sum = self.define(format!("arith.addf {value}, {zero} : {ty}"));
        self.print(&sum, ty);
    }

    /// Defines a value of type `ty` and prints it.
    pub fn show(&mut self, ty: &Type, op: impl fmt::Display) {
        let value = self.define(op);
        self.print(&value, ty);
    }

    fn literal(&mut self, ty: &Type, shape: &[usize], numbers: Numbers) -> String {
        let Some((&size, inner)) = shape.split_first() else { return self.number(ty, numbers) };
        let parts: Vec<String> = (0..size).map(|_| self.literal(ty, inner, numbers)).collect();
        format!("[{}]", parts.join(", "))
    }

    fn number(&mut self, ty: &Type, numbers: Numbers) -> String {
        let (bits, spare) = (ty.bits(), 64 - ty.bits());
        let whole = match numbers {
            Numbers::Between(low, high) => self.dice.integer(low..=high),
            Numbers::Units if ty.is_float() => self.pick(&[-1, 1]),
            Numbers::Units => self.dice.bits() as i64 | 1,
            Numbers::Any if self.dice.one_in(3) => self.dice.integer(-3..=3),
            Numbers::Any if ty.is_float() => {
                return format!("0x{:0width$X}", self.float_bits(ty), width = bits as usize / 4);
            }
            Numbers::Any => {
                let (any, shift) = (self.dice.bits() as i64, self.dice.below(64));
                self.pick(&[any, any, any >> shift, i64::MIN >> spare, i64::MAX >> spare])
            }
        };
        match bits {
            _ if ty.is_float() => format!("{whole}.0"),
            1 => (whole & 1 == 1).to_string(),
            _ => (whole << spare >> spare).to_string(),
        }
    }

    fn float_bits(&mut self, ty: &Type) -> u64 {
        let fraction_bits = match ty.element {
            "bf16" => 7,
            "f16" => 10,
            "f32" => 23,
            _ => 52,
        };
        let top = (1u64 << (ty.bits() - 1 - fraction_bits)) - 1;
        let any = self.dice.bits() & top;
        let near_one = top / 2 + self.dice.below(20) as u64 - 10;
        let exponent = self.pick(&[0, top, any, near_one, near_one, near_one]);
        let fraction = (self.dice.bits() % (1 << fraction_bits)) >> self.pick(&[0, 0, 0, 63]);
        // Short fractions make ties, and only quiet NaNs behave alike on all targets.
        let fraction = fraction & u64::MAX << self.dice.below(fraction_bits as usize);
        let quiet = u64::from(exponent == top && fraction != 0) << (fraction_bits - 1);
        u64::from(self.dice.flip()) << (ty.bits() - 1)
            | exponent << fraction_bits
            | fraction
            | quiet
    }
}

/// `1, 2, 3`.
pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
