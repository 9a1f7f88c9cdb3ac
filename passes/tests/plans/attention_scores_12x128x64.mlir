func.func @kernel(%q: tensor<128x12x64xf32>, %k: tensor<128x12x64xf32>) -> tensor<12x128x128xf32> {
  %init_v = arith.constant 0.0 : f32
  %init_e = tensor.empty() : tensor<12x128x128xf32>
  %init = linalg.fill ins(%init_v : f32) outs(%init_e : tensor<12x128x128xf32>) -> tensor<12x128x128xf32>
  %r = linalg.generic {
      indexing_maps = [affine_map<(h, i, j, d) -> (i, h, d)>, affine_map<(h, i, j, d) -> (j, h, d)>, affine_map<(h, i, j, d) -> (h, i, j)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%q, %k : tensor<128x12x64xf32>, tensor<128x12x64xf32>) outs(%init : tensor<12x128x128xf32>) {
  ^bb0(%x0: f32, %x1: f32, %acc: f32):
    %p = arith.mulf %x0, %x1 : f32
    %y = arith.addf %acc, %p : f32
    linalg.yield %y : f32
  } -> tensor<12x128x128xf32>
  return %r : tensor<12x128x128xf32>
}
