//! Products as exporters write them for quantized networks: each step of the widening is an op.

use veclift::{Backend, Jit};
use veclift_dice::{Dice, for_each_seed};

use crate::random::{Case, Input, Number, Side};

#[test]
fn random_quantized_products() {
    for_each_seed(10, |dice| {
        let (case, sums_words) = generate(dice);
        dice.show(&case);
        let expected = case.reference().unwrap();
        for backend in [Backend::Auto, Backend::Cranelift] {
            let program = Jit::new().backend(backend).compile(&case.text).unwrap();
            let checked =
                case.check_kernel(&program.function("kernel").unwrap(), Side::End, &expected);
            checked.unwrap_or_else(|why| panic!("on {backend:?}: {why}"));
            let fused = program.emit("kernel", "fuse").unwrap();
            let product = fused.lines().find(|line| line.contains("\"reduction\"")).unwrap();
            assert_eq!(!product.contains("xi64>"), sums_words, "{fused}");
            assert!(product.contains(&format!("x{}>", case.inputs[0].number.name)), "{fused}");
        }
    });
}

/// A tensor, with a letter for each of its dimensions.
#[derive(Clone)]
struct Operand {
    name: String,
    loops: &'static str,
    element: &'static str,
}

struct Graph<'a> {
    dice: &'a mut Dice,
    /// Of the loops `m`, `n` and `k`.
    sizes: [usize; 3],
    is_dynamic: [bool; 3],
    parameters: Vec<String>,
    inputs: Vec<Input>,
    text: String,
}

/// Also says whether 32 bits are enough for the sums.
fn generate(dice: &mut Dice) -> (Case, bool) {
    let sizes = [dice.pick(&[2, 7, 11]), dice.pick(&[5, 16, 19]), dice.pick(&[17, 24, 32])];
    let is_dynamic = [dice.flip(), false, dice.one_in(4)];
    let stored = dice.pick(&[Number::I8, Number::I8, Number::I8, Number::I16]);
    let wide = dice.pick(&["i32", "i32", "i64"]);
    let is_truncated = dice.flip();
    // Most networks have unsigned activations, and signed weights without a zero point.
    let is_usual = dice.flip();
    let mut casts = [(); 2].map(|()| dice.pick(&["extsi", "extui"]));
    let mut zeros = ["m", "n"].map(|own| dice.pick(&[None, Some(""), Some(own), Some(own)]));
    if is_usual {
        casts = ["extui", "extsi"];
        zeros[1] = None;
    }
    let (parameters, inputs, text) = Default::default();
    let mut graph = Graph { dice, sizes, is_dynamic, parameters, inputs, text };

    let left = graph.factor(stored, casts[0], wide, "mk", zeros[0]);
    let right = graph.factor(stored, casts[1], wide, "kn", zeros[1]);
    let start = graph.map(&[], "mn", "i64", "%y = arith.constant -3 : i64");
    let [ta, tb, tc] = [&left, &right, &start].map(|operand| graph.ty(operand));
    graph.text += &format!(
        "  %sums = linalg.matmul ins({}, {} : {ta}, {tb}) outs({} : {tc}) -> {tc}\n",
        left.name, right.name, start.name
    );
    let mut result = Operand { name: "%sums".into(), ..start };
    if is_truncated {
        result = graph.map(&[result], "mn", "i32", "%y = arith.trunci %x0 : i64 to i32");
    }
    let (ty, first) = (graph.ty(&result), graph.ty(&Operand { element: stored.name, ..left }));
    let text = format!(
        "func.func @kernel({}) -> {ty} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a0, %c0 : {first}
  %k = tensor.dim %a0, %c1 : {first}
{}  return {} : {ty}
}}
",
        graph.parameters.join(", "),
        graph.text,
        result.name
    );
    let points = sizes.iter().product();
    let case = Case { text, inputs: graph.inputs, schedule: None, tolerance: 0.0, points };
    (case, is_truncated || stored == Number::I8 && !is_dynamic[2])
}

impl Graph<'_> {
    /// A widened argument, less zero points along some of its loops, if it has any.
    fn factor(
        &mut self,
        stored: Number,
        cast: &str,
        wide: &'static str,
        loops: &'static str,
        loops_of_zero: Option<&'static str>,
    ) -> Operand {
        let extension = format!("arith.{cast} %x0 : {} to {wide}", stored.name);
        let narrow = self.argument(stored, loops);
        let widened = self.map(&[narrow], loops, wide, &format!("%y = {extension}"));
        let Some(loops_of_zero) = loops_of_zero else { return widened };
        let zero = self.argument(stored, loops_of_zero);
        let body = format!("%z = {extension}\n    %y = arith.subi %x1, %z : {wide}");
        self.map(&[zero, widened], loops, wide, &body)
    }

    fn argument(&mut self, number: Number, loops: &'static str) -> Operand {
        let name = format!("%a{}", self.inputs.len());
        let operand = Operand { name, loops, element: number.name };
        self.parameters.push(format!("{}: {}", operand.name, self.ty(&operand)));
        let shape: Vec<_> = positions(loops).map(|dim| self.sizes[dim]).collect();
        let half = 1 << (8 * number.element.size() - 1);
        let strides = Input::row_major(&shape);
        self.inputs.push(Input::random(number, &shape, strides, half, self.dice.bits()));
        operand
    }

    /// An elementwise op whose body makes `%y` of `%x0` and so on.
    fn map(
        &mut self,
        inputs: &[Operand],
        loops: &'static str,
        element: &'static str,
        body: &str,
    ) -> Operand {
        let output = Operand { name: format!("%t{}", self.text.len()), loops, element };
        let letters = |loops: &str| join(loops.chars().map(String::from));
        let all = || inputs.iter().chain([&output]);
        let maps = join(
            all().map(|it| format!("affine_map<({}) -> ({})>", letters(loops), letters(it.loops))),
        );
        let elements = join(all().enumerate().map(|(at, it)| format!("%x{at}: {}", it.element)));
        let names = join(inputs.iter().map(|input| input.name.clone()));
        let types = join(inputs.iter().map(|input| self.ty(input)));
        let ins = if inputs.is_empty() { String::new() } else { format!("ins({names} : {types})") };
        let dynamic = positions(loops).filter(|&dim| self.is_dynamic[dim]);
        let sizes = join(dynamic.map(|dim| ["%m", "%n", "%k"][dim].into()));
        let (name, ty) = (&output.name, self.ty(&output));
        self.text += &format!(
            "  {name}e = tensor.empty({sizes}) : {ty}
  {name} = linalg.generic {{indexing_maps = [{maps}], iterator_types = [\"parallel\", \"parallel\"]}}
      {ins} outs({name}e : {ty}) {{
  ^bb0({elements}):
    {body}
    linalg.yield %y : {element}
  }} -> {ty}
"
        );
        output
    }

    fn ty(&self, operand: &Operand) -> String {
        let size = |dim: usize| match self.is_dynamic[dim] {
            true => "?x".into(),
            false => format!("{}x", self.sizes[dim]),
        };
        let sizes: String = positions(operand.loops).map(size).collect();
        format!("tensor<{sizes}{}>", operand.element)
    }
}

fn positions(loops: &str) -> impl Iterator<Item = usize> {
    loops.chars().map(|name| "mnk".find(name).unwrap())
}

fn join(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
