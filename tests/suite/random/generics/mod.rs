//! Random chains of `linalg.generic` ops, on tensors or on strided memrefs.

mod op;
mod operands;
mod schedule;

use veclift_dice::Dice;

use super::body::Code;
use super::{Case, Input, Number};

const MAX_SIZE: usize = 70;

/// How large the numbers in an argument are.
const INPUT_BOUND: i64 = 5;

/// The most elements of a record, such as a pixel.
const MOST_FIELDS: usize = 16;

pub fn generate(dice: &mut Dice) -> Case {
    let has_records = dice.one_in(6);
    generate_with(dice, has_records)
}

/// With `has_records`, arrays end in a long dimension and short ones, of every element width.
pub fn generate_with(dice: &mut Dice, has_records: bool) -> Case {
    let builder = Builder {
        has_records,
        on_memrefs: dice.one_in(3),
        dynamic_share: dice.pick(&[0, 0, 2, 4]),
        number: if !has_records && dice.one_in(2) { Number::F32 } else { any_number(dice) },
        max_points: if dice.one_in(12) { 40_000 } else { 1200 },
        code: Code::new(dice),
        parameters: Vec::new(),
        arrays: Vec::new(),
        case: Case {
            text: String::new(),
            inputs: Vec::new(),
            schedule: None,
            tolerance: 0.0,
            points: 0,
        },
    };
    builder.chain()
}

fn any_number(dice: &mut Dice) -> Number {
    use Number as N;
    dice.pick(&[N::F32, N::F32, N::F64, N::F16, N::BF16, N::I8, N::I16, N::I32, N::I32, N::I64])
}

#[derive(Clone)]
struct Array {
    name: String,
    ty: String,
    shape: Vec<usize>,
    is_dynamic: Vec<bool>,
    number: Number,
    bound: f64,
}

/// An operand of a generic, and for each of its dimensions an index in terms of `d0`, `d1`, ...
type Operand = (Array, Vec<String>);

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Elementwise,
    Reduction,
    ArgMax,
    Contraction,
    Convolution,
}

/// The loops of one generic.
struct Nest {
    kind: Kind,
    extents: Vec<usize>,
    parallel: Vec<usize>,
    reduced: Vec<usize>,
    inputs: Vec<Operand>,
}

impl Nest {
    fn sizes(&self, loops: &[usize]) -> Vec<usize> {
        loops.iter().map(|&along| self.extents[along]).collect()
    }

    fn gives_extent(&self, along: usize) -> Option<(&Array, usize)> {
        let plain = format!("d{along}");
        self.inputs
            .iter()
            .find_map(|(array, map)| Some((array, map.iter().position(|index| *index == plain)?)))
    }
}

fn plain(loops: &[usize]) -> Vec<String> {
    loops.iter().map(|along| format!("d{along}")).collect()
}

fn list<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(", ")
}

fn typed_list(arrays: &[&Array]) -> String {
    format!(
        "{} : {}",
        list(arrays, |array| array.name.clone()),
        list(arrays, |array| array.ty.clone())
    )
}

struct Builder<'a> {
    code: Code<'a>,
    has_records: bool,
    on_memrefs: bool,
    /// Out of 4, how many sizes are dynamic.
    dynamic_share: usize,
    number: Number,
    max_points: usize,
    parameters: Vec<String>,
    /// What later ops may read.
    arrays: Vec<Array>,
    case: Case,
}

