// A negative padding cuts elements off.

func.func @main() -> (tensor<3x2xi32>, tensor<?x4xi32>) {
  %x = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8]]> : tensor<2x4xi32>
  %zero = arith.constant 0 : i32
  %middle = tensor.pad %x low[1, -1] high[0, -1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : i32
  } : tensor<2x4xi32> to tensor<3x2xi32>
  %some = tensor.cast %x : tensor<2x4xi32> to tensor<?x4xi32>
  %shifted = tensor.pad %some low[-1, 2] high[0, -2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : i32
  } : tensor<?x4xi32> to tensor<?x4xi32>
  return %middle, %shifted : tensor<3x2xi32>, tensor<?x4xi32>
}
