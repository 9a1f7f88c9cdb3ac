// A rounded Q15 product, which overflows for the least factors, and a saturating sum.
#i = affine_map<(i) -> (i)>
func.func @kernel(%a: tensor<8xi16>, %b: tensor<8xi16>) -> tensor<8xi16> {
  %e = tensor.empty() : tensor<8xi16>
  %r = linalg.generic {indexing_maps = [#i, #i, #i], iterator_types = ["parallel"]}
      ins(%a, %b : tensor<8xi16>, tensor<8xi16>) outs(%e : tensor<8xi16>) {
  ^bb0(%p: i16, %q: i16, %o: i16):
    %x = arith.extsi %p : i16 to i32
    %y = arith.extsi %q : i16 to i32
    %half = arith.constant 16384 : i32
    %bits = arith.constant 15 : i32
    %least = arith.constant -32768 : i32
    %most = arith.constant 32767 : i32
    %product = arith.muli %x, %y : i32
    %rounded = arith.addi %product, %half : i32
    %scaled = arith.shrsi %rounded, %bits : i32
    %gained = arith.minsi %scaled, %most : i32
    %sum = arith.addi %gained, %x : i32
    %raised = arith.maxsi %sum, %least : i32
    %mixed = arith.minsi %raised, %most : i32
    %sample = arith.trunci %mixed : i32 to i16
    linalg.yield %sample : i16
  } -> tensor<8xi16>
  return %r : tensor<8xi16>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i16
  %a = arith.constant dense<[-32768, -32768, 32767, 32767, -1, 1000, -12345, 0]> : tensor<8xi16>
  %b = arith.constant dense<[-32768, 32767, 32767, -32768, 16384, 16384, 23456, -7]> : tensor<8xi16>
  %r = call @kernel(%a, %b) : (tensor<8xi16>, tensor<8xi16>) -> tensor<8xi16>
  %v = vector.transfer_read %r[%c0], %pad : tensor<8xi16>, vector<8xi16>
  vector.print %v : vector<8xi16>
  return
}

// after narrow: lacks i32
// after narrow: contains veclift.mul_q15
// after narrow: contains veclift.addsi_sat
