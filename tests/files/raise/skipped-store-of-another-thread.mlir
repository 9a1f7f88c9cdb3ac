// Each task writes its own half of the array. Raised, the inner loop would also write back what it
// read from the other half, while that is being changed.
func.func @kernel() -> memref<64xi32> {
  %y = memref.alloc() : memref<64xi32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  scf.forall (%task) in (2) {
    %from = arith.muli %task, %c32 : index
    %to = arith.addi %from, %c32 : index
    %value = arith.index_cast %task : index to i32
    scf.for %i = %c0 to %c64 step %c1 {
      %after = arith.cmpi sge, %i, %from : index
      %before = arith.cmpi slt, %i, %to : index
      %own = arith.andi %after, %before : i1
      scf.if %own {
        memref.store %value, %y[%i] : memref<64xi32>
      }
    }
    // This keeps the parallel loop from being raised itself.
    %scratch = memref.alloc() : memref<i32>
    memref.dealloc %scratch : memref<i32>
  }
  return %y : memref<64xi32>
}

func.func @main() -> (i32, i32) {
  %y = call @kernel() : () -> memref<64xi32>
  %low = affine.load %y[31] : memref<64xi32>
  %high = affine.load %y[32] : memref<64xi32>
  return %low, %high : i32, i32
}

// after raise: lacks linalg.generic
