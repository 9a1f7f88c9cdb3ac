// The buffer goes, and the loop that computed its size is still there to be hoisted from.
func.func @kernel(%n: index) {
  %c1 = arith.constant 1 : index
  %size = scf.for %i = %c1 to %n step %c1 iter_args(%sum = %c1) -> index {
    %next = arith.addi %sum, %i : index
    scf.yield %next : index
  }
  %unused = memref.alloc(%size) : memref<?xf32>
  return
}

func.func @main() -> index {
  %c5 = arith.constant 5 : index
  call @kernel(%c5) : (index) -> ()
  return %c5 : index
}
// after hoist: lacks memref.alloc
