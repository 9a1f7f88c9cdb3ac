//! Text past a limit is refused by name, and no text is worse than refused.

use veclift::ndarray::{Array2, Array3};
use veclift::{ErrorKind, Jit, Tensor};

use crate::hosts::TRIANGLE;
use crate::support::{BACKENDS, Printed};

const DEEP: usize = 100_000;

fn run(jit: Jit, text: &str) -> veclift::Result<Vec<Tensor>> {
    jit.print_to(Printed::default()).compile(text)?.function("main")?.call(())
}

fn in_main(body: &str) -> String {
    format!(
        "func.func @main() {{\n%c0 = arith.constant 0 : index\n%yes = arith.constant true\n{body}\nreturn\n}}"
    )
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), inner.into(), close.repeat(depth)].concat()
}

#[track_caller]
fn is_past_a_limit(jit: Jit, text: &str) {
    let error = run(jit, text).expect_err("a refusal");
    assert!(error.message().contains("limit"), "{}", error.message());
    assert!(error.location().is_some());
}

#[test]
fn deep_nesting_is_refused() {
    let affine =
        |expr: String| in_main(&format!("%x = affine.apply affine_map<(d) -> ({expr})>(%c0)"));
    let attribute = |value: String| format!("func.func private @f() attributes {{a = {value}}}");
    let alias = |n| format!("#a{} = [#a{n}]\n", n + 1);
    for text in [
        in_main(&nested("scf.if %yes {\n", "", "}\n", DEEP)),
        nested("module {", "", "}", DEEP),
        nested("\"a.b\"() ({", "", "}) : () -> ()", DEEP),
        attribute(nested("[", "", "]", DEEP)),
        attribute(nested("{a = ", "1", "}", DEEP)),
        attribute(nested("() -> (", "", ")", DEEP)),
        attribute(nested("tensor<1x", "f32", ">", DEEP)),
        attribute(format!("dense<{}> : tensor<1xi8>", nested("[", "1", "]", DEEP))),
        format!(
            "#a0 = 1\n{}{}",
            (0..DEEP).map(alias).collect::<String>(),
            attribute(format!("#a{DEEP}"))
        ),
        affine(nested("(", "d", ")", DEEP)),
        affine(nested("-", "d", "", DEEP)),
        affine(nested("", "d", " + d", DEEP)),
        affine(nested("", "d", " floordiv 2", DEEP)),
    ] {
        is_past_a_limit(Jit::new(), &text);
    }
}

#[test]
fn each_dimension_of_a_loop_counts_as_a_level() {
    let forall = |dims: usize, depth: usize| {
        let open = |level| {
            let names: Vec<_> = (0..dims).map(|dim| format!("%i{level}_{dim}")).collect();
            format!("scf.forall ({}) in ({}) {{\n", names.join(", "), vec!["%n"; dims].join(", "))
        };
        let nest = (0..depth).map(open).collect::<String>() + "vector.print %c0 : index\n";
        in_main(&format!("%n = arith.constant 1 : index\n{nest}{}", "}".repeat(depth)))
    };
    run(Jit::new(), &forall(30, 4)).unwrap();
    is_past_a_limit(Jit::new(), &forall(30, 5));
    is_past_a_limit(Jit::new(), &forall(3000, 1));
}

#[test]
fn a_chain_of_invariants_is_not_copied_for_each_link() {
    let link = |n| {
        let next = n + 1;
        format!("%v{next} = math.sqrt %v{n} : f32\n%s{next} = arith.addf %s{n}, %v{next} : f32\n")
    };
    stays_small(&format!(
        r#"func.func @main(%a: tensor<8xf32>, %t: tensor<8x8xf32>) -> tensor<8x8xf32> {{
             %r = linalg.generic {{
               indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
               iterator_types = ["parallel", "parallel"]
             }} ins(%a : tensor<8xf32>) outs(%t : tensor<8x8xf32>) {{
             ^bb0(%v0: f32, %s0: f32):
               {}
               linalg.yield %s1000 : f32
             }} -> tensor<8x8xf32>
             return %r : tensor<8x8xf32>
           }}"#,
        (0..1000).map(link).collect::<String>()
    ));
}

