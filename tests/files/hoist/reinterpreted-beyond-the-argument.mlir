// The arguments lie apart, but a reinterpreted view of one reaches the other. No test of the
// arguments can allow this hoist.
func.func @kernel(%acc: memref<2xi32, strided<[1], offset: 2>>, %x: memref<2xi32, strided<[1]>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %wide = memref.reinterpret_cast %x to offset: [0], sizes: [4], strides: [1]
      : memref<2xi32, strided<[1]>> to memref<4xi32>
  scf.for %i = %c0 to %c4 step %c1 {
    %a = memref.load %acc[%c0] : memref<2xi32, strided<[1], offset: 2>>
    %b = memref.load %wide[%i] : memref<4xi32>
    %sum = arith.addi %a, %b : i32
    memref.store %sum, %acc[%c0] : memref<2xi32, strided<[1], offset: 2>>
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %m = memref.alloc() : memref<4xi32>
  %m_init = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
  vector.transfer_write %m_init, %m[%c0] : vector<4xi32>, memref<4xi32>
  %x = memref.subview %m[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
  %acc = memref.subview %m[2] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  call @kernel(%acc, %x) : (memref<2xi32, strided<[1], offset: 2>>, memref<2xi32, strided<[1]>>) -> ()
  %m_now = vector.transfer_read %m[%c0], %pad : memref<4xi32>, vector<4xi32>
  vector.print %m_now : vector<4xi32>
  return
}

// after hoist: lacks scf.if