impl Builder<'_> {
    fn chain(mut self) -> Case {
        let (length, mut returned) = (self.code.dice.pick(&[1, 1, 2, 2, 3, 5]), Vec::new());
        let mut previous: Option<Array> = None;
        for step in 1..=length {
            let first = previous
                .take()
                .filter(|_| !self.code.dice.one_in(8))
                .map(|array| self.rearrange(array));
            let results = self.generic(first, step == length);
            previous = Some(self.code.dice.pick(&results));
            if step == length || self.code.dice.one_in(4) {
                returned.extend(results.iter().filter(|_| !self.on_memrefs).cloned());
            }
            self.arrays.extend(results);
        }
        let returned: Vec<&Array> = returned.iter().collect();
        let values = if returned.is_empty() { String::new() } else { typed_list(&returned) };
        let (parameters, results) =
            (self.parameters.join(", "), list(&returned, |array| array.ty.clone()));
        let text = format!(
            "func.func @kernel({parameters}) -> ({results}) {{\n{}  return {values}\n}}\n",
            self.code.text
        );
        Case { text, ..self.case }
    }

    fn some_number(&mut self) -> Number {
        if self.code.dice.one_in(6) { any_number(self.code.dice) } else { self.number }
    }

    fn some_size(&mut self) -> usize {
        match self.code.dice.below(40) {
            0..12 => self.code.dice.between(1, 5),
            12..24 => {
                self.code.dice.pick(&[4, 8, 16, 24, 32, 48, 64])
                    + self.code.dice.pick(&[1, 1, 0, 2])
                    - 1
            }
            24..39 => self.code.dice.between(1, MAX_SIZE),
            _ => 0,
        }
    }

    fn record_sizes(&mut self) -> Vec<usize> {
        let dice = &mut self.code.dice;
        let mut sizes = Vec::from_iter(dice.one_in(4).then(|| dice.between(2, 3)));
        sizes.push(dice.pick(&[0, 0, 64, 128]) + dice.between(1, MAX_SIZE));
        match dice.below(4) {
            0 => sizes.extend([dice.between(2, 4), dice.between(1, 4)]),
            1 => sizes.push(dice.between(2, MOST_FIELDS)),
            _ => sizes.push(dice.between(2, 4)),
        }
        sizes
    }

    fn array(&mut self, shape: &[usize], number: Number) -> Array {
        let keeps_fields = self.has_records && self.dynamic_share < 4;
        let is_dynamic = |&size: &usize| {
            self.code.dice.below(4) < self.dynamic_share && !(keeps_fields && size <= MOST_FIELDS)
        };
        let is_dynamic: Vec<bool> = shape.iter().map(is_dynamic).collect();
        self.array_with(shape, is_dynamic, number)
    }

    fn array_with(&mut self, shape: &[usize], is_dynamic: Vec<bool>, number: Number) -> Array {
        let spell = |(size, &dynamic): (&usize, &bool)| {
            if dynamic { "?x".into() } else { format!("{size}x") }
        };
        let sizes: String = shape.iter().zip(&is_dynamic).map(spell).collect();
        let ty = format!(
            "{}<{sizes}{}>",
            if self.on_memrefs { "memref" } else { "tensor" },
            number.name
        );
        Array { name: self.code.fresh(), ty, shape: shape.into(), is_dynamic, number, bound: 0.0 }
    }

    fn argument(&mut self, shape: &[usize], number: Number) -> Array {
        let mut array = Array { bound: INPUT_BOUND as f64, ..self.array(shape, number) };
        let mut strides = Input::row_major(shape);
        if self.on_memrefs && !shape.is_empty() && self.code.dice.one_in(2) {
            strides = self.some_strides(shape);
            let is_known = self.dynamic_share == 0 || self.code.dice.one_in(3);
            let spell = |&stride: &isize| {
                if is_known || stride == 1 && self.dynamic_share < 4 {
                    stride.to_string()
                } else {
                    "?".into()
                }
            };
            array.ty = array
                .ty
                .replace('>', &format!(", strided<[{}], offset: ?>>", list(&strides, spell)));
        }
        self.parameters.push(format!("{}: {}", array.name, array.ty));
        let seed = self.case.inputs.len() as u64 + self.code.dice.below(256) as u64 * 100;
        self.case.inputs.push(Input::random(number, shape, strides, INPUT_BOUND, seed));
        array
    }

    /// Dense, with gaps, or in another order.
    fn some_strides(&mut self, shape: &[usize]) -> Vec<isize> {
        let mut order: Vec<usize> = (0..shape.len()).rev().collect();
        if self.code.dice.one_in(3) {
            self.code.dice.shuffle(&mut order);
        }
        let (mut strides, mut stride) =
            (vec![0; shape.len()], self.code.dice.pick(&[1, 1, 1, 2, 3]));
        for dim in order {
            strides[dim] = stride as isize;
            stride = stride * shape[dim].max(1) + self.code.dice.pick(&[0, 0, 1, 5]);
        }
        strides
    }

    fn scalar_argument(&mut self, number: Number, value: i64) -> String {
        let name = self.code.fresh();
        self.parameters.push(format!("{name}: {}", number.name));
        self.case.inputs.push(Input {
            number,
            shape: Vec::new(),
            strides: Vec::new(),
            values: vec![value],
        });
        name
    }

    fn dim(&mut self, array: &Array, dim: usize) -> String {
        let (index, dialect) = (self.code.constant(Number::INDEX, dim as i64).name, &array.ty[..6]);
        self.code.define(&format!("{dialect}.dim {}, {index} : {}", array.name, array.ty))
    }

    /// Sometimes a tensor with two dimensions merged, cut or padded.
    fn rearrange(&mut self, array: Array) -> Array {
        let (rank, Array { name, ty, number, .. }) = (array.shape.len(), &array);
        if self.on_memrefs || rank == 0 || !self.code.dice.one_in(3) {
            return array;
        }
        let (dim, mut shape, mut is_dynamic) =
            (self.code.dice.below(rank), array.shape.clone(), array.is_dynamic.clone());
        let along = |here: usize, elsewhere: &str| {
            list(&Vec::from_iter(0..rank), |&at| {
                if at == dim { here.to_string() } else { elsewhere.into() }
            })
        };
        let (op, keyword) = if dim + 1 < rank && self.code.dice.one_in(2) {
            (shape[dim], is_dynamic[dim]) =
                (shape[dim] * shape[dim + 1], is_dynamic[dim] || is_dynamic[dim + 1]);
            shape.remove(dim + 1);
            is_dynamic.remove(dim + 1);
            let group = |&at: &usize| {
                if at == dim {
                    format!("[{at}, {}]", at + 1)
                } else {
                    format!("[{}]", at + usize::from(at > dim))
                }
            };
            (
                format!(
                    "tensor.collapse_shape {name} [{}]",
                    list(&Vec::from_iter(0..rank - 1), group)
                ),
                "into",
            )
        } else if shape[dim] > 1 && self.code.dice.one_in(2) {
            let step = self.code.dice.between(1, 2);
            (shape[dim], is_dynamic[dim]) = ((shape[dim] - 1).div_ceil(step), false);
            let sizes: Vec<String> = (0..rank)
                .map(|at| if is_dynamic[at] { self.dim(&array, at) } else { shape[at].to_string() })
                .collect();
            (
                format!(
                    "tensor.extract_slice {name}[{}] [{}] [{}]",
                    along(1, "0"),
                    sizes.join(", "),
                    along(step, "1")
                ),
                "to",
            )
        } else {
            let (low, high, value) = (
                self.code.dice.below(3),
                self.code.dice.below(3),
                self.code.constant(*number, 0).name,
            );
            shape[dim] += low + high;
            let body = format!(
                "^bb0({}): tensor.yield {value} : {}",
                list(&Vec::from_iter(0..rank), |at| format!("%i{at}: index")),
                number.name
            );
            (
                format!(
                    "tensor.pad {name} low[{}] high[{}] {{ {body} }}",
                    along(low, "0"),
                    along(high, "0")
                ),
                "to",
            )
        };
        let result = Array { bound: array.bound, ..self.array_with(&shape, is_dynamic, *number) };
        self.code.line(&format!("{} = {op} : {ty} {keyword} {}", result.name, result.ty));
        result
    }
}
