// Lanes are broadcast and widened from memory only while it still holds them.
memref.global "private" @cells : memref<4xi8> = dense<[1, -2, 3, -4]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zeros = arith.constant dense<0> : vector<4xi8>
  %cells = memref.get_global @cells : memref<4xi8>
  %before = vector.load %cells[%c0] : memref<4xi8>, vector<4xi8>
  scf.for %i = %c0 to %c2 step %c1 {
    %index = arith.index_cast %i : index to i8
    %steps = vector.broadcast %index : i8 to vector<4xi8>
    %products = vector.outerproduct %before, %steps : vector<4xi8>, vector<4xi8>
    vector.print %products : vector<4x4xi8>
    vector.store %zeros, %cells[%c0] : memref<4xi8>, vector<4xi8>
  }
  %after = vector.load %cells[%c0] : memref<4xi8>, vector<4xi8>
  %ones = arith.constant dense<1> : vector<4xi8>
  vector.store %ones, %cells[%c0] : memref<4xi8>, vector<4xi8>
  %wide = arith.extsi %after : vector<4xi8> to vector<4xi32>
  vector.print %wide : vector<4xi32>
  return
}
