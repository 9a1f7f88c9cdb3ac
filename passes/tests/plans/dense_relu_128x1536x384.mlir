func.func @kernel(%x: tensor<128x384xf32>, %w: tensor<384x1536xf32>, %b: tensor<1536xf32>) -> tensor<128x1536xf32> {
  %init_v = arith.constant 0.0 : f32
  %init_e = tensor.empty() : tensor<128x1536xf32>
  %init = linalg.fill ins(%init_v : f32) outs(%init_e : tensor<128x1536xf32>) -> tensor<128x1536xf32>
  %xw = linalg.matmul ins(%x, %w : tensor<128x384xf32>, tensor<384x1536xf32>) outs(%init : tensor<128x1536xf32>) -> tensor<128x1536xf32>
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%xw, %b : tensor<128x1536xf32>, tensor<1536xf32>) outs(%init_e : tensor<128x1536xf32>) {
  ^bb0(%x0: f32, %x1: f32, %acc: f32):
    %s = arith.addf %x0, %x1 : f32
    %y = arith.maximumf %s, %init_v : f32
    linalg.yield %y : f32
  } -> tensor<128x1536xf32>
  return %r : tensor<128x1536xf32>
}
