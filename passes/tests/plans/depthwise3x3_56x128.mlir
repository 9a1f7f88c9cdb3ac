func.func @kernel(%a: tensor<1x58x58x128xf32>, %b: tensor<3x3x128xf32>) -> tensor<1x56x56x128xf32> {
  %init_v = arith.constant 0.0 : f32
  %init_e = tensor.empty() : tensor<1x56x56x128xf32>
  %init = linalg.fill ins(%init_v : f32) outs(%init_e : tensor<1x56x56x128xf32>) -> tensor<1x56x56x128xf32>
  %r = linalg.depthwise_conv_2d_nhwc_hwc {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%a, %b : tensor<1x58x58x128xf32>, tensor<3x3x128xf32>) outs(%init : tensor<1x56x56x128xf32>) -> tensor<1x56x56x128xf32>
  return %r : tensor<1x56x56x128xf32>
}