#[test]
fn many_buffers_that_may_overlap_are_not_all_compared() {
    let list = |each: &dyn Fn(usize) -> String| (0..300).map(each).collect::<Vec<_>>().join(", ");
    let (ty, map) = (|_| "memref<?xi32>".to_owned(), |_| "affine_map<(i) -> (i)>".to_owned());
    let text = format!(
        r#"func.func @f({}) {{
             linalg.generic {{indexing_maps = [{}], iterator_types = ["parallel"]}} outs({} : {}) {{
             ^bb0({}):
               linalg.yield {} : {}
             }}
             return
           }}"#,
        list(&|n| format!("%m{n}: memref<?xi32>")),
        list(&map),
        list(&|n| format!("%m{n}")),
        list(&ty),
        list(&|n| format!("%x{n}: i32")),
        list(&|_| "%x0".into()),
        list(&|_| "i32".into()),
    );
    let vectorized = Jit::new().compile(&text).unwrap().run_passes(&["vectorize"]).unwrap();
    assert!(vectorized.to_string().lines().count() < 100);
}

#[test]
fn a_contraction_packs_no_more_than_its_operands_hold() {
    let text = r#"func.func @main(%a: tensor<?x?xf32>, %u: tensor<?xf32>) -> tensor<?x?xf32> {
          %r = linalg.generic {
            indexing_maps = [affine_map<(i, j, k, l, m) -> (i, k)>, affine_map<(i, j, k, l, m) -> (k, j)>,
                             affine_map<(i, j, k, l, m) -> (l)>, affine_map<(i, j, k, l, m) -> (m)>,
                             affine_map<(i, j, k, l, m) -> (i, j)>],
            iterator_types = ["parallel", "parallel", "reduction", "reduction", "reduction"]
          } ins(%a, %a, %u, %u : tensor<?x?xf32>, tensor<?x?xf32>, tensor<?xf32>, tensor<?xf32>)
            outs(%a : tensor<?x?xf32>) {
          ^bb0(%x: f32, %y: f32, %p: f32, %q: f32, %sum: f32):
            %product = arith.mulf %x, %y : f32
            %next = arith.addf %sum, %product : f32
            linalg.yield %next : f32
          } -> tensor<?x?xf32>
          return %r : tensor<?x?xf32>
        }"#;
    let kernel = Jit::new().memory_limit(1 << 20).compile(text).unwrap().function("main").unwrap();
    let sum: Array2<f32> = kernel.call((&Array2::<f32>::ones((1, 1)), &[0.0f32; 1000])).unwrap();
    assert_eq!(sum[[0, 0]], 1_000_001.0);
}

/// A product of pairs of bytes, whose four inner reduction loops take 2^64 steps together.
#[test]
fn a_contraction_with_a_huge_static_depth_packs_nothing() {
    let (a, b, u) = ("memref<8x?x65536xi8>", "memref<65536x32xi8>", "memref<65536xi8>");
    let maps = ["i, k, l", "m, j", "n", "o", "i, j"]
        .map(|indices| format!("affine_map<(i, j, k, l, m, n, o) -> ({indices})>"));
    let text = format!(
        r#"func.func @main(%a: {a}, %b: {b}, %u: {u}, %c: memref<8x32xi32>) {{
          linalg.generic {{indexing_maps = [{}], iterator_types = ["parallel", "parallel"{}]}}
            ins(%a, %b, %u, %u : {a}, {b}, {u}, {u}) outs(%c : memref<8x32xi32>) {{
          ^bb0(%x: i8, %y: i8, %p: i8, %q: i8, %sum: i32):
            %xp = arith.addi %x, %p : i8
            %yq = arith.addi %y, %q : i8
            %left = arith.extsi %xp : i8 to i32
            %right = arith.extsi %yq : i8 to i32
            %product = arith.muli %left, %right : i32
            %next = arith.addi %sum, %product : i32
            linalg.yield %next : i32
          }}
          return
        }}"#,
        maps.join(", "),
        r#", "reduction""#.repeat(5),
    );
    let scheduled = Jit::new().compile(&text).unwrap().emit("main", "schedule").unwrap();
    assert!(!scheduled.contains("memref.alloc("), "{scheduled}");
}

