// The stride of a dimension of size 1 is free, but a load that starts in the next row must not use it.
func.func private @kernel(%m: memref<8xi32>, %rows: index, %n: index, %stride: index)
    -> memref<?x?xi32> attributes {no_inline} {
  %r = memref.reinterpret_cast %m to offset: [0], sizes: [%rows, %n], strides: [%stride, 1]
      : memref<8xi32> to memref<?x?xi32>
  return %r : memref<?x?xi32>
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %far = arith.constant 100000000000 : index
  %m = memref.alloc() : memref<8xi32>
  %r = call @kernel(%m, %c1, %c8, %far) : (memref<8xi32>, index, index, index) -> memref<?x?xi32>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %r
      : memref<?x?xi32> -> memref<i32>, index, index, index, index, index
  vector.print %strides#0 : index
  return
}
