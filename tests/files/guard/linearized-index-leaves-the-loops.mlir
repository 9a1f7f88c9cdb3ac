// The row length is known only at run time, and so is the divisor. Neither changes in the loops.
func.func @kernel(%flat: memref<?xi32>, %rows: index, %columns: index, %divisor: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %rows step %c1 {
    scf.for %j = %c0 to %columns step %c1 {
      %start = arith.muli %i, %columns : index
      %at = arith.addi %start, %j : index
      %x = memref.load %flat[%at] : memref<?xi32>
      %y = arith.divui %x, %divisor : i32
      memref.store %y, %flat[%at] : memref<?xi32>
    }
  }
  return
}
// after guard: loops hold no veclift.check
