func.func @kernel(%a: tensor<128x128xf32>, %b: tensor<128x128xf32>) -> tensor<128x128xf32> {
  %init_v = arith.constant 0.0 : f32
  %init_e = tensor.empty() : tensor<128x128xf32>
  %init = linalg.fill ins(%init_v : f32) outs(%init_e : tensor<128x128xf32>) -> tensor<128x128xf32>
  %r = linalg.matmul ins(%a, %b : tensor<128x128xf32>, tensor<128x128xf32>) outs(%init : tensor<128x128xf32>) -> tensor<128x128xf32>
  return %r : tensor<128x128xf32>
}
