// The weights are read where they lie, the bias is added last, and the constant scale is computed
// at compile time.
func.func @kernel(%x: tensor<2x4xf32>) -> tensor<2x3xf32> {
  %weights = arith.constant dense<[[1.0, 0.0, 2.0, 0.0], [0.0, 1.0, 0.0, -1.0], [3.0, 1.0, 1.0, 1.0]]> : tensor<3x4xf32>
  %bias = arith.constant dense<[0.5, 1.5, 2.5]> : tensor<3xf32>
  %variance = arith.constant dense<[4.0, 16.0, 1.0]> : tensor<3xf32>
  %e0 = tensor.empty() : tensor<4x3xf32>
  %e1 = tensor.empty() : tensor<2x3xf32>
  %turned = linalg.transpose ins(%weights : tensor<3x4xf32>) outs(%e0 : tensor<4x3xf32>) permutation = [1, 0]
  %start = linalg.broadcast ins(%bias : tensor<3xf32>) outs(%e1 : tensor<2x3xf32>) dimensions = [0]
  %product = linalg.matmul ins(%x, %turned : tensor<2x4xf32>, tensor<4x3xf32>) outs(%start : tensor<2x3xf32>) -> tensor<2x3xf32>
  %scale = math.sqrt %variance : tensor<3xf32>
  %scales = linalg.broadcast ins(%scale : tensor<3xf32>) outs(%e1 : tensor<2x3xf32>) dimensions = [0]
  %y = arith.mulf %product, %scales : tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %given = arith.constant dense<[[1.0, 4.0, 2.0, 8.0], [16.0, 2.0, 1.0, 4.0]]> : tensor<2x4xf32>
  %x = tensor.cast %given : tensor<2x4xf32> to tensor<2x4xf32>
  %y = call @kernel(%x) : (tensor<2x4xf32>) -> tensor<2x3xf32>
  %v = vector.transfer_read %y[%c0, %c0], %pad : tensor<2x3xf32>, vector<2x3xf32>
  vector.print %v : vector<2x3xf32>
  return
}

// after fuse: lacks 4x3xf32
// after fuse: lacks linalg.broadcast
// after fuse: lacks math.sqrt
