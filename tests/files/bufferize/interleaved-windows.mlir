// The halves of each row interleave in memory, but share no element, so nothing is tested at run time.
// after autoschedule: lacks scf.if
// after autoschedule: contains vector.transfer_write
func.func @kernel(%rows: memref<4x32xf32>) {
  %left = memref.subview %rows[0, 0] [4, 16] [1, 1] : memref<4x32xf32> to memref<4x16xf32, strided<[32, 1]>>
  %right = memref.subview %rows[0, 16] [4, 16] [1, 1] : memref<4x32xf32> to memref<4x16xf32, strided<[32, 1], offset: 16>>
  linalg.square ins(%left : memref<4x16xf32, strided<[32, 1]>>) outs(%right : memref<4x16xf32, strided<[32, 1], offset: 16>>)
  return
}
