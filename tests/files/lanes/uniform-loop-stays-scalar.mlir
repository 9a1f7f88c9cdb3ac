// All elements take the same trips, and read the same coefficient in each.
#each = affine_map<(i) -> (i)>
func.func @kernel(%x: tensor<8xf32>, %coefficients: tensor<?xf32>) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %count = tensor.dim %coefficients, %c0 : tensor<?xf32>
  %r = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%x : tensor<8xf32>) {
  ^bb0(%v: f32):
    %y = scf.for %k = %c0 to %count step %c1 iter_args(%sum = %zero) -> f32 {
      %coefficient = tensor.extract %coefficients[%k] : tensor<?xf32>
      %raised = arith.mulf %sum, %v : f32
      %next = arith.addf %raised, %coefficient : f32
      scf.yield %next : f32
    }
    linalg.yield %y : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}

func.func @main() -> tensor<8xf32> {
  %x = arith.constant dense<[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]> : tensor<8xf32>
  %three = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %coefficients = tensor.cast %three : tensor<3xf32> to tensor<?xf32>
  %r = call @kernel(%x, %coefficients) : (tensor<8xf32>, tensor<?xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}

// after vectorize: lacks linalg.generic
// after vectorize: lacks vector.gather
// after vectorize: lacks scf.while
