//! Random networks with their channels first, against the interpreter.

use std::fmt::Write;

use veclift::Jit;
use veclift_dice::{Dice, for_each_seed};

use crate::random::{Case, Input, Number, Side};

#[test]
fn random_networks() {
    let have_moved = for_each_seed(3, |dice| {
        let case = Network::generate(dice);
        dice.show(&case);
        let jit = Jit::new().threads(dice.between(1, 2));
        case.check(&jit, Side::End).unwrap_or_else(|why| panic!("{why}"));
        let kernel = jit.compile(&case.text).unwrap().function("kernel").unwrap();
        kernel.report().unwrap().to_string().contains("writes its channels last")
    });
    assert!(have_moved.contains(&true) || have_moved.len() < 3);
}

/// A tensor whose first dimension is the batch. An image has its channels next.
#[derive(Clone)]
struct Tensor {
    name: String,
    shape: Vec<usize>,
}

struct Network<'d> {
    dice: &'d mut Dice,
    number: Number,
    has_dynamic_batch: bool,
    text: String,
    names: usize,
}

impl Network<'_> {
    fn generate(dice: &mut Dice) -> Case {
        let number = dice.pick(&[Number::F32, Number::F32, Number::I32]);
        let pixels: &[usize] = dice.pick(&[&[3, 4][..], &[3, 3], &[1, 4], &[5], &[2, 2, 2]]);
        let shape = [&[dice.pick(&[1, 1, 2]), dice.pick(&[3, 6])], pixels].concat();
        let has_dynamic_batch = dice.one_in(3);
        let mut net = Network { dice, number, has_dynamic_batch, text: String::new(), names: 0 };
        let input = Tensor { name: "%x".into(), shape: shape.clone() };
        let mut images = vec![input.clone(), net.convolution(&input, 1)];
        for _ in 0..net.dice.between(3, 8) {
            let image = net.layer(&images);
            images.push(image);
        }
        let mut results = vec![net.head(&images[images.len() - 1])];
        if net.dice.one_in(3) {
            let image = net.dice.pick(&images);
            results.push(net.head(&image));
        }
        let (input, element) = (net.ty(&input.shape), number.name);
        let names = join(results.iter().map(|result| &result.name));
        let types = join(results.iter().map(|result| net.ty(&result.shape)));
        let [low, zero, high] = [-5, 0, 5].map(|value| net.literal(value));
        let text = format!(
            "func.func @kernel(%x: {input}) -> ({types}) {{
               %c0 = arith.constant 0 : index
               %c1 = arith.constant 1 : index
               %n = tensor.dim %x, %c0 : {input}
               %low = arith.constant {low} : {element}
               %zero = arith.constant {zero} : {element}
               %high = arith.constant {high} : {element}
               {}return {names} : {types}
             }}",
            net.text
        );
        let inputs = vec![Input::random(number, &shape, Input::row_major(&shape), 3, dice.bits())];
        Case { text, inputs, schedule: None, tolerance: 0.0, points: usize::MAX }
    }

    fn layer(&mut self, images: &[Tensor]) -> Tensor {
        let last = &images[images.len() - 1];
        let (all, channels) = (loops(last.shape.len()), last.shape[1]);
        let earlier = self.dice.pick(images);
        match self.dice.below(12) {
            0 | 1 => self.depthwise(last),
            2 if earlier.shape == last.shape => self.add(last, (&earlier, all)),
            2 | 3 => {
                let table = self.constant(&last.shape[1..]);
                self.add(last, (&table, all[1..].to_vec()))
            }
            4 | 5 if channels < 24 => {
                let mut parts = [last.clone(), earlier];
                self.dice.shuffle(&mut parts);
                self.concat(&parts)
            }
            6 if channels % 2 == 0 && channels < 40 => {
                let halves =
                    [0, channels / 2].map(|start| self.channels(last, start, channels / 2));
                let new = self.depthwise(&halves[1]);
                self.concat(&[halves[0].clone(), halves[1].clone(), new])
            }
            7 if channels % 2 == 0 => self.shuffled(last),
            8 if channels < 24 => {
                // As in a DenseNet, the second concatenation starts like the first.
                let mut parts = vec![last.clone(), self.depthwise(last)];
                let both = self.concat(&parts);
                parts.push(self.convolution(&both, 1));
                self.concat(&parts)
            }
            9 if channels % 2 == 0 => self.convolution(last, 2),
            10 => self.mirrored(last),
            _ => self.convolution(last, 1),
        }
    }

    fn head(&mut self, image: &Tensor) -> Tensor {
        let (shape, all) = (&image.shape, loops(image.shape.len()));
        match self.dice.below(5) {
            0 => image.clone(),
            1 => self.reshape(image, vec![shape[0], shape[1..].iter().product()], 1),
            2 => self.reshape(image, vec![shape[0], shape[1], shape[2..].iter().product()], 2),
            _ => {
                let body = format!("%r = {}", self.arith("add", "%a0, %out"));
                self.generic(&[(image, all.clone())], &shape[..2], all.len(), &body)
            }
        }
    }

    fn convolution(&mut self, image: &Tensor, groups: usize) -> Tensor {
        let is_pointwise = image.name != "%x" && self.dice.flip();
        let (padded, taps) = self.pad(image, is_pointwise);
        let filters = self.dice.pick(&[6, 8, 16]);
        let (batch, pixels) = (image.shape[0], &image.shape[2..]);
        let split = |shape: &[usize]| [&[batch, groups, shape[1] / groups], &shape[2..]].concat();
        let grouped = self.reshape(&padded, split(&padded.shape), 1);
        let filter =
            self.constant(&[&[groups, filters / groups, grouped.shape[2]], &taps[..]].concat());
        let shape = [&[batch, filters], pixels].concat();
        let (rank, all) = (pixels.len() + 3, loops(2 * pixels.len() + 4));
        let windows = (0..pixels.len()).map(|at| format!("d{} + d{}", 3 + at, rank + 1 + at));
        let read = [0, 1, rank].map(|dim| all[dim].clone()).into_iter().chain(windows).collect();
        let inputs = [(&grouped, read), (&filter, [&all[1..3], &all[rank..]].concat())];
        let sums = self.generic(&inputs, &split(&shape), all.len(), &self.multiply_add());
        let sums = self.reshape(&sums, shape, 1);
        self.clamp(&sums)
    }

    /// Or a pooling, whose filter only gives the window's size.
    fn depthwise(&mut self, image: &Tensor) -> Tensor {
        let (padded, taps) = self.pad(image, false);
        let (rank, all) = (image.shape.len(), loops(image.shape.len() + taps.len()));
        let filter = self.constant(&[&image.shape[1..2], &taps].concat());
        let windows = (2..rank).map(|dim| format!("d{dim} + d{}", dim + taps.len()));
        let read = all[..2].iter().cloned().chain(windows).collect();
        let inputs = [(&padded, read), (&filter, [&all[1..2], &all[rank..]].concat())];
        let pools = format!("%r = {}", self.arith("max", "%a0, %out"));
        let body = if self.dice.one_in(3) { pools } else { self.multiply_add() };
        let sums = self.generic(&inputs, &image.shape, all.len(), &body);
        self.clamp(&sums)
    }

    /// The padded image, and the taps that give back its size.
    fn pad(&mut self, image: &Tensor, is_pointwise: bool) -> (Tensor, Vec<usize>) {
        let rank = image.shape.len();
        if is_pointwise {
            return (image.clone(), vec![1; rank - 2]);
        }
        let (mut low, mut high) = (vec![0; rank], vec![0; rank]);
        high[rank - 1] = 1;
        low[self.dice.between(2, rank - 1)] = self.dice.below(2);
        let shape: Vec<_> = (0..rank).map(|dim| low[dim] + image.shape[dim] + high[dim]).collect();
        let indices = join((0..rank).map(|dim| format!("%i{dim}: index")));
        let (from, to, element) = (self.ty(&image.shape), self.ty(&shape), self.number.name);
        let op = format!(
            "tensor.pad {} low{low:?} high{high:?} {{
             ^bb0({indices}): tensor.yield %zero : {element} }} : {from} to {to}",
            image.name
        );
        (self.define(op, &shape), (2..rank).map(|dim| low[dim] + high[dim] + 1).collect())
    }

    fn concat(&mut self, parts: &[Tensor]) -> Tensor {
        let mut shape = parts[0].shape.clone();
        shape[1] = parts.iter().map(|part| part.shape[1]).sum();
        let names = join(parts.iter().map(|part| &part.name));
        let types = join(parts.iter().map(|part| self.ty(&part.shape)));
        self.define(
            format!("tensor.concat dim(1) {names} : ({types}) -> {}", self.ty(&shape)),
            &shape,
        )
    }

    fn channels(&mut self, image: &Tensor, start: usize, count: usize) -> Tensor {
        let (mut shape, mut offsets) = (image.shape.clone(), vec![0; image.shape.len()]);
        (offsets[1], shape[1]) = (start, count);
        let (sizes, strides) = (self.sizes(&shape), vec![1; shape.len()]);
        let (name, from, to) = (&image.name, self.ty(&image.shape), self.ty(&shape));
        let op = format!(
            "tensor.extract_slice {name}{offsets:?} [{sizes}] {strides:?} : {from} to {to}"
        );
        self.define(op, &shape)
    }

    fn shuffled(&mut self, image: &Tensor) -> Tensor {
        let mut shape = [&[image.shape[0], 2, image.shape[1] / 2], &image.shape[2..]].concat();
        let (split, mut read) = (self.reshape(image, shape.clone(), 1), loops(shape.len()));
        shape.swap(1, 2);
        read.swap(1, 2);
        let body = format!("%r = {}", self.arith("add", "%a0, %zero"));
        let swapped = self.generic(&[(&split, read)], &shape, shape.len(), &body);
        self.reshape(&swapped, image.shape.clone(), 1)
    }

    /// Looks each pixel up at the other end of its row.
    fn mirrored(&mut self, image: &Tensor) -> Tensor {
        let (last, ty) = (image.shape.len() - 1, self.ty(&image.shape));
        let mut body = String::new();
        (0..=last).for_each(|dim| writeln!(body, "%i{dim} = linalg.index {dim} : index").unwrap());
        let (name, leading) = (&image.name, join((0..last).map(|dim| format!("%i{dim}"))));
        let body = format!(
            "{body}%last = arith.constant {last} : index
             %size = tensor.dim {name}, %last : {ty}
             %end = arith.subi %size, %c1 : index
             %at = arith.subi %end, %i{last} : index
             %r = tensor.extract {name}[{leading}, %at] : {ty}"
        );
        self.generic(&[], &image.shape, last + 1, &body)
    }

    /// Splits or merges dimensions from `first` on.
    fn reshape(&mut self, source: &Tensor, shape: Vec<usize>, first: usize) -> Tensor {
        let (rank, extra) = (shape.len(), shape.len().abs_diff(source.shape.len()));
        let start = |dim| if dim > first { dim + extra } else { dim };
        let groups = (0..rank.min(source.shape.len())).map(|dim| start(dim)..start(dim + 1));
        let groups: Vec<Vec<_>> = groups.map(Vec::from_iter).collect();
        let (name, from, to) = (&source.name, self.ty(&source.shape), self.ty(&shape));
        let op = match rank > source.shape.len() {
            _ if extra == 0 => return source.clone(),
            true => format!("expand_shape {name} {groups:?} output_shape [{}]", self.sizes(&shape)),
            false => format!("collapse_shape {name} {groups:?}"),
        };
        self.define(format!("tensor.{op} : {from} into {to}"), &shape)
    }

    fn add(&mut self, image: &Tensor, other: (&Tensor, Vec<String>)) -> Tensor {
        let (rank, body) = (image.shape.len(), format!("%r = {}", self.arith("add", "%a0, %a1")));
        self.generic(&[(image, loops(rank)), other], &image.shape, rank, &body)
    }

    /// Keeps all sums exact.
    fn clamp(&mut self, image: &Tensor) -> Tensor {
        let (above, below) = (self.arith("max", "%a0, %low"), self.arith("min", "%t, %high"));
        let (rank, body) = (image.shape.len(), format!("%t = {above}\n%r = {below}"));
        self.generic(&[(image, loops(rank))], &image.shape, rank, &body)
    }

    fn multiply_add(&self) -> String {
        format!("%t = {}\n%r = {}", self.arith("mul", "%a0, %a1"), self.arith("add", "%out, %t"))
    }

    /// The first of the `count` loops run over the result, which starts from zeros.
    fn generic(
        &mut self,
        inputs: &[(&Tensor, Vec<String>)],
        shape: &[usize],
        count: usize,
        body: &str,
    ) -> Tensor {
        let (ty, element) = (self.ty(shape), self.number.name);
        let size = if self.has_dynamic_batch { "%n" } else { "" };
        let empty = self.define(format!("tensor.empty({size}) : {ty}"), shape).name;
        let fill = format!("linalg.fill ins(%zero : {element}) outs({empty} : {ty}) -> {ty}");
        let zeros = self.define(fill, shape).name;
        let indices = inputs.iter().map(|input| input.1.clone()).chain([loops(shape.len())]);
        let maps =
            indices.map(|it| format!("affine_map<({}) -> ({})>", join(loops(count)), join(it)));
        let kind = |dim| if dim < shape.len() { "parallel" } else { "reduction" };
        let (maps, kinds) = (join(maps), Vec::from_iter((0..count).map(kind)));
        let names = join(inputs.iter().map(|input| &input.0.name));
        let types = join(inputs.iter().map(|input| self.type_of(input.0)));
        let ins = if inputs.is_empty() { String::new() } else { format!("ins({names} : {types})") };
        let elements = (0..inputs.len()).map(|at| format!("%a{at}")).chain(["%out".into()]);
        let elements = join(elements.map(|name| format!("{name}: {element}")));
        let op = format!(
            "linalg.generic {{indexing_maps = [{maps}], iterator_types = {kinds:?}}}
               {ins} outs({zeros} : {ty}) {{
             ^bb0({elements}):\n{body}\nlinalg.yield %r : {element} }} -> {ty}"
        );
        self.define(op, shape)
    }

    fn constant(&mut self, shape: &[usize]) -> Tensor {
        let mut digits = String::new();
        for _ in 0..shape.iter().product() {
            let value = self.dice.integer(-2..=2) as i32;
            let bits = if self.number.is_float() { (value as f32).to_bits() } else { value as u32 };
            write!(digits, "{:08X}", bits.swap_bytes()).unwrap();
        }
        self.names += 1;
        let constant = Tensor { name: format!("%k{}", self.names), shape: shape.into() };
        let (name, ty) = (&constant.name, self.type_of(&constant));
        writeln!(self.text, "{name} = arith.constant dense<\"0x{digits}\"> : {ty}").unwrap();
        constant
    }

    fn define(&mut self, op: String, shape: &[usize]) -> Tensor {
        self.names += 1;
        writeln!(self.text, "%v{} = {op}", self.names).unwrap();
        Tensor { name: format!("%v{}", self.names), shape: shape.into() }
    }

    fn arith(&self, op: &str, operands: &str) -> String {
        let suffix = match (op, self.number.is_float()) {
            ("min" | "max", true) => "imumf",
            ("min" | "max", false) => "si",
            (_, true) => "f",
            (_, false) => "i",
        };
        format!("arith.{op}{suffix} {operands} : {}", self.number.name)
    }

    fn literal(&self, value: i32) -> String {
        if self.number.is_float() { format!("{value}.0") } else { value.to_string() }
    }

    fn sizes(&self, shape: &[usize]) -> String {
        let batch = if self.has_dynamic_batch { "%n".into() } else { shape[0].to_string() };
        format!("{batch}, {}", join(&shape[1..]))
    }

    fn ty(&self, shape: &[usize]) -> String {
        let sizes = self.sizes(shape).replace("%n", "?").replace(", ", "x");
        format!("tensor<{sizes}x{}>", self.number.name)
    }

    /// A constant has no batch.
    fn type_of(&self, tensor: &Tensor) -> String {
        let ty = self.ty(&tensor.shape);
        if tensor.name.starts_with("%k") {
            ty.replace('?', &tensor.shape[0].to_string())
        } else {
            ty
        }
    }
}

fn loops(count: usize) -> Vec<String> {
    (0..count).map(|dim| format!("d{dim}")).collect()
}

fn join(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
