// A write or a read lies in between, or the masks differ, or an earlier version is still needed.
func.func @kernel(%m: memref<3xi32>, %t: tensor<4xi32>, %v: vector<3xi32>, %w: vector<3xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant 0 : i32
  %two = vector.constant_mask [2] : vector<3xi1>
  %first = vector.transfer_write %v, %t[%c0] : vector<3xi32>, tensor<4xi32>
  %shifted = vector.transfer_write %w, %first[%c1] : vector<3xi32>, tensor<4xi32>
  %mixed = vector.transfer_read %shifted[%c0], %pad : tensor<4xi32>, vector<3xi32>
  vector.print %mixed : vector<3xi32>
  %covered = vector.transfer_write %v, %shifted[%c0] : vector<3xi32>, tensor<4xi32>
  %beside = vector.transfer_read %shifted[%c1], %pad, %two : tensor<4xi32>, vector<3xi32>
  vector.print %beside : vector<3xi32>
  %old = tensor.extract %shifted[%c0] : tensor<4xi32>
  vector.print %old : i32

  vector.transfer_write %v, %m[%c0] : vector<3xi32>, memref<3xi32>
  %seen = memref.load %m[%c1] : memref<3xi32>
  vector.print %seen : i32
  vector.transfer_write %w, %m[%c0] : vector<3xi32>, memref<3xi32>
  vector.transfer_write %v, %m[%c0], %two : vector<3xi32>, memref<3xi32>
  %partly = vector.transfer_read %m[%c0], %pad : memref<3xi32>, vector<3xi32>
  vector.print %partly : vector<3xi32>
  vector.transfer_write %w, %m[%c0] : vector<3xi32>, memref<3xi32>
  memref.store %seen, %m[%c2] : memref<3xi32>
  %changed = vector.transfer_read %m[%c0], %pad : memref<3xi32>, vector<3xi32>
  vector.print %changed : vector<3xi32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %m = memref.alloc() : memref<3xi32>
  %m_init = arith.constant dense<[1, 2, 3]> : vector<3xi32>
  vector.transfer_write %m_init, %m[%c0] : vector<3xi32>, memref<3xi32>
  %t = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %v = arith.constant dense<[10, 20, 30]> : vector<3xi32>
  %w = arith.constant dense<[400, 500, 600]> : vector<3xi32>
  call @kernel(%m, %t, %v, %w) : (memref<3xi32>, tensor<4xi32>, vector<3xi32>, vector<3xi32>) -> ()
  return
}

// after forward: contains vector.transfer_read
