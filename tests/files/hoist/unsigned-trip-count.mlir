// The bounds compare as unsigned, so this loop runs although its signed range is empty.
func.func @kernel(%m: memref<1xi32>, %from: i8, %to: i8) {
  %c0 = arith.constant 0 : index
  %step = arith.constant 50 : i8
  %seven = arith.constant 7 : i32
  scf.for unsigned %i = %from to %to step %step : i8 {
    memref.store %seven, %m[%c0] : memref<1xi32>
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %m = memref.alloc() : memref<1xi32>
  %m_init = arith.constant dense<[1]> : vector<1xi32>
  vector.transfer_write %m_init, %m[%c0] : vector<1xi32>, memref<1xi32>
  %n = memref.alloc() : memref<1xi32>
  %n_init = arith.constant dense<[1]> : vector<1xi32>
  vector.transfer_write %n_init, %n[%c0] : vector<1xi32>, memref<1xi32>
  %low = arith.constant 100 : i8
  %high = arith.constant 200 : i8
  call @kernel(%m, %low, %high) : (memref<1xi32>, i8, i8) -> ()
  call @kernel(%n, %high, %low) : (memref<1xi32>, i8, i8) -> ()
  %m_now = vector.transfer_read %m[%c0], %pad : memref<1xi32>, vector<1xi32>
  vector.print %m_now : vector<1xi32>
  %n_now = vector.transfer_read %n[%c0], %pad : memref<1xi32>, vector<1xi32>
  vector.print %n_now : vector<1xi32>
  return
}

// after hoist: loops hold no memref.store
