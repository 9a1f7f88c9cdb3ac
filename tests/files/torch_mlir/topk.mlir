// The outputs' old elements take part, and a tie goes to the lower index.

func.func @main() -> (tensor<2x3xf32>, tensor<2x3xi32>, tensor<?x3xf32>, tensor<?x3xi32>) {
  %x = arith.constant dense<[[1.0, 5.0, 3.0, 5.0, 2.0], [0xFF800000, 4.0, 0xFF800000, 0xFF800000, 0xFF800000]]> : tensor<2x5xf32>
  %least = arith.constant dense<0xFF800000> : tensor<2x3xf32>
  %last = arith.constant dense<2147483647> : tensor<2x3xi32>
  %best:2 = tm_tensor.topk dimension(1) ins(%x : tensor<2x5xf32>) outs(%least, %last : tensor<2x3xf32>, tensor<2x3xi32>) {
  ^bb0(%new: f32, %old: f32):
    %wins = arith.cmpf ogt, %new, %old : f32
    tm_tensor.yield %wins : i1
  } -> tensor<2x3xf32>, tensor<2x3xi32>

  // Two more of each row, with indices of their own, under a region that is no plain comparison.
  %more = arith.constant dense<[[5.0, 4.0], [4.0, -1.0]]> : tensor<2x2xf32>
  %indices = arith.constant dense<[[2, 9], [8, 7]]> : tensor<2x2xi32>
  %values = tensor.cast %best#0 : tensor<2x3xf32> to tensor<?x3xf32>
  %places = tensor.cast %best#1 : tensor<2x3xi32> to tensor<?x3xi32>
  %merged:2 = "tm_tensor.topk"(%more, %indices, %values, %places) <{dimension = 1 : i64, operandSegmentSizes = array<i32: 2, 2>}> ({
  ^bb0(%new: f32, %old: f32):
    %p = arith.negf %new : f32
    %q = arith.negf %old : f32
    %wins = arith.cmpf olt, %p, %q : f32
    "tm_tensor.yield"(%wins) : (i1) -> ()
  }) : (tensor<2x2xf32>, tensor<2x2xi32>, tensor<?x3xf32>, tensor<?x3xi32>) -> (tensor<?x3xf32>, tensor<?x3xi32>)
  return %best#0, %best#1, %merged#0, %merged#1 : tensor<2x3xf32>, tensor<2x3xi32>, tensor<?x3xf32>, tensor<?x3xi32>
}
