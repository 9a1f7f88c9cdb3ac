// An invariant condition goes around its loop only if the loop does nothing else. Here one loop
// prints, and the other counts.
func.func @kernel(%m: memref<1xindex>, %flag: i1) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c0 to %c2 step %c1 {
    scf.if %flag {
      memref.store %i, %m[%c0] : memref<1xindex>
    }
    vector.print %i : index
  }
  %count = scf.for %i = %c0 to %c2 step %c1 iter_args(%so_far = %c0) -> index {
    scf.if %flag {
      memref.store %i, %m[%c0] : memref<1xindex>
    }
    %next = arith.addi %so_far, %c1 : index
    scf.yield %next : index
  }
  return %count : index
}

func.func @main() {
  %m = memref.alloca() : memref<1xindex>
  %false = arith.constant false
  %count = call @kernel(%m, %false) : (memref<1xindex>, i1) -> index
  vector.print %count : index
  return
}

// after hoist: contains memref.store
