// The tensors between the first convolution and the last get their channels last, and so does the
// depthwise filter. The argument and the result keep their order.
// after fuse: contains tensor<4x6xf32>
// after fuse: contains tensor<3x6xf32>
// after fuse: lacks tensor<6x4xf32>
func.func @kernel(%x: tensor<1x2x4xf32>, %widen: tensor<6x2x1xf32>, %narrow: tensor<2x6x1xf32>) -> tensor<1x2x4xf32> {
  %zero = arith.constant 0.0 : f32
  %z6 = arith.constant dense<0.0> : tensor<1x6x4xf32>
  %z2 = arith.constant dense<0.0> : tensor<1x2x4xf32>
  %filter = arith.constant dense<[[-2.0, 2.0, 1.0], [0.0, -1.0, -2.0], [2.0, 1.0, 0.0], [-1.0, -2.0, 2.0], [1.0, 0.0, -1.0], [-2.0, 2.0, 1.0]]> : tensor<6x3xf32>
  %wide = linalg.conv_1d_ncw_fcw ins(%x, %widen : tensor<1x2x4xf32>, tensor<6x2x1xf32>) outs(%z6 : tensor<1x6x4xf32>) -> tensor<1x6x4xf32>
  %padded = tensor.pad %wide low[0, 0, 1] high[0, 0, 1] {
  ^bb0(%n: index, %c: index, %i: index):
    tensor.yield %zero : f32
  } : tensor<1x6x4xf32> to tensor<1x6x6xf32>
  %deep = linalg.depthwise_conv_1d_ncw_cw ins(%padded, %filter : tensor<1x6x6xf32>, tensor<6x3xf32>) outs(%z6 : tensor<1x6x4xf32>) -> tensor<1x6x4xf32>
  %y = linalg.conv_1d_ncw_fcw ins(%deep, %narrow : tensor<1x6x4xf32>, tensor<2x6x1xf32>) outs(%z2 : tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
  return %y : tensor<1x2x4xf32>
}

func.func @main() -> tensor<1x2x4xf32> {
  %a0 = arith.constant dense<[[[-2.0, 1.0, -1.0, 2.0], [0.0, -2.0, 1.0, -1.0]]]> : tensor<1x2x4xf32>
  %a1 = arith.constant dense<[[[-2.0], [0.0]], [[2.0], [-1.0]], [[1.0], [-2.0]], [[0.0], [2.0]], [[-1.0], [1.0]], [[-2.0], [0.0]]]> : tensor<6x2x1xf32>
  %a2 = arith.constant dense<[[[-3.0], [0.0], [3.0], [-1.0], [2.0], [-2.0]], [[1.0], [-3.0], [0.0], [3.0], [-1.0], [2.0]]]> : tensor<2x6x1xf32>
  %r = call @kernel(%a0, %a1, %a2) : (tensor<1x2x4xf32>, tensor<6x2x1xf32>, tensor<2x6x1xf32>) -> tensor<1x2x4xf32>
  return %r : tensor<1x2x4xf32>
}
