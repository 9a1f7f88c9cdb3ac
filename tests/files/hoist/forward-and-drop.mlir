// The read takes the written vector past a write elsewhere, and the first write is then dead.
func.func @kernel(%m: memref<2x3xi32>, %v: vector<3xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0 : i32
  %twice = arith.addi %v, %v : vector<3xi32>
  vector.transfer_write %v, %m[%c0, %c0] : vector<3xi32>, memref<2x3xi32>
  vector.transfer_write %twice, %m[%c1, %c0] : vector<3xi32>, memref<2x3xi32>
  %back = vector.transfer_read %m[%c0, %c0], %pad : memref<2x3xi32>, vector<3xi32>
  %square = arith.muli %back, %back : vector<3xi32>
  vector.transfer_write %square, %m[%c0, %c0] : vector<3xi32>, memref<2x3xi32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %m = memref.alloc() : memref<2x3xi32>
  %m_init = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  vector.transfer_write %m_init, %m[%c0, %c0] : vector<2x3xi32>, memref<2x3xi32>
  %v = arith.constant dense<[7, 8, 9]> : vector<3xi32>
  call @kernel(%m, %v) : (memref<2x3xi32>, vector<3xi32>) -> ()
  %m_now = vector.transfer_read %m[%c0, %c0], %pad : memref<2x3xi32>, vector<2x3xi32>
  vector.print %m_now : vector<2x3xi32>
  return
}

// after forward: lacks vector.transfer_read
// after forward: lacks vector.transfer_write %arg1
