// The check and the lookup might otherwise each read a leftover value of their own.
func.func @kernel(%table: tensor<?xi32>, %n: index) -> i32 attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %fresh = tensor.empty(%n) : tensor<?xf64>
  %roots = math.sqrt %fresh : tensor<?xf64>
  %root = tensor.extract %roots[%c0] : tensor<?xf64>
  %whole = arith.fptosi %root : f64 to i64
  %at = arith.index_cast %whole : i64 to index
  %entry = tensor.extract %table[%at] : tensor<?xi32>
  return %entry : i32
}

func.func @main() -> i32 {
  %c4 = arith.constant 4 : index
  %static = arith.constant dense<[5, 6]> : tensor<2xi32>
  %table = tensor.cast %static : tensor<2xi32> to tensor<?xi32>
  %entry = call @kernel(%table, %c4) : (tensor<?xi32>, index) -> i32
  return %entry : i32
}
