//! Sums of half floats run in `f32`, and long sums stay accurate.

use veclift::{Backend, Jit, Tensor};

use super::{array, filled, run};
use crate::support::BACKENDS;

const COMPILED: [Backend; 2] = [Backend::Cranelift, Backend::Auto];

/// A sum of one operand's elements or of the products of two, with the extents of `i`, `j` and `k`.
#[derive(Clone, Copy)]
struct Einsum {
    spec: &'static str,
    extents: [usize; 3],
    element: &'static str,
    is_dynamic: bool,
    /// Keeps the op from being vectorized.
    has_branch: bool,
}

impl Einsum {
    fn new(spec: &'static str, extents: [usize; 3], element: &'static str) -> Self {
        Self { spec, extents, element, is_dynamic: false, has_branch: false }
    }

    fn static_and_dynamic(self) -> [Self; 2] {
        [self, Self { is_dynamic: true, ..self }]
    }

    /// The inputs' subscripts, and then the output's.
    fn operands(self) -> Vec<&'static str> {
        self.spec.split([',', '>']).map(|part| part.trim_end_matches('-')).collect()
    }

    fn shape(self, subscripts: &str) -> Vec<usize> {
        subscripts.bytes().map(|letter| self.extents[usize::from(letter - b'i')]).collect()
    }

    fn terms(self) -> f64 {
        let output = self.operands().pop().unwrap();
        let summed: String =
            "ijk".chars().filter(|&c| self.spec.contains(c) && !output.contains(c)).collect();
        self.shape(&summed).iter().product::<usize>() as f64
    }

    fn text(self) -> String {
        let operands = self.operands();
        let last = operands.len() - 1;
        let list = |item: &dyn Fn(usize) -> String, count: usize| {
            (0..count).map(item).collect::<Vec<_>>().join(", ")
        };
        let spaced =
            |letters: &str| letters.chars().map(String::from).collect::<Vec<_>>().join(", ");
        let ty = |at: usize| {
            let size =
                |size: &usize| if self.is_dynamic { "?x".into() } else { format!("{size}x") };
            format!("tensor<{}!e>", self.shape(operands[at]).iter().map(size).collect::<String>())
        };
        let loops: String = "ijk".chars().filter(|&letter| self.spec.contains(letter)).collect();
        let kind = |at: usize| {
            let is_kept = operands[last].contains(&loops[at..=at]);
            format!("{:?}", if is_kept { "parallel" } else { "reduction" })
        };
        let mut term =
            if last == 2 { "arith.mulf %x0, %x1 : !e" } else { "math.absf %x0 : !e" }.to_owned();
        if self.has_branch {
            term = format!(
                "scf.execute_region -> !e {{
                   %is_number = arith.cmpf ord, %x0, %x0 : !e
                   cf.cond_br %is_number, ^number, ^nan
                 ^number: %t = {term}\nscf.yield %t : !e
                 ^nan: scf.yield %x0 : !e }}"
            );
        }
        format!(
            "!e = {element}
             func.func @main({parameters}) -> {result} {{
               %sum = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
                   ins({inputs} : {types}) outs(%a{last} : {result}) {{
               ^bb0({elements}):
                 %term = {term}
                 %next = arith.addf %x{last}, %term : !e
                 linalg.yield %next : !e
               }} -> {result}
               return %sum : {result}
             }}",
            element = self.element,
            parameters = list(&|at| format!("%a{at}: {}", ty(at)), last + 1),
            result = ty(last),
            maps = list(
                &|at| format!("affine_map<({}) -> ({})>", spaced(&loops), spaced(operands[at])),
                last + 1
            ),
            kinds = list(&kind, loops.len()),
            inputs = list(&|at| format!("%a{at}"), last),
            types = list(&ty, last),
            elements = list(&|at| format!("%x{at}: !e"), last + 1),
        )
    }

    /// `first` fills the first input, ones any other, and zeros the output.
    fn arguments(self, first: impl Iterator<Item = f64>) -> Vec<Tensor> {
        let operands = self.operands();
        let mut arguments = vec![array(self.element, &self.shape(operands[0]), first)];
        for (at, subscripts) in operands.iter().enumerate().skip(1) {
            let value = if at + 1 == operands.len() { 0.0 } else { 1.0 };
            arguments.push(filled(self.element, &self.shape(subscripts), value));
        }
        arguments
    }

    #[track_caller]
    fn expect(self, jit: &Jit, term: f64, expected: f64, tolerance: f64) {
        let sums = run(jit, &self.text(), &self.arguments(std::iter::repeat(term)));
        let is_near = |sum: &f64| *sum == expected || (sum / expected - 1.0).abs() <= tolerance;
        let wrong = sums.iter().find(|sum| !is_near(sum));
        assert!(wrong.is_none(), "{wrong:?} for {expected}, {jit:?}\n{}", self.text());
    }

    #[track_caller]
    fn expect_accuracy(self, jit: &Jit) {
        let term = f64::from(0.1f32);
        self.expect(jit, term, term * self.terms(), 6e-6);
    }
}

