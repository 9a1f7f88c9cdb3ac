func.func @kernel(%a: tensor<256x256xi8>, %b: tensor<256x256xi8>) -> tensor<256x256xi32> {
  %init_v = arith.constant 0 : i32
  %init_e = tensor.empty() : tensor<256x256xi32>
  %init = linalg.fill ins(%init_v : i32) outs(%init_e : tensor<256x256xi32>) -> tensor<256x256xi32>
  %r = linalg.matmul ins(%a, %b : tensor<256x256xi8>, tensor<256x256xi8>) outs(%init : tensor<256x256xi32>) -> tensor<256x256xi32>
  return %r : tensor<256x256xi32>
}
