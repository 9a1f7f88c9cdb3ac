#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d1)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d3)>
#map4 = affine_map<()[s0, s1] -> ((s0 * s1) * 15)>
module {
  func.func @main(%arg0: tensor<?x3x?x5xf32>, %arg1: tensor<?xi64>, %arg2: tensor<?x3x?x5xf32>) -> tensor<?x3x?x5xf32> {
    %c0_i64 = arith.constant 0 : i64
    %c1_i64 = arith.constant 1 : i64
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %0 = tensor.empty() : tensor<5xi64>
    %1 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%0 : tensor<5xi64>) {
    ^bb0(%out: i64):
      %27 = linalg.index 0 : index
      %28 = arith.index_cast %27 : index to i64
      linalg.yield %28 : i64
    } -> tensor<5xi64>
    %dim = tensor.dim %arg1, %c0 : tensor<?xi64>
    %expanded = tensor.expand_shape %arg1 [[0, 1]] output_shape [%dim, 1] : tensor<?xi64> into tensor<?x1xi64>
    %2 = tensor.empty() : tensor<3xi64>
    %3 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%2 : tensor<3xi64>) {
    ^bb0(%out: i64):
      %27 = linalg.index 0 : index
      %28 = arith.index_cast %27 : index to i64
      linalg.yield %28 : i64
    } -> tensor<3xi64>
    %dim_0 = tensor.dim %arg0, %c0 : tensor<?x3x?x5xf32>
    %4 = tensor.empty(%dim_0) : tensor<?xi64>
    %5 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%4 : tensor<?xi64>) {
    ^bb0(%out: i64):
      %27 = linalg.index 0 : index
      %28 = arith.index_cast %27 : index to i64
      linalg.yield %28 : i64
    } -> tensor<?xi64>
    %expanded_1 = tensor.expand_shape %5 [[0, 1, 2, 3]] output_shape [%dim_0, 1, 1, 1] : tensor<?xi64> into tensor<?x1x1x1xi64>
    %6 = arith.index_cast %dim_0 : index to i64
    %7 = arith.maxsi %6, %c1_i64 : i64
    %8 = arith.index_cast %dim : index to i64
    %9 = arith.maxsi %8, %c1_i64 : i64
    %10 = arith.index_cast %7 : i64 to index
    %11 = arith.cmpi sge, %7, %c0_i64 : i64
    cf.assert %11, "unimplemented: dynamic negative broadcast sizes"
    %12 = arith.index_cast %9 : i64 to index
    %13 = arith.cmpi sge, %9, %c0_i64 : i64
    cf.assert %13, "unimplemented: dynamic negative broadcast sizes"
    %14 = tensor.empty(%10, %12) : tensor<?x3x?x5xf32>
    %15 = linalg.generic {indexing_maps = [#map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%14 : tensor<?x3x?x5xf32>) {
    ^bb0(%out: f32):
      %27 = linalg.index 0 : index
      %28 = linalg.index 1 : index
      %29 = linalg.index 2 : index
      %30 = linalg.index 3 : index
      %dim_11 = tensor.dim %arg2, %c0 : tensor<?x3x?x5xf32>
      %31 = arith.cmpi eq, %dim_11, %c1 : index
      %32 = arith.select %31, %c0, %27 : index
      %dim_12 = tensor.dim %arg2, %c2 : tensor<?x3x?x5xf32>
      %33 = arith.cmpi eq, %dim_12, %c1 : index
      %34 = arith.select %33, %c0, %29 : index
      %extracted = tensor.extract %arg2[%32, %28, %34, %30] : tensor<?x3x?x5xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x3x?x5xf32>
    cf.assert %11, "unimplemented: dynamic negative broadcast sizes"
    %16 = arith.cmpi slt, %9, %c0_i64 : i64
    %17 = arith.select %16, %c1, %12 : index
    %18 = tensor.empty(%10, %17) : tensor<?x3x?x5xi64>
    %19 = linalg.generic {indexing_maps = [#map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%18 : tensor<?x3x?x5xi64>) {
    ^bb0(%out: i64):
      %27 = linalg.index 0 : index
      %28 = arith.cmpi eq, %dim_0, %c1 : index
      %29 = arith.select %28, %c0, %27 : index
      %extracted = tensor.extract %expanded_1[%29, %c0, %c0, %c0] : tensor<?x1x1x1xi64>
      linalg.yield %extracted : i64
    } -> tensor<?x3x?x5xi64>
    %collapsed = tensor.collapse_shape %19 [[0, 1, 2, 3]] : tensor<?x3x?x5xi64> into tensor<?xi64>
    cf.assert %11, "negative values not allowed in new dimensions"
    %20 = linalg.generic {indexing_maps = [#map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%3 : tensor<3xi64>) outs(%18 : tensor<?x3x?x5xi64>) {
    ^bb0(%in: i64, %out: i64):
      linalg.yield %in : i64
    } -> tensor<?x3x?x5xi64>
    %collapsed_2 = tensor.collapse_shape %20 [[0, 1, 2, 3]] : tensor<?x3x?x5xi64> into tensor<?xi64>
    cf.assert %11, "negative values not allowed in new dimensions"
    cf.assert %13, "unimplemented: dynamic negative broadcast sizes"
    %21 = tensor.empty(%10, %12) : tensor<?x3x?x5xi64>
    %22 = linalg.generic {indexing_maps = [#map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%21 : tensor<?x3x?x5xi64>) {
    ^bb0(%out: i64):
      %27 = linalg.index 2 : index
      %28 = arith.cmpi eq, %dim, %c1 : index
      %29 = arith.select %28, %c0, %27 : index
      %extracted = tensor.extract %expanded[%29, %c0] : tensor<?x1xi64>
      linalg.yield %extracted : i64
    } -> tensor<?x3x?x5xi64>
    %collapsed_3 = tensor.collapse_shape %22 [[0, 1, 2, 3]] : tensor<?x3x?x5xi64> into tensor<?xi64>
    cf.assert %11, "negative values not allowed in new dimensions"
    cf.assert %13, "negative values not allowed in new dimensions"
    %23 = linalg.generic {indexing_maps = [#map3, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%1 : tensor<5xi64>) outs(%21 : tensor<?x3x?x5xi64>) {
    ^bb0(%in: i64, %out: i64):
      linalg.yield %in : i64
    } -> tensor<?x3x?x5xi64>
    %collapsed_4 = tensor.collapse_shape %23 [[0, 1, 2, 3]] : tensor<?x3x?x5xi64> into tensor<?xi64>
    %24 = affine.apply #map4()[%10, %17]
    %expanded_5 = tensor.expand_shape %collapsed [[0, 1]] output_shape [%24, 1] : tensor<?xi64> into tensor<?x1xi64>
    %expanded_6 = tensor.expand_shape %collapsed_2 [[0, 1]] output_shape [%24, 1] : tensor<?xi64> into tensor<?x1xi64>
    %25 = affine.apply #map4()[%10, %12]
    %expanded_7 = tensor.expand_shape %collapsed_3 [[0, 1]] output_shape [%25, 1] : tensor<?xi64> into tensor<?x1xi64>
    %expanded_8 = tensor.expand_shape %collapsed_4 [[0, 1]] output_shape [%25, 1] : tensor<?xi64> into tensor<?x1xi64>
    %concat = tensor.concat dim(1) %expanded_5, %expanded_6, %expanded_7, %expanded_8 : (tensor<?x1xi64>, tensor<?x1xi64>, tensor<?x1xi64>, tensor<?x1xi64>) -> tensor<?x4xi64>
    %collapsed_9 = tensor.collapse_shape %15 [[0, 1, 2, 3]] : tensor<?x3x?x5xf32> into tensor<?xf32>
    %expanded_10 = tensor.expand_shape %collapsed_9 [[0, 1, 2, 3, 4]] output_shape [%25, 1, 1, 1, 1] : tensor<?xf32> into tensor<?x1x1x1x1xf32>
    %26 = tm_tensor.scatter {dimension_map = array<i64: 0, 1, 2, 3>} unique_indices(true) ins(%expanded_10, %concat : tensor<?x1x1x1x1xf32>, tensor<?x4xi64>) outs(%arg0 : tensor<?x3x?x5xf32>) {
    ^bb0(%arg3: f32, %arg4: f32):
      tm_tensor.yield %arg3 : f32
    } -> tensor<?x3x?x5xf32>
    return %26 : tensor<?x3x?x5xf32>
  }
}
