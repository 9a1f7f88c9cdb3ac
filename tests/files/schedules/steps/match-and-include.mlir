// A matcher picks the op, and a parameter gives its tile size.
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
  transform.named_sequence @is_matmul(%op: !op {transform.readonly}) -> !op {
    transform.match.operation_name %op ["linalg.matmul"] : !op
    transform.yield %op : !op
  }
  transform.named_sequence @tile(%op: !op {transform.consumed}, %size: !transform.param<i64> {transform.readonly}) -> !op {
    %tile, %i = transform.structured.tile_using_for %op tile_sizes [%size] : (!op, !transform.param<i64>) -> (!op, !op)
    transform.annotate %i "tiled" = %size : !op, !transform.param<i64>
    transform.yield %tile : !op
  }
  transform.named_sequence @tile_twice(%op: !op {transform.consumed}) {
    %two = transform.param.constant 2 : i64 -> !transform.param<i64>
    %one = transform.num_associations %op : (!op) -> !transform.param<i64>
    %outer = transform.include @tile failures(propagate) (%op, %two) : (!op, !transform.param<i64>) -> !op
    %inner = transform.include @tile failures(propagate) (%outer, %one) : (!op, !transform.param<i64>) -> !op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %updated = transform.foreach_match in %root @is_matmul -> @tile_twice : (!op) -> !op
    transform.yield
  }
}

// after transform: contains tensor<1x4xf32>
// after transform: contains tiled = 1
