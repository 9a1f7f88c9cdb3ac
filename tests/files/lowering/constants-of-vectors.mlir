// Constants whose elements are packed or padded vectors, and transfers that run past their end.
memref.global "private" constant @triples : memref<2xvector<3xi16>> = dense<[[1, 2, 3], [4, 5, 6]]>
memref.global "private" @nibbles : memref<2xvector<2x3xi4>> =
  dense<[[[1, 2, 3], [4, 5, 6]], [[7, -8, -7], [-6, -5, -4]]]>
memref.global "private" @threes : memref<3xvector<5xi4>> = dense<3>

func.func @main() {
  %c1 = arith.constant 1 : index
  %triples = memref.get_global @triples : memref<2xvector<3xi16>>
  %0 = memref.load %triples[%c1] : memref<2xvector<3xi16>>
  vector.print %0 : vector<3xi16>

  %threes = memref.get_global @threes : memref<3xvector<5xi4>>
  %1 = memref.load %threes[%c1] : memref<3xvector<5xi4>>
  %2 = arith.extsi %1 : vector<5xi4> to vector<5xi8>
  vector.print %2 : vector<5xi8>

  %nibbles = memref.get_global @nibbles : memref<2xvector<2x3xi4>>
  %pad = arith.constant dense<[[0, 1, 0], [1, 0, 1]]> : vector<2x3xi4>
  %3 = vector.transfer_read %nibbles[%c1], %pad : memref<2xvector<2x3xi4>>, vector<2x2x3xi4>
  %4 = arith.extsi %3 : vector<2x2x3xi4> to vector<2x2x3xi8>
  vector.print %4 : vector<2x2x3xi8>

  %5 = arith.addi %3, %3 : vector<2x2x3xi4>
  vector.transfer_write %5, %nibbles[%c1] : vector<2x2x3xi4>, memref<2xvector<2x3xi4>>
  %6 = memref.load %nibbles[%c1] : memref<2xvector<2x3xi4>>
  %7 = arith.extsi %6 : vector<2x3xi4> to vector<2x3xi8>
  vector.print %7 : vector<2x3xi8>
  return
}
