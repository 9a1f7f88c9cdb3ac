// An index from data is checked in every step. That does not keep the pair in the loop.
func.func @kernel(%m: memref<8xi32>, %p: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 0 : i32
  %table = memref.alloc() : memref<8xi32>
  memref.copy %m, %table : memref<8xi32> to memref<8xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    %entry = memref.load %table[%i] : memref<8xi32>
    %from = arith.index_cast %entry : i32 to index
    %x = memref.load %table[%from] : memref<8xi32>
    %xs = vector.broadcast %x : i32 to vector<2xi32>
    %a = vector.transfer_read %m[%p], %pad {in_bounds = [true]} : memref<8xi32>, vector<2xi32>
    %sum = arith.addi %a, %xs : vector<2xi32>
    vector.transfer_write %sum, %m[%p] {in_bounds = [true]} : vector<2xi32>, memref<8xi32>
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %pad = arith.constant 0 : i32
  %m = memref.alloc() : memref<8xi32>
  %m_init = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8]> : vector<8xi32>
  vector.transfer_write %m_init, %m[%c0] : vector<8xi32>, memref<8xi32>
  call @kernel(%m, %c5) : (memref<8xi32>, index) -> ()
  %m_now = vector.transfer_read %m[%c0], %pad : memref<8xi32>, vector<8xi32>
  vector.print %m_now : vector<8xi32>
  return
}

// after guard,hoist: loops hold no vector.transfer_write
