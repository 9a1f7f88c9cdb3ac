// With a stride of 0, every point doubles the same element.
func.func private @kernel(%m: memref<32xi32>, %stride: index) attributes {no_inline} {
  %r = memref.reinterpret_cast %m to offset: [0], sizes: [16], strides: [%stride]
      : memref<32xi32> to memref<16xi32, strided<[?]>>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%r : memref<16xi32, strided<[?]>>) {
  ^bb0(%x: i32):
    %twice = arith.addi %x, %x : i32
    linalg.yield %twice : i32
  }
  return
}

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %m = memref.alloc() : memref<32xi32>
  linalg.fill ins(%one : i32) outs(%m : memref<32xi32>)
  call @kernel(%m, %c0) : (memref<32xi32>, index) -> ()
  %x = memref.load %m[%c0] : memref<32xi32>
  return %x : i32
}
