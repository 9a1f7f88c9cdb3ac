//! Elementwise arithmetic rounds once for each op, however the ops are fused.

use std::fmt::Write;

use veclift::{Function, Jit};
use veclift_dice::{Dice, for_each_seed};

use super::{array, filled, run};
use crate::support::BACKENDS;

#[test]
fn random_arithmetic_has_the_same_bits_on_every_back_end() {
    for_each_seed(40, check);
}

pub fn check(dice: &mut Dice) {
    let element = dice.pick(&["f32", "f32", "f32", "f64", "f16", "bf16"]);
    let shape = [dice.between(1, 6), dice.between(1, 70)];
    let text = Graph::generate(dice, element, shape);
    dice.show(&text);
    let mut number = || (dice.fraction() * 4.0 - 2.0) * 1.37;
    let arguments = [(); 3].map(|()| array(element, &shape, std::iter::repeat_with(&mut number)));
    let [expected, cranelift, wide] = BACKENDS.map(|backend| {
        let results = run(&Jit::new().backend(backend), &text, &arguments);
        // Which NaN an op gives is up to the processor.
        results.iter().map(|x| (!x.is_nan()).then(|| x.to_bits())).collect::<Vec<_>>()
    });
    assert!(cranelift == expected, "Cranelift differs");
    assert!(wide == expected, "the best back end differs");
}

/// Ops on matrices of one type, `!t`, in each way of writing them.
struct Graph<'a> {
    dice: &'a mut Dice,
    element: &'static str,
    text: String,
    matrices: Vec<String>,
}

