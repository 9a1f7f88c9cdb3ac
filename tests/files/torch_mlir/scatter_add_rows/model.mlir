#map = affine_map<(d0, d1) -> (d0)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0) -> (d0, 0)>
#map3 = affine_map<(d0) -> (d0)>
module {
  func.func @main(%arg0: tensor<5x9xf32>, %arg1: tensor<7xi64>, %arg2: tensor<7x9xf32>) -> tensor<5x9xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %c0_i64 = arith.constant 0 : i64
    %c9 = arith.constant 9 : index
    %c7 = arith.constant 7 : index
    %0 = tensor.empty() : tensor<7x9xi64>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg1 : tensor<7xi64>) outs(%0 : tensor<7x9xi64>) {
    ^bb0(%in: i64, %out: i64):
      linalg.yield %in : i64
    } -> tensor<7x9xi64>
    %2 = tensor.empty() : tensor<63x1xi64>
    %3 = linalg.fill ins(%c0_i64 : i64) outs(%2 : tensor<63x1xi64>) -> tensor<63x1xi64>
    %4 = tensor.empty() : tensor<63xf32>
    %5 = linalg.fill ins(%cst : f32) outs(%4 : tensor<63xf32>) -> tensor<63xf32>
    %6:3 = linalg.generic {indexing_maps = [#map2, #map2, #map3], iterator_types = ["parallel"]} outs(%3, %3, %5 : tensor<63x1xi64>, tensor<63x1xi64>, tensor<63xf32>) {
    ^bb0(%out: i64, %out_1: i64, %out_2: f32):
      %10 = linalg.index 0 : index
      %11 = arith.remsi %10, %c9 : index
      %12 = arith.divsi %10, %c9 : index
      %13 = arith.remsi %12, %c7 : index
      %extracted = tensor.extract %1[%13, %11] : tensor<7x9xi64>
      %extracted_3 = tensor.extract %arg2[%13, %11] : tensor<7x9xf32>
      %14 = arith.index_cast %11 : index to i64
      linalg.yield %extracted, %14, %extracted_3 : i64, i64, f32
    } -> (tensor<63x1xi64>, tensor<63x1xi64>, tensor<63xf32>)
    %7 = tensor.empty() : tensor<63x2xi64>
    %8 = linalg.fill ins(%c0_i64 : i64) outs(%7 : tensor<63x2xi64>) -> tensor<63x2xi64>
    %inserted_slice = tensor.insert_slice %6#0 into %8[0, 0] [63, 1] [1, 1] : tensor<63x1xi64> into tensor<63x2xi64>
    %inserted_slice_0 = tensor.insert_slice %6#1 into %inserted_slice[0, 1] [63, 1] [1, 1] : tensor<63x1xi64> into tensor<63x2xi64>
    %9 = tm_tensor.scatter {dimension_map = array<i64: 0, 1>} unique_indices(false) ins(%6#2, %inserted_slice_0 : tensor<63xf32>, tensor<63x2xi64>) outs(%arg0 : tensor<5x9xf32>) {
    ^bb0(%arg3: f32, %arg4: f32):
      %10 = arith.addf %arg4, %arg3 : f32
      tm_tensor.yield %10 : f32
    } -> tensor<5x9xf32>
    return %9 : tensor<5x9xf32>
  }
}