#[test]
fn sums_of_half_floats_run_in_f32() {
    let sums = [("ik,kj->ij", [2, 3, 3072]), ("ik->i", [2, 0, 3072]), ("kj->j", [0, 5, 3072])];
    for element in ["f16", "bf16"] {
        for (spec, extents) in sums {
            for sum in Einsum::new(spec, extents, element).static_and_dynamic() {
                for backend in BACKENDS {
                    sum.expect(&Jit::new().backend(backend), 1.0, 3072.0, 0.0);
                }
                sum.expect(&Jit::new().fuse(false).vectorize(false), 1.0, 3072.0, 0.0);
            }
        }
    }
    Einsum::new("ik,kj->ij", [32, 32, 768], "bf16").expect(&Jit::new(), 1.0, 768.0, 0.0);
}

#[test]
fn strict_sums_keep_their_type_and_their_order() {
    let in_order = (0..20_000).fold(0f32, |sum, _| sum + 0.1);
    for backend in BACKENDS {
        let jit = Jit::new().backend(backend).strict_fp(true);
        Einsum::new("ik,kj->ij", [2, 3, 768], "bf16").expect(&jit, 1.0, 256.0, 0.0);
        Einsum::new("k->", [0, 0, 20_000], "f32").expect(&jit, 0.1, in_order.into(), 0.0);
    }
}

#[test]
fn sums_of_half_floats_on_buffers_and_in_vectors_run_in_f32() {
    let text = r#"
    func.func private @dot(%x: memref<?xbf16>, %sum: memref<bf16>) {
      linalg.dot ins(%x, %x : memref<?xbf16>, memref<?xbf16>) outs(%sum : memref<bf16>)
      return
    }
    func.func @main(%v: vector<768xbf16>, %x: memref<?xbf16>) -> (bf16, bf16, bf16, bf16) {
      %zero = arith.constant 0.0 : bf16
      %a = vector.reduction <add>, %v : vector<768xbf16> into bf16
      %b = vector.multi_reduction <add>, %v, %zero [0] : vector<768xbf16> to bf16
      %c = vector.contract {
          indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
          iterator_types = ["reduction"]} %v, %v, %zero : vector<768xbf16>, vector<768xbf16> into bf16
      %sum = memref.alloca() : memref<bf16>
      memref.store %zero, %sum[] : memref<bf16>
      call @dot(%x, %sum) : (memref<?xbf16>, memref<bf16>) -> ()
      %d = memref.load %sum[] : memref<bf16>
      return %a, %b, %c, %d : bf16, bf16, bf16, bf16
    }"#;
    let ones = [(); 2].map(|()| filled("bf16", &[768], 1.0));
    for backend in BACKENDS {
        assert_eq!(run(&Jit::new().backend(backend), text, &ones), [768.0; 4], "{backend:?}");
    }
}

