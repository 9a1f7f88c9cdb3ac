// The two weights add up to 255, so the sum is no greater than one product.
#i = affine_map<(i) -> (i)>
func.func @kernel(%a: tensor<8xi8>, %b: tensor<8xi8>) -> tensor<8xi8> {
  %e = tensor.empty() : tensor<8xi8>
  %r = linalg.generic {indexing_maps = [#i, #i, #i], iterator_types = ["parallel"]}
      ins(%a, %b : tensor<8xi8>, tensor<8xi8>) outs(%e : tensor<8xi8>) {
  ^bb0(%p: i8, %q: i8, %o: i8):
    %x = arith.extui %p : i8 to i32
    %y = arith.extui %q : i8 to i32
    %whole = arith.constant 255 : i32
    %grey = arith.constant 200 : i32
    %rest = arith.subi %whole, %y : i32
    %front = arith.muli %x, %y : i32
    %back = arith.muli %rest, %grey : i32
    %sum = arith.addi %front, %back : i32
    %mean = arith.divsi %sum, %whole : i32
    %byte = arith.trunci %mean : i32 to i8
    linalg.yield %byte : i8
  } -> tensor<8xi8>
  return %r : tensor<8xi8>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i8
  %a = arith.constant dense<[0, 255, 255, 1, 128, 200, 17, 90]> : tensor<8xi8>
  %b = arith.constant dense<[0, 255, 0, 254, 128, 100, 240, 3]> : tensor<8xi8>
  %r = call @kernel(%a, %b) : (tensor<8xi8>, tensor<8xi8>) -> tensor<8xi8>
  %v = vector.transfer_read %r[%c0], %pad : tensor<8xi8>, vector<8xi8>
  vector.print %v : vector<8xi8>
  return
}

// after narrow: lacks i32
// after narrow: contains arith.divui
