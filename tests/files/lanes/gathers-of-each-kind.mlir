// Each way to lower a gather, with a last register that is not full. The lanes that are masked off
// point far outside their tables.
func.func @main() {
  %c0 = arith.constant 0 : index
  %mask = arith.constant dense<[true, false, true, true, true, true, true, true, true, false, true]> : vector<11xi1>
  %short = arith.constant dense<[0, 9999, 1, 2, 3, 17, 18, 19, 5, -9999, 16]> : vector<11xi32>
  %long = arith.constant dense<[0, 99999999, 1, 2, 3, 517, 1198, 1199, 5, -99999999, 16]> : vector<11xi64>
  %bytes = tensor.generate {
  ^bb0(%i: index):
    %n = arith.index_cast %i : index to i8
    tensor.yield %n : i8
  } : tensor<1200xi8>
  %halves = arith.extui %bytes : tensor<1200xi8> to tensor<1200xi16>
  %words = arith.extui %bytes : tensor<1200xi8> to tensor<1200xi32>
  %no_byte = arith.constant dense<-1> : vector<11xi8>
  %no_half = arith.constant dense<-1> : vector<11xi16>
  %no_word = arith.constant dense<-1> : vector<11xi32>

  // In registers.
  %few = tensor.extract_slice %words[100] [20] [1] : tensor<1200xi32> to tensor<20xi32>
  %a = vector.gather %few[%c0] [%short], %mask, %no_word : tensor<20xi32>, vector<11xi32>, vector<11xi1>, vector<11xi32> into vector<11xi32>
  vector.print %a : vector<11xi32>
  %few_bytes = tensor.extract_slice %bytes[100] [20] [1] : tensor<1200xi8> to tensor<20xi8>
  %b = vector.gather %few_bytes[%c0] [%short], %mask, %no_byte : tensor<20xi8>, vector<11xi32>, vector<11xi1>, vector<11xi8> into vector<11xi8>
  vector.print %b : vector<11xi8>

  // Out of whole words.
  %c = vector.gather %bytes[%c0] [%long], %mask, %no_byte : tensor<1200xi8>, vector<11xi64>, vector<11xi1>, vector<11xi8> into vector<11xi8>
  vector.print %c : vector<11xi8>
  %d = vector.gather %halves[%c0] [%long], %mask, %no_half : tensor<1200xi16>, vector<11xi64>, vector<11xi1>, vector<11xi16> into vector<11xi16>
  vector.print %d : vector<11xi16>

  // With offsets that stay 64 bits wide, since they count from within the table.
  %c1 = arith.constant 1 : index
  %one = arith.constant dense<1> : vector<11xi64>
  %less = arith.subi %long, %one : vector<11xi64>
  %e = vector.gather %words[%c1] [%less], %mask, %no_word : tensor<1200xi32>, vector<11xi64>, vector<11xi1>, vector<11xi32> into vector<11xi32>
  vector.print %e : vector<11xi32>
  return
}
