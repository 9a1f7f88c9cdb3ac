//! Random stencil pipelines, with every kind of edge and of padding, from the guards to the hoister.

use std::fmt::Write;
use std::ops::ControlFlow;

use veclift_dice::{Dice, for_each_seed};
use veclift_interp::{Data, Interpreter};
use veclift_ir::{Module, Remark, Remarks, Rewriter, Target};

use super::{Silent, random, setting};
use crate::Options;
use crate::pipeline::compile;

const CASES: usize = 40;

#[test]
fn stencil_pipelines_match_the_interpreter() {
    let remarks = for_each_seed(CASES, |dice| {
        let (source, shape) = program(dice);
        dice.show(&source);
        let arguments = [random(dice, &shape, "i32")];
        let (target, options) = setting(dice);
        compare(&source, &arguments, &target, &options)
    });
    for expected in ["overlapping blocks", "split the edges", "only a frame"] {
        let has_expected = remarks.iter().flatten().any(|remark| remark.message.contains(expected));
        assert!(has_expected || remarks.len() < CASES, "{expected}");
    }
}

/// Checks that a program gives the same once it is compiled, and returns the remarks on that.
pub fn compare(
    source: &str,
    arguments: &[Data],
    target: &Target,
    options: &Options,
) -> Vec<Remark> {
    let mut module = veclift_ir::parse(source).unwrap_or_else(|fault| panic!("{fault:?}"));
    let wanted = outcome(&module, arguments);

    let listener = Remarks::default();
    let entry = module.symbol("main").unwrap();
    let mut until_hoisted = |stage, _: &_| match stage {
        "hoist" => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let mut rw = Rewriter::new(&mut module);
    compile(&mut rw.with_listener(&listener), entry, options, target, &mut until_hoisted).unwrap();
    drop(rw);
    let found = outcome(&module, arguments);
    let is_right = found == wanted || found.is_err() && wanted.is_err();
    let text = || veclift_ir::print(&module);
    assert!(is_right, "{:?}, {target:?}, {options:?}\n{}", found.err(), text());
    listener.into_vec()
}

fn outcome(module: &Module, arguments: &[Data]) -> Result<Vec<Vec<u8>>, String> {
    veclift_ir::verify(module).unwrap();
    let entry = module.symbol("main").unwrap();
    let results = Interpreter::default().call(module, entry, &mut arguments.to_vec(), &mut Silent);
    let bytes = |data| match data {
        Data::Array(array) => array.bytes,
        Data::Number(_) => unreachable!("every result is a tensor"),
    };
    Ok(results.map_err(|fault| fault.message)?.into_iter().map(bytes).collect())
}

#[derive(Clone)]
struct Image {
    name: String,
    shape: Vec<i64>,
    /// The value that holds each size.
    sizes: Vec<String>,
}

struct Writer<'a> {
    dice: &'a mut Dice,
    is_dynamic: Vec<bool>,
    text: String,
    serial: usize,
}

/// The text, and the shape of its argument.
fn program(dice: &mut Dice) -> (String, Vec<i64>) {
    let most: &[i64] = dice.pick(&[&[300][..], &[40, 11], &[40, 11], &[5, 90], &[6, 12, 7]]);
    let least = |dice: &mut Dice, most| if dice.one_in(6) { 0 } else { most / 2 };
    let size = |&most: &i64| {
        let least = least(dice, most);
        dice.integer(least..=if least == 0 { 3 } else { most })
    };
    let shape: Vec<_> = most.iter().map(size).collect();
    let share = dice.pick(&[0.0, 0.0, 0.5, 1.0]);
    let is_dynamic = shape.iter().map(|&size| size == 0 || dice.fraction() < share).collect();
    let mut writer = Writer { dice, is_dynamic, text: String::new(), serial: 0 };

    let ty = writer.ty(&shape);
    let size = |dim| {
        let dim = writer.number(dim as i64);
        writer.op(format!("tensor.dim %x, {dim} : {ty}"))
    };
    let sizes = (0..shape.len()).map(size).collect();
    let mut images = vec![Image { name: "%x".into(), shape: shape.clone(), sizes }];
    for _ in 0..writer.dice.between(1, 3) {
        let last = &images[images.len() - 1];
        let alike: Vec<_> = images.iter().filter(|image| image.sizes == last.sizes).collect();
        let other = writer.dice.pick(&alike).clone();
        let mut next = match writer.dice.below(5) {
            0 | 1 => writer.lookups(last),
            2 => writer.slices(last),
            _ => writer.window(last),
        };
        if next.sizes == other.sizes && writer.dice.one_in(3) {
            next = writer.combined(&next, &other);
        }
        images.push(next);
    }
    let mut results = vec![images[images.len() - 1].clone()];
    if images.len() > 2 && writer.dice.one_in(5) {
        results.push(images[images.len() - 2].clone());
    }
    let names = list(results.iter().map(|image| &image.name));
    let types = list(results.iter().map(|image| writer.ty(&image.shape)));
    let body = writer.text;
    (
        format!("func.func @main(%x: {ty}) -> ({types}) {{\n{body}return {names} : {types}\n}}"),
        shape,
    )
}

