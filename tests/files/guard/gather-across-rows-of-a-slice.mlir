// The offsets count elements of the slice, not of the tensor that it was cut from.
func.func @main() {
  %c0 = arith.constant 0 : index
  %whole = arith.constant dense<[[0, 1, 2, 3], [10, 11, 12, 13], [20, 21, 22, 23]]> : tensor<3x4xi32>
  %slice = tensor.extract_slice %whole[2, 1] [3, 2] [-1, 2] : tensor<3x4xi32> to tensor<3x2xi32>
  %offsets = arith.constant dense<[0, 1, 2, 5]> : vector<4xi32>
  %all = arith.constant dense<true> : vector<4xi1>
  %v = vector.gather %slice[%c0, %c0][%offsets], %all, %offsets
      : tensor<3x2xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}