#[test]
fn a_contraction_of_empty_operands_needs_no_memory() {
    let text = "func.func @main(%a: tensor<?x?x?xf32>, %b: tensor<?x?x?xf32>, %c: tensor<?x?xf32>)
          -> tensor<?x?xf32> {
          %r = linalg.contract indexing_maps = [affine_map<(i, j, k, l) -> (i, k, l)>,
              affine_map<(i, j, k, l) -> (j, l, k)>, affine_map<(i, j, k, l) -> (i, j)>]
            ins(%a, %b : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%c : tensor<?x?xf32>)
            -> tensor<?x?xf32>
          return %r : tensor<?x?xf32>
        }";
    let kernel = Jit::new().memory_limit(1 << 20).compile(text).unwrap().function("main").unwrap();
    let (long, c) = (1 << 24, Array2::<f32>::ones((4, 4)));
    for (k, l) in [(0, long), (long, 0)] {
        let (a, b) = (Array3::<f32>::zeros((4, k, l)), Array3::<f32>::zeros((4, l, k)));
        let sums: Array2<f32> = kernel.call((&a, &b, &c)).unwrap();
        assert_eq!(sums, c);
    }
}

#[test]
fn a_temporary_for_a_block_of_rows_has_no_more_rows_than_the_whole() {
    let text = "func.func @main(%x: memref<?x?xf32>, %sums: memref<?xf32>) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %rows = memref.dim %x, %c0 : memref<?x?xf32>
          %columns = memref.dim %x, %c1 : memref<?x?xf32>
          %t = memref.alloc(%rows, %columns) : memref<?x?xf32>
          linalg.exp ins(%x : memref<?x?xf32>) outs(%t : memref<?x?xf32>)
          linalg.reduce { arith.addf } ins(%t : memref<?x?xf32>) outs(%sums : memref<?xf32>)
            dimensions = [1]
          return
        }";
    let kernel = Jit::new().memory_limit(1 << 20).compile(text).unwrap().function("main").unwrap();
    let mut sums = [0.0f32];
    let () = kernel.call((&Array2::<f32>::zeros((1, 100_000)), &mut sums)).unwrap();
    assert_eq!(sums, [100_000.0]);
}

#[test]
fn a_long_chain_of_comparisons_is_not_lowered_by_recursion() {
    let link = |n: usize| format!("%v{} = arith.cmpi eq, %v{n}, %b : i1\n", n + 1);
    let links: String = (0..5000).map(link).collect();
    let text = format!("func.func @main(%v0: i1, %b: i1) -> i1 {{\n{links}return %v5000 : i1\n}}");
    let kernel = Jit::new().compile(&text).unwrap().function("main").unwrap();
    assert!(kernel.call::<bool>((true, false)).unwrap());
}

#[test]
fn short_lines_that_each_make_a_huge_vector_or_many_values_are_refused() {
    let ty = "vector<32768x2xf32>";
    let insert = |n: usize| {
        format!("%v{} = vector.insert %row, %v{n}[{n}] : vector<2xf32> into {ty}\n", n + 1)
    };
    let inserts: String = (0..2000).map(insert).collect();
    let text = format!(
        "func.func @main(%m: memref<32768x2xf32>, %row: vector<2xf32>) {{
           %c0 = arith.constant 0 : index
           %v0 = vector.load %m[%c0, %c0] : memref<32768x2xf32>, {ty}
           {inserts}
           vector.store %v2000, %m[%c0, %c0] : memref<32768x2xf32>, {ty}
           return
         }}"
    );
    is_past_a_limit(Jit::new(), &text);

    let ty = "vector<1048576xi8>";
    let body = format!("%v = ub.poison : {ty}\n%e:1048576 = vector.to_elements %v : {ty}");
    is_past_a_limit(Jit::new(), &in_main(&body));
}

