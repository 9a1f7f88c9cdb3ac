//! Buffers are freed or shared, and identical layers compile once.

use veclift::ndarray::{Array1, Array2, array};
use veclift::{Backend, Jit};

use crate::support::Printed;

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

#[test]
fn a_tensor_that_a_callee_only_reads_is_freed() {
    let text = "
        func.func @twice(%x: tensor<?xf32>, %doubles: i1) -> tensor<?xf32> attributes {no_inline} {
          %r = scf.if %doubles -> tensor<?xf32> {
            %sum = arith.addf %x, %x : tensor<?xf32>
            scf.yield %sum : tensor<?xf32>
          } else {
            scf.yield %x : tensor<?xf32>
          }
          %negated = arith.negf %r : tensor<?xf32>
          return %negated : tensor<?xf32>
        }
        func.func @main(%size: index, %n: index, %doubles: i1) -> f32 {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %one = arith.constant 1.0 : f32
          %r = scf.for %i = %c0 to %n step %c1 iter_args(%last = %one) -> f32 {
            %all = tensor.splat %last[%size] : tensor<?xf32>
            %new = func.call @twice(%all, %doubles) : (tensor<?xf32>, i1) -> tensor<?xf32>
            %first = tensor.extract %new[%c0] : tensor<?xf32>
            scf.yield %first : f32
          }
          return %r : f32
        }";
    let kernel = Jit::new().memory_limit(64 << 10).compile(text).unwrap().function("main").unwrap();
    assert_eq!(kernel.call::<f32>((1000i64, 501i64, false)).unwrap(), -1.0);
}

#[test]
fn a_recursion_does_not_hold_the_buffer_of_its_base_case() {
    let text = "
        func.func @main(%n: index) -> f32 {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %is_base = arith.cmpi eq, %n, %c0 : index
          %r = scf.if %is_base -> f32 {
            %m = memref.alloc() : memref<10000xf32>
            %one = arith.constant 1.0 : f32
            linalg.fill ins(%one : f32) outs(%m : memref<10000xf32>)
            %x = memref.load %m[%n] : memref<10000xf32>
            scf.yield %x : f32
          } else {
            %less = arith.subi %n, %c1 : index
            %x = func.call @main(%less) : (index) -> f32
            scf.yield %x : f32
          }
          return %r : f32
        }";
    let kernel = Jit::new().memory_limit(64 << 10).compile(text).unwrap().function("main").unwrap();
    assert_eq!(kernel.call::<f32>(20i64).unwrap(), 1.0);
}

/// The loops differ only in which of two broadcasts they subtract. The first is also what a chain
/// of broadcasts starts from, which forwarding leaves unfolded.
#[test]
fn nests_that_differ_in_one_operand_share_no_code() {
    let [a, b, c] = ["4", "2x4", "2x2x4"].map(|shape| format!("vector<{shape}xi32>"));
    let nest = |n: usize| {
        let step = |k: usize| {
            format!("%x{} = arith.{} %x{k}, %v{} : {a}\n", k + 1, ["addi", "xori"][k % 2], k % 2)
        };
        format!(
            "scf.for %i = %c0 to %n step %c1 {{
               %count = arith.index_cast %i : index to i32
               %counts = vector.broadcast %count : i32 to {c}
               %sums = arith.addi %counts, %cube : {c}
               %x0 = vector.extract %sums[%i, 1] : {a} from {c}
               {}
               %last = arith.subi %x90, %v{} : {a}
               vector.print %last : {a}
             }}\n",
            (0..90).map(step).collect::<String>(),
            n % 2
        )
    };
    let text = format!(
        "func.func @main(%s: i32, %t: i32, %n: index) {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %row = memref.alloca() : memref<4xi32>
           %rows = memref.alloca() : memref<2x4xi32>
           %v0 = vector.broadcast %s : i32 to {a}
           %v1 = vector.broadcast %t : i32 to {a}
           vector.store %v0, %row[%c0] : memref<4xi32>, {a}
           %line = vector.load %row[%c0] : memref<4xi32>, {a}
           %lines = vector.broadcast %line : {a} to {b}
           vector.store %lines, %rows[%c0, %c0] : memref<2x4xi32>, {b}
           %plane = vector.load %rows[%c0, %c0] : memref<2x4xi32>, {b}
           %cube = vector.broadcast %plane : {b} to {c}
           {} return
         }}",
        (0..8).map(nest).collect::<String>()
    );
    let [(expected, _), (found, functions)] = [Backend::Interp, Backend::Auto].map(|backend| {
        let printed = Printed::default();
        let program = Jit::new().backend(backend).print_to(printed.clone()).compile(&text);
        let kernel = program.unwrap().function("main").unwrap();
        kernel.call::<()>((5i32, 1000i32, 1i64)).unwrap();
        (printed.take(), kernel.machine_code().len())
    });
    assert_eq!((found, functions), (expected, 3));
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
