// A constant is resized at compile time, also when it is transposed first.
// after guard,fuse: lacks linalg.generic
func.func @kernel(%x: f32) -> (f32, tensor<6x4xf32>) {
  %table = arith.constant dense<[[[1.0, 2.0, 3.0], [10.0, 20.0, 30.0]]]> : tensor<1x2x3xf32>
  %empty = tensor.empty() : tensor<1x3x2xf32>
  %turned = linalg.transpose ins(%table : tensor<1x2x3xf32>) outs(%empty : tensor<1x3x2xf32>) permutation = [0, 2, 1]
  %c0 = arith.constant 0 : index
  %half = arith.constant 0.5 : f32
  %blank = tensor.empty() : tensor<6x4xf32>
  %resized = linalg.generic {indexing_maps = [affine_map<(y, x) -> (y, x)>], iterator_types = ["parallel", "parallel"]}
      outs(%blank : tensor<6x4xf32>) {
  ^bb0(%_: f32):
    %row = linalg.index 0 : index
    %column = linalg.index 1 : index
    %i = arith.index_cast %row : index to i32
    %j = arith.index_cast %column : index to i32
    %fi = arith.sitofp %i : i32 to f32
    %fj = arith.sitofp %j : i32 to f32
    %hi = arith.mulf %fi, %half : f32
    %hj = arith.mulf %fj, %half : f32
    %ni = arith.fptosi %hi : f32 to i32
    %nj = arith.fptosi %hj : f32 to i32
    %from_row = arith.index_cast %ni : i32 to index
    %from_column = arith.index_cast %nj : i32 to index
    %nearest = tensor.extract %turned[%c0, %from_row, %from_column] : tensor<1x3x2xf32>
    linalg.yield %nearest : f32
  } -> tensor<6x4xf32>
  return %x, %resized : f32, tensor<6x4xf32>
}

func.func @main() -> tensor<6x4xf32> {
  %zero = arith.constant 0.0 : f32
  %_, %resized = call @kernel(%zero) : (f32) -> (f32, tensor<6x4xf32>)
  return %resized : tensor<6x4xf32>
}
