func.func @main() -> tensor<2x3xf32> {
  %q = arith.constant dense<1.0> : tensor<2x3xf32>
  %longer = arith.constant dense<1.0> : tensor<4x3xf32>
  %v = tensor.cast %longer : tensor<4x3xf32> to tensor<?x3xf32>
  %r = tm_tensor.attention ins(%q, %q, %v : tensor<2x3xf32>, tensor<2x3xf32>, tensor<?x3xf32>) // <- error: expected size 2 along dimension 0 of `tensor<?x3xf32>`, found 4
      outs(%q : tensor<2x3xf32>) -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}
