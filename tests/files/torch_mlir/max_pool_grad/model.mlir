#map = affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map3 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3)>
#map4 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>
module {
  func.func @main(%arg0: tensor<2x3x6x6xf32>) -> tensor<2x3x6x6xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %c6 = arith.constant 6 : index
    %c3 = arith.constant 3 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c0 = arith.constant 0 : index
    %c1_i64 = arith.constant 1 : i64
    %cst_0 = arith.constant 0xFF800000 : f32
    %c-1_i64 = arith.constant -1 : i64
    %cst_1 = arith.constant dense<1.000000e+00> : tensor<2x3x3x3xf32>
    %cst_2 = arith.constant 2.000000e+00 : f32
    %0 = tensor.empty() : tensor<2x3x3x3xf32>
    %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<2x3x3x3xf32>) -> tensor<2x3x3x3xf32>
    %2 = tensor.empty() : tensor<2x2xf32>
    %3 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%arg0, %2 : tensor<2x3x6x6xf32>, tensor<2x2xf32>) outs(%1 : tensor<2x3x3x3xf32>) -> tensor<2x3x3x3xf32>
    %4 = tensor.empty() : tensor<2x3x3x3xi64>
    %5 = linalg.fill ins(%c-1_i64 : i64) outs(%4 : tensor<2x3x3x3xi64>) -> tensor<2x3x3x3xi64>
    %6 = tensor.empty() : tensor<2x2xi64>
    %7 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%3, %6 : tensor<2x3x3x3xf32>, tensor<2x2xi64>) outs(%5 : tensor<2x3x3x3xi64>) {
    ^bb0(%in: f32, %in_4: i64, %out: i64):
      %16 = linalg.index 0 : index
      %17 = linalg.index 1 : index
      %18 = linalg.index 2 : index
      %19 = linalg.index 4 : index
      %20 = arith.muli %18, %c2 : index
      %21 = arith.addi %20, %19 : index
      %22 = linalg.index 3 : index
      %23 = linalg.index 5 : index
      %24 = arith.muli %22, %c2 : index
      %25 = arith.addi %24, %23 : index
      %extracted = tensor.extract %arg0[%16, %17, %21, %25] : tensor<2x3x6x6xf32>
      %26 = arith.cmpf oeq, %extracted, %in : f32
      %27 = arith.muli %21, %c6 : index
      %28 = arith.addi %25, %27 : index
      %29 = arith.index_cast %28 : index to i64
      %30 = arith.select %26, %29, %out : i64
      %31 = arith.cmpi eq, %out, %c-1_i64 : i64
      %32 = arith.select %31, %30, %out : i64
      linalg.yield %32 : i64
    } -> tensor<2x3x3x3xi64>
    %8 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%3 : tensor<2x3x3x3xf32>) outs(%0 : tensor<2x3x3x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %16 = math.fpowi %in, %c1_i64 : f32, i64
      linalg.yield %16 : f32
    } -> tensor<2x3x3x3xf32>
    %9 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8 : tensor<2x3x3x3xf32>) outs(%0 : tensor<2x3x3x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %16 = arith.mulf %in, %cst_2 : f32
      linalg.yield %16 : f32
    } -> tensor<2x3x3x3xf32>
    %10 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_1, %9 : tensor<2x3x3x3xf32>, tensor<2x3x3x3xf32>) outs(%0 : tensor<2x3x3x3xf32>) {
    ^bb0(%in: f32, %in_4: f32, %out: f32):
      %16 = arith.mulf %in, %in_4 : f32
      linalg.yield %16 : f32
    } -> tensor<2x3x3x3xf32>
    %11 = tensor.empty() : tensor<2x3x3x3x4xi64>
    %12 = linalg.generic {indexing_maps = [#map3, #map4], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%7 : tensor<2x3x3x3xi64>) outs(%11 : tensor<2x3x3x3x4xi64>) {
    ^bb0(%in: i64, %out: i64):
      %16 = arith.index_cast %in : i64 to index
      %17 = linalg.index 4 : index
      %18 = arith.remsi %16, %c6 : index
      %19 = arith.cmpi eq, %17, %c3 : index
      %20 = arith.select %19, %18, %c0 : index
      %21 = arith.floordivsi %16, %c6 : index
      %22 = arith.cmpi eq, %17, %c2 : index
      %23 = arith.select %22, %21, %c0 : index
      %24 = arith.addi %20, %23 : index
      %25 = linalg.index 1 : index
      %26 = arith.cmpi eq, %17, %c1 : index
      %27 = arith.select %26, %25, %c0 : index
      %28 = arith.addi %24, %27 : index
      %29 = linalg.index 0 : index
      %30 = arith.cmpi eq, %17, %c0 : index
      %31 = arith.select %30, %29, %c0 : index
      %32 = arith.addi %28, %31 : index
      %33 = arith.index_cast %32 : index to i64
      linalg.yield %33 : i64
    } -> tensor<2x3x3x3x4xi64>
    %13 = tensor.empty() : tensor<2x3x6x6xf32>
    %14 = linalg.fill ins(%cst : f32) outs(%13 : tensor<2x3x6x6xf32>) -> tensor<2x3x6x6xf32>
    %collapsed = tensor.collapse_shape %10 [[0, 1, 2, 3]] : tensor<2x3x3x3xf32> into tensor<54xf32>
    %collapsed_3 = tensor.collapse_shape %12 [[0, 1, 2, 3], [4]] : tensor<2x3x3x3x4xi64> into tensor<54x4xi64>
    %15 = tm_tensor.scatter {dimension_map = array<i64: 0, 1, 2, 3>} unique_indices(false) ins(%collapsed, %collapsed_3 : tensor<54xf32>, tensor<54x4xi64>) outs(%14 : tensor<2x3x6x6xf32>) {
    ^bb0(%arg1: f32, %arg2: f32):
      %16 = arith.addf %arg2, %arg1 : f32
      tm_tensor.yield %16 : f32
    } -> tensor<2x3x6x6xf32>
    return %15 : tensor<2x3x6x6xf32>
  }
}
