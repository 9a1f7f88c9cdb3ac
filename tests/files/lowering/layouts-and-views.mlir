// New buffers with strides, vectors as elements, and typed views of bytes.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %pad = arith.constant -1 : i32
  %tile = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>

  %columns = memref.alloc() : memref<2x3xi32, strided<[1, 5], offset: 7>>
  vector.transfer_write %tile, %columns[%c0, %c0] : vector<2x3xi32>, memref<2x3xi32, strided<[1, 5], offset: 7>>
  %flat = memref.reinterpret_cast %columns to offset: [12], sizes: [2], strides: [1]
      : memref<2x3xi32, strided<[1, 5], offset: 7>> to memref<2xi32, strided<[1], offset: 12>>
  %column = vector.load %flat[%c0] : memref<2xi32, strided<[1], offset: 12>>, vector<2xi32>
  vector.print %column : vector<2xi32>

  %rows = memref.alloca() : memref<2xvector<3xi32>>
  vector.transfer_write %tile, %rows[%c0] : vector<2x3xi32>, memref<2xvector<3xi32>>
  %row_pad = arith.constant dense<[7, 8, 9]> : vector<3xi32>
  %shifted = vector.transfer_read %rows[%c1], %row_pad : memref<2xvector<3xi32>>, vector<2x3xi32>
  vector.print %shifted : vector<2x3xi32>

  %bytes = memref.alloc() : memref<32xi8>
  %words = memref.view %bytes[%c8][] : memref<32xi8> to memref<2x3xi32>
  vector.transfer_write %tile, %words[%c0, %c0] : vector<2x3xi32>, memref<2x3xi32>
  %first = vector.load %bytes[%c8] : memref<32xi8>, vector<5xi8>
  vector.print %first : vector<5xi8>
  return
}
