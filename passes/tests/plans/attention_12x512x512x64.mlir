func.func @kernel(%q: tensor<12x512x64xf32>, %k: tensor<12x512x64xf32>, %v: tensor<12x512x64xf32>) -> tensor<12x512x64xf32> {
  %zs_v = arith.constant 0.0 : f32
  %zs_e = tensor.empty() : tensor<12x512x512xf32>
  %zs = linalg.fill ins(%zs_v : f32) outs(%zs_e : tensor<12x512x512xf32>) -> tensor<12x512x512xf32>
  %zo_v = arith.constant 0.0 : f32
  %zo_e = tensor.empty() : tensor<12x512x64xf32>
  %zo = linalg.fill ins(%zo_v : f32) outs(%zo_e : tensor<12x512x64xf32>) -> tensor<12x512x64xf32>
  %scale = arith.constant 1.250000000e-01 : f32
  %s = linalg.generic {indexing_maps = [affine_map<(h, i, j, d) -> (h, i, d)>, affine_map<(h, i, j, d) -> (h, j, d)>, affine_map<(h, i, j, d) -> (h, i, j)>], iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%q, %k : tensor<12x512x64xf32>, tensor<12x512x64xf32>) outs(%zs : tensor<12x512x512xf32>) {
  ^bb0(%x0: f32, %x1: f32, %acc0: f32):
    %p = arith.mulf %x0, %x1 : f32
    %y0 = arith.addf %acc0, %p : f32
    linalg.yield %y0 : f32
  } -> (tensor<12x512x512xf32>)
  %t = linalg.generic {indexing_maps = [affine_map<(h, i, j) -> (h, i, j)>, affine_map<(h, i, j) -> (h, i, j)>], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%s : tensor<12x512x512xf32>) outs(%zs_e : tensor<12x512x512xf32>) {
  ^bb0(%x0: f32, %acc0: f32):
    %y0 = arith.mulf %x0, %scale : f32
    linalg.yield %y0 : f32
  } -> (tensor<12x512x512xf32>)
  %w = linalg.softmax dimension(2) ins(%t : tensor<12x512x512xf32>) outs(%zs_e : tensor<12x512x512xf32>) -> tensor<12x512x512xf32>
  %r = linalg.batch_matmul ins(%w, %v : tensor<12x512x512xf32>, tensor<12x512x64xf32>) outs(%zo : tensor<12x512x64xf32>) -> tensor<12x512x64xf32>
  return %r : tensor<12x512x64xf32>
}
