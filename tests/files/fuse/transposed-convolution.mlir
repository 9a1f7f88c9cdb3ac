// The input is no longer stuffed with zeros, and the weights are flipped by the compiler.
// after fuse: lacks 9xf32
// after fuse: lacks tensor.extract %
func.func @kernel(%x: tensor<1x1x3xf32>) -> tensor<1x1x7xf32> {
  %zero = arith.constant 0.0 : f32
  %blank = tensor.empty() : tensor<1x1x9xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%blank : tensor<1x1x9xf32>) -> tensor<1x1x9xf32>
  %stuffed = tensor.insert_slice %x into %zeros[0, 0, 2] [1, 1, 3] [1, 1, 2] : tensor<1x1x3xf32> into tensor<1x1x9xf32>
  %w = arith.constant dense<[[[1.0, 10.0, 100.0]]]> : tensor<1x1x3xf32>
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %empty = tensor.empty() : tensor<1x1x3xf32>
  %flipped = linalg.generic {indexing_maps = [affine_map<(f, c, t) -> (f, c, t)>], iterator_types = ["parallel", "parallel", "parallel"]}
      outs(%empty : tensor<1x1x3xf32>) {
  ^bb0(%_: f32):
    %t = linalg.index 2 : index
    %back = arith.subi %c2, %t : index
    %tap = tensor.extract %w[%c0, %c0, %back] : tensor<1x1x3xf32>
    linalg.yield %tap : f32
  } -> tensor<1x1x3xf32>
  %bias = arith.constant dense<5.0> : tensor<1x1x7xf32>
  %y = linalg.conv_1d_ncw_fcw ins(%stuffed, %flipped : tensor<1x1x9xf32>, tensor<1x1x3xf32>) outs(%bias : tensor<1x1x7xf32>) -> tensor<1x1x7xf32>
  return %y : tensor<1x1x7xf32>
}

func.func @main() -> tensor<1x1x7xf32> {
  %x = arith.constant dense<[[[1.0, 2.0, 3.0]]]> : tensor<1x1x3xf32>
  %y = call @kernel(%x) : (tensor<1x1x3xf32>) -> tensor<1x1x7xf32>
  return %y : tensor<1x1x7xf32>
}
