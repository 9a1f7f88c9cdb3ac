//! Text past a limit is refused quickly and by name, and no text is worse than refused.

use std::time::{Duration, Instant};

use veclift::{ErrorKind, Jit, Tensor};

use crate::support::{BACKENDS, Printed};

const DEEP: usize = 100_000;

/// Far above what a refusal takes, and far below what the work that it saves would take.
const PATIENCE: Duration = Duration::from_secs(20);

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
    let start = Instant::now();
    let error = run(jit, text).expect_err("a refusal");
    assert!(error.message().contains("limit"), "{}", error.message());
    assert!(error.location().is_some() && start.elapsed() < PATIENCE);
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
    let text = "func.func @depth(%n: i64) -> i64 {
                  %zero = arith.constant 0 : i64
                  %one = arith.constant 1 : i64
                  %done = arith.cmpi eq, %n, %zero : i64
                  %r = scf.if %done -> i64 {
                    scf.yield %zero : i64
                  } else {
                    %less = arith.subi %n, %one : i64
                    %below = func.call @depth(%less) : (i64) -> i64
                    %sum = arith.addi %below, %one : i64
                    scf.yield %sum : i64
                  }
                  return %r : i64
                }";
    for backend in BACKENDS {
        let kernel = Jit::new().backend(backend).compile(text).unwrap().function("depth").unwrap();
        assert_eq!(kernel.call::<i64>(2000_i64).unwrap(), 2000);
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
    let start = Instant::now();
    Jit::new().compile(&text).unwrap().function("main").unwrap();
    assert!(start.elapsed() < PATIENCE);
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
