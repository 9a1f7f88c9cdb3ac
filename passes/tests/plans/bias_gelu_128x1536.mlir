func.func @kernel(%x: tensor<128x1536xf32>, %b: tensor<1536xf32>) -> tensor<128x1536xf32> {
  %e = tensor.empty() : tensor<128x1536xf32>
  %half = arith.constant 0.5 : f32
  %one = arith.constant 1.0 : f32
  %k0 = arith.constant 0.7978846 : f32
  %k1 = arith.constant 0.044715 : f32
  %s = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%x, %b : tensor<128x1536xf32>, tensor<1536xf32>) outs(%e : tensor<128x1536xf32>) {
  ^bb0(%x0: f32, %x1: f32, %acc: f32):
    %y = arith.addf %x0, %x1 : f32
    linalg.yield %y : f32
  } -> tensor<128x1536xf32>
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%s : tensor<128x1536xf32>) outs(%e : tensor<128x1536xf32>) {
  ^bb0(%x0: f32, %acc: f32):
    %sq = arith.mulf %x0, %x0 : f32
    %cube = arith.mulf %sq, %x0 : f32
    %t0 = arith.mulf %cube, %k1 : f32
    %t1 = arith.addf %x0, %t0 : f32
    %t2 = arith.mulf %t1, %k0 : f32
    %t3 = math.tanh %t2 : f32
    %t4 = arith.addf %t3, %one : f32
    %t5 = arith.mulf %x0, %half : f32
    %y = arith.mulf %t4, %t5 : f32
    linalg.yield %y : f32
  } -> tensor<128x1536xf32>
  return %r : tensor<128x1536xf32>
}
