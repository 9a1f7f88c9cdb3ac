func.func @kernel(%x: tensor<1x512x7x7xf32>, %w: tensor<512x512x3x3xf32>, %b: tensor<512xf32>) -> tensor<1x512x7x7xf32> {
  %init_v = arith.constant 0.0 : f32
  %init_e = tensor.empty() : tensor<1x512x7x7xf32>
  %init = linalg.fill ins(%init_v : f32) outs(%init_e : tensor<1x512x7x7xf32>) -> tensor<1x512x7x7xf32>
  %p = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):
    tensor.yield %init_v : f32
  } : tensor<1x512x7x7xf32> to tensor<1x512x9x9xf32>
  %c = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%p, %w : tensor<1x512x9x9xf32>, tensor<512x512x3x3xf32>) outs(%init : tensor<1x512x7x7xf32>) -> tensor<1x512x7x7xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(n, f, i, j) -> (n, f, i, j)>, affine_map<(n, f, i, j) -> (f)>, affine_map<(n, f, i, j) -> (n, f, i, j)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%c, %b : tensor<1x512x7x7xf32>, tensor<512xf32>) outs(%init_e : tensor<1x512x7x7xf32>) {
  ^bb0(%x0: f32, %x1: f32, %acc0: f32):
    %s = arith.addf %x0, %x1 : f32
    %y0 = arith.maximumf %s, %init_v : f32
    linalg.yield %y0 : f32
  } -> (tensor<1x512x7x7xf32>)
  return %r : tensor<1x512x7x7xf32>
}
