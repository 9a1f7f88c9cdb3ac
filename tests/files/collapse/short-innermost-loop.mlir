// Three channels fill no vector, but all 24 elements as one loop do. The broadcast operand has
// none of the loops, so it does not stand in the way.
#all = affine_map<(h, w, c) -> (h, w, c)>
func.func @kernel(%image: tensor<2x4x3xi32>, %gain: tensor<i32>) -> tensor<2x4x3xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(h, w, c) -> ()>, #all],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%gain : tensor<i32>) outs(%image : tensor<2x4x3xi32>) {
  ^bb0(%g: i32, %x: i32):
    %w = linalg.index 1 : index
    %column = arith.index_cast %w : index to i32
    %scaled = arith.muli %x, %g : i32
    %y = arith.addi %scaled, %column : i32
    linalg.yield %y : i32
  } -> tensor<2x4x3xi32>
  return %r : tensor<2x4x3xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %image = arith.constant dense<2> : tensor<2x4x3xi32>
  %gain = arith.constant dense<5> : tensor<i32>
  %r = call @kernel(%image, %gain) : (tensor<2x4x3xi32>, tensor<i32>) -> tensor<2x4x3xi32>
  %c1 = arith.constant 1 : index
  %row = vector.transfer_read %r[%c1, %c0, %c0], %pad : tensor<2x4x3xi32>, vector<4x3xi32>
  vector.print %row : vector<4x3xi32>
  return
}

// after collapse: contains iterator_types = ["parallel"]
// after collapse: contains tensor<24xi32>
// after collapse,vectorize: lacks linalg.generic
