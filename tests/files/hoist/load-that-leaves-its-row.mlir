// A vector.load may run on into the next row, where the accumulator is.
func.func @kernel(%m: memref<2x4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %a = vector.load %m[%c1, %c0] : memref<2x4xi32>, vector<3xi32>
    %b = vector.load %m[%c0, %c3] : memref<2x4xi32>, vector<3xi32>
    %sum = arith.addi %a, %b : vector<3xi32>
    vector.store %sum, %m[%c1, %c0] : memref<2x4xi32>, vector<3xi32>
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %m = memref.alloc() : memref<2x4xi32>
  %m_init = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8]]> : vector<2x4xi32>
  vector.transfer_write %m_init, %m[%c0, %c0] : vector<2x4xi32>, memref<2x4xi32>
  call @kernel(%m) : (memref<2x4xi32>) -> ()
  %m_now = vector.transfer_read %m[%c0, %c0], %pad : memref<2x4xi32>, vector<2x4xi32>
  vector.print %m_now : vector<2x4xi32>
  return
}

// after hoist: lacks iter_args
