// Three channels would leave most lanes idle, so the long rows stay last.
// after fuse: contains tensor<3x66xf32>
// after fuse: lacks tensor<64x3xf32>
func.func @kernel(%x: tensor<1x3x66xf32>, %w: tensor<3x3x3xf32>) -> tensor<1x3x64xf32> {
  %zero = arith.constant 0.0 : f32
  %z3 = arith.constant dense<0.0> : tensor<1x3x64xf32>
  %first = linalg.conv_1d_ncw_fcw ins(%x, %w : tensor<1x3x66xf32>, tensor<3x3x3xf32>) outs(%z3 : tensor<1x3x64xf32>) -> tensor<1x3x64xf32>
  %padded = tensor.pad %first low[0, 0, 1] high[0, 0, 1] {
  ^bb0(%n: index, %c: index, %i: index):
    tensor.yield %zero : f32
  } : tensor<1x3x64xf32> to tensor<1x3x66xf32>
  %second = linalg.conv_1d_ncw_fcw ins(%padded, %w : tensor<1x3x66xf32>, tensor<3x3x3xf32>) outs(%z3 : tensor<1x3x64xf32>) -> tensor<1x3x64xf32>
  return %second : tensor<1x3x64xf32>
}