impl Graph<'_> {
    fn generate(dice: &mut Dice, element: &'static str, [rows, columns]: [usize; 2]) -> String {
        let columns = if dice.one_in(3) { "?".into() } else { columns.to_string() };
        let text = format!(
            "!e = {element}\n!t = tensor<{rows}x{columns}x!e>\n!r = tensor<{rows}x!e>
             #all = affine_map<(i, j) -> (i, j)>\n#row = affine_map<(i, j) -> (i)>
             func.func @main(%a: !t, %b: !t, %c: !t) -> (!t, !t) {{
             %lowest = arith.constant dense<-60000.0> : !r\n"
        );
        let mut graph =
            Graph { dice, element, text, matrices: ["%a", "%b", "%c"].map(String::from).into() };
        for number in 0..graph.dice.between(2, 9) {
            let name = format!("%m{number}");
            let op = graph.op(&name);
            writeln!(graph.text, "{op}").unwrap();
            graph.matrices.push(name);
        }
        let last = graph.matrices.last().unwrap().clone();
        let other = graph.matrix();
        format!("{}return {last}, {other} : !t, !t\n}}", graph.text)
    }

    /// Mostly a recent one, so that chains form.
    fn matrix(&mut self) -> String {
        let reach = self.dice.pick(&[1, 3, self.matrices.len()]);
        self.matrices[self.matrices.len() - 1 - self.dice.below(reach)].clone()
    }

    fn op(&mut self, name: &str) -> String {
        let [x, y, z] = [(); 3].map(|()| self.matrix());
        let op = self.dice.pick(&["mul", "mul", "add", "sub", "div"]);
        match self.dice.below(5) {
            0 => format!("{name} = arith.{op}f {x}, {y} : !t"),
            1 => format!("{name} = linalg.{op} ins({x}, {y} : !t, !t) outs({z} : !t) -> !t"),
            2 => format!(
                "{name}_max = linalg.reduce {{ arith.maximumf }} ins({x} : !t) outs(%lowest : !r) dimensions = [1]
                 {name} = linalg.generic {{indexing_maps = [#all, #row, #all], iterator_types = [\"parallel\", \"parallel\"]}}
                   ins({x}, {name}_max : !t, !r) outs({z} : !t) {{ {} }} -> !t",
                self.body()
            ),
            _ => format!(
                "{name} = linalg.generic {{indexing_maps = [#all, #all, #all], iterator_types = [\"parallel\", \"parallel\"]}}
                   ins({x}, {y} : !t, !t) outs({z} : !t) {{ {} }} -> !t",
                self.body()
            ),
        }
    }

    fn body(&mut self) -> String {
        let constant = self.dice.pick(&["0.3", "-1.7", "3.0", "0.5"]);
        let mut text =
            format!("^bb0(%v0: !e, %v1: !e, %v2: !e):\n%v3 = arith.constant {constant} : !e\n");
        let end = 4 + self.dice.between(1, 6);
        for next in 4..end {
            let x = format!("%v{}", if next > 4 { next - 1 } else { 0 });
            let [y, z] = [(); 2].map(|()| format!("%v{}", self.dice.below(next)));
            let other = if self.element == "f64" { "f32" } else { "f64" };
            let [there, back] =
                if self.element == "f64" { ["trunc", "ext"] } else { ["ext", "trunc"] };
            let op = match self.dice.below(14) {
                0..4 => format!("arith.mulf {x}, {y} : !e"),
                4..6 => format!("arith.addf {y}, {x} : !e"),
                6 => format!("arith.subf {x}, {y} : !e"),
                7 => format!("arith.subf {y}, {x} : !e"),
                8 => format!(
                    "arith.{} {x}, {y} : !e",
                    self.dice.pick(&["divf", "maximumf", "minimumf"])
                ),
                9 => format!(
                    "{} {x} : !e",
                    self.dice.pick(&["arith.negf", "math.absf", "math.sqrt"])
                ),
                10 => format!("math.fma {x}, {y}, {z} : !e"),
                11 => {
                    writeln!(text, "%less{next} = arith.cmpf olt, {x}, {y} : !e").unwrap();
                    format!("arith.select %less{next}, {x}, {z} : !e")
                }
                _ => {
                    writeln!(text, "%cast{next} = arith.{there}f {x} : !e to {other}").unwrap();
                    writeln!(text, "%square{next} = arith.mulf %cast{next}, %cast{next} : {other}")
                        .unwrap();
                    format!("arith.{back}f %square{next} : {other} to !e")
                }
            };
            writeln!(text, "%v{next} = {op}").unwrap();
        }
        format!("{text}linalg.yield %v{} : !e", end - 1)
    }
}

#[test]
fn the_builder_gives_the_bits_that_rust_gives() {
    let a: Vec<f32> = (1..100).map(|i| i as f32 * 0.37).collect();
    let b: Vec<f32> = (1..100).map(|i| if i % 2 == 0 { i as f32 * 0.37 } else { 0.11 }).collect();
    let expected: Vec<f32> =
        a.iter().zip(&b).map(|(a, b)| (a * a - b * b).sqrt() * a + b).collect();
    for backend in BACKENDS {
        let mut f = Function::new("root");
        let operands = [f.input::<f32>(["n"]), f.input::<f32>(["n"])];
        let y = f.map("n,n->n", operands, |[a, b]| (a * a - b * b).sqrt() * a + b).unwrap();
        let kernel = Jit::new().backend(backend).build(f.returning([y])).unwrap();
        assert_eq!(kernel.call::<Vec<f32>>((&a, &b)).unwrap(), expected, "{backend:?}");
    }
}

/// Its square has 25 significant bits, the last of which rounding drops.
const ROOT: f64 = 1.0 + 1.0 / 4096.0;
const ROUNDED_SQUARE: f64 = 1.0 + 1.0 / 2048.0;
const DROPPED: f64 = 1.0 / (1 << 24) as f64;

#[test]
fn a_sum_does_not_fuse_with_the_product_of_another_op() {
    let text = "func.func @main(%x: tensor<1x40xf32>, %start: tensor<40xf32>) -> tensor<40xf32> {
      %squares = arith.mulf %x, %x : tensor<1x40xf32>
      %sum = linalg.reduce { arith.addf } ins(%squares : tensor<1x40xf32>) outs(%start : tensor<40xf32>) dimensions = [0]
      return %sum : tensor<40xf32>
    }";
    let arguments = [filled("f32", &[1, 40], ROOT), filled("f32", &[40], -ROUNDED_SQUARE)];
    for text in [text.into(), text.replace("<1x", "<?x")] {
        for backend in BACKENDS {
            assert_eq!(run(&Jit::new().backend(backend), &text, &arguments), [0.0; 40]);
        }
    }
}

#[test]
fn what_is_defined_as_fused_is_always_fused() {
    let outer_product =
        "func.func @main(%a: vector<8xf32>, %c: vector<8x8xf32>) -> vector<8x8xf32> {
      %r = vector.outerproduct %a, %a, %c : vector<8xf32>, vector<8xf32>
      return %r : vector<8x8xf32>
    }";
    let contraction = r#"func.func @main(%a: tensor<8x?xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
      %r = linalg.generic {
          indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>],
          iterator_types = ["parallel", "parallel", "reduction"]}
          ins(%a, %a : tensor<8x?xf32>, tensor<8x?xf32>) outs(%c : tensor<8x8xf32>) {
      ^bb0(%x: f32, %y: f32, %sum: f32):
        %next = math.fma %x, %y, %sum : f32
        linalg.yield %next : f32
      } -> tensor<8x8xf32>
      return %r : tensor<8x8xf32>
    }"#;
    // Unless it is strict, the contraction may add its start last.
    let cases = [
        (outer_product, &[8][..], false),
        (outer_product, &[8], true),
        (contraction, &[8, 1], true),
    ];
    for (text, shape, strict) in cases {
        let arguments = [filled("f32", shape, ROOT), filled("f32", &[8, 8], -ROUNDED_SQUARE)];
        for backend in BACKENDS {
            let jit = Jit::new().backend(backend).strict_fp(strict);
            assert_eq!(run(&jit, text, &arguments), [DROPPED; 64], "{backend:?} {strict}");
        }
    }
}

#[test]
fn a_contraction_fuses_its_own_product_unless_strict() {
    let text = "!t = tensor<32x32xf32>
    func.func @main(%a: !t, %c: !t) -> !t {
      %r = linalg.matmul ins(%a, %a : !t, !t) outs(%c : !t) -> !t
      return %r : !t
    }";
    let diagonal = (0..).map(|at| if at % 33 == 0 { ROOT } else { 0.0 });
    let arguments = [array("f32", &[32, 32], diagonal), filled("f32", &[32, 32], -ROUNDED_SQUARE)];
    assert_eq!(run(&Jit::new().strict_fp(true), text, &arguments)[0], 0.0);
    #[cfg(target_arch = "x86_64")]
    let has_fma = is_x86_feature_detected!("fma")
        && std::env::var("VECLIFT_X86_LEVEL").ok().is_none_or(|level| &*level >= "3");
    #[cfg(target_arch = "aarch64")]
    let has_fma = true;
    assert_eq!(run(&Jit::new(), text, &arguments)[0], if has_fma { DROPPED } else { 0.0 });
}
