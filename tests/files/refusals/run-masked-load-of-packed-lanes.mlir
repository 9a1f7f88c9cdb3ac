memref.global "private" @bytes : memref<4xi8> = dense<[0x21, 0x43, 0x65, 0x07]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %bytes = memref.get_global @bytes : memref<4xi8>
  %nibbles = memref.view %bytes[%c0][] : memref<4xi8> to memref<4xi4>
  %mask = vector.constant_mask [3] : vector<4xi1>
  %zeros = arith.constant dense<0> : vector<4xi4>
  %0 = vector.maskedload %nibbles[%c0], %mask, %zeros : memref<4xi4>, vector<4xi1>, vector<4xi4> into vector<4xi4> // <- error: whose lanes are packed
  vector.print %0 : vector<4xi4>
  return
}
