// One buffer is read only by the next iteration, and the other is written through a mask.
func.func @kernel(%v: vector<3xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant 0 : i32
  %previous = memref.alloca() : memref<3xi32>
  vector.transfer_write %v, %previous[%c0] : vector<3xi32>, memref<3xi32>
  scf.for %i = %c0 to %c2 step %c1 {
    %a = vector.transfer_read %previous[%c0], %pad : memref<3xi32>, vector<3xi32>
    vector.print %a : vector<3xi32>
    %b = arith.addi %a, %v : vector<3xi32>
    vector.transfer_write %b, %previous[%c0] : vector<3xi32>, memref<3xi32>
  }
  %masked = memref.alloca() : memref<3xi32>
  %two = vector.constant_mask [2] : vector<3xi1>
  %square = arith.muli %v, %v : vector<3xi32>
  vector.transfer_write %v, %masked[%c0] : vector<3xi32>, memref<3xi32>
  vector.transfer_write %square, %masked[%c0], %two : vector<3xi32>, memref<3xi32>
  %both = vector.transfer_read %masked[%c0], %pad : memref<3xi32>, vector<3xi32>
  vector.print %both : vector<3xi32>
  return
}

func.func @main() {
  %v = arith.constant dense<[10, 20, 30]> : vector<3xi32>
  call @kernel(%v) : (vector<3xi32>) -> ()
  return
}

// after hoist: loops hold no vector.transfer
