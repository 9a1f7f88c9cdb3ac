func.func @kernel(%a: tensor<512x512xf64>, %b: tensor<512x512xf64>) -> tensor<512x512xf64> {
  %init_v = arith.constant 0.0 : f64
  %init_e = tensor.empty() : tensor<512x512xf64>
  %init = linalg.fill ins(%init_v : f64) outs(%init_e : tensor<512x512xf64>) -> tensor<512x512xf64>
  %r = linalg.matmul ins(%a, %b : tensor<512x512xf64>, tensor<512x512xf64>) outs(%init : tensor<512x512xf64>) -> tensor<512x512xf64>
  return %r : tensor<512x512xf64>
}
