// Only an overlap of the arguments is in doubt, so a run-time test picks one of two loops.
// The calls overlap in one element, in none, and backwards.
!any = memref<3xi32, strided<[?], offset: ?>>

func.func @kernel(%acc: !any, %x: !any) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %a = memref.load %acc[%c2] : !any
    %b = memref.load %x[%i] : !any
    %sum = arith.addi %a, %b : i32
    memref.store %sum, %acc[%c2] : !any
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c8 = arith.constant 8 : index
  %pad = arith.constant 0 : i32
  %m = memref.alloc() : memref<9xi32>
  %m_init = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8, 9]> : vector<9xi32>
  vector.transfer_write %m_init, %m[%c0] : vector<9xi32>, memref<9xi32>
  %back = arith.constant -2 : index
  %acc = memref.reinterpret_cast %m to offset: [%c2], sizes: [3], strides: [%c1] : memref<9xi32> to !any
  %touching = memref.reinterpret_cast %m to offset: [%c4], sizes: [3], strides: [%c1] : memref<9xi32> to !any
  %apart = memref.reinterpret_cast %m to offset: [%c5], sizes: [3], strides: [%c1] : memref<9xi32> to !any
  %reversed = memref.reinterpret_cast %m to offset: [%c8], sizes: [3], strides: [%back] : memref<9xi32> to !any
  call @kernel(%acc, %touching) : (!any, !any) -> ()
  call @kernel(%touching, %acc) : (!any, !any) -> ()
  call @kernel(%acc, %apart) : (!any, !any) -> ()
  call @kernel(%acc, %reversed) : (!any, !any) -> ()
  %m_now = vector.transfer_read %m[%c0], %pad : memref<9xi32>, vector<9xi32>
  vector.print %m_now : vector<9xi32>
  return
}

// after hoist: contains veclift.may_overlap
