// Whatever the middle stride is, a stride of 8 leaves gaps after 2x2 elements. Only the inner two
// loops can be collapsed, and only after a test.
!view = memref<2x2x2xi32, strided<[8, ?, 1]>>
func.func @kernel(%view: !view) {
  %one = arith.constant 1 : i32
  linalg.fill ins(%one : i32) outs(%view : !view)
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %zeros = arith.constant dense<0> : vector<16xi32>
  %all = memref.alloc() : memref<16xi32>
  vector.store %zeros, %all[%c0] : memref<16xi32>, vector<16xi32>
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c1 = arith.constant 1 : index
  scf.for %stride = %c2 to %c4 step %c1 {
    %view = memref.reinterpret_cast %all to offset: [0], sizes: [2, 2, 2], strides: [8, %stride, 1]
      : memref<16xi32> to !view
    func.call @kernel(%view) : (!view) -> ()
    %seen = vector.load %all[%c0] : memref<16xi32>, vector<16xi32>
    vector.print %seen : vector<16xi32>
  }
  return
}

// after collapse: contains scf.if
