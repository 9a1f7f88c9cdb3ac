func.func @kernel(%x: tensor<512x384xf32>, %g: tensor<384xf32>, %b: tensor<384xf32>) -> tensor<512x384xf32> {
  %zero_v = arith.constant 0.0 : f32
  %zero_e = tensor.empty() : tensor<512xf32>
  %zero = linalg.fill ins(%zero_v : f32) outs(%zero_e : tensor<512xf32>) -> tensor<512xf32>
  %e = tensor.empty() : tensor<512x384xf32>
  %inv = arith.constant 2.604166667e-03 : f32
  %eps = arith.constant 1.0e-5 : f32
  %sum = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<512x384xf32>) outs(%zero : tensor<512xf32>) {
  ^bb0(%x0: f32, %acc: f32):
    %y = arith.addf %acc, %x0 : f32
    linalg.yield %y : f32
  } -> tensor<512xf32>
  %dev = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%x, %sum : tensor<512x384xf32>, tensor<512xf32>) outs(%e : tensor<512x384xf32>) {
  ^bb0(%x0: f32, %x1: f32, %acc: f32):
    %mean = arith.mulf %x1, %inv : f32
    %y = arith.subf %x0, %mean : f32
    linalg.yield %y : f32
  } -> tensor<512x384xf32>
  %ssq = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%dev : tensor<512x384xf32>) outs(%zero : tensor<512xf32>) {
  ^bb0(%x0: f32, %acc: f32):
    %sq = arith.mulf %x0, %x0 : f32
    %y = arith.addf %acc, %sq : f32
    linalg.yield %y : f32
  } -> tensor<512xf32>
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%dev, %ssq, %g, %b : tensor<512x384xf32>, tensor<512xf32>, tensor<384xf32>, tensor<384xf32>) outs(%e : tensor<512x384xf32>) {
  ^bb0(%x0: f32, %x1: f32, %x2: f32, %x3: f32, %acc: f32):
    %var = arith.mulf %x1, %inv : f32
    %t0 = arith.addf %var, %eps : f32
    %t1 = math.rsqrt %t0 : f32
    %t2 = arith.mulf %x0, %t1 : f32
    %t3 = arith.mulf %t2, %x2 : f32
    %y = arith.addf %t3, %x3 : f32
    linalg.yield %y : f32
  } -> tensor<512x384xf32>
  return %r : tensor<512x384xf32>
}
