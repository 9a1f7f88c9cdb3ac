func.func @main() -> f32 {
  %c0 = arith.constant 0 : index
  %c6 = arith.constant 6 : index
  %size = arith.constant -1 : index
  %small = memref.alloc(%size) : memref<?xf32> // <- error
  %large = memref.realloc %small(%c6) : memref<?xf32> to memref<?xf32>
  %first = memref.load %large[%c0] : memref<?xf32>
  return %first : f32
}
