// The second load of each loop reaches the private buffer: from a branch, by a carried value, from
// a call, and at the far end of a strided view.
func.func private @identity(%m: memref<4xi32>) -> memref<4xi32> {
  return %m : memref<4xi32>
}

func.func @kernel(%m: memref<4xi32>, %flag: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 0 : i32
  %own = memref.alloc() : memref<4xi32>
  memref.copy %m, %own : memref<4xi32> to memref<4xi32>
  %chosen = scf.if %flag -> memref<4xi32> {
    scf.yield %own : memref<4xi32>
  } else {
    scf.yield %m : memref<4xi32>
  }
  scf.for %i = %c0 to %c2 step %c1 {
    %a = memref.load %own[%c0] : memref<4xi32>
    %x = memref.load %chosen[%c0] : memref<4xi32>
    %sum = arith.addi %a, %x : i32
    memref.store %sum, %own[%c0] : memref<4xi32>
  }
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%carried = %m) -> memref<4xi32> {
    %a = memref.load %own[%c0] : memref<4xi32>
    %x = memref.load %carried[%c0] : memref<4xi32>
    %sum = arith.addi %a, %x : i32
    memref.store %sum, %own[%c0] : memref<4xi32>
    scf.yield %own : memref<4xi32>
  }
  %returned = call @identity(%own) : (memref<4xi32>) -> memref<4xi32>
  scf.for %i = %c0 to %c2 step %c1 {
    %a = memref.load %own[%c0] : memref<4xi32>
    %x = memref.load %returned[%c0] : memref<4xi32>
    %sum = arith.addi %a, %x : i32
    memref.store %sum, %own[%c0] : memref<4xi32>
  }
  %ends = memref.subview %own[0] [2] [3] : memref<4xi32> to memref<2xi32, strided<[3]>>
  scf.for %i = %c0 to %c2 step %c1 {
    %a = vector.transfer_read %ends[%c0], %pad : memref<2xi32, strided<[3]>>, vector<2xi32>
    %x = memref.load %own[%c3] : memref<4xi32>
    %xs = vector.broadcast %x : i32 to vector<2xi32>
    %sum = arith.addi %a, %xs : vector<2xi32>
    vector.transfer_write %sum, %ends[%c0] : vector<2xi32>, memref<2xi32, strided<[3]>>
  }
  memref.copy %own, %m : memref<4xi32> to memref<4xi32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %m = memref.alloc() : memref<4xi32>
  %m_init = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
  vector.transfer_write %m_init, %m[%c0] : vector<4xi32>, memref<4xi32>
  %true = arith.constant true
  call @kernel(%m, %true) : (memref<4xi32>, i1) -> ()
  %m_now = vector.transfer_read %m[%c0], %pad : memref<4xi32>, vector<4xi32>
  vector.print %m_now : vector<4xi32>
  return
}

// after hoist: contains memref.store
