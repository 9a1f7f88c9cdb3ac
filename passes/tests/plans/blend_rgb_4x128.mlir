func.func @kernel(%a: tensor<4x128x128x3xf32>, %b: tensor<4x128x128x3xf32>) -> tensor<4x128x128x3xf32> {
  %e = tensor.empty() : tensor<4x128x128x3xf32>
  %w = arith.constant 0.25 : f32
  %r = linalg.generic {
      indexing_maps = [affine_map<(n, h, w, c) -> (n, h, w, c)>, affine_map<(n, h, w, c) -> (n, h, w, c)>, affine_map<(n, h, w, c) -> (n, h, w, c)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%a, %b : tensor<4x128x128x3xf32>, tensor<4x128x128x3xf32>) outs(%e : tensor<4x128x128x3xf32>) {
  ^bb0(%x0: f32, %x1: f32, %acc: f32):
    %d = arith.subf %x1, %x0 : f32
    %s = arith.mulf %d, %w : f32
    %y = arith.addf %x0, %s : f32
    linalg.yield %y : f32
  } -> tensor<4x128x128x3xf32>
  return %r : tensor<4x128x128x3xf32>
}
