// Tiles, tails, strided windows and constant divisors of static shapes are all proved in bounds.
func.func @kernel(%image: memref<37x21xi32>, %taps: memref<3xi32>, %out: memref<37x10xi32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c37 = arith.constant 37 : index
  %three = arith.constant 3 : i32
  scf.for %i = %c0 to %c37 step %c8 {
    %rows = affine.min affine_map<(i) -> (8, 37 - i)>(%i)
    %from = memref.subview %image[%i, 0] [%rows, 21] [1, 1] : memref<37x21xi32> to memref<?x21xi32, strided<[21, 1], offset: ?>>
    %to = memref.subview %out[%i, 0] [%rows, 10] [1, 1] : memref<37x10xi32> to memref<?x10xi32, strided<[10, 1], offset: ?>>
    linalg.generic {indexing_maps = [affine_map<(r, c, k) -> (r, c * 2 + k)>, affine_map<(r, c, k) -> (k)>, affine_map<(r, c, k) -> (r, c)>],
                    iterator_types = ["parallel", "parallel", "reduction"]}
        ins(%from, %taps : memref<?x21xi32, strided<[21, 1], offset: ?>>, memref<3xi32>)
        outs(%to : memref<?x10xi32, strided<[10, 1], offset: ?>>) {
    ^bb0(%x: i32, %tap: i32, %sum: i32):
      %product = arith.muli %x, %tap : i32
      %third = arith.divsi %product, %three : i32
      %more = arith.addi %sum, %third : i32
      linalg.yield %more : i32
    }
  }
  return
}
// after guard: lacks veclift.check