impl Writer<'_> {
    fn name(&mut self) -> String {
        self.serial += 1;
        format!("%v{}", self.serial)
    }

    fn op(&mut self, op: String) -> String {
        let name = self.name();
        writeln!(self.text, "{name} = {op}").unwrap();
        name
    }

    fn number(&mut self, number: i64) -> String {
        self.op(format!("arith.constant {number} : index"))
    }

    fn index(&mut self, op: &str, a: &str, b: &str) -> String {
        self.op(format!("arith.{op} {a}, {b} : index"))
    }

    fn plus(&mut self, index: &str, number: i64) -> String {
        let number = self.number(number);
        self.index("addi", index, &number)
    }

    fn ty(&self, shape: &[i64]) -> String {
        let size = |(size, &dynamic)| if dynamic { "?x".into() } else { format!("{size}x") };
        format!("tensor<{}i32>", shape.iter().zip(&self.is_dynamic).map(size).collect::<String>())
    }

    fn offsets(&mut self, rank: usize) -> Vec<i64> {
        let offset = |dim| {
            let stays = rank == 3 && dim == 0 && !self.dice.one_in(8) || self.dice.one_in(3);
            if stays { 0 } else { self.dice.integer(-2..=2) }
        };
        (0..rank).map(offset).collect()
    }

    /// A generic over the points of `like`, and over `windows` more loops that add to a fill.
    /// Each input is a name, a type and the indices.
    fn generic(
        &mut self,
        like: &Image,
        windows: usize,
        inputs: &[[String; 3]],
        body: impl FnOnce(&mut Self, &[String]) -> String,
    ) -> Image {
        let (rank, ty) = (like.shape.len(), self.ty(&like.shape));
        let dynamic = like.sizes.iter().zip(&self.is_dynamic).filter(|size| *size.1);
        let mut out = self.op(format!("tensor.empty({}) : {ty}", list(dynamic.map(|s| s.0))));
        if windows > 0 {
            let start = self.op("arith.constant 3 : i32".into());
            out = self.op(format!("linalg.fill ins({start} : i32) outs({out} : {ty}) -> {ty}"));
        }
        let (loops, own) = (dims(0..rank + windows), dims(0..rank));
        let indices = inputs.iter().map(|input| &input[2]).chain([&own]);
        let maps = list(indices.map(|indices| format!("affine_map<({loops}) -> ({indices})>")));
        let kind = |dim| if dim < rank { "\"parallel\"" } else { "\"reduction\"" };
        let kinds = list((0..rank + windows).map(kind));
        let [names, types] = [0, 1].map(|part| list(inputs.iter().map(|input| &input[part])));
        let ins = if inputs.is_empty() { String::new() } else { format!("ins({names} : {types})") };
        let elements: Vec<_> = (0..=inputs.len()).map(|_| self.name()).collect();
        let block = list(elements.iter().map(|element| format!("{element}: i32")));
        let name = self.op(format!(
            "linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} \
             {ins} outs({out} : {ty}) {{\n^bb0({block}):"
        ));
        let mut result = body(self, &elements[..inputs.len()]);
        if windows > 0 {
            result = self.op(format!("arith.addi {}, {result} : i32", elements[inputs.len()]));
        }
        writeln!(self.text, "linalg.yield {result} : i32\n}} -> {ty}").unwrap();
        Image { name, ..like.clone() }
    }

    /// A result that depends on the order of the terms.
    fn mixed(&mut self, terms: &[String]) -> String {
        let three = self.op("arith.constant 3 : i32".into());
        terms[1..].iter().fold(terms[0].clone(), |sum, term| {
            let scaled = self.op(format!("arith.muli {sum}, {three} : i32"));
            self.op(format!("arith.addi {scaled}, {term} : i32"))
        })
    }

    fn weights(&mut self, count: i64, dim: usize) -> [String; 3] {
        let ty = format!("tensor<{count}xi32>");
        let numbers = list((0..count).map(|position| 2 * position + 5));
        [self.op(format!("arith.constant dense<[{numbers}]> : {ty}")), ty, format!("d{dim}")]
    }

    /// Reads at computed positions: a few taps, perhaps in a loop of the op or of its body.
    fn lookups(&mut self, image: &Image) -> Image {
        let (rank, ty) = (image.shape.len(), self.ty(&image.shape));
        let sliding = self.dice.one_in(3).then(|| self.dice.below(rank));
        let weights: Vec<_> = sliding.map(|_| self.weights(3, rank)).into_iter().collect();
        let style = self.dice.below(9);
        let looping = (sliding.is_none() && self.dice.one_in(3)).then(|| self.dice.below(rank));
        self.generic(image, weights.len(), &weights, |this, weights| {
            let ask = |dim| this.op(format!("linalg.index {dim} : index"));
            let mut point: Vec<_> = (0..rank + weights.len()).map(ask).collect();
            let outside = this.op("arith.constant 7 : i32".into());
            let mut terms = weights.to_vec();
            let total = looping.map(|_| {
                let [from, to, step] = [-1, 2, 1].map(|number| this.number(number));
                point.push("%k".into());
                terms.push("%sum".into());
                this.op(format!(
                    "scf.for %k = {from} to {to} step {step} iter_args(%sum = {outside}) -> i32 {{"
                ))
            });
            for _ in 0..this.dice.between(1, 3) {
                let mut indices = point[..rank].to_vec();
                let mut inside = this.op("arith.constant true".into());
                for (dim, offset) in this.offsets(rank).into_iter().enumerate() {
                    if sliding.or(looping) == Some(dim) {
                        indices[dim] = this.index("addi", &point[dim], &point[rank]);
                    } else if offset == 0 {
                        continue;
                    }
                    let moved = this.plus(&indices[dim], offset);
                    let is_within = this.index("cmpi ult,", &moved, &image.sizes[dim]);
                    inside = this.op(format!("arith.andi {inside}, {is_within} : i1"));
                    indices[dim] = this.confined(style, &moved, &image.sizes[dim]);
                }
                let read = format!("tensor.extract {}[{}] : {ty}", image.name, list(&indices));
                let term = match style {
                    0 => format!(
                        "scf.if {inside} -> i32 {{\n%read = {read}\nscf.yield %read : i32\n}} \
                         else {{\nscf.yield {outside} : i32\n}}"
                    ),
                    1 => format!("arith.select {inside}, {}, {outside} : i32", this.op(read)),
                    _ => read,
                };
                terms.push(this.op(term));
            }
            let sum = this.mixed(&terms);
            if total.is_some() {
                writeln!(this.text, "scf.yield {sum} : i32\n}}").unwrap();
            }
            total.unwrap_or(sum)
        })
    }

    /// Brings a position back into `0..size`. Reflecting and wrapping fail on tiny sizes.
    fn confined(&mut self, style: usize, position: &str, size: &str) -> String {
        let zero = self.number(0);
        let last = self.plus(size, -1);
        let twice = self.index("addi", &last, &last);
        match style {
            0 => position.into(),
            1..=3 => {
                let natural = self.index("maxsi", position, &zero);
                self.index(if style == 3 { "minui" } else { "minsi" }, &natural, &last)
            }
            4 => {
                let shifted = self.index("addi", position, size);
                self.index("remsi", &shifted, size)
            }
            5 => {
                let natural = self.op(format!("math.absi {position} : index"));
                let mirrored = self.index("subi", &twice, &natural);
                self.index("minsi", &natural, &mirrored)
            }
            6 => {
                let cast = |value| self.op(format!("arith.index_cast {value} : index to i32"));
                let [position, zero, last] = [position, &zero, &last].map(cast);
                let natural = self.op(format!("arith.maxsi {position}, {zero} : i32"));
                let clamped = self.op(format!("arith.minsi {natural}, {last} : i32"));
                self.op(format!("arith.index_cast {clamped} : i32 to index"))
            }
            _ => {
                let mut position = position.to_string();
                for (test, limit, mirror) in
                    [("cmpi slt,", &zero, &zero), ("cmpi sgt,", &last, &twice)]
                {
                    let is_beyond = self.index(test, &position, limit);
                    let mirrored = self.index("subi", mirror, &position);
                    let instead = if style == 7 { &mirrored } else { limit };
                    position =
                        self.op(format!("arith.select {is_beyond}, {instead}, {position} : index"));
                }
                position
            }
        }
    }

    /// The name and the type.
    fn padded(&mut self, image: &Image, low: &[i64], high: &[i64]) -> [String; 2] {
        let rank = low.len();
        let shape: Vec<_> = (0..rank).map(|d| image.shape[d] + low[d] + high[d]).collect();
        let (from, to) = (self.ty(&image.shape), self.ty(&shape));
        let value = self.op(format!("arith.constant {} : i32", self.serial));
        let block = list((0..rank).map(|_| self.name() + ": index").collect::<Vec<_>>());
        let name = self.op(format!(
            "tensor.pad {} low{low:?} high{high:?} {{\n^bb0({block}):\n\
             tensor.yield {value} : i32\n}} : {from} to {to}",
            image.name
        ));
        [name, to]
    }

    /// Shifted slices of a padded image.
    fn slices(&mut self, image: &Image) -> Image {
        let (rank, ty) = (image.shape.len(), self.ty(&image.shape));
        let taps: Vec<_> = (0..self.dice.between(1, 3)).map(|_| self.offsets(rank)).collect();
        let margin = |sign: i64| -> Vec<i64> {
            (0..rank).map(|dim| taps.iter().map(|tap| sign * tap[dim]).fold(0, i64::max)).collect()
        };
        let low = margin(-1);
        let [padded, padded_ty] = self.padded(image, &low, &margin(1));
        let size = |dim: usize| match self.is_dynamic[dim] {
            true => image.sizes[dim].clone(),
            false => image.shape[dim].to_string(),
        };
        let (sizes, strides) = (list((0..rank).map(size)), vec![1; rank]);
        let mut inputs = Vec::new();
        for tap in &taps {
            let offsets = list((0..rank).map(|dim| low[dim] + tap[dim]));
            let slice = self.op(format!(
                "tensor.extract_slice {padded}[{offsets}] [{sizes}] {strides:?} : {padded_ty} to {ty}"
            ));
            inputs.push([slice, ty.clone(), dims(0..rank)]);
        }
        self.generic(image, 0, &inputs, Self::mixed)
    }

    /// A padded convolution along some dimensions, with strides and dilations.
    fn window(&mut self, image: &Image) -> Image {
        let rank = image.shape.len();
        let mut result = image.clone();
        let [mut low, mut high] = [vec![0; rank], vec![0; rank]];
        let mut indices: Vec<_> = (0..rank).map(|dim| format!("d{dim}")).collect();
        let mut inputs = Vec::new();
        for dim in rank.saturating_sub(2)..rank {
            if self.dice.one_in(4) && (dim + 1 < rank || !inputs.is_empty()) {
                continue;
            }
            let taps = self.dice.integer(2..=3);
            let [stride, dilation] = [(); 2].map(|()| self.dice.pick(&[1, 1, 1, 2]));
            let span = dilation * (taps - 1);
            low[dim] = self.dice.integer(0..=span);
            high[dim] = span - low[dim];
            let window = rank + inputs.len();
            indices[dim] = format!("d{dim} * {stride} + d{window} * {dilation}");
            inputs.push(self.weights(taps, window));
            if stride > 1 {
                let (raised, two) = (self.plus(&image.sizes[dim], 1), self.number(2));
                result.sizes[dim] = self.index("divui", &raised, &two);
                result.shape[dim] = (image.shape[dim] + 1) / 2;
            }
        }
        let windows = inputs.len();
        let [padded, ty] = self.padded(image, &low, &high);
        inputs.push([padded, ty, list(&indices)]);
        self.generic(&result, windows, &inputs, |this, factors| {
            let product = |a: String, b: &String| this.op(format!("arith.muli {a}, {b} : i32"));
            factors[1..].iter().fold(factors[0].clone(), product)
        })
    }

    /// Point by point, and sometimes with a check that a few points fail.
    fn combined(&mut self, a: &Image, b: &Image) -> Image {
        let input = |image: &Image| [image.name.clone(), self.ty(&a.shape), dims(0..a.shape.len())];
        self.generic(a, 0, &[input(a), input(b)], |this, elements| {
            let result = this.mixed(elements);
            if this.dice.one_in(3) {
                let bad = this.op(format!("arith.constant {} : i32", this.serial));
                let is_good = this.op(format!("arith.cmpi ne, {result}, {bad} : i32"));
                writeln!(this.text, "cf.assert {is_good}, \"a bad point\"").unwrap();
            }
            result
        })
    }
}

fn dims(dims: std::ops::Range<usize>) -> String {
    list(dims.map(|dim| format!("d{dim}")))
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
