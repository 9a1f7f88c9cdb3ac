//! The front end for torch-mlir's dialects: what it refuses, and which scatters it finds windows in.
//! What each op computes is in `tests/files/torch_mlir`.

use veclift::{ErrorKind, Jit};

use crate::front_ends::{files, read};

#[test]
fn every_op_is_in_the_manual_and_run_by_a_file() {
    let manual = read("docs/ops.md");
    let texts: String = files("torch_mlir").into_iter().map(|(_, text)| text).collect();
    for name in veclift_torch_mlir::names() {
        assert!(manual.contains(&format!("`{name}`")), "the manual lacks {name}");
        assert!(texts.contains(&format!("{name} ")), "no file has {name}");
    }
}

#[test]
fn coordinates_that_count_become_windows() {
    let cases = [
        ("kv_cache_index_copy", "index_dims([0, 2]) window_dims([1, 3])"),
        ("index_copy_dynamic", "index_dims([0, 1, 2]) window_dims([3])"),
        ("scatter_add_rows", "index_dims([0]) window_dims([1])"),
        ("scatter_add", "index_dims([0, 1]) window_dims([])"),
        ("scatter_add_dynamic", "index_dims([0, 1]) window_dims([])"),
    ];
    for (name, dims) in cases {
        let text = read(&format!("tests/files/torch_mlir/{name}/model.mlir"));
        let translated = Jit::new().compile(&text).unwrap().to_string();
        assert!(translated.contains(dims) && !translated.contains("remsi"), "{translated}");
    }
}

#[test]
fn what_is_refused_is_named_at_its_line() {
    let add = "{ ^bb0(%a: f32, %b: f32): %c = arith.addf %a, %b : f32 tm_tensor.yield %c : f32 }";
    let less =
        "{ ^bb0(%a: f32, %b: f32): %c = arith.cmpf olt, %a, %b : f32 tm_tensor.yield %c : i1 }";
    let scan = |dim, outs: &str, types: &str, body: &str| {
        format!(
            "scan dimension({dim}) inclusive(true) ins(%x : !x) outs({outs} : {types}) {body} -> {types}"
        )
    };
    let scatter = |map: &str, ins: &str| {
        format!(
            "scatter {{dimension_map = array<i64: {map}>}} unique_indices(true) ins({ins}) outs(%x : !x) {add} -> !x"
        )
    };
    let sort = |outs: &str, body: &str| format!("sort dimension(0) outs({outs}) {body}");
    let attention = |ins: &str| format!("attention ins({ins}) outs(%x : !x) -> !x");
    let nested = format!(
        "{{ ^bb0(%p: f32, %q: f32): tm_tensor.{} tm_tensor.yield %t : i1 }} -> !x",
        sort("%x : !x", less)
    );
    let cases = [
        (scan(2, "%x, %r", "!x, !r", add), "expected dimensions below 2 in `dimension`, found 2"),
        (
            scan(0, "%x, %r", "!x, !r", add),
            "expected size 3 along dimension 0 of `tensor<2xf32>`, found 2",
        ),
        (scan(1, "%x", "!x", add), "expected one input and two outputs"),
        (scan(1, "%x, %x", "!x, !x", add), "expected rank 1, found `tensor<2x3xf32>`"),
        (scan(1, "%x, %r", "!x, !r", less), "expected `f32`, found `i1`"),
        (scan(1, "%x, %r", "!x, !r", "{}"), "expected one block in each region"),
        (scatter("0, 0", "%r, %i : !r, !i"), "`dimension_map` has dimension 0 twice"),
        (scatter("0", "%r, %i : !r, !i"), "neither indices nor windows cover dimension 1"),
        (scatter("0", "%x, %i : !x, !i"), "expected rows of 1 indices"),
        (scatter("0, 1", "%r, %x : !r, !x"), "expected integers as indices"),
        (scatter("0, 1", "%w, %i : !w, !i"), "a window of 4 does not fit dimension 1 of size 3"),
        (sort("%x : !x", less), "expected 1 results, found 0"),
        (sort("%m : memref<2xf32>", less), "expected a ranked tensor of signless numbers"),
        (
            sort("%x, %w : !x, !w", less) + " -> !x, !w",
            "expected `tensor<2x3xf32>`, found `tensor<2x4xf32>`",
        ),
        (sort("%x : !x", &nested), "not supported in its region"),
        (
            format!("topk dimension(1) ins(%x : !x) outs(%x, %i : !x, !i) {less} -> !x, !i"),
            "expected size 3 along dimension 1",
        ),
        (attention("%x, %x : !x, !x"), "expected a query, a key, a value and one output"),
        (attention("%x, %w, %x : !x, !w, !x"), "expected size 3 along dimension 1"),
        (attention("%x, %x, %x, %i : !x, !x, !x, !i"), "expected a mask of floats or `i1`s"),
        (attention("%i, %i, %i : !i, !i, !i"), "expected floats"),
        ("yield".into(), "must end a `tm_tensor` op's region"),
    ];
    let others = [
        (
            r#""tm_tensor.attention"(%x) <{operandSegmentSizes = array<i32: 3, 1>}> : (!x) -> ()"#,
            "does not count its 1 operands",
        ),
        ("ml_program.global_load @missing : !x", "@missing"),
        ("ml_program.global_load @missing : tensor<?xf32>", "expected a static shape"),
    ];
    let cases = cases.map(|(op, message)| (format!("tm_tensor.{op}"), message));
    for (op, message) in cases.into_iter().chain(others.map(|(op, message)| (op.into(), message))) {
        let text = format!(
            "!x = tensor<2x3xf32> !w = tensor<2x4xf32> !r = tensor<2xf32> !i = tensor<2x2xi32>
             func.func @main(%x: !x, %w: !w, %r: !r, %i: !i, %t: i1, %m: memref<2xf32>) {{
               {op}
               return
             }}"
        );
        let error = Jit::new().compile(&text).unwrap_err();
        let line = error.location().unwrap().line();
        assert_eq!((error.kind(), line), (ErrorKind::Program, 3), "{op}: {error}");
        assert!(error.message().contains(message), "{op}: {error}");
    }
}
