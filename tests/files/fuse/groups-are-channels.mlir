// StableHLO reads a group's channels at `16 * group + channel`, which is no window.
// after fuse: contains tensor<2x10x32xf32>
func.func @kernel(%x: tensor<2x3x12xf32>, %u: tensor<32x3x3xf32>, %v: tensor<32x16x3xf32>, %w: tensor<4x32x3xf32>) -> tensor<2x4x6xf32> {
  %a = stablehlo.convolution(%x, %u) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {}
    {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
    : (tensor<2x3x12xf32>, tensor<32x3x3xf32>) -> tensor<2x32x10xf32>
  %b = stablehlo.convolution(%a, %v) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {}
    {batch_group_count = 1 : i64, feature_group_count = 2 : i64}
    : (tensor<2x32x10xf32>, tensor<32x16x3xf32>) -> tensor<2x32x8xf32>
  %c = stablehlo.convolution(%b, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {}
    {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
    : (tensor<2x32x8xf32>, tensor<4x32x3xf32>) -> tensor<2x4x6xf32>
  return %c : tensor<2x4x6xf32>
}