#[test]
fn packed_weights_take_no_name_of_the_program() {
    let weights: Vec<_> = (0..64 * 64).map(|n| format!("{}.0", n % 7)).collect();
    let rows: Vec<_> = weights.chunks(64).map(|row| format!("[{}]", row.join(", "))).collect();
    let scheduled = |other: &str| {
        let text = format!(
            "memref.global constant @w : memref<64x64xf32> = dense<[{}]>
             memref.global @{other} : memref<16x64xf32> = uninitialized
             func.func @main(%a: memref<16x64xf32>) {{
               %w = memref.get_global @w : memref<64x64xf32>
               %c = memref.get_global @{other} : memref<16x64xf32>
               linalg.matmul ins(%a, %w : memref<16x64xf32>, memref<64x64xf32>)
                 outs(%c : memref<16x64xf32>)
               return
             }}",
            rows.join(", ")
        );
        let scheduled = Jit::new().compile(&text).unwrap().emit("main", "schedule").unwrap();
        let packed = scheduled.lines().rfind(|line| line.contains("memref.global")).unwrap();
        packed.split(['@', ' ']).find(|word| word.starts_with("w.")).unwrap().to_owned()
    };
    let usual = scheduled("sums");
    assert_ne!(scheduled(&usual), usual);
}

#[test]
fn nesting_within_the_limit_runs() {
    let open = |n| format!("scf.for %i{n} = %c0 to %c1 step %c1 {{ scf.if %yes {{\n");
    let nest =
        (0..45).map(open).collect::<String>() + "vector.print %i44 : index\n" + &"}}".repeat(45);
    for backend in BACKENDS {
        run(
            Jit::new().backend(backend),
            &in_main(&format!("%c1 = arith.constant 1 : index\n{nest}")),
        )
        .unwrap();
    }
}

#[test]
fn huge_types_are_refused() {
    for ty in [
        format!("tensor<{}f32>", "1x".repeat(33)),
        "vector<2048x1024xf32>".into(),
        "tensor<4294967296x4294967296xf32>".into(),
        "memref<140737488355329xi8>".into(),
    ] {
        is_past_a_limit(Jit::new(), &format!("func.func private @f({ty})"));
    }
}

#[test]
fn a_huge_splat_is_not_expanded() {
    let text = "func.func @main() -> f32 {
                  %last = arith.constant 999999 : index
                  %all = arith.constant dense<2.5> : tensor<1000000x1000000xf32>
                  %x = tensor.extract %all[%last, %last] : tensor<1000000x1000000xf32>
                  return %x : f32
                }";
    for backend in BACKENDS {
        let results = run(Jit::new().backend(backend), text).unwrap();
        assert_eq!(results[0].as_slice::<f32>().unwrap(), [2.5]);
    }
}

#[test]
fn memory_past_the_limit_is_an_error() {
    let text = "func.func @main() -> memref<1000000xf32> {
                  %m = memref.alloc() : memref<1000000xf32>
                  return %m : memref<1000000xf32>
                }";
    for backend in BACKENDS {
        run(Jit::new().backend(backend).memory_limit(16 << 20), text).unwrap();
        is_past_a_limit(Jit::new().backend(backend).memory_limit(1 << 20), text);
    }
}

#[test]
fn recursion_runs_until_the_stack_is_used_up() {
    for backend in BACKENDS {
        let kernel =
            Jit::new().backend(backend).compile(TRIANGLE).unwrap().function("triangle").unwrap();
        assert_eq!(kernel.call::<i64>(2000_i64).unwrap(), 2_001_000);
        let error = kernel.call::<i64>(-1_i64).unwrap_err();
        assert!(error.kind() == ErrorKind::Runtime && error.message().contains("stack"), "{error}");
    }
}

#[test]
fn calls_that_double_at_each_level_are_not_all_inlined() {
    let level = |n: usize| {
        let call = format!("func.call @f{}() : () -> ()", n + 1);
        format!("func.func private @f{n}() {{\n{call}\n{call}\nreturn\n}}\n")
    };
    let last = "func.func private @f60() {\nvector.print str \"x\"\nreturn\n}\n";
    let text =
        (0..60).map(level).collect::<String>() + last + &in_main("func.call @f0() : () -> ()");
    stays_small(&text);
}

#[track_caller]
fn stays_small(text: &str) {
    let kernel = Jit::new().compile(text).unwrap().function("main").unwrap();
    let bytes: usize = kernel.machine_code().iter().map(|(_, code)| code.len()).sum();
    assert!(bytes < 1 << 20, "{bytes} bytes of code");
}

