//! Random kernels on small integers, whose results are exact in any order of summation.

use ndarray::ArrayD;
use veclift::Tensor;
use veclift_dice::Dice;

pub struct Kernel {
    pub text: String,
    pub inputs: Vec<Tensor>,
    /// The number of loops of each structured op, in order.
    pub loops: Vec<usize>,
}

/// Each operand's indices, the output's last, then the iterators, and the body that computes `%r`
/// from `%a`, `%b`, the output's `%o` and `%i`, the position in the last loop.
type Shape = (&'static [&'static str], &'static str, &'static str);

const DOT: &str = "%p = arith.mul# %a, %b : T\n %r = arith.add# %o, %p : T";

const SHAPES: &[Shape] = &[
    (&["i, k", "k, j", "i, j"], "ppr", DOT),
    (&["j, k", "k, i", "i, j"], "ppr", DOT),
    (&["i, k, l", "l, k, j", "i, j"], "pprr", DOT),
    (&["i + k, j", "k", "i, j"], "ppr", DOT),
    (&["i * 2 + k, j + l + 1", "k, l", "j, i"], "pprr", DOT),
    (&["i, j", "j", "i, j"], "pp", "%p = arith.mul# %a, %i : T\n %r = arith.sub# %p, %b : T"),
    (
        &["k, i, j", "i", "i, j, k"],
        "ppp",
        "%p = arith.add# %a, %b : T\n %r = arith.add# %p, %o : T",
    ),
    (&["i, j", "j", "i"], "pr", "%p = arith.sub# %a, %b : T\n %r = arith.MAX %p, %o : T"),
    (&["i, j", "j", "i"], "pr", "%p = arith.add# %a, %i : T\n %r = arith.add# %p, %o : T"),
    (&["i, j", "j, i", ""], "rr", DOT),
    // The order of the steps shows in the result, whatever the iterators claim.
    (&["i, j, k", "k", "i"], "prr", "%p = arith.sub# %a, %o : T\n %r = arith.add# %p, %b : T"),
    (&["i, j", "j", "i"], "pp", "%r = arith.add# %a, %b : T"),
    (&["i", "j", "i + j"], "pp", "%p = arith.sub# %a, %o : T\n %r = arith.add# %p, %b : T"),
];

const LOOPS: [char; 4] = ['i', 'j', 'k', 'l'];

struct Writer<'a> {
    dice: &'a mut Dice,
    element: &'static str,
    is_dynamic: bool,
    on_buffers: bool,
    body: String,
    loops: Vec<usize>,
}

/// An op of one of [`SHAPES`], maybe with producers and a consumer.
pub fn random(dice: &mut Dice) -> Kernel {
    let (indices, iterators, body) = dice.pick(SHAPES);
    let extents: Vec<usize> =
        iterators.chars().map(|_| dice.pick(&[1, 2, 3, 4, 5, 6, 8, 9])).collect();
    let shapes: Vec<Vec<usize>> = indices.iter().map(|indices| shape(indices, &extents)).collect();
    let (element, is_dynamic, on_buffers) =
        (dice.pick(&["f32", "i32"]), dice.one_in(3), dice.one_in(5));
    let mut w =
        Writer { dice, element, is_dynamic, on_buffers, body: String::new(), loops: Vec::new() };
    let operands: Vec<String> =
        (0..3).map(|operand| w.operand(operand, &shapes[operand])).collect();
    let mut result = w.generic(&operands, &shapes, (indices, iterators, body));
    if w.dice.flip() {
        result = w.elementwise(&result, &shapes[2]);
    }
    let types: Vec<String> = shapes.iter().map(|shape| w.ty("tensor", shape)).collect();
    if on_buffers {
        let buffer = w.ty("memref", &shapes[2]);
        result = w.define(format!(
            "bufferization.to_tensor {result} restrict : {buffer} to {}",
            types[2]
        ));
    }
    let [a, b, c] = &types[..] else { unreachable!() };
    let text = format!(
        "func.func @f(%x0: {a}, %x1: {b}, %x2: {c}) -> {c} {{\n{}return {result} : {c}\n}}\n",
        w.body
    );
    Kernel { text, inputs: shapes.iter().map(|shape| w.input(shape)).collect(), loops: w.loops }
}

