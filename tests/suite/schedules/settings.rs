//! Every attribute of a step is honoured, or refused by name.

use veclift::{Jit, Result};
use veclift_ir::dialect::transform::PATTERN_SETS;

use crate::support::BACKENDS;

const SUM: &str = r#"
func.func @sum(%x: tensor<6x8xi32>) -> tensor<i32> {
  %zero = arith.constant dense<0> : tensor<i32>
  %sum = linalg.reduce { arith.addi } ins(%x : tensor<6x8xi32>) outs(%zero : tensor<i32>) dimensions = [0, 1]
  return %sum : tensor<i32>
}"#;

/// The steps see the reduction as `%op`, and a handle to nothing as `%none`.
fn scheduled(steps: &str) -> String {
    format!(
        r#"!op = !transform.any_op
        {SUM}
        module attributes {{transform.with_named_sequence}} {{
          transform.named_sequence @__transform_main(%root: !op) {{
            %op = transform.structured.match ops{{["linalg.reduce"]}} in %root : (!op) -> !op
            %none = transform.structured.match ops{{["scf.for"]}} in %root : (!op) -> !op
            {steps}
            transform.yield
          }}
        }}"#
    )
}

fn transformed(steps: &str) -> Result<String> {
    Ok(Jit::new().compile(&scheduled(steps))?.run_passes(&["transform"])?.to_string())
}

#[track_caller]
fn assert_refused(steps: &str, name: &str) {
    let error = transformed(steps).expect_err(steps).to_string();
    let message = error.lines().next().unwrap();
    assert!(message.contains(&format!("`{name}`")), "{steps}\n{error}");
}

#[test]
fn an_attribute_that_nothing_reads_is_refused() {
    let refusals = [
        ("transform.loop.unroll %none {factor = 2, factr = 4} : !op", "factr"),
        ("transform.print {skip_regions}", "skip_regions"),
        (
            "transform.sequence %op : !op failures(suppress) attributes {quiet} { ^bb0(%x: !op): }",
            "quiet",
        ),
        (
            "transform.sequence %op : !op failures(suppress) {
            ^bb0(%x: !op): transform.structured.vectorize %x {vector_size = [4]} : !op
          }",
            "vector_size",
        ),
        (
            "%r:3 = transform.structured.pad %op use_prescribed_tensor_shapes : (!op) -> (!op, !op, !op)",
            "use_prescribed_tensor_shapes",
        ),
        (
            "%r:2 = transform.structured.fuse %op tile_sizes [2] {apply_cleanup} : (!op) -> (!op, !op)",
            "apply_cleanup",
        ),
        (
            "%r = transform.bufferization.one_shot_bufferize %root {test_analysis_only = true} : (!op) -> !op",
            "test_analysis_only",
        ),
        (
            r#"%r = transform.apply_registered_pass "cse" with options = {depth = 1} to %root : (!op) -> !op"#,
            "depth",
        ),
        (
            r#"transform.apply_patterns to %root {
              transform.apply_patterns.vector.lower_scan lowering_strategy = "dot"
            } : !op"#,
            "lowering_strategy",
        ),
        (
            r#"transform.apply_patterns to %root {
              transform.apply_patterns.vector.split_transfer_full_partial split_transfer_strategy = "force-in-bounds"
            } : !op"#,
            "force-in-bounds",
        ),
    ];
    for (steps, name) in refusals {
        assert_refused(steps, name);
    }
    for set in PATTERN_SETS {
        assert_refused(
            &format!("transform.apply_patterns to %none {{ {set} {{odd}} }} : !op"),
            "odd",
        );
    }
}

#[test]
fn reduction_dims_choose_the_partial_results() -> Result<()> {
    let step = |dims| {
        format!(
            "%r:4 = transform.structured.tile_reduction_using_for %op reduction_dims = {dims}
               by tile_sizes = [3, 4] : (!op) -> (!op, !op, !op, !op)"
        )
    };
    let x = ndarray::Array2::from_shape_fn((6, 8), |(i, j)| (i * i + 7 * j) as i32);
    for (dims, partial) in [("[]", "3x4"), ("[0]", "3"), ("[1]", "4"), ("[1, 0]", "4x3")] {
        let text = transformed(&step(dims))?;
        assert!(text.contains(&format!("tensor.empty() : tensor<{partial}xi32>")), "{text}");
        for backend in BACKENDS {
            let program = Jit::new().backend(backend).compile(&scheduled(&step(dims)))?;
            let sum: ndarray::Array0<i32> = program.function("sum")?.call(&x)?;
            assert_eq!(sum[()], x.sum(), "{dims} on {backend:?}");
        }
    }
    assert_refused(&step("[2]"), "reduction_dims");
    Ok(())
}

#[test]
fn attributes_show_in_the_program() -> Result<()> {
    let cases = [
        ("%r:4 = transform.structured.split_reduction %op {split_factor = 2, use_alloc}
            : (!op) -> (!op, !op, !op, !op)", "bufferization.alloc_tensor"),
        ("%r:2 = transform.structured.tile_using_forall %op tile_sizes [2] (mapping = [#gpu.block<x>])
            : (!op) -> (!op, !op)", "mapping = [#gpu.block<x>]"),
    ];
    for (step, trace) in cases {
        let of_rows =
            scheduled(step).replace("tensor<i32>", "tensor<6xi32>").replace("[0, 1]", "[1]");
        let text = Jit::new().compile(&of_rows)?.run_passes(&["transform"])?.to_string();
        assert!(text.contains(trace), "{text}");
    }
    Ok(())
}
