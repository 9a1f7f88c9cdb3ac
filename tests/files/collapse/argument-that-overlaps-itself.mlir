// The callee's output is a buffer of its own, but all of its indices are one element.
!repeated = memref<16xi32, strided<[0]>>

func.func @kernel(%terms: memref<16xi32>, %sum: !repeated) attributes {no_inline} {
  linalg.add ins(%terms, %sum : memref<16xi32>, !repeated) outs(%sum : !repeated)
  return
}

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %terms = memref.alloc() : memref<16xi32>
  %cell = memref.alloc() : memref<1xi32>
  linalg.fill ins(%one : i32) outs(%terms : memref<16xi32>)
  memref.store %one, %cell[%c0] : memref<1xi32>
  %sum = memref.reinterpret_cast %cell to offset: [0], sizes: [16], strides: [0]
      : memref<1xi32> to !repeated
  call @kernel(%terms, %sum) : (memref<16xi32>, !repeated) -> ()
  %total = memref.load %cell[%c0] : memref<1xi32>
  return %total : i32
}
