// The tiles at p and at p + 3 touch, and the even and the odd elements interleave. None overlap.
!strided = memref<3xi32, strided<[2], offset: ?>>

func.func @kernel(%m: memref<16xi32>, %p: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 0 : i32
  %evens = memref.subview %m[%p] [3] [2] : memref<16xi32> to !strided
  %next = arith.addi %p, %c1 : index
  %odds = memref.subview %m[%next] [3] [2] : memref<16xi32> to !strided
  scf.for %i = %c0 to %n step %c1 {
    %q = arith.addi %p, %c3 : index
    %a = vector.transfer_read %m[%p], %pad : memref<16xi32>, vector<3xi32>
    %b = vector.transfer_read %m[%q], %pad : memref<16xi32>, vector<3xi32>
    %sum = arith.addi %a, %b : vector<3xi32>
    vector.transfer_write %b, %m[%p] : vector<3xi32>, memref<16xi32>
    vector.transfer_write %sum, %m[%q] : vector<3xi32>, memref<16xi32>
  }
  scf.for %i = %c0 to %n step %c1 {
    %a = vector.transfer_read %evens[%c0], %pad : !strided, vector<3xi32>
    %b = vector.transfer_read %odds[%c0], %pad : !strided, vector<3xi32>
    %sum = arith.addi %a, %b : vector<3xi32>
    vector.transfer_write %b, %evens[%c0] : vector<3xi32>, !strided
    vector.transfer_write %sum, %odds[%c0] : vector<3xi32>, !strided
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 0 : i32
  %m = memref.alloc() : memref<16xi32>
  %m_init = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]> : vector<16xi32>
  vector.transfer_write %m_init, %m[%c0] : vector<16xi32>, memref<16xi32>
  call @kernel(%m, %c2, %c3) : (memref<16xi32>, index, index) -> ()
  %m_now = vector.transfer_read %m[%c0], %pad : memref<16xi32>, vector<16xi32>
  vector.print %m_now : vector<16xi32>
  return
}

// after hoist: loops hold no vector.transfer_write
