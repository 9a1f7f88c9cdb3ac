// Coordinates that count, in tensors of different shapes. Only some of them can become windows.

#all = affine_map<(i, j, k) -> (i, j, k)>
!list = tensor<12x1xindex>

func.func @main() -> (tensor<3x2x2xi32>, tensor<3x2x2xi32>) {
  %for_a = tensor.empty() : tensor<3x2x2xindex>
  %for_b = tensor.empty() : tensor<2x3x2xindex>
  %order = arith.constant dense<[2, 0, 1]> : tensor<3xindex>
  %a:2 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i)>, #all, #all], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%order : tensor<3xindex>) outs(%for_a, %for_a : tensor<3x2x2xindex>, tensor<3x2x2xindex>) {
  ^bb0(%plane: index, %unused: index, %idle: index):
    %j = linalg.index 1 : index
    linalg.yield %plane, %j : index, index
  } -> (tensor<3x2x2xindex>, tensor<3x2x2xindex>)
  %b = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel", "parallel"]} outs(%for_b : tensor<2x3x2xindex>) {
  ^bb0(%unused: index):
    %k = linalg.index 2 : index
    linalg.yield %k : index
  } -> tensor<2x3x2xindex>
  %p = tensor.collapse_shape %a#0 [[0, 1, 2]] : tensor<3x2x2xindex> into tensor<12xindex>
  %q = tensor.collapse_shape %a#1 [[0, 1, 2]] : tensor<3x2x2xindex> into tensor<12xindex>
  %r = tensor.collapse_shape %b [[0, 1, 2]] : tensor<2x3x2xindex> into tensor<12xindex>
  %planes = tensor.expand_shape %p [[0, 1]] output_shape [12, 1] : tensor<12xindex> into !list
  %rows = tensor.expand_shape %q [[0, 1]] output_shape [12, 1] : tensor<12xindex> into !list
  %columns = tensor.expand_shape %r [[0, 1]] output_shape [12, 1] : tensor<12xindex> into !list
  %indices = tensor.concat dim(1) %planes, %rows, %columns : (!list, !list, !list) -> tensor<12x3xindex>

  %values = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]> : tensor<12xi32>
  %zeros = arith.constant dense<0> : tensor<3x2x2xi32>
  %straight = tm_tensor.scatter {dimension_map = array<i64: 0, 1, 2>} unique_indices(true)
      ins(%values, %indices : tensor<12xi32>, tensor<12x3xindex>) outs(%zeros : tensor<3x2x2xi32>) {
  ^bb0(%update: i32, %old: i32):
    tm_tensor.yield %update : i32
  } -> tensor<3x2x2xi32>
  %transposed = tm_tensor.scatter {dimension_map = array<i64: 0, 2, 1>} unique_indices(true)
      ins(%values, %indices : tensor<12xi32>, tensor<12x3xindex>) outs(%zeros : tensor<3x2x2xi32>) {
  ^bb0(%update: i32, %old: i32):
    tm_tensor.yield %update : i32
  } -> tensor<3x2x2xi32>
  return %straight, %transposed : tensor<3x2x2xi32>, tensor<3x2x2xi32>
}
