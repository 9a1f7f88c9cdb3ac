// A producer of a shared output is fused through it.
func.func @kernel(%a: tensor<3x4xf32>, %b: tensor<4x5xf32>) -> tensor<3x5xf32> {
  %one = arith.constant 1.0 : f32
  %e = tensor.empty() : tensor<3x5xf32>
  %c = linalg.fill ins(%one : f32) outs(%e : tensor<3x5xf32>) -> tensor<3x5xf32>
  %r = linalg.matmul ins(%a, %b : tensor<3x4xf32>, tensor<4x5xf32>) outs(%c : tensor<3x5xf32>) -> tensor<3x5xf32>
  return %r : tensor<3x5xf32>
}

func.func @main() {
  %a = arith.constant dense<[[1., 2., 3., 4.], [0., -1., 2., 5.], [7., 1., -3., 2.]]> : tensor<3x4xf32>
  %b = arith.constant dense<[[1., 0., 2., 3., -1.], [4., 1., 0., 2., 2.], [-2., 3., 1., 1., 0.], [1., 1., 5., -4., 3.]]> : tensor<4x5xf32>
  %r = func.call @kernel(%a, %b) : (tensor<3x4xf32>, tensor<4x5xf32>) -> tensor<3x5xf32>
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %v = vector.transfer_read %r[%c0, %c0], %pad : tensor<3x5xf32>, vector<3x5xf32>
  vector.print %v : vector<3x5xf32>
  return
}

!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %tile, %forall = transform.structured.tile_using_forall %matmul num_threads [2, 3] : (!op) -> (!op, !op)
    %fused, %same = transform.structured.fuse_into_containing_op %fill into %forall : (!op, !op) -> (!op, !op)
    %parent = transform.get_parent_op %fused : (!op) -> !transform.op<"scf.forall">
    transform.yield
  }
}

// after transform: contains scf.forall
