// The body may run only where it pads: elsewhere its index is out of bounds.
func.func @main() -> tensor<6xi32> {
  %t = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %c4 = arith.constant 4 : index
  %padded = tensor.pad %t low[0] high[2] {
  ^bb0(%i: index):
    %from = arith.subi %i, %c4 : index
    %x = tensor.extract %t[%from] : tensor<4xi32>
    tensor.yield %x : i32
  } : tensor<4xi32> to tensor<6xi32>
  return %padded : tensor<6xi32>
}