/// The sizes that `indices`, sums of scaled loops and numbers, reach.
fn shape(indices: &str, extents: &[usize]) -> Vec<usize> {
    let factor = |text: &str| match LOOPS.iter().position(|&name| text.trim().starts_with(name)) {
        Some(dim) => extents[dim] - 1,
        None => text.trim().parse().unwrap(),
    };
    let last = |index: &str| {
        index.split('+').map(|term| term.split('*').map(factor).product::<usize>()).sum::<usize>()
    };
    indices.split_terminator(',').map(|index| last(index) + 1).collect()
}

impl Writer<'_> {
    fn input(&mut self, shape: &[usize]) -> Tensor {
        let numbers = ArrayD::from_shape_simple_fn(shape, || self.dice.integer(-4..=2) as i32);
        let floats = numbers.mapv(|number| number as f32);
        if self.element == "f32" { Tensor::copy_of(&floats) } else { Tensor::copy_of(&numbers) }
            .unwrap()
    }

    fn ty(&self, container: &str, shape: &[usize]) -> String {
        let size = |size: &usize| if self.is_dynamic { "?x".into() } else { format!("{size}x") };
        format!("{container}<{}{}>", shape.iter().map(size).collect::<String>(), self.element)
    }

    fn define(&mut self, op: String) -> String {
        let name = format!("%v{}", self.body.len());
        self.body += &format!("{name} = {op}\n");
        name
    }

    fn operand(&mut self, position: usize, shape: &[usize]) -> String {
        let mut value = format!("%x{position}");
        if self.on_buffers {
            let [tensor, memref] = ["tensor", "memref"].map(|container| self.ty(container, shape));
            let shared = self.define(format!(
                "bufferization.to_buffer {value} read_only : {tensor} to {memref}"
            ));
            value = self.define(format!("bufferization.clone {shared} : {memref} to {memref}"));
        }
        if self.dice.one_in(3) { self.elementwise(&value, shape) } else { value }
    }

    fn elementwise(&mut self, value: &str, shape: &[usize]) -> String {
        let indices = ["", "i", "i, j", "i, j, k"][shape.len()];
        let body = "%p = arith.sub# %a, %i : T\n %r = arith.add# %p, %o : T";
        let operands = [value, value, value].map(String::from);
        let maps = [indices; 3];
        self.generic(&operands, &vec![shape.to_vec(); 3], (&maps, &"ppp"[..shape.len()], body))
    }

    fn generic(
        &mut self,
        operands: &[String],
        shapes: &[Vec<usize>],
        (indices, iterators, body): (&[&str], &str, &str),
    ) -> String {
        let count = iterators.len();
        self.loops.push(count);
        let join = |items: Vec<String>| items.join(", ");
        let dims = join(LOOPS[..count].iter().map(char::to_string).collect());
        let maps = join(
            indices.iter().map(|indices| format!("affine_map<({dims}) -> ({indices})>")).collect(),
        );
        let kinds = join(
            iterators
                .chars()
                .map(|kind| if kind == 'p' { "\"parallel\"" } else { "\"reduction\"" }.into())
                .collect(),
        );
        let container = if self.on_buffers { "memref" } else { "tensor" };
        let ([a, b, c], [x, y, z]) = (
            [0, 1, 2].map(|at| self.ty(container, &shapes[at])),
            [0, 1, 2].map(|at| &operands[at]),
        );
        let position = if count > 0 {
            format!("linalg.index {}", count - 1)
        } else {
            "arith.constant 1".into()
        };
        let (suffix, max, convert) = match self.element {
            "f32" => ("f", "maximumf", "arith.sitofp %w : i64 to T"),
            _ => ("i", "maxsi", "arith.trunci %w : i64 to T"),
        };
        let body = format!(
            "^bb0(%a: T, %b: T, %o: T):\n %n = {position} : index\n %w = arith.index_cast %n : index to i64\n \
             %i = {convert}\n {body}\n linalg.yield %r : T"
        );
        let body = body.replace('#', suffix).replace("MAX", max).replace('T', self.element);
        let op = format!(
            "linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} \
             ins({x}, {y} : {a}, {b}) outs({z} : {c}) {{\n{body}\n}}"
        );
        if !self.on_buffers {
            return self.define(format!("{op} -> {c}"));
        }
        self.body += &format!("{op}\n");
        z.clone()
    }
}
