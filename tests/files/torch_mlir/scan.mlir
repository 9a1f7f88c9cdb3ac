// Inclusive and exclusive scans, with and without a neutral value, and what the accumulator ends as.

func.func @quotients(%x: tensor<?x?xi32>, %start: tensor<?xi32>) -> (tensor<?x?xi32>, tensor<?xi32>) {
  %r:2 = tm_tensor.scan dimension(1) inclusive(false) ins(%x : tensor<?x?xi32>) outs(%x, %start : tensor<?x?xi32>, tensor<?xi32>) {
  ^bb0(%running: i32, %element: i32):
    %next = arith.divsi %running, %element : i32
    tm_tensor.yield %next : i32
  } -> tensor<?x?xi32>, tensor<?xi32>
  return %r#0, %r#1 : tensor<?x?xi32>, tensor<?xi32>
}

func.func @main() -> (tensor<2x3xi32>, tensor<3xi32>, tensor<4xf32>, tensor<?x?xi32>, tensor<?xi32>, tensor<?x?xi32>, tensor<?xi32>, tensor<?xi32>) {
  // An inclusive scan does not read the accumulator.
  %x = arith.constant dense<[[2, 5, 0], [3, -1, 0]]> : tensor<2x3xi32>
  %unread = arith.constant dense<100> : tensor<3xi32>
  %sums:2 = tm_tensor.scan dimension(0) inclusive(true) ins(%x : tensor<2x3xi32>) outs(%x, %unread : tensor<2x3xi32>, tensor<3xi32>) {
  ^bb0(%running: i32, %element: i32):
    %next = arith.addi %running, %element : i32
    tm_tensor.yield %next : i32
  } -> tensor<2x3xi32>, tensor<3xi32>

  %y = arith.constant dense<[8.0, 1.0, 2.5, -4.0]> : tensor<4xf32>
  %one = tensor.empty() : tensor<f32>
  %differences:2 = "tm_tensor.scan"(%y, %y, %one) <{dimension = 0 : i64, inclusive = true, operandSegmentSizes = array<i32: 1, 2>}> ({
  ^bb0(%running: f32, %element: f32):
    %next = arith.subf %running, %element : f32
    "tm_tensor.yield"(%next) : (f32) -> ()
  }) : (tensor<4xf32>, tensor<4xf32>, tensor<f32>) -> (tensor<4xf32>, tensor<f32>)

  // An exclusive scan never divides by a row's last element.
  %starts = arith.constant dense<[60, 90]> : tensor<2xi32>
  %start = tensor.cast %starts : tensor<2xi32> to tensor<?xi32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %all = tensor.cast %x : tensor<2x3xi32> to tensor<?x?xi32>
  %first = tensor.extract_slice %x[0, 0] [%c2, %c1] [1, 1] : tensor<2x3xi32> to tensor<?x?xi32>
  %none = tensor.empty(%c2, %c0) : tensor<?x?xi32>
  %a:2 = call @quotients(%all, %start) : (tensor<?x?xi32>, tensor<?xi32>) -> (tensor<?x?xi32>, tensor<?xi32>)
  %b:2 = call @quotients(%first, %start) : (tensor<?x?xi32>, tensor<?xi32>) -> (tensor<?x?xi32>, tensor<?xi32>)
  %c:2 = call @quotients(%none, %start) : (tensor<?x?xi32>, tensor<?xi32>) -> (tensor<?x?xi32>, tensor<?xi32>)
  return %sums#0, %sums#1, %differences#0, %a#0, %a#1, %b#0, %b#1, %c#1
    : tensor<2x3xi32>, tensor<3xi32>, tensor<4xf32>, tensor<?x?xi32>, tensor<?xi32>, tensor<?x?xi32>, tensor<?xi32>, tensor<?xi32>
}
