// A zero times an infinite weight is a NaN, and a stuffed zero turns a sum of -0 into +0.
func.func @kernel(%x: tensor<1x1x3xf32>) -> (tensor<1x1x7xi1>, tensor<1x1x7xf32>) {
  %zero = arith.constant 0.0 : f32
  %blank = tensor.empty() : tensor<1x1x9xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%blank : tensor<1x1x9xf32>) -> tensor<1x1x9xf32>
  %stuffed = tensor.insert_slice %x into %zeros[0, 0, 2] [1, 1, 3] [1, 1, 2] : tensor<1x1x3xf32> into tensor<1x1x9xf32>
  %w0 = arith.constant dense<[[[1.0, 0x7F800000, 2.0]]]> : tensor<1x1x3xf32>
  %b0 = arith.constant dense<0.0> : tensor<1x1x7xf32>
  %y0 = linalg.conv_1d_ncw_fcw ins(%stuffed, %w0 : tensor<1x1x9xf32>, tensor<1x1x3xf32>) outs(%b0 : tensor<1x1x7xf32>) -> tensor<1x1x7xf32>
  %is_nan = arith.cmpf uno, %y0, %y0 : tensor<1x1x7xf32>
  %w1 = arith.constant dense<[[[-0.0, 1.0, -0.0]]]> : tensor<1x1x3xf32>
  %b1 = arith.constant dense<-0.0> : tensor<1x1x7xf32>
  %y1 = linalg.conv_1d_ncw_fcw ins(%stuffed, %w1 : tensor<1x1x9xf32>, tensor<1x1x3xf32>) outs(%b1 : tensor<1x1x7xf32>) -> tensor<1x1x7xf32>
  %ones = arith.constant dense<1.0> : tensor<1x1x7xf32>
  %signs = math.copysign %ones, %y1 : tensor<1x1x7xf32>
  return %is_nan, %signs : tensor<1x1x7xi1>, tensor<1x1x7xf32>
}

func.func @main() -> (tensor<1x1x7xi32>, tensor<1x1x7xf32>) {
  %x = arith.constant dense<[[[1.0, 2.0, 3.0]]]> : tensor<1x1x3xf32>
  %is_nan, %signs = call @kernel(%x) : (tensor<1x1x3xf32>) -> (tensor<1x1x7xi1>, tensor<1x1x7xf32>)
  %flags = arith.extui %is_nan : tensor<1x1x7xi1> to tensor<1x1x7xi32>
  return %flags, %signs : tensor<1x1x7xi32>, tensor<1x1x7xf32>
}
