// The padding of a partial tile comes from a transfer.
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
    %tile, %k = transform.structured.tile_using_for %matmul tile_sizes [0, 0, 3] : (!op) -> (!op, !op)
    %padded, %pads, %copy = transform.structured.pad %tile {padding_dimensions = [2]} : (!op) -> (!op, !op, !op)
    transform.structured.vectorize %pads : !op
    transform.structured.vectorize %padded : !op
    transform.yield
  }
}

// after transform: lacks tensor.pad
// after transform: lacks linalg.matmul
