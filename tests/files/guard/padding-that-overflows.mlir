func.func @main() -> tensor<3x5xi32> {
  %border = arith.constant -1 : i32
  %x = arith.constant dense<[[0, 4, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %padded = tensor.pad %x low[1, 9223372036854775807] high[0, 1] { // <- error
  ^bb0(%i: index, %j: index):
    tensor.yield %border : i32
  } : tensor<2x3xi32> to tensor<3x5xi32>
  return %padded : tensor<3x5xi32>
}
