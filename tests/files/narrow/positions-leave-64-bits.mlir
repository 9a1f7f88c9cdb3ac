// The static extent bounds the position, and so all that is computed from it.
#i = affine_map<(i) -> (i)>
func.func @kernel(%a: tensor<8xi16>, %b: tensor<8xi16>) -> tensor<8xi32> {
  %e = tensor.empty() : tensor<8xi32>
  %r = linalg.generic {indexing_maps = [#i, #i, #i], iterator_types = ["parallel"]}
      ins(%a, %b : tensor<8xi16>, tensor<8xi16>) outs(%e : tensor<8xi32>) {
  ^bb0(%p: i16, %q: i16, %o: i32):
    %i = linalg.index 0 : index
    %stride = arith.constant 100000 : index
    %modulus = arith.constant 7 : index
    %offset = arith.index_castui %p : i16 to index
    %start = arith.muli %i, %stride : index
    %place = arith.addi %start, %offset : index
    %bucket = arith.remsi %place, %modulus : index
    %word = arith.index_cast %bucket : index to i32
    linalg.yield %word : i32
  } -> tensor<8xi32>
  return %r : tensor<8xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %a = arith.constant dense<[-32768, -32768, 32767, 32767, -1, 1000, -12345, 0]> : tensor<8xi16>
  %b = arith.constant dense<[-32768, 32767, 32767, -32768, 16384, 16384, 23456, -7]> : tensor<8xi16>
  %r = call @kernel(%a, %b) : (tensor<8xi16>, tensor<8xi16>) -> tensor<8xi32>
  %v = vector.transfer_read %r[%c0], %pad : tensor<8xi32>, vector<8xi32>
  vector.print %v : vector<8xi32>
  return
}

// after narrow: contains arith.remui
// after narrow: lacks arith.constant 7 : index
// after narrow: lacks arith.constant 100000 : index
