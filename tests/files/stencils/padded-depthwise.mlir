// The planes are padded a few at a time, and the rows of a tile share what they read.
// after expand-tensors,canonicalize,bufferize,autoschedule: contains vector.extract_strided_slice
!input = tensor<1x?x9x19xi32>
!padded = tensor<1x?x11x21xi32>
!weights = tensor<?x3x3xi32>
!output = tensor<1x?x5x10xi32>
func.func @kernel(%x: !input, %w: !weights) -> !output {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %border = arith.constant -3 : i32
  %planes = tensor.dim %x, %c1 : !input
  %p = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %i: index, %j: index):
    tensor.yield %border : i32
  } : !input to !padded
  %e = tensor.empty(%planes) : !output
  %start = linalg.fill ins(%zero : i32) outs(%e : !output) -> !output
  %y = linalg.depthwise_conv_2d_nchw_chw
      {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>}
      ins(%p, %w : !padded, !weights) outs(%start : !output) -> !output
  return %y : !output
}

func.func @main() {
  %planes = arith.constant 23 : index
  %x = tensor.generate %planes {
  ^bb0(%n: index, %c: index, %i: index, %j: index):
    %k = affine.apply affine_map<(c, i, j) -> (c * 101 + i * 37 + j * 11)>(%c, %i, %j)
    %y = arith.index_cast %k : index to i32
    tensor.yield %y : i32
  } : !input
  %w = tensor.generate %planes {
  ^bb0(%c: index, %i: index, %j: index):
    %k = affine.apply affine_map<(c, i, j) -> (c + i * 3 + j - 9)>(%c, %i, %j)
    %y = arith.index_cast %k : index to i32
    tensor.yield %y : i32
  } : !weights
  %y = call @kernel(%x, %w) : (!input, !weights) -> !output
  %seed = arith.constant dense<0> : tensor<i32>
  %odd = arith.constant 31 : i32
  %hash = linalg.reduce ins(%y : !output) outs(%seed : tensor<i32>) dimensions = [0, 1, 2, 3]
    (%element: i32, %so_far: i32) {
      %scaled = arith.muli %so_far, %odd : i32
      %next = arith.addi %scaled, %element : i32
      linalg.yield %next : i32
    }
  %number = tensor.extract %hash[] : tensor<i32>
  vector.print %number : i32
  return
}
