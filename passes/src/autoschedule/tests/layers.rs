//! Random blocks of a network with its channels last: a product, a window, and a product or a sum.

use std::fmt::Write;

use veclift_dice::{Dice, for_each_seed};

use super::pipelines::compare;
use super::{random, setting};

const CASES: usize = 10;

const MULTIPLY_ADD: &str = "%t = arith.mulf %a, %b : f64\n%y = arith.addf %t, %o : f64";
const LARGER: &str = "%y = arith.maximumf %a, %b : f64";

#[test]
fn layers_match_the_interpreter() {
    let remarks = for_each_seed(CASES, |dice| {
        let is_wide = dice.flip();
        let (source, shape) = program(dice, is_wide);
        let (mut target, options) = setting(dice);
        target.l2_bytes = if is_wide { 1 << 16 } else { dice.pick(&[1 << 11, 1 << 13]) };
        let image = random(dice, &shape, "f64");
        dice.show(&source);
        compare(&source, &[image], &target, &options)
    });
    for expected in ["rolling blocks of rows", "blocks of channels"] {
        let has_expected = remarks.iter().flatten().any(|remark| remark.message.contains(expected));
        assert!(has_expected || remarks.len() < CASES, "{expected}");
    }
}

#[test]
fn dense_convolutions_of_padded_arguments_match_the_interpreter() {
    let remarks = for_each_seed(CASES, |dice| {
        let [stride, taps] = [dice.integer(1..=2), dice.integer(2..=3)];
        // With many channels, the weights are too large for blocks of rows.
        let [rows, channels] = dice.pick(&[[16 * stride, 2], [6, 10]]);
        let shape = [dice.pick(&[1, 1, 2]), rows, 5, channels];
        let x = Tensor { name: "%x".into(), sizes: shape.map(|size| (size, None)).into() };
        let mut writer = Writer { dice, text: "%zero = arith.constant 0.0 : f64\n".into() };
        let (padded, mut sizes) = writer.pad(&x, taps, stride);
        sizes[3].0 = 8;
        let filter = writer.constant(&[taps, 2, channels, 8]);
        let window = format!("n,h*{stride}+r,w+s,c");
        let inputs = [(&padded, &*window), (&filter, "r,s,c,f")];
        let y = writer.generic("nhwfrsc", inputs, &sizes, MULTIPLY_ADD);
        let (from, to, body) = (x.ty(), y.ty(), writer.text);
        let source =
            format!("func.func @main(%x: {from}) -> {to} {{\n{body}return {} : {to}\n}}", y.name);
        let (mut target, options) = setting(dice);
        target.l2_bytes = 1 << 12;
        let image = random(dice, &shape, "f64");
        dice.show(&source);
        compare(&source, &[image], &target, &options)
    });
    for expected in ["rolling blocks of rows", "skip the padding"] {
        let has_expected = remarks.iter().flatten().any(|remark| remark.message.contains(expected));
        assert!(has_expected || remarks.len() < CASES, "{expected}");
    }
}

/// A tensor, and for each of its sizes the number and, if the type does not spell it, the value.
#[derive(Clone)]
struct Tensor {
    name: String,
    sizes: Vec<Size>,
}

type Size = (i64, Option<String>);

struct Writer<'a> {
    dice: &'a mut Dice,
    text: String,
}

/// The text, and the shape of its argument.
fn program(dice: &mut Dice, is_wide: bool) -> (String, Vec<i64>) {
    let [stride, taps] = [1 + i64::from(!is_wide && dice.flip()), dice.integer(2..=4)];
    let rows = if is_wide { 8 } else { dice.integer(12..=19) * stride };
    let shape = vec![dice.pick(&[1, 1, 2]), rows, 5, 2];
    let channels = (if is_wide { 64 } else { dice.integer(8..=11) }, None);
    let is_dynamic = [dice.one_in(4), !is_wide && dice.one_in(3), false, false];
    let size = |dim: usize| (shape[dim], is_dynamic[dim].then(|| format!("%size{dim}")));
    let x = Tensor { name: "%x".into(), sizes: (0..4).map(size).collect() };
    let mut writer = Writer { dice, text: "%zero = arith.constant 0.0 : f64\n".into() };
    for dim in 0..2 {
        let position = writer.op(format!("arith.constant {dim} : index"));
        writeln!(writer.text, "%size{dim} = tensor.dim %x, {position} : {}", x.ty()).unwrap();
    }

    let wide = writer.product(&x, channels.0);
    let floor = writer.constant(&[channels.0]);
    let wide = writer.generic("nhwc", [(&wide, "n,h,w,c"), (&floor, "c")], &wide.sizes, LARGER);
    let (padded, sizes) = writer.pad(&wide, taps, stride);
    let filter = writer.constant(&[taps, 2, channels.0]);
    let window = format!("n,h*{stride}+r,w+s,c");
    let inputs = [(&padded, &*window), (&filter, "r,s,c")];
    let mut results = vec![writer.generic("nhwcrs", inputs, &sizes, MULTIPLY_ADD)];
    match writer.dice.below(3) {
        0 => {}
        1 => results[0] = writer.product(&results[0], 3),
        _ => {
            let inputs = [(&results[0], "n,h,w,c"), (&floor, "c")];
            let sum = writer.generic("nchw", inputs, &[sizes[0].clone(), channels], MULTIPLY_ADD);
            results.push(sum);
        }
    }
    let names = results.iter().map(|it| it.name.clone()).collect::<Vec<_>>().join(", ");
    let types = results.iter().map(Tensor::ty).collect::<Vec<_>>().join(", ");
    let (ty, body) = (x.ty(), writer.text);
    (
        format!("func.func @main(%x: {ty}) -> ({types}) {{\n{body}return {names} : {types}\n}}"),
        shape,
    )
}

