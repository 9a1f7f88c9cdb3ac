//! The StableHLO front end: what it refuses, its custom calls, and its table in the manual. What each
//! op computes is in `tests/files/stablehlo`.

use ndarray::{Array1, array};
use veclift::{ErrorKind, Jit};

use crate::front_ends::{files, read};
use crate::support::BACKENDS;

#[test]
fn the_manual_lists_exactly_what_is_supported() {
    let manual = read("docs/stablehlo.md");
    let section = manual.split("\n## ").find(|section| section.starts_with("Ops")).unwrap();
    let mut listed = Vec::new();
    for row in section.lines().filter(|line| line.starts_with("| ")).skip(1) {
        let names = row.split('|').nth(2).unwrap().split('`').skip(1).step_by(2);
        listed.extend(names.map(|name| match name.contains(['.', '@']) {
            true => name.to_owned(),
            false => format!("stablehlo.{name}"),
        }));
    }
    listed.sort();
    let mut supported = veclift_stablehlo::names();
    supported.sort();
    assert_eq!(listed, supported);
}

#[test]
fn every_op_is_run_by_a_file() {
    let texts: String = files("stablehlo").into_iter().map(|(_, text)| text).collect();
    let words: std::collections::HashSet<_> = texts.split([' ', '\n', '(', '"']).collect();
    let mut missing = veclift_stablehlo::names();
    missing.retain(|name| !words.contains(&**name));
    assert!(missing.is_empty(), "no file has {missing:?}");
}

#[test]
fn what_is_refused_is_named_at_its_line() {
    let cases = [
        (r#""stablehlo.all_reduce"(%x) : (!x) -> !x"#, "collectives are not supported"),
        ("stablehlo.partition_id : tensor<ui32>", "collectives are not supported"),
        ("stablehlo.abs %d : tensor<?xf32>", "dynamic shapes are not supported"),
        ("stablehlo.dynamic_reshape %x, %i : (!x, !i) -> !x", "dynamic shapes are not supported"),
        ("stablehlo.convert %x : (!x) -> tensor<2x3xf8E4M3FN>", "`f8E4M3FN` is not supported"),
        ("stablehlo.convert %x : (!x) -> tensor<2x3x!quant.uniform<i8:f32, 0.5>>", "quant.uniform"),
        ("stablehlo.uniform_dequantize %x : !x", "quantized types are not supported"),
        ("stablehlo.create_token : !stablehlo.token", "tokens are not supported"),
        ("stablehlo.custom_call @lapack_ssyevd(%x) : (!x) -> !x", "`@lapack_ssyevd` is neither"),
        ("stablehlo.rng %s, %s, %i : !x", "the op `stablehlo.rng` is not supported"),
        ("stablehlo.and %x, %x : !x", "this op does not take `f32`"),
        ("stablehlo.add %x : !x", "expected 2 operands, found 1"),
        ("stablehlo.add %x, %s : (!x, tensor<f32>) -> !x", "found `tensor<f32>`"),
        ("stablehlo.reshape %x : (!x) -> tensor<5xf32>", "differ in size"),
        ("stablehlo.transpose %x, dims = [1, 1] : (!x) -> !x", "has dimension 1 twice"),
        ("stablehlo.transpose %x, dims = [1, 0] : (!x) -> !x", "expected the shape [3, 2]"),
        (
            "stablehlo.slice %x [0:2, 1:4] : (!x) -> !x",
            "1:4:1 is no slice of a dimension of size 3",
        ),
        ("stablehlo.broadcast_in_dim %x, dims = [1, 0] : (!x) -> !x", "does not broadcast"),
        ("stablehlo.dot_general %x, %x, contracting_dims = [1] x [0] : (!x, !x) -> !x", "differ"),
        ("stablehlo.compare LT, %x, %x, SIGNED : (!x, !x) -> tensor<2x3xi1>", "expected `FLOAT`"),
    ];
    for (op, message) in cases {
        let text = format!(
            "!x = tensor<2x3xf32> !i = tensor<2xi32>
             func.func @main(%x: !x, %s: tensor<f32>, %i: !i, %d: tensor<?xf32>) {{
               %r = {op}
               return
             }}"
        );
        let error = Jit::new().compile(&text).unwrap_err();
        assert_eq!(
            (error.kind(), error.location().unwrap().line()),
            (ErrorKind::Program, 3),
            "{op}"
        );
        assert!(error.message().contains(message), "{op}: {error}");
    }
}

#[test]
fn a_host_function_serves_a_custom_call_at_any_shape() {
    let text = "func.func @main(%x: tensor<2x2xui8>, %y: tensor<3xui8>) -> (tensor<ui32>, tensor<3xui8>) {
        %a:2 = stablehlo.custom_call @total(%x) : (tensor<2x2xui8>) -> (tensor<ui32>, tensor<2x2xui8>)
        %b:2 = stablehlo.custom_call @total(%y) : (tensor<3xui8>) -> (tensor<ui32>, tensor<3xui8>)
        %sum = stablehlo.add %a#0, %b#0 : tensor<ui32>
        return %sum, %b#1 : tensor<ui32>, tensor<3xui8>
    }";
    for backend in BACKENDS {
        let jit = Jit::new().backend(backend).host_function("total", |call| {
            let x = call.array::<u8>(0)?;
            call.array_mut::<u32>(1)?.fill(x.mapv(u32::from).sum());
            call.array_mut::<u8>(2)?.assign(&x.mapv(|x| x / 2));
            Ok(())
        });
        let kernel = jit.compile(text).unwrap().function("main").unwrap();
        let (x, y) = (array![[200_u8, 100], [1, 2]], array![10_u8, 255, 30]);
        let (sum, halves): (u32, Array1<u8>) = kernel.call((&x, &y)).unwrap();
        assert_eq!((sum, halves), (598, array![5, 127, 15]), "{backend:?}");
    }
}

#[test]
fn remarks_point_at_the_stablehlo_line() {
    let text = "func.func @main(%x: tensor<64x64xf32>) -> tensor<64x64xf32> {
        %t = stablehlo.transpose %x, dims = [1, 0] : (tensor<64x64xf32>) -> tensor<64x64xf32>
        %p = stablehlo.dot %x, %t : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
        return %p : tensor<64x64xf32>
    }";
    let kernel = Jit::new().compile_named("gram.mlir", text).unwrap().function("main").unwrap();
    let report = kernel.report().unwrap().to_string();
    assert!(report.contains("gram.mlir:3:14") && report.contains("contraction"), "{report}");
}
