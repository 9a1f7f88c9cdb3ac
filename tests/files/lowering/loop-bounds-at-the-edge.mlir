// Bounds at the end of their type, and narrow indices that are compared with and without sign.
memref.global "private" @edge : memref<2xi64> = dense<[3, -9223372036854775808]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %two = arith.constant 2 : i64
  %edge = memref.get_global @edge : memref<2xi64>
  %three = memref.load %edge[%c0] : memref<2xi64>
  %min = memref.load %edge[%c1] : memref<2xi64>

  %by_three = scf.for %i = %zero to %three step %two iter_args(%n = %zero) -> i64 : i64 {
    %next = arith.addi %n, %one : i64
    scf.yield %next : i64
  }
  vector.print %by_three : i64

  %just_above = arith.addi %min, %one : i64
  scf.for %i = %min to %just_above step %three : i64 {
    vector.print %i : i64
  }

  %low = arith.constant 100 : i8
  %high = arith.constant 107 : i8
  %beyond = arith.constant -90 : i8
  %four = arith.constant 4 : i8
  %sixty = arith.constant 60 : i8
  scf.for %i = %low to %high step %four : i8 {
    vector.print %i : i8
  }
  scf.for unsigned %i = %low to %beyond step %sixty : i8 {
    vector.print %i : i8
  }
  return
}
