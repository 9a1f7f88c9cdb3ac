func.func @kernel(%x: tensor<512x512xf32>) -> tensor<510x510xf32> {
  %e = tensor.empty() : tensor<510x510xf32>
  %w = arith.constant 0.25 : f32
  %s0 = tensor.extract_slice %x[0, 1] [510, 510] [1, 1] : tensor<512x512xf32> to tensor<510x510xf32>
  %s1 = tensor.extract_slice %x[2, 1] [510, 510] [1, 1] : tensor<512x512xf32> to tensor<510x510xf32>
  %s2 = tensor.extract_slice %x[1, 0] [510, 510] [1, 1] : tensor<512x512xf32> to tensor<510x510xf32>
  %s3 = tensor.extract_slice %x[1, 2] [510, 510] [1, 1] : tensor<512x512xf32> to tensor<510x510xf32>
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%s0, %s1, %s2, %s3 : tensor<510x510xf32>, tensor<510x510xf32>, tensor<510x510xf32>, tensor<510x510xf32>) outs(%e : tensor<510x510xf32>) {
  ^bb0(%x0: f32, %x1: f32, %x2: f32, %x3: f32, %acc: f32):
    %t0 = arith.addf %x0, %x1 : f32
    %t1 = arith.addf %t0, %x2 : f32
    %t2 = arith.addf %t1, %x3 : f32
    %y = arith.mulf %t2, %w : f32
    linalg.yield %y : f32
  } -> tensor<510x510xf32>
  return %r : tensor<510x510xf32>
}
