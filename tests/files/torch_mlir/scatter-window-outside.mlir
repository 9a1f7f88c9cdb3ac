func.func @main() -> tensor<4xf32> {
  %table = arith.constant dense<0.0> : tensor<4xf32>
  %values = arith.constant dense<1.0> : tensor<2x2xf32>
  %at = arith.constant dense<[[2], [3]]> : tensor<2x1xi64>
  %r = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false) // <- error: the window at 3 is out of bounds
      ins(%values, %at : tensor<2x2xf32>, tensor<2x1xi64>) outs(%table : tensor<4xf32>) {
  ^bb0(%update: f32, %old: f32):
    tm_tensor.yield %update : f32
  } -> tensor<4xf32>
  return %r : tensor<4xf32>
}
