// A scalar accumulator leaves an affine.for. The row that is summed lies provably beside it.
func.func @kernel(%m: memref<3x4xi32>, %n: index) {
  affine.for %i = 0 to 3 {
    affine.for %j = 1 to min affine_map<()[n] -> (n, 4)>()[%n] {
      %sum = affine.load %m[%i, 0] : memref<3x4xi32>
      %x = affine.load %m[%i, %j] : memref<3x4xi32>
      %next = arith.addi %sum, %x : i32
      affine.store %next, %m[%i, 0] : memref<3x4xi32>
    }
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %pad = arith.constant 0 : i32
  %m = memref.alloc() : memref<3x4xi32>
  %m_init = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]]> : vector<3x4xi32>
  vector.transfer_write %m_init, %m[%c0, %c0] : vector<3x4xi32>, memref<3x4xi32>
  call @kernel(%m, %c9) : (memref<3x4xi32>, index) -> ()
  call @kernel(%m, %c1) : (memref<3x4xi32>, index) -> ()
  %m_now = vector.transfer_read %m[%c0, %c0], %pad : memref<3x4xi32>, vector<3x4xi32>
  vector.print %m_now : vector<3x4xi32>
  return
}

// after hoist,expand: innermost loops hold no memref.store
