// Positions come from tables, which need no checks, and each row of the source is widened once.
// after guard,fuse: lacks fptosi
// after guard,fuse: lacks veclift.check
// after guard,fuse: contains tensor<2x6xf32>
func.func @kernel(%a: tensor<2x3xf32>) -> tensor<4x6xf32> {
  %half = arith.constant 0.5 : f32
  %blank = tensor.empty() : tensor<4x6xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(y, x) -> (y, x)>], iterator_types = ["parallel", "parallel"]}
      outs(%blank : tensor<4x6xf32>) {
  ^bb0(%_: f32):
    %y = linalg.index 0 : index
    %yi = arith.index_cast %y : index to i64
    %yf = arith.sitofp %yi : i64 to f32
    %yp = arith.mulf %yf, %half : f32
    %yl = math.floor %yp : f32
    %yw = arith.subf %yp, %yl : f32
    %yn = arith.fptosi %yl : f32 to i64
    %y0 = arith.index_cast %yn : i64 to index
    %x = linalg.index 1 : index
    %xi = arith.index_cast %x : index to i64
    %xf = arith.sitofp %xi : i64 to f32
    %xp = arith.mulf %xf, %half : f32
    %xl = math.floor %xp : f32
    %xw = arith.subf %xp, %xl : f32
    %xn = arith.fptosi %xl : f32 to i64
    %x0 = arith.index_cast %xn : i64 to index
    %v = tensor.extract %a[%y0, %x0] : tensor<2x3xf32>
    %row = arith.addf %v, %xw : f32
    %both = arith.mulf %row, %yp : f32
    linalg.yield %both : f32
  } -> tensor<4x6xf32>
  return %r : tensor<4x6xf32>
}

func.func @main() -> tensor<4x6xf32> {
  %a = arith.constant dense<[[2.0, 4.0, 6.0], [10.0, 20.0, 30.0]]> : tensor<2x3xf32>
  %r = call @kernel(%a) : (tensor<2x3xf32>) -> tensor<4x6xf32>
  return %r : tensor<4x6xf32>
}