impl Tensor {
    fn ty(&self) -> String {
        let size =
            |size: &Size| if size.1.is_some() { "?x".into() } else { format!("{}x", size.0) };
        format!("tensor<{}f64>", self.sizes.iter().map(size).collect::<String>())
    }
}

impl Writer<'_> {
    fn op(&mut self, op: String) -> String {
        let name = format!("%v{}", self.text.len());
        writeln!(self.text, "{name} = {op}").unwrap();
        name
    }

    /// `(size + more) / divisor`.
    fn resized(&mut self, size: &Size, more: i64, divisor: i64) -> Size {
        let map = format!("affine_map<(i) -> ((i + {more}) floordiv {divisor})>");
        let value = size.1.as_ref().map(|value| self.op(format!("affine.apply {map}({value})")));
        ((size.0 + more) / divisor, value)
    }

    fn constant(&mut self, shape: &[i64]) -> Tensor {
        let numbers = (0..shape.iter().product()).map(|_| self.dice.integer(-3..=3) as f64);
        let hex: String = numbers.map(|it| format!("{:016X}", it.to_bits().swap_bytes())).collect();
        let sizes = shape.iter().map(|&size| (size, None)).collect();
        let mut tensor = Tensor { name: String::new(), sizes };
        tensor.name = self.op(format!("arith.constant dense<\"0x{hex}\"> : {}", tensor.ty()));
        tensor
    }

    /// Pads for a window of `taps` by 2, and gives the sizes of its result too.
    fn pad(&mut self, image: &Tensor, taps: i64, stride: i64) -> (Tensor, Vec<Size>) {
        let [low, high] = [(); 2].map(|()| self.dice.integer(0..=taps - 1));
        let mut sizes = image.sizes.clone();
        sizes[1] = self.resized(&sizes[1], low + high, 1);
        sizes[2].0 += 1;
        let mut padded = Tensor { name: String::new(), sizes: sizes.clone() };
        padded.name = self.op(format!(
            "tensor.pad {} low[0, {low}, 1, 0] high[0, {high}, 0, 0] {{\n\
         ^bb0(%i: index, %j: index, %k: index, %l: index): tensor.yield %zero : f64 }} : {} to {}",
            image.name,
            image.ty(),
            padded.ty()
        ));
        sizes[1] = self.resized(&sizes[1], stride - taps, stride);
        sizes[2].0 -= 1;
        (padded, sizes)
    }

    fn product(&mut self, image: &Tensor, channels: i64) -> Tensor {
        let weights = self.constant(&[channels, image.sizes[3].0]);
        let sizes = [&image.sizes[..3], &[(channels, None)]].concat();
        self.generic("nhwck", [(image, "n,h,w,k"), (&weights, "c,k")], &sizes, MULTIPLY_ADD)
    }

    /// The first of the `loops` run over a result of these `sizes`, which starts as zeros.
    fn generic(
        &mut self,
        loops: &str,
        inputs: [(&Tensor, &str); 2],
        sizes: &[Size],
        body: &str,
    ) -> Tensor {
        let mut result = Tensor { name: String::new(), sizes: sizes.to_vec() };
        let ty = result.ty();
        let dynamic: Vec<_> = sizes.iter().filter_map(|size| size.1.clone()).collect();
        let empty = self.op(format!("tensor.empty({}) : {ty}", dynamic.join(", ")));
        let zeros = self.op(format!("linalg.fill ins(%zero : f64) outs({empty} : {ty}) -> {ty}"));
        let loops: Vec<_> = loops.chars().map(String::from).collect();
        let map = |indices: &str| format!("affine_map<({}) -> ({indices})>", loops.join(","));
        let maps = [inputs[0].1, inputs[1].1, &loops[..sizes.len()].join(",")].map(map).join(", ");
        let kind = |dim| if dim < sizes.len() { "\"parallel\"" } else { "\"reduction\"" };
        let kinds = (0..loops.len()).map(kind).collect::<Vec<_>>().join(", ");
        let [a, b] = inputs.map(|(input, _)| input);
        result.name = self.op(format!(
            "linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}\n\
             ins({}, {} : {}, {}) outs({zeros} : {ty}) {{\n\
             ^bb0(%a: f64, %b: f64, %o: f64):\n{body}\nlinalg.yield %y : f64\n}} -> {ty}",
            a.name,
            b.name,
            a.ty(),
            b.ty()
        ));
        result
    }
}
