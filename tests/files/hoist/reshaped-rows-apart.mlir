// Two rows of a dynamic buffer are disjoint, however each is reshaped.
!row = memref<4xi32, strided<[1], offset: ?>>
!square = memref<2x2xi32, strided<[2, 1], offset: ?>>

func.func @kernel(%m: memref<?x4xi32>, %p: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %pad = arith.constant 0 : i32
  %q = arith.addi %p, %c1 : index
  %first = memref.subview %m[%p, 0] [1, 4] [1, 1] : memref<?x4xi32> to !row
  %second = memref.subview %m[%q, 0] [1, 4] [1, 1] : memref<?x4xi32> to !row
  %square = memref.expand_shape %first [[0, 1]] output_shape [2, 2] : !row into !square
  scf.for %i = %c0 to %c4 step %c1 {
    %a = vector.transfer_read %square[%c0, %c0], %pad : !square, vector<2x2xi32>
    %x = memref.load %second[%i] : !row
    %xs = vector.broadcast %x : i32 to vector<2x2xi32>
    %sum = arith.addi %a, %xs : vector<2x2xi32>
    vector.transfer_write %sum, %square[%c0, %c0] : vector<2x2xi32>, !square
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0 : i32
  %m = memref.alloc() : memref<3x4xi32>
  %m_init = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]]> : vector<3x4xi32>
  vector.transfer_write %m_init, %m[%c0, %c0] : vector<3x4xi32>, memref<3x4xi32>
  %any = memref.cast %m : memref<3x4xi32> to memref<?x4xi32>
  call @kernel(%any, %c1) : (memref<?x4xi32>, index) -> ()
  %m_now = vector.transfer_read %m[%c0, %c0], %pad : memref<3x4xi32>, vector<3x4xi32>
  vector.print %m_now : vector<3x4xi32>
  return
}

// after hoist: loops hold no vector.transfer_write
