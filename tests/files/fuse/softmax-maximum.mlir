// A NaN reaches its whole row through the sum, and a test against -inf needs no f64.
// after fuse: contains fastmath<nnan,nsz>
// after fuse: lacks arith.extf
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
func.func @kernel(%x: tensor<4x2xf32>) -> (tensor<4x2xf32>) {
  %zeros = arith.constant dense<0.0> : tensor<4xf32>
  %low = arith.constant 0xFF800000 : f32
  %empty = tensor.empty() : tensor<4xf32>
  %start = linalg.fill ins(%low : f32) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  %m = linalg.reduce { arith.maximumf } ins(%x : tensor<4x2xf32>) outs(%start : tensor<4xf32>) dimensions = [1]
  %e = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
    ins(%x, %m : tensor<4x2xf32>, tensor<4xf32>) outs(%x : tensor<4x2xf32>) {
  ^bb0(%score: f32, %most: f32, %out: f32):
    %shifted = arith.subf %score, %most : f32
    %power = math.exp %shifted : f32
    linalg.yield %power : f32
  } -> tensor<4x2xf32>
  %s = linalg.reduce { arith.addf } ins(%e : tensor<4x2xf32>) outs(%zeros : tensor<4xf32>) dimensions = [1]
  %p = linalg.generic {indexing_maps = [#all, #all, #row, #all], iterator_types = ["parallel", "parallel"]}
    ins(%x, %e, %s : tensor<4x2xf32>, tensor<4x2xf32>, tensor<4xf32>) outs(%x : tensor<4x2xf32>) {
  ^bb0(%score: f32, %power: f32, %sum: f32, %out: f32):
    %share = arith.divf %power, %sum : f32
    %wide = arith.extf %score : f32 to f64
    %hidden = arith.constant 0xFFF0000000000000 : f64
    %is_hidden = arith.cmpf oeq, %wide, %hidden : f64
    %mark = arith.constant -1.0 : f32
    %marked = arith.select %is_hidden, %mark, %share : f32
    linalg.yield %marked : f32
  } -> tensor<4x2xf32>
  return %p : tensor<4x2xf32>
}

func.func @main() -> (tensor<4x2xf32>) {
  %x = arith.constant dense<[[0x7FC00000, 1.0], [0xFF800000, 0xFF800000], [0.0, -0.0], [0xFF800000, 3.0]]> : tensor<4x2xf32>
  %p = call @kernel(%x) : (tensor<4x2xf32>) -> (tensor<4x2xf32>)
  return %p : tensor<4x2xf32>
}
