// Sums from each position on. The counter starts at the position, so its lanes stay neighbours.
#each = affine_map<(i) -> (i)>
func.func @kernel(%x: tensor<8xi32>) -> tensor<8xi32> {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<8xi32>
  %r = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%empty : tensor<8xi32>) {
  ^bb0(%unused: i32):
    %i = linalg.index 0 : index
    %y = scf.for %k = %i to %c8 step %c1 iter_args(%sum = %zero) -> i32 {
      %term = tensor.extract %x[%k] : tensor<8xi32>
      %next = arith.addi %sum, %term : i32
      scf.yield %next : i32
    }
    linalg.yield %y : i32
  } -> tensor<8xi32>
  return %r : tensor<8xi32>
}

func.func @main() -> tensor<8xi32> {
  %x = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8]> : tensor<8xi32>
  %r = call @kernel(%x) : (tensor<8xi32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}

// after vectorize: contains scf.while
// after vectorize: lacks vector.gather
