// A clamp as a C front end writes it, around a rounded average less a byte.
#i = affine_map<(i) -> (i)>
func.func @kernel(%a: tensor<8xi8>, %b: tensor<8xi8>) -> tensor<8xi8> {
  %e = tensor.empty() : tensor<8xi8>
  %r = linalg.generic {indexing_maps = [#i, #i, #i], iterator_types = ["parallel"]}
      ins(%a, %b : tensor<8xi8>, tensor<8xi8>) outs(%e : tensor<8xi8>) {
  ^bb0(%p: i8, %q: i8, %o: i8):
    %x = arith.extui %p : i8 to i32
    %y = arith.extui %q : i8 to i32
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %sum = arith.addi %x, %y : i32
    %up = arith.addi %sum, %one : i32
    %mean = arith.shrsi %up, %one : i32
    %gap = arith.subi %mean, %y : i32
    %below = arith.cmpi slt, %gap, %zero : i32
    %clamped = arith.select %below, %zero, %gap : i32
    %byte = arith.trunci %clamped : i32 to i8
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
// after narrow: lacks i16
// after narrow: contains veclift.averageui
// after narrow: contains veclift.subui_sat
