// The rows of the argument overlap, so a tile that is read back differs from the one written, and
// rows with different indices share elements. The type does not show it.
!any = memref<2x2xi32, strided<[?, 1]>>

func.func @kernel(%m: !any) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 0 : i32
  %step = arith.constant dense<[[1, 2], [30, 40]]> : vector<2x2xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    %a = memref.load %m[%c0, %c1] : !any
    %b = memref.load %m[%c1, %c0] : !any
    %sum = arith.addi %a, %b : i32
    memref.store %sum, %m[%c0, %c1] : !any
  }
  scf.for %i = %c0 to %c2 step %c1 {
    %a = vector.transfer_read %m[%c0, %c0], %pad {in_bounds = [true, true]} : !any, vector<2x2xi32>
    vector.print %a : vector<2x2xi32>
    vector.transfer_write %step, %m[%c0, %c0] {in_bounds = [true, true]} : vector<2x2xi32>, !any
  }
  vector.transfer_write %step, %m[%c0, %c0] {in_bounds = [true, true]} : vector<2x2xi32>, !any
  %again = vector.transfer_read %m[%c0, %c0], %pad {in_bounds = [true, true]} : !any, vector<2x2xi32>
  vector.print %again : vector<2x2xi32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0 : i32
  %m = memref.alloc() : memref<3xi32>
  %m_init = arith.constant dense<[1, 2, 3]> : vector<3xi32>
  vector.transfer_write %m_init, %m[%c0] : vector<3xi32>, memref<3xi32>
  %view = memref.reinterpret_cast %m to offset: [0], sizes: [2, 2], strides: [%c1, 1] : memref<3xi32> to !any
  call @kernel(%view) : (!any) -> ()
  %m_now = vector.transfer_read %m[%c0], %pad : memref<3xi32>, vector<3xi32>
  vector.print %m_now : vector<3xi32>
  return
}

// after hoist: lacks iter_args
