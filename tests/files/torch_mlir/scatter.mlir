// Elements, rows and windows, in the order of the list. A negative index counts from the end.

func.func @add_rows(%rows: tensor<?x?xi32>, %at: tensor<?x1xi32>, %table: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = "tm_tensor.scatter"(%rows, %at, %table) <{dimension_map = array<i64: 0>, operandSegmentSizes = array<i32: 2, 1>, unique_indices = false}> ({
  ^bb0(%update: i32, %old: i32):
    %new = arith.addi %old, %update : i32
    "tm_tensor.yield"(%new) : (i32) -> ()
  }) : (tensor<?x?xi32>, tensor<?x1xi32>, tensor<?x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

func.func @main() -> (tensor<3x3xi32>, tensor<3x3xi32>, tensor<3x3xi32>, tensor<?x?xi32>, tensor<?x?xi32>) {
  %table = arith.constant dense<[[1, 2, 3], [4, 5, 6], [7, 8, 9]]> : tensor<3x3xi32>

  // Each index is a column and then a row.
  %values = arith.constant dense<[10, 20, 30]> : tensor<3xi32>
  %places = arith.constant dense<[[2, 0], [0, -1], [-1, 0]]> : tensor<3x2xi64>
  %elements = tm_tensor.scatter {dimension_map = array<i64: 1, 0>} unique_indices(false)
      ins(%values, %places : tensor<3xi32>, tensor<3x2xi64>) outs(%table : tensor<3x3xi32>) {
  ^bb0(%update: i32, %old: i32):
    %new = arith.subi %update, %old : i32
    tm_tensor.yield %new : i32
  } -> tensor<3x3xi32>

  // Windows along a dimension that is indexed too.
  %pairs = arith.constant dense<[[10, 20], [30, 40]]> : tensor<2x2xi32>
  %corners = arith.constant dense<[[0, 1], [-2, 0]]> : tensor<2x2xi32>
  %windows = tm_tensor.scatter {dimension_map = array<i64: 0, 1>} unique_indices(true)
      ins(%pairs, %corners : tensor<2x2xi32>, tensor<2x2xi32>) outs(%table : tensor<3x3xi32>) {
  ^bb0(%update: i32, %old: i32):
    tm_tensor.yield %update : i32
  } -> tensor<3x3xi32>

  %column = arith.constant dense<[[[-1], [-2], [-3]]]> : tensor<1x3x1xi32>
  %middle = arith.constant dense<1> : tensor<1x1xi8>
  %columns = tm_tensor.scatter {dimension_map = array<i64: 1>} unique_indices(true)
      ins(%column, %middle : tensor<1x3x1xi32>, tensor<1x1xi8>) outs(%table : tensor<3x3xi32>) {
  ^bb0(%update: i32, %old: i32):
    tm_tensor.yield %update : i32
  } -> tensor<3x3xi32>

  // Rows that are shorter than the table's, and no rows.
  %twice = arith.constant dense<[[2], [-1]]> : tensor<2x1xi32>
  %at = tensor.cast %twice : tensor<2x1xi32> to tensor<?x1xi32>
  %rows = tensor.cast %pairs : tensor<2x2xi32> to tensor<?x?xi32>
  %some = tensor.cast %table : tensor<3x3xi32> to tensor<?x?xi32>
  %sums = call @add_rows(%rows, %at, %some) : (tensor<?x?xi32>, tensor<?x1xi32>, tensor<?x?xi32>) -> tensor<?x?xi32>
  %c0 = arith.constant 0 : index
  %no_rows = tensor.empty(%c0, %c0) : tensor<?x?xi32>
  %nowhere = tensor.empty(%c0) : tensor<?x1xi32>
  %same = call @add_rows(%no_rows, %nowhere, %some) : (tensor<?x?xi32>, tensor<?x1xi32>, tensor<?x?xi32>) -> tensor<?x?xi32>
  return %elements, %windows, %columns, %sums, %same : tensor<3x3xi32>, tensor<3x3xi32>, tensor<3x3xi32>, tensor<?x?xi32>, tensor<?x?xi32>
}
