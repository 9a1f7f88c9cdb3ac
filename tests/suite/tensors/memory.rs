//! Buffers are freed or shared, and identical layers compile once.

use veclift::ndarray::{Array1, Array2, array};
use veclift::{Backend, Jit};

/// Each iteration makes a new tensor of 4 kB, and the call may hold 64 kB.
#[test]
fn long_loops_leak_nothing() {
    let text = "
        func.func @main(%x: tensor<?xi32>, %n: index) -> tensor<?xi32> {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %size = tensor.dim %x, %c0 : tensor<?xi32>
          %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %x) -> (tensor<?xi32>, tensor<?xi32>) {
            %sum = arith.addi %a, %b : tensor<?xi32>
            %turned = tensor.generate %size {
            ^bb0(%j: index):
              %next = arith.addi %j, %c1 : index
              %at = arith.remui %next, %size : index
              %element = tensor.extract %sum[%at] : tensor<?xi32>
              tensor.yield %element : i32
            } : tensor<?xi32>
            scf.yield %turned, %a : tensor<?xi32>, tensor<?xi32>
          }
          return %r#0 : tensor<?xi32>
        }";
    let x = Array1::from_iter(0..1000);
    let (mut a, mut b) = (x.clone(), x.clone());
    for _ in 0..500 {
        let turned = Array1::from_shape_fn(1000, |j| {
            i32::wrapping_add(a[(j + 1) % 1000], b[(j + 1) % 1000])
        });
        b = std::mem::replace(&mut a, turned);
    }
    for backend in [Backend::Cranelift, Backend::Auto] {
        let jit = Jit::new().backend(backend).memory_limit(64 << 10);
        let kernel = jit.compile(text).unwrap().function("main").unwrap();
        assert_eq!(kernel.call::<Array1<i32>>((x.view(), 500i64)).unwrap(), a);
    }
}

/// A chain of products of 64x64 matrices, each with weights of its own.
fn layers(count: usize) -> String {
    let ty = "tensor<64x64xf32>";
    let layer = |n: usize| {
        let weights =
            (0..4096).map(|at| if at / 64 == (at + n + 1) % 64 { "0000803F" } else { "00000000" });
        format!(
            "%w{n} = arith.constant dense<\"0x{}\"> : {ty}
             %x{} = linalg.matmul ins(%x{n}, %w{n} : {ty}, {ty}) outs(%zeros : {ty}) -> {ty}\n",
            weights.collect::<String>(),
            n + 1
        )
    };
    format!(
        "func.func @main(%x0: {ty}) -> {ty} {{
           %zeros = arith.constant dense<0.0> : {ty}
           {} return %x{count} : {ty}
         }}",
        (0..count).map(layer).collect::<String>()
    )
}

#[test]
fn layers_share_their_code_and_their_scratch() {
    for count in [24, 40] {
        let kernel =
            Jit::new().threads(1).compile(&layers(count)).unwrap().function("main").unwrap();
        let x = Array2::from_shape_fn((64, 64), |(i, j)| (i * 64 + j) as f32);
        let y: Array2<f32> = kernel.call(x.view()).unwrap();
        assert_eq!(y[[1, 0]], x[[1, count * (count + 1) / 2 % 64]]);
        let plan = kernel.plan(&[&[64, 64]]).unwrap();
        let (functions, scratch) = (kernel.machine_code().len(), plan.scratch_layout().size());
        assert!((2..=4).contains(&functions), "{functions} functions");
        assert!(scratch <= 4 * 64 * 64 * 4, "{scratch} bytes");
    }
}

#[test]
fn results_and_stores_are_computed_where_they_go() {
    let text = "
        func.func @main(%in: memref<2x3xi32>, %out: memref<2x3xi32>) -> tensor<6xi32> {
          %x = bufferization.to_tensor %in : memref<2x3xi32> to tensor<2x3xi32>
          %squares = arith.muli %x, %x : tensor<2x3xi32>
          bufferization.materialize_in_destination %squares in writable %out
            : (tensor<2x3xi32>, memref<2x3xi32>) -> ()
          %sums = arith.addi %x, %x : tensor<2x3xi32>
          %flat = tensor.collapse_shape %sums [[0, 1]] : tensor<2x3xi32> into tensor<6xi32>
          return %flat : tensor<6xi32>
        }";
    let program = Jit::new().compile(text).unwrap();
    let bufferized = program.emit("main", "bufferize").unwrap();
    assert!(!bufferized.contains("alloc") && !bufferized.contains("copy"), "{bufferized}");

    let (x, mut out) = (array![[1, 2, 3], [4, 5, 6]], Array2::<i32>::zeros((2, 3)));
    let sums: Array1<i32> =
        program.function("main").unwrap().call((x.view(), out.view_mut())).unwrap();
    assert_eq!((sums, out), (array![2, 4, 6, 8, 10, 12], &x * &x));
}
