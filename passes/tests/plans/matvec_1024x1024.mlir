func.func @kernel(%a: tensor<1024x1024xf32>, %b: tensor<1024xf32>) -> tensor<1024xf32> {
  %init_v = arith.constant 0.0 : f32
  %init_e = tensor.empty() : tensor<1024xf32>
  %init = linalg.fill ins(%init_v : f32) outs(%init_e : tensor<1024xf32>) -> tensor<1024xf32>
  %r = linalg.matvec ins(%a, %b : tensor<1024x1024xf32>, tensor<1024xf32>) outs(%init : tensor<1024xf32>) -> tensor<1024xf32>
  return %r : tensor<1024xf32>
}