#[test]
fn a_schedule_keeps_sums_of_half_floats_in_f32() {
    let sum = Einsum::new("ik,kj->ij", [2, 8, 768], "bf16");
    let tile = "%tile, %loop = transform.structured.tile_using_for %op tile_sizes [0, 0, 1] : (!h) -> (!h, !h)";
    let vectorize = "%f = transform.structured.match ops{[\"func.func\"]} in %root : (!h) -> !h
        %g = transform.structured.vectorize_children_and_apply_patterns %f : (!h) -> !h
        transform.apply_patterns to %g { transform.apply_patterns.vector.lower_contraction } : !h";
    let steps = [
        tile.into(),
        vectorize.into(),
        format!(
            "{tile}
             %only = transform.structured.match ops{{[\"linalg.generic\"]}} in %root : (!h) -> !h
             %one = transform.split_handle %only : (!h) -> !h
             %p:3 = transform.structured.pad %one
               {{padding_values = [0.0 : bf16, 0.0 : bf16, 0.0 : bf16], padding_dimensions = [0, 1]}}
               : (!h) -> (!h, !h, !h)"
        ),
        format!("{tile}\n{vectorize}"),
        "%r:4 = transform.structured.split_reduction %op {split_factor = 2} : (!h) -> (!h, !h, !h, !h)".into(),
        "%r:4 = transform.structured.tile_reduction_using_for %op by tile_sizes = [0, 0, 2] : (!h) -> (!h, !h, !h, !h)".into(),
    ];
    for steps in steps {
        let text = format!(
            "!h = !transform.any_op\n{}
             module attributes {{transform.with_named_sequence}} {{
               transform.named_sequence @__transform_main(%root: !h) {{
                 %op = transform.structured.match ops{{[\"linalg.generic\"]}} in %root : (!h) -> !h
                 {steps}
                 transform.yield
               }}
             }}",
            sum.text()
        );
        let sums = run(&Jit::new(), &text, &sum.arguments(std::iter::repeat(1.0)));
        assert_eq!(sums, [768.0; 16], "{steps}");
    }
}

/// A type, and a count of equal terms that it cannot add in order.
const SUMS: [(&str, usize, f64); 2] = [("bf16", 768, 1.0), ("f32", 30_000, 0.1)];

#[track_caller]
fn expect_sum(jit: &Jit, text: &str, (element, count, term): (&str, usize, f64)) {
    let text = format!("!e = {element}\n{text}");
    let sum = run(jit, &text, &[filled(element, &[count], term)])[0];
    assert!((sum / (count as f64 * term) - 1.0).abs() < 6e-6, "{sum}, {jit:?}\n{text}");
}

#[test]
fn a_sum_that_skips_terms_is_a_sum() {
    let text = "func.func @main(%x: tensor<?x!e>) -> tensor<!e> {
      %zero = arith.constant 0.0 : !e
      %start = tensor.splat %zero : tensor<!e>
      %sum = linalg.reduce ins(%x : tensor<?x!e>) outs(%start : tensor<!e>) dimensions = [0]
        (%term: !e, %old: !e) {
          %counts = arith.cmpf ogt, %term, %zero : !e
          %added = arith.addf %old, %term : !e
          %new = arith.select %counts, %added, %old : !e
          linalg.yield %new : !e
        }
      return %sum : tensor<!e>
    }";
    for backend in BACKENDS {
        let jit = Jit::new().backend(backend);
        SUMS.into_iter().for_each(|sum| expect_sum(&jit, text, sum));
        let terms = array("bf16", &[1024], [1.0, -5.0].into_iter().cycle());
        assert_eq!(run(&jit, &format!("!e = bf16\n{text}"), &[terms]), [512.0]);
    }
}

#[test]
fn a_sum_into_a_view_between_its_terms_stays_accurate() {
    let text = "!terms = memref<?x!e, strided<[2]>>
    !sum = memref<!e, strided<[], offset: 1>>
    func.func @main(%x: memref<?x!e>) -> !e {
      %c0 = arith.constant 0 : index
      %n = memref.dim %x, %c0 : memref<?x!e>
      %pairs = memref.alloc(%n) : memref<?x2x!e>
      %terms = memref.subview %pairs[0, 0] [%n, 1] [1, 1] : memref<?x2x!e> to !terms
      %sum = memref.subview %pairs[0, 1] [1, 1] [1, 1] : memref<?x2x!e> to !sum
      memref.copy %x, %terms : memref<?x!e> to !terms
      linalg.reduce { arith.addf } ins(%terms : !terms) outs(%sum : !sum) dimensions = [0]
      %result = memref.load %sum[] : !sum
      return %result : !e
    }";
    for backend in BACKENDS {
        SUMS.into_iter().for_each(|sum| expect_sum(&Jit::new().backend(backend), text, sum));
    }
}

#[test]
fn a_product_of_half_floats_on_buffers_needs_no_wide_copy() {
    let text = "func.func @main(%a: memref<512x8xbf16>, %b: memref<8x1024xbf16>, %c: memref<512x1024xbf16>) {
      linalg.matmul ins(%a, %b : memref<512x8xbf16>, memref<8x1024xbf16>) outs(%c : memref<512x1024xbf16>)
      return
    }";
    let kernel = Jit::new().memory_limit(1 << 20).compile(text).unwrap().function("main").unwrap();
    let [a, b, mut c] = [[512, 8], [8, 1024], [512, 1024]].map(|shape| filled("bf16", &shape, 1.0));
    kernel.call::<()>((a.view(), b.view(), c.view_mut())).unwrap();
    assert!(crate::support::numbers(&c).iter().all(|&sum| sum == 9.0));
}

#[test]
fn a_softmax_of_half_floats_sums_to_one() {
    for (element, length) in [("bf16", 1000), ("f16", 5000), ("f16", 70_000)] {
        let text = format!(
            "!t = tensor<?x{element}>
             func.func @main(%x: !t) -> !t {{
               %p = linalg.softmax dimension(0) ins(%x : !t) outs(%x : !t) -> !t
               return %p : !t
             }}"
        );
        let expected = crate::support::numbers(&filled(element, &[length], 1.0 / length as f64));
        for backend in BACKENDS {
            let shares =
                run(&Jit::new().backend(backend), &text, &[filled(element, &[length], 3.0)]);
            assert!(shares == expected, "{backend:?}: {} of {length} {element}", shares[0]);
        }
    }
}

#[test]
fn long_sums_stay_accurate_along_any_axis() {
    let sums = [
        ("k->", [0, 0, 1_000_003]),
        ("ik->i", [5, 0, 200_003]),
        ("kj->j", [0, 3, 200_003]),
        ("kj->j", [0, 300, 3001]),
        ("ijk->j", [50_001, 2, 3]),
        ("ikj->j", [70, 300, 70]),
        ("ik,k->i", [3, 0, 200_003]),
        ("ik,kj->ij", [7, 20, 30_001]),
        ("ki,kj->ij", [4, 4, 200_003]),
    ];
    for (spec, extents) in sums {
        for sum in Einsum::new(spec, extents, "f32").static_and_dynamic() {
            for backend in COMPILED {
                sum.expect_accuracy(&Jit::new().backend(backend));
            }
        }
    }
}

#[test]
fn a_hundred_million_equal_terms_stay_accurate() {
    Einsum::new("j,k->", [0, 10_000, 10_000], "f32").expect_accuracy(&Jit::new());
}

#[test]
fn long_sums_stay_accurate_without_vectors() {
    for sum in Einsum::new("k->", [0, 0, 30_000], "f32").static_and_dynamic() {
        sum.expect_accuracy(&Jit::new().backend(Backend::Interp));
        sum.expect_accuracy(&Jit::new().vectorize(false));
        Einsum { has_branch: true, ..sum }.expect_accuracy(&Jit::new());
    }
}

#[test]
fn long_sums_keep_infinities_and_the_sign_of_zero() {
    let sums =
        [("k,k->", [0, 0, 100_000]), ("kj,k->j", [0, 300, 600]), ("ik,kj->ij", [7, 20, 5000])];
    for (spec, extents) in sums {
        let sum = Einsum::new(spec, extents, "f32");
        for term in [f64::INFINITY, 1e37, -1e37] {
            sum.expect(&Jit::new(), term, term * f64::INFINITY, 0.0);
        }
        let mut arguments = sum.arguments(std::iter::repeat(-0.0));
        arguments[2] = filled("f32", arguments[2].shape(), -0.0);
        let zeros = run(&Jit::new(), &sum.text(), &arguments);
        assert!(zeros.iter().all(|zero| zero.to_bits() == (-0f64).to_bits()), "{spec}");
    }
}

#[test]
fn a_full_sum_uses_threads_and_has_the_same_bits_on_any_number() {
    for sum in Einsum::new("jk->", [0, 1001, 1003], "f32").static_and_dynamic() {
        let mut rng = fastrand::Rng::with_seed(1);
        let arguments = sum.arguments(std::iter::repeat_with(|| rng.f64()));
        let totals =
            [1, 2, 5].map(|threads| run(&Jit::new().threads(threads), &sum.text(), &arguments));
        assert!(totals.iter().all(|total| *total == totals[0]), "{totals:?}");
        let program = Jit::new().threads(2).compile(&sum.text()).unwrap();
        assert!(program.emit("main", "schedule").unwrap().contains("scf.forall"));
    }
}
