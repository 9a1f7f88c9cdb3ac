// The second index is 2^64 past the first, which is the same index.
func.func @kernel(%m: memref<4xi32>, %p: index, %four: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %quarter = arith.constant 4611686018427387904 : index
  %at_least = arith.maxsi %four, %c1 : index
  %turn = arith.muli %at_least, %quarter : index
  %q = arith.addi %p, %turn : index
  scf.for %i = %c0 to %c3 step %c1 {
    %a = memref.load %m[%p] : memref<4xi32>
    %b = memref.load %m[%q] : memref<4xi32>
    %sum = arith.addi %a, %b : i32
    memref.store %sum, %m[%p] : memref<4xi32>
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %pad = arith.constant 0 : i32
  %m = memref.alloc() : memref<4xi32>
  %m_init = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
  vector.transfer_write %m_init, %m[%c0] : vector<4xi32>, memref<4xi32>
  call @kernel(%m, %c2, %c4) : (memref<4xi32>, index, index) -> ()
  %m_now = vector.transfer_read %m[%c0], %pad : memref<4xi32>, vector<4xi32>
  vector.print %m_now : vector<4xi32>
  return
}

// after hoist: contains memref.store
