// With no trips the kernel writes nothing, so it may be given a constant.
memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]>

func.func @kernel(%m: memref<2xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0 : i32
  scf.for %i = %c0 to %n step %c1 {
    %a = vector.transfer_read %m[%c0], %pad : memref<2xi32>, vector<2xi32>
    %b = arith.addi %a, %a : vector<2xi32>
    vector.transfer_write %b, %m[%c0] : vector<2xi32>, memref<2xi32>
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %m = memref.get_global @table : memref<2xi32>
  call @kernel(%m, %c0) : (memref<2xi32>, index) -> ()
  %m_now = vector.transfer_read %m[%c0], %pad : memref<2xi32>, vector<2xi32>
  vector.print %m_now : vector<2xi32>
  return
}

// after hoist: loops hold no vector.transfer_write
