// A window of size 1 over an input that is longer than it needs to be. Without that loop, the
// input's length would pass for the result's.
func.func @kernel(%x: tensor<6xf32>, %w: tensor<1xf32>) -> tensor<4xf32> {
  %zeros = arith.constant dense<0.0> : tensor<4xf32>
  %y = linalg.conv_1d ins(%x, %w : tensor<6xf32>, tensor<1xf32>) outs(%zeros : tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %x = arith.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]> : tensor<6xf32>
  %w = arith.constant dense<[2.0]> : tensor<1xf32>
  %y = call @kernel(%x, %w) : (tensor<6xf32>, tensor<1xf32>) -> tensor<4xf32>
  %v = vector.transfer_read %y[%c0], %pad : tensor<4xf32>, vector<4xf32>
  vector.print %v : vector<4xf32>
  return
}

// after fuse: contains tensor<1xf32>) outs
