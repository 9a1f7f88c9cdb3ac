// Parallel loops with and without reductions, and an atomic update of one element by all.
func.func @kernel(%m: memref<2x3xi32>, %total: memref<1xi32>) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c5000 = arith.constant 5000 : index
  %one = arith.constant 1 : i32
  affine.parallel (%i, %j) = (0, 0) to (2, 3) {
    %x = affine.load %m[%i, %j] : memref<2x3xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %m[%i, %j] : memref<2x3xi32>
  }
  %product = scf.parallel (%i, %j) = (%c0, %c0) to (%c2, %c3) step (%c1, %c2) init (%one) -> i32 {
    %x = memref.load %m[%i, %j] : memref<2x3xi32>
    scf.reduce(%x : i32) {
    ^bb0(%a: i32, %b: i32):
      %both = arith.muli %a, %b : i32
      scf.reduce.return %both : i32
    }
  }
  %sum = affine.parallel (%at) = (0) to (5) reduce ("addi") -> i32 {
    %i, %j = affine.delinearize_index %at into (2, 3) : index, index
    %x = memref.load %m[%i, %j] : memref<2x3xi32>
    affine.yield %x : i32
  }
  scf.parallel (%i) = (%c0) to (%c5000) step (%c1) {
    %old = memref.atomic_rmw addi %one, %total[%c0] : (i32, memref<1xi32>) -> i32
  }
  return %product, %sum : i32, i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %m = memref.alloc() : memref<2x3xi32>
  %m_init = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  vector.transfer_write %m_init, %m[%c0, %c0] : vector<2x3xi32>, memref<2x3xi32>
  %total = memref.alloc() : memref<1xi32>
  %total_init = arith.constant dense<[1]> : vector<1xi32>
  vector.transfer_write %total_init, %total[%c0] : vector<1xi32>, memref<1xi32>
  %product, %sum = call @kernel(%m, %total) : (memref<2x3xi32>, memref<1xi32>) -> (i32, i32)
  vector.print %product : i32
  vector.print %sum : i32
  %m_now = vector.transfer_read %m[%c0, %c0], %pad : memref<2x3xi32>, vector<2x3xi32>
  vector.print %m_now : vector<2x3xi32>
  %total_now = vector.transfer_read %total[%c0], %pad : memref<1xi32>, vector<1xi32>
  vector.print %total_now : vector<1xi32>
  return
}

// after expand: lacks affine.
// after expand: lacks scf.parallel
