// The filter is transposed at compile time, so that its channels lie along the lanes.
func.func @kernel(%x: tensor<1x3x4x5xi8>) -> tensor<1x2x3x5xi32> {
  %w = arith.constant dense<[[[127, -128], [3, 0]], [[1, 2], [3, 4]], [[-5, 6], [-7, 8]], [[-128, -128], [-128, -128]], [[0, 0], [0, 1]]]> : tensor<5x2x2xi8>
  %room = tensor.empty() : tensor<2x2x5xi8>
  %filter = linalg.transpose ins(%w : tensor<5x2x2xi8>) outs(%room : tensor<2x2x5xi8>) permutation = [1, 2, 0]
  %image_zero = arith.constant -128 : i32
  %filter_zero = arith.constant 2 : i32
  %start = arith.constant dense<0> : tensor<1x2x3x5xi32>
  %y = linalg.depthwise_conv_2d_nhwc_hwc_q {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>}
      ins(%x, %filter, %image_zero, %filter_zero : tensor<1x3x4x5xi8>, tensor<2x2x5xi8>, i32, i32)
      outs(%start : tensor<1x2x3x5xi32>) -> tensor<1x2x3x5xi32>
  return %y : tensor<1x2x3x5xi32>
}

func.func @main() -> tensor<1x2x3x5xi32> {
  %x = arith.constant dense<[[[[-128, -91, -54, -17, 20], [57, 94, -125, -88, -51], [-14, 23, 60, 97, -122], [-85, -48, -11, 26, 63]],
      [[100, -119, -82, -45, -8], [29, 66, 103, -116, -79], [-42, -5, 32, 69, 106], [-113, -76, -39, -2, 35]],
      [[72, 109, -110, -73, -36], [1, 38, 75, 112, -107], [-70, -33, 4, 41, 78], [115, -104, -67, -30, 7]]]]> : tensor<1x3x4x5xi8>
  %y = call @kernel(%x) : (tensor<1x3x4x5xi8>) -> tensor<1x2x3x5xi32>
  return %y : tensor<1x2x3x5xi32>
}

// after fuse: lacks 5x2x2xi8