#[test]
fn an_index_that_uses_each_step_twice_is_not_rebuilt_as_a_tree() {
    let square = |n| format!("%v{} = arith.muli %v{n}, %v{n} : index\n", n + 1);
    let two_parts = |n| {
        let map = "affine_map<(d) -> (d floordiv 3 + d floordiv 5)>";
        format!("%v{} = affine.apply {map}(%v{n})\n", n + 1)
    };
    for chain in [(0..60).map(square).collect::<String>(), (0..60).map(two_parts).collect()] {
        stays_small(&format!(
            "func.func @main(%m: memref<4xi32>, %v0: index) -> i32 {{
               {chain}
               %x = memref.load %m[%v60] : memref<4xi32>
               return %x : i32
             }}"
        ));
    }
}

#[test]
fn nested_generics_get_no_versions() {
    let ty = "memref<?x?xi32, strided<[?, ?]>>";
    let open = |n| {
        let loops = r#"iterator_types = ["parallel", "parallel"]"#;
        let maps = "indexing_maps = [affine_map<(i, j) -> (i, j)>]";
        format!("linalg.generic {{{maps}, {loops}}} outs(%m : {ty}) {{\n^bb0(%x{n}: i32):\n")
    };
    let close = |n| format!("linalg.yield %x{n} : i32\n}}\n");
    let nest: String = (0..16).map(open).chain((0..16).rev().map(close)).collect();
    let text = format!("func.func @main(%m: {ty}) {{\n{nest}return\n}}");
    stays_small(&text);
    let collapsed = Jit::new().compile(&text).unwrap().run_passes(&["collapse"]).unwrap();
    assert_eq!(collapsed.to_string().matches("linalg.generic").count(), 17);
}

#[test]
fn the_arrays_that_a_schedule_makes_are_within_the_limit() {
    let (matrix, handle) = ("tensor<?x?xf32>", "!transform.any_op");
    for (step, results) in [
        ("pack %op packed_sizes = [0, 0, 17592186044416]", 1),
        ("tile_reduction_using_for %op by tile_sizes = [0, 0, 17592186044416]", 4),
        (
            "pad %op pad_to_multiple_of [4294967296, 4294967296]
             {padding_dimensions = [0, 1], padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32]}",
            3,
        ),
    ] {
        let types = vec![handle; results].join(", ");
        let text = format!(
            r#"module attributes {{transform.with_named_sequence}} {{
                 func.func @main(%a: {matrix}) -> {matrix} {{
                   %r = linalg.matmul ins(%a, %a : {matrix}, {matrix}) outs(%a : {matrix}) -> {matrix}
                   return %r : {matrix}
                 }}
                 transform.named_sequence @__transform_main(%root: {handle}) {{
                   %op = transform.structured.match ops{{["linalg.matmul"]}} in %root : ({handle}) -> {handle}
                   %new:{results} = transform.structured.{step} : ({handle}) -> ({types})
                   transform.yield
                 }}
               }}"#
        );
        for backend in BACKENDS {
            let kernel = Jit::new().backend(backend).compile(&text).unwrap().function("main");
            let error =
                kernel.unwrap().call::<Tensor>(&Array2::<f32>::zeros((1024, 1024))).unwrap_err();
            assert!(error.message().contains("limit"), "{backend:?}: {error}");
        }
    }
}

#[test]
fn every_prefix_of_a_file_gives_a_result_or_an_error() {
    for text in [
        include_str!("../files/programs/hoist-legal-tensor-tile-tail.mlir"),
        include_str!("../files/refusals/run-index-from-data.mlir"),
        include_str!("../files/refusals/schedule-use-after-consume.mlir"),
    ] {
        let prefixes = text.char_indices().map(|(end, _)| &text[..end]);
        for error in prefixes.filter_map(|prefix| Jit::new().compile(prefix).err()) {
            assert!(error.kind() == ErrorKind::Program && error.location().is_some(), "{error}");
        }
    }
}

#[test]
fn a_call_with_tensors_outside_any_function_is_refused() {
    let text = "func.func @main(%t: tensor<2xi32>) -> tensor<2xi32> { return %t : tensor<2xi32> }
                %t = arith.constant dense<1> : tensor<2xi32>
                %u = func.call @main(%t) : (tensor<2xi32>) -> tensor<2xi32>";
    let error = Jit::new().compile(text).unwrap().run_passes(&["bufferize"]).unwrap_err();
    assert_eq!(error.location().map(|at| at.line()), Some(3), "{error}");
}
