//! Random chains of `linalg.generic` ops, on tensors or on strided memrefs.

use super::body::{Code, Scalar};
use super::{Case, Dice, Input, Number};

const MAX_SIZE: usize = 70;

/// How large the numbers in an argument are.
const INPUT_BOUND: i64 = 5;

pub fn generate(dice: &mut Dice) -> Case {
    let builder = Builder {
        on_memrefs: dice.one_in(3),
        dynamic_share: dice.pick(&[0, 0, 2, 4]),
        number: if dice.one_in(2) { Number::F32 } else { any_number(dice) },
        max_points: if dice.one_in(12) { 40_000 } else { 1200 },
        code: Code::new(dice),
        parameters: Vec::new(),
        arrays: Vec::new(),
        case: Case { text: String::new(), inputs: Vec::new(), tolerance: 0.0, points: 0 },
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

/// The function.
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

    fn array(&mut self, shape: &[usize], number: Number) -> Array {
        let is_dynamic: Vec<bool> =
            shape.iter().map(|_| self.code.dice.below(4) < self.dynamic_share).collect();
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

/// The operands of one generic.
impl Builder<'_> {
    fn nest(&mut self, first: Option<Array>) -> Nest {
        use Kind::*;
        let kind = self.code.dice.pick(&[
            Elementwise,
            Elementwise,
            Elementwise,
            Reduction,
            Reduction,
            ArgMax,
            Contraction,
            Contraction,
            Convolution,
        ]);
        let mut extents = first.as_ref().map_or(Vec::new(), |array| array.shape.clone());
        let (given, least) = (
            extents.len(),
            if matches!(kind, Contraction | Convolution) {
                2
            } else {
                usize::from(kind != Elementwise)
            },
        );
        let wanted = if given > 0 {
            given + usize::from(self.code.dice.one_in(3))
        } else {
            self.code.dice.pick(&[0, 1, 1, 2, 2, 2, 3, 3, 4])
        };
        let wanted = if kind == Contraction && wanted < 5 { wanted + 1 } else { wanted };
        extents.extend((given..wanted.max(least)).map(|_| self.some_size()).collect::<Vec<_>>());
        while extents.iter().map(|&extent| extent.max(1)).product::<usize>() > self.max_points
            && extents[given..].iter().any(|&extent| extent > 1)
        {
            let shrunk = self.code.dice.between(given, extents.len() - 1);
            extents[shrunk] = extents[shrunk].div_ceil(2);
        }
        // Loop `order[i]` gets extent `i`.
        let order = self.some_order((0..extents.len()).collect(), 3);
        let extents: Vec<usize> = (0..order.len())
            .map(|along| extents[order.iter().position(|&at| at == along).unwrap()])
            .collect();
        let mut parallel = self.some_order((0..extents.len()).collect(), 2);
        let count = match kind {
            Elementwise => 0,
            ArgMax => 1,
            _ => self
                .code
                .dice
                .pick(&[1, 1, 1, 2])
                .min(extents.len() - usize::from(kind == Convolution)),
        };
        let mut reduced = parallel.split_off(extents.len() - count);
        parallel.sort();
        reduced.sort();
        let inputs = first.map(|array| (array, plain(&order[..given]))).into_iter().collect();
        Nest { kind, extents, parallel, reduced, inputs }
    }

    fn some_order(&mut self, mut loops: Vec<usize>, rarity: usize) -> Vec<usize> {
        if self.code.dice.one_in(rarity) {
            self.code.dice.shuffle(&mut loops);
        }
        loops
    }

    fn add_inputs(&mut self, nest: &mut Nest) {
        let all: Vec<usize> = (0..nest.extents.len()).collect();
        match nest.kind {
            Kind::Contraction => {
                // A parallel loop belongs to one side, or to both as a batch.
                let sides: Vec<usize> =
                    all.iter()
                        .map(|&along| {
                            if self.code.dice.one_in(3) {
                                self.code.dice.below(3)
                            } else {
                                along % 2
                            }
                        })
                        .collect();
                for side in nest.inputs.len()..2 {
                    let is_missing = |along| side == 1 && nest.gives_extent(along).is_none();
                    let loops: Vec<usize> = all
                        .iter()
                        .copied()
                        .filter(|&along| {
                            nest.reduced.contains(&along)
                                || sides[along] != 1 - side
                                || is_missing(along)
                        })
                        .collect();
                    self.add_plain_input(nest, loops);
                }
            }
            Kind::Convolution => {
                self.add_windows(nest);
                let channels: Vec<usize> =
                    nest.parallel.iter().copied().filter(|_| self.code.dice.one_in(3)).collect();
                self.add_plain_input(nest, [nest.reduced.clone(), channels].concat());
            }
            _ => {
                for _ in nest.inputs.len()..self.code.dice.pick(&[0, 1, 1, 2, 2, 3]) {
                    let is_whole = nest.inputs.is_empty() || self.code.dice.one_in(2);
                    let loops = all
                        .iter()
                        .copied()
                        .filter(|_| is_whole || self.code.dice.one_in(2))
                        .collect();
                    if self.code.dice.one_in(5) {
                        self.add_strided_input(nest, loops)
                    } else {
                        self.add_plain_input(nest, loops)
                    }
                }
            }
        }
        if nest.reduced.iter().any(|&along| nest.gives_extent(along).is_none()) {
            self.add_plain_input(nest, nest.reduced.clone());
        }
    }

    fn add_plain_input(&mut self, nest: &mut Nest, loops: Vec<usize>) {
        let loops = self.some_order(loops, 3);
        let (shape, number) = (nest.sizes(&loops), self.some_number());
        let earlier = self.arrays.iter().rfind(|array| array.shape == shape).cloned();
        let array = earlier
            .filter(|_| self.code.dice.one_in(2))
            .unwrap_or_else(|| self.argument(&shape, number));
        self.arrays.push(array.clone());
        nest.inputs.push((array, plain(&loops)));
    }

    fn add_strided_input(&mut self, nest: &mut Nest, loops: Vec<usize>) {
        let mut index = |along: usize| {
            let (extent, by, shift) =
                (nest.extents[along], self.code.dice.between(2, 4), self.code.dice.below(3));
            match self.code.dice.below(7) {
                0 | 1 => (format!("d{along}"), extent),
                2 => (
                    format!("d{along} * {by} + {shift}"),
                    extent.saturating_sub(1) * by + shift + 1,
                ),
                3 => (format!("d{along} + {shift}"), extent + shift),
                4 => (format!("{extent} - d{along}"), extent + 1),
                5 => (format!("{shift}"), shift + 1),
                _ if shift == 0 => (format!("d{along} mod {by}"), by),
                _ => (format!("d{along} floordiv {by}"), extent / by + 1),
            }
        };
        let (map, shape): (Vec<String>, Vec<usize>) = loops.into_iter().map(&mut index).unzip();
        let number = self.some_number();
        nest.inputs.push((self.argument(&shape, number), map));
    }

    /// An input over which each reduced loop slides along a parallel one, as far as those last.
    fn add_windows(&mut self, nest: &mut Nest) {
        let mut unpaired = nest.reduced.clone();
        let (mut map, mut shape) = (Vec::new(), Vec::new());
        for (position, &along) in nest.parallel.iter().enumerate() {
            let is_needed = unpaired.len() >= nest.parallel.len() - position;
            let Some(window) = unpaired.pop_if(|_| is_needed || self.code.dice.one_in(2)) else {
                map.push(format!("d{along}"));
                shape.push(nest.extents[along]);
                continue;
            };
            let (stride, dilation) =
                (self.code.dice.pick(&[1, 1, 2, 3]), self.code.dice.pick(&[1, 1, 2]));
            let [last, reach] = [along, window].map(|at| nest.extents[at].saturating_sub(1));
            map.push(format!("d{along} * {stride} + d{window} * {dilation}"));
            shape.push(last * stride + reach * dilation + 1);
        }
        map.extend(plain(&unpaired));
        shape.extend(nest.sizes(&unpaired));
        let number = self.some_number();
        nest.inputs.push((self.argument(&shape, number), map));
    }

    /// An output, and whether the body may read it.
    fn output(&mut self, nest: &Nest, number: Number, is_last: bool) -> (Operand, bool) {
        let loops = self.some_order(nest.parallel.clone(), 5);
        let (shape, map) = (nest.sizes(&loops), plain(&loops));
        let is_filled = nest.kind != Kind::Elementwise && !self.code.dice.one_in(3);
        let in_place = nest
            .inputs
            .iter()
            .find(|(array, indices)| *indices == map && array.number == number && !self.on_memrefs);
        let (mut array, is_defined) = match in_place {
            Some((array, _)) if self.code.dice.one_in(4) => (array.clone(), true),
            _ if is_last && self.on_memrefs
                || self.code.dice.one_in(3)
                || nest.kind != Kind::Elementwise && !is_filled =>
            {
                (self.argument(&shape, number), true)
            }
            _ => (self.new_array(nest, &loops, number), false),
        };
        if is_filled {
            let start = self.code.dice.pick(&[0, 0, 0, 1, -3]);
            let value = self.code.constant(number, start);
            let fill = format!(
                "linalg.fill ins({} : {}) outs({})",
                value.name,
                number.name,
                typed_list(&[&array])
            );
            match self.on_memrefs {
                true => self.code.line(&fill),
                false => array.name = self.code.define(&format!("{fill} -> {}", array.ty)),
            }
            array.bound = value.bound;
        }
        ((array, map), is_defined || is_filled)
    }

    fn new_array(&mut self, nest: &Nest, loops: &[usize], number: Number) -> Array {
        let array = self.array(&nest.sizes(loops), number);
        let dynamic = loops.iter().zip(&array.is_dynamic).filter(|(_, dynamic)| **dynamic);
        let mut size = |along: usize| match nest.gives_extent(along) {
            Some((operand, dim)) => self.dim(operand, dim),
            None => self.scalar_argument(Number::INDEX, nest.extents[along] as i64),
        };
        let sizes: Vec<String> = dynamic.map(|(&along, _)| size(along)).collect();
        let op = if self.on_memrefs { "memref.alloc" } else { "tensor.empty" };
        self.code.line(&format!("{} = {op}({}) : {}", array.name, sizes.join(", "), array.ty));
        array
    }
}

/// One generic.
impl Builder<'_> {
    fn generic(&mut self, first: Option<Array>, is_last: bool) -> Vec<Array> {
        let mut nest = self.nest(first);
        self.add_inputs(&mut nest);
        self.case.points += nest.extents.iter().product::<usize>();
        let mut numbers = vec![self.some_number()];
        if nest.kind == Kind::Contraction
            && matches!(numbers[0], Number::I8 | Number::I16)
            && self.code.dice.one_in(2)
        {
            numbers[0] = Number::I32;
        }
        if nest.kind == Kind::ArgMax {
            numbers.push(self.code.dice.pick(&[Number::I32, Number::I64]));
        } else if self.code.dice.one_in(6) {
            numbers.push(self.some_number());
        }
        let outputs: Vec<_> =
            numbers.into_iter().map(|number| self.output(&nest, number, is_last)).collect();
        let operands: Vec<&Operand> =
            nest.inputs.iter().chain(outputs.iter().map(|output| &output.0)).collect();
        let element = |(array, _): &&Operand| Scalar {
            name: self.code.fresh(),
            number: array.number,
            bound: array.bound,
        };
        let elements: Vec<Scalar> = operands.iter().map(element).collect();
        let mut results: Vec<Array> = outputs.iter().map(|((array, _), _)| array.clone()).collect();
        self.open(&nest, &operands, &elements, &mut results);
        let (read, old) = elements.split_at(nest.inputs.len());
        let old: Vec<_> = old.iter().cloned().zip(outputs.iter().map(|output| output.1)).collect();
        let yielded = self.body(&nest, read, &old, is_last);
        self.code.line(&format!(
            "linalg.yield {} : {}",
            list(&yielded, |x| x.name.clone()),
            list(&yielded, |x| x.number.name.into())
        ));
        let types = format!(" -> ({})", list(&results, |array| array.ty.clone()));
        self.code.line(&format!("}}{}", if self.on_memrefs { "" } else { &types }));
        results
            .iter_mut()
            .zip(yielded)
            .for_each(|(result, value)| result.bound = result.bound.max(value.bound));
        results
    }

    /// Writes a generic up to the start of its body, and names its results.
    fn open(
        &mut self,
        nest: &Nest,
        operands: &[&Operand],
        elements: &[Scalar],
        results: &mut [Array],
    ) {
        let all: Vec<usize> = (0..nest.extents.len()).collect();
        let maps = list(operands, |(_, map)| {
            format!("affine_map<({}) -> ({})>", plain(&all).join(", "), map.join(", "))
        });
        let iterators = list(&all, |along| {
            if nest.reduced.contains(along) { "\"reduction\"" } else { "\"parallel\"" }.into()
        });
        let arrays: Vec<&Array> = operands.iter().map(|operand| &operand.0).collect();
        let (inputs, outputs) = arrays.split_at(nest.inputs.len());
        let inputs =
            if inputs.is_empty() { String::new() } else { format!("ins({}) ", typed_list(inputs)) };
        let mut names = String::new();
        if !self.on_memrefs {
            results.iter_mut().for_each(|result| result.name = self.code.fresh());
            names = list(results, |result| result.name.clone()) + " = ";
        }
        self.code.line(&format!(
            "{names}linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}"
        ));
        self.code.line(&format!("    {inputs}outs({}) {{", typed_list(outputs)));
        self.code.line(&format!(
            "^bb0({}):",
            list(elements, |x| format!("{}: {}", x.name, x.number.name))
        ));
    }

    /// `outputs` holds each old element, and whether it may be read.
    fn body(
        &mut self,
        nest: &Nest,
        inputs: &[Scalar],
        outputs: &[(Scalar, bool)],
        is_last: bool,
    ) -> Vec<Scalar> {
        let count = nest.sizes(&nest.reduced).iter().product();
        let is_product =
            matches!(nest.kind, Kind::Contraction | Kind::Convolution) && !self.code.dice.one_in(8);
        let leaves =
            if is_product { inputs.into() } else { [inputs, &self.extra_leaves(nest)].concat() };
        if nest.kind == Kind::ArgMax {
            return self.arg_max(nest, &leaves, &outputs[0].0, &outputs[1].0);
        }
        let new_element = |(old, may_read): &(Scalar, bool)| {
            if is_product {
                let factors: Vec<Scalar> =
                    leaves.iter().map(|leaf| self.code.convert(leaf.clone(), old.number)).collect();
                let product = factors.into_iter().reduce(|a, b| self.code.multiply(a, b)).unwrap();
                return self.code.reduce(old, product, count, true);
            }
            let reads = *may_read && nest.kind == Kind::Elementwise && self.code.dice.one_in(2);
            let value = self.code.expression(
                &[&leaves[..], &Vec::from_iter(reads.then(|| old.clone()))].concat(),
                old.number,
            );
            if nest.kind != Kind::Elementwise {
                return self.code.reduce(old, value, count, false);
            }
            if is_last && old.number == Number::F32 && self.code.dice.one_in(4) {
                self.case.tolerance = 1e-6;
                return self.code.inexact(value);
            }
            value
        };
        outputs.iter().map(new_element).collect()
    }

    fn index(&mut self, along: usize) -> Scalar {
        Scalar {
            name: self.code.define(&format!("linalg.index {along} : index")),
            number: Number::INDEX,
            bound: 0.0,
        }
    }

    /// Values that the body does not get from operands: a captured scalar, an index, a lookup.
    fn extra_leaves(&mut self, nest: &Nest) -> Vec<Scalar> {
        let mut leaves = Vec::new();
        if self.code.dice.one_in(6) {
            leaves.push(Scalar {
                name: self.scalar_argument(self.number, 3),
                number: self.number,
                bound: 3.0,
            });
        }
        while !nest.extents.is_empty() && self.code.dice.one_in(5) {
            let along = self.code.dice.below(nest.extents.len());
            let index = self.index(along);
            let is_lookup = self.code.dice.one_in(2);
            leaves.push(if is_lookup { self.lookup(index, nest.extents[along]) } else { index });
        }
        leaves
    }

    /// An element of a new argument, at `index` itself or at a scrambled one.
    fn lookup(&mut self, mut index: Scalar, mut size: usize) -> Scalar {
        if self.code.dice.one_in(2) {
            size = self.code.dice.between(1, 20);
            let (square, modulus) = (
                self.code.binary("muli", &index, &index, 0.0),
                self.code.constant(Number::INDEX, size as i64),
            );
            index = self.code.binary("remui", &square, &modulus, 0.0);
        }
        let (other, number) = (self.code.constant(Number::INDEX, 1).name, self.some_number());
        let (shape, indices) = match self.code.dice.below(3) {
            0 => (vec![size], index.name),
            1 => (vec![2, size], format!("{other}, {}", index.name)),
            _ => (vec![size, 3], format!("{}, {other}", index.name)),
        };
        let table = self.argument(&shape, number);
        let op = if self.on_memrefs { "memref.load" } else { "tensor.extract" };
        Scalar {
            name: self.code.define(&format!("{op} {}[{indices}] : {}", table.name, table.ty)),
            number,
            bound: table.bound,
        }
    }

    /// The first or the last of the greatest or the least values, and where it is.
    fn arg_max(
        &mut self,
        nest: &Nest,
        leaves: &[Scalar],
        best: &Scalar,
        place: &Scalar,
    ) -> Vec<Scalar> {
        let value = self.code.expression(leaves, best.number);
        let index = self.index(nest.reduced[0]);
        let index = self.code.convert(index, place.number);
        let predicate = self.code.dice.pick(if best.number.is_float() {
            &["ogt", "ogt", "oge", "olt"]
        } else {
            &["sgt", "sgt", "sge", "ult"]
        });
        let is_better = self.code.compare(predicate, &value, best);
        let new_best = match predicate == "ogt" && self.code.dice.one_in(2) {
            true => self.code.binary("maximumf", &value, best, value.bound.max(best.bound)),
            false => self.code.select(&is_better, &value, best),
        };
        vec![new_best, self.code.select(&is_better, &index, place)]
    }
}
