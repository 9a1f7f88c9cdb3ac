func.func @kernel(%a: tensor<1024x1024xf32>, %b: tensor<1024x1024xf32>) -> tensor<1024x1024xf32> {
  %init_v = arith.constant 0.0 : f32
  %init_e = tensor.empty() : tensor<1024x1024xf32>
  %init = linalg.fill ins(%init_v : f32) outs(%init_e : tensor<1024x1024xf32>) -> tensor<1024x1024xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<1024x1024xf32>, tensor<1024x1024xf32>) outs(%init : tensor<1024x1024xf32>) {
  ^bb0(%x0: f32, %x1: f32, %acc0: f32):
    %p = arith.mulf %x0, %x1 : f32
    %y0 = arith.addf %acc0, %p : f32
    linalg.yield %y0 : f32
  } -> (tensor<1024x1024xf32>)
  return %r : tensor<1024x1024xf32>
}
