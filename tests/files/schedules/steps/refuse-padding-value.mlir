// Ones in the padding would be added to the sums.
func.func @kernel(%a: tensor<3x4xf32>, %b: tensor<4x5xf32>) -> tensor<3x5xf32> {
  %one = arith.constant 1.0 : f32
  %e = tensor.empty() : tensor<3x5xf32>
  %c = linalg.fill ins(%one : f32) outs(%e : tensor<3x5xf32>) -> tensor<3x5xf32>
  %r = linalg.matmul ins(%a, %b : tensor<3x4xf32>, tensor<4x5xf32>) outs(%c : tensor<3x5xf32>) -> tensor<3x5xf32>
  return %r : tensor<3x5xf32>
}

!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %k = transform.structured.tile_using_for %matmul tile_sizes [0, 0, 3] : (!op) -> (!op, !op)
    %padded:3 = transform.structured.pad %tile {  // <- error: would change the result
      padding_values = [1.0 : f32, 1.0 : f32, 0.0 : f32], padding_dimensions = [2]
    } : (!op) -> (!op, !op, !op)
    transform.yield
  }
}
