// The image of a convolution of half floats is stored in f32 and padded there. The residual reads
// that copy too, and everything still rounds to f16 where the program says so.
// after widen-factors,canonicalize: contains tensor<1x32x7xf32>
// after widen-factors,canonicalize: lacks tensor<1x32x7xf16>
func.func @kernel(%x: tensor<1x32x5xf16>, %filter: tensor<32x32x3xf16>) -> tensor<1x32x5xf16> {
  %third = arith.constant dense<0.333> : tensor<1x32x5xf16>
  %zeros = arith.constant dense<0.0> : tensor<1x32x5xf16>
  %one = arith.constant 1.0 : f16
  %empty = tensor.empty() : tensor<1x32x5xf16>
  %image = linalg.mul ins(%x, %third : tensor<1x32x5xf16>, tensor<1x32x5xf16>) outs(%empty : tensor<1x32x5xf16>) -> tensor<1x32x5xf16>
  %padded = tensor.pad %image low[0, 0, 1] high[0, 0, 1] {
  ^bb0(%n: index, %c: index, %w: index):
    tensor.yield %one : f16
  } : tensor<1x32x5xf16> to tensor<1x32x7xf16>
  %sums = linalg.conv_1d_ncw_fcw {dilations = dense<1> : tensor<1xi64>, strides = dense<1> : tensor<1xi64>}
    ins(%padded, %filter : tensor<1x32x7xf16>, tensor<32x32x3xf16>) outs(%zeros : tensor<1x32x5xf16>) -> tensor<1x32x5xf16>
  %result = arith.addf %sums, %image : tensor<1x32x5xf16>
  return %result : tensor<1x32x5xf16>
}

func.func @main() -> tensor<2x5xf32> {
  %seven = arith.constant 7 : index
  %x = tensor.generate {
  ^bb0(%n: index, %c: index, %w: index):
    %sum = arith.addi %c, %w : index
    %rest = arith.remui %sum, %seven : index
    %integer = arith.index_cast %rest : index to i32
    %float = arith.sitofp %integer : i32 to f16
    tensor.yield %float : f16
  } : tensor<1x32x5xf16>
  %filter = tensor.generate {
  ^bb0(%f: index, %c: index, %tap: index):
    %product = arith.muli %c, %tap : index
    %sum = arith.addi %f, %product : index
    %rest = arith.remui %sum, %seven : index
    %integer = arith.index_cast %rest : index to i32
    %float = arith.sitofp %integer : i32 to f16
    tensor.yield %float : f16
  } : tensor<32x32x3xf16>
  %y = func.call @kernel(%x, %filter) : (tensor<1x32x5xf16>, tensor<32x32x3xf16>) -> tensor<1x32x5xf16>
  %two = tensor.extract_slice %y[0, 3, 0] [1, 2, 5] [1, 27, 1] : tensor<1x32x5xf16> to tensor<2x5xf16>
  %wide = arith.extf %two : tensor<2x5xf16> to tensor<2x5xf32>
  return %wide : tensor<2x5xf32>
}
