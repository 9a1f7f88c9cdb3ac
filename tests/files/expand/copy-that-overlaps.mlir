// A copy acts as if its source were read first. One that cannot overlap needs no buffer.
// after expand: lacks memref.alloc
memref.global "private" @numbers : memref<9xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8, 9]>

!window = memref<?xi32, strided<[1], offset: ?>>
!turned = memref<3x3xi32, strided<[1, 3]>>

func.func @kernel(%all: memref<9xi32>) {
  %low = memref.subview %all[0] [4] [1] : memref<9xi32> to memref<4xi32, strided<[1]>>
  %high = memref.subview %all[4] [4] [1] : memref<9xi32> to memref<4xi32, strided<[1], offset: 4>>
  memref.copy %low, %high : memref<4xi32, strided<[1]>> to memref<4xi32, strided<[1], offset: 4>>
  return
}

func.func @move(%all: memref<9xi32>, %from: index, %to: index, %count: index) {
  %source = memref.subview %all[%from] [%count] [1] : memref<9xi32> to !window
  %dest = memref.subview %all[%to] [%count] [1] : memref<9xi32> to !window
  memref.copy %source, %dest : !window to !window
  func.call @show(%all) : (memref<9xi32>) -> ()
  return
}

func.func @show(%all: memref<9xi32>) {
  %c0 = arith.constant 0 : index
  %0 = vector.load %all[%c0] : memref<9xi32>, vector<9xi32>
  vector.print %0 : vector<9xi32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  %all = memref.get_global @numbers : memref<9xi32>

  %square = memref.expand_shape %all [[0, 1]] output_shape [3, 3] : memref<9xi32> into memref<3x3xi32>
  %turned = memref.transpose %square (i, j) -> (j, i) : memref<3x3xi32> to !turned
  memref.copy %turned, %square : !turned to memref<3x3xi32>
  func.call @show(%all) : (memref<9xi32>) -> ()

  // Forwards by 1 and by 2 with overlap, and by 3 without.
  %c4 = arith.constant 4 : index
  scf.for %to = %c1 to %c4 step %c1 {
    func.call @move(%all, %c0, %to, %c3) : (memref<9xi32>, index, index, index) -> ()
  }
  func.call @move(%all, %c3, %c1, %c6) : (memref<9xi32>, index, index, index) -> ()
  func.call @kernel(%all) : (memref<9xi32>) -> ()
  func.call @show(%all) : (memref<9xi32>) -> ()
  return
}
