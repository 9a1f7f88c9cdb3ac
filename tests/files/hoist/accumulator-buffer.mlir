// A private buffer that is always accessed whole becomes carried values, with no test of the trip
// count. The outer loop does not carry it, since each of its steps starts afresh.
func.func @kernel(%m: memref<3x4xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 0 : i32
  %acc = memref.alloca() : memref<4xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    %row = vector.transfer_read %m[%i, %c0], %pad : memref<3x4xi32>, vector<4xi32>
    vector.transfer_write %row, %acc[%c0] : vector<4xi32>, memref<4xi32>
    scf.for %j = %c0 to %n step %c1 {
      scf.for %k = %j to %i step %c1 {
        %a = vector.transfer_read %acc[%c0], %pad : memref<4xi32>, vector<4xi32>
        %b = arith.addi %a, %row : vector<4xi32>
        vector.transfer_write %b, %acc[%c0] : vector<4xi32>, memref<4xi32>
        %c = vector.transfer_read %acc[%c0], %pad : memref<4xi32>, vector<4xi32>
        %d = arith.addi %c, %c : vector<4xi32>
        vector.transfer_write %d, %acc[%c0] : vector<4xi32>, memref<4xi32>
      }
    }
    %sum = vector.transfer_read %acc[%c0], %pad : memref<4xi32>, vector<4xi32>
    vector.transfer_write %sum, %m[%i, %c0] : vector<4xi32>, memref<3x4xi32>
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant 0 : i32
  %m = memref.alloc() : memref<3x4xi32>
  %m_init = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]]> : vector<3x4xi32>
  vector.transfer_write %m_init, %m[%c0, %c0] : vector<3x4xi32>, memref<3x4xi32>
  call @kernel(%m, %c2) : (memref<3x4xi32>, index) -> ()
  call @kernel(%m, %c0) : (memref<3x4xi32>, index) -> ()
  %m_now = vector.transfer_read %m[%c0, %c0], %pad : memref<3x4xi32>, vector<3x4xi32>
  vector.print %m_now : vector<3x4xi32>
  return
}

// after hoist: lacks memref.alloca
// after hoist: lacks scf.if
// after hoist: contains to %c3 step %c1 {
