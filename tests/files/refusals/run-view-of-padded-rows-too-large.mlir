func.func @main() {
  %c0 = arith.constant 0 : index
  %bytes = memref.alloca() : memref<6xi8>
  %triples = memref.view %bytes[%c0][] : memref<6xi8> to memref<2xvector<3xi8>> // <- error: a view of 7 bytes
  %0 = memref.load %triples[%c0] : memref<2xvector<3xi8>>
  vector.print %0 : vector<3xi8>
  return
}
