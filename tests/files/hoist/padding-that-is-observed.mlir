// Lanes that a transfer skips are seen by another write, by a division, after an inner loop, and
// through a transposed mask. Each must hold the padding again in every iteration.
#transposed = affine_map<(i, j) -> (j, i)>

func.func @kernel(%m: memref<2x3xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant 0 : i32
  %log = memref.alloca() : memref<2x3xi32>
  %one = arith.constant 1 : i32
  %ones = arith.constant dense<1> : vector<3xi32>
  scf.for %i = %c0 to %n step %c1 {
    %a = vector.transfer_read %m[%c0, %c1], %one : memref<2x3xi32>, vector<3xi32>
    %b = arith.addi %a, %a : vector<3xi32>
    vector.transfer_write %b, %m[%c0, %c1] : vector<3xi32>, memref<2x3xi32>
    vector.transfer_write %b, %log[%i, %c0] : vector<3xi32>, memref<2x3xi32>
  }
  %logged = vector.transfer_read %log[%c0, %c0], %pad : memref<2x3xi32>, vector<2x3xi32>
  vector.print %logged : vector<2x3xi32>
  scf.for %i = %c0 to %n step %c1 {
    %a = vector.transfer_read %m[%c1, %c1], %one : memref<2x3xi32>, vector<3xi32>
    %rest = arith.remsi %ones, %a : vector<3xi32>
    %b = arith.muli %a, %rest : vector<3xi32>
    vector.transfer_write %b, %m[%c1, %c1] : vector<3xi32>, memref<2x3xi32>
  }
  scf.for %i = %c0 to %n step %c1 {
    %a = vector.transfer_read %m[%c0, %c1], %one : memref<2x3xi32>, vector<3xi32>
    %b = scf.for %j = %c0 to %n step %c1 iter_args(%v = %a) -> vector<3xi32> {
      %twice = arith.addi %v, %v : vector<3xi32>
      scf.yield %twice : vector<3xi32>
    }
    %turned = vector.shuffle %b, %b [2, 0, 1] : vector<3xi32>, vector<3xi32>
    vector.transfer_write %turned, %m[%c0, %c1] : vector<3xi32>, memref<2x3xi32>
  }
  %row = vector.create_mask %c1, %c2 : vector<2x2xi1>
  scf.for %i = %c0 to %n step %c1 {
    %a = vector.transfer_read %m[%c0, %c0], %one, %row
        {permutation_map = #transposed} : memref<2x3xi32>, vector<2x2xi32>
    vector.print %a : vector<2x2xi32>
    %b = arith.addi %a, %a : vector<2x2xi32>
    vector.transfer_write %b, %m[%c0, %c0], %row
        {permutation_map = #transposed} : vector<2x2xi32>, memref<2x3xi32>
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant 0 : i32
  %m = memref.alloc() : memref<2x3xi32>
  %m_init = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  vector.transfer_write %m_init, %m[%c0, %c0] : vector<2x3xi32>, memref<2x3xi32>
  call @kernel(%m, %c2) : (memref<2x3xi32>, index) -> ()
  %m_now = vector.transfer_read %m[%c0, %c0], %pad : memref<2x3xi32>, vector<2x3xi32>
  vector.print %m_now : vector<2x3xi32>
  return
}

// after hoist: loops hold no vector.transfer_read
