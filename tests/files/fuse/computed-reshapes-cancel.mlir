// The sizes of the two reshapes are computed, and only reasoning about products shows that the
// second undoes the first. The assertion on the argument's size must stay.
func.func @kernel(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %two = arith.constant 2 : i64
  %four = arith.constant 4 : i64
  %dim = tensor.dim %x, %c0 : tensor<?x4xf32>
  %m = arith.index_cast %dim : index to i64
  %is_positive = arith.cmpi sgt, %m, %zero : i64
  cf.assert %is_positive, "Expected dim size > 0."
  %doubled = arith.addf %x, %x : tensor<?x4xf32>
  %count = arith.muli %m, %four : i64
  %pairs = arith.divsi %count, %two : i64
  %narrow_shape = tensor.from_elements %pairs, %two : tensor<2xi64>
  %narrow = tensor.reshape %doubled(%narrow_shape) : (tensor<?x4xf32>, tensor<2xi64>) -> tensor<?x2xf32>
  %squares = arith.mulf %narrow, %narrow : tensor<?x2xf32>
  %rows = arith.divsi %pairs, %two : i64
  %agree = arith.cmpi eq, %rows, %m : i64
  cf.assert %agree, "mismatched size for broadcast"
  %wide_shape = tensor.from_elements %rows, %four : tensor<2xi64>
  %wide = tensor.reshape %squares(%wide_shape) : (tensor<?x2xf32>, tensor<2xi64>) -> tensor<?x4xf32>
  %y = arith.subf %wide, %x : tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %given = arith.constant dense<[[1.0, 4.0, 2.0, 8.0], [16.0, 2.0, 1.0, 4.0]]> : tensor<2x4xf32>
  %x = tensor.cast %given : tensor<2x4xf32> to tensor<?x4xf32>
  %y = call @kernel(%x) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %v = vector.transfer_read %y[%c0, %c0], %pad : tensor<?x4xf32>, vector<2x4xf32>
  vector.print %v : vector<2x4xf32>
  return
}

// after fuse: contains Expected dim size
// after fuse: lacks mismatched size
// after fuse: lacks ?x2xf32
