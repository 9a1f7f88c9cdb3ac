// Collapsing would swap the loops, and with them what is printed.
// after collapse: lacks collapse_shape
func.func private @kernel(%t: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>], iterator_types = ["parallel", "parallel"]}
      outs(%t : tensor<2x2xi32>) {
  ^bb0(%x: i32):
    vector.print %x : i32
    linalg.yield %x : i32
  } -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

func.func @main() {
  %t = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %r = call @kernel(%t) : (tensor<2x2xi32>) -> tensor<2x2xi32>
  return
}
