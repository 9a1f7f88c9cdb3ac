// Static buffers lie side by side in one area, but each ends where its type says.
func.func private @poke(%m: memref<4xi32>, %at: index) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %mark = arith.constant 9 : i32
  %far = memref.reinterpret_cast %m to offset: [%at], sizes: [1], strides: [1] // <- error: reaches
      : memref<4xi32> to memref<1xi32, strided<[1], offset: ?>>
  memref.store %mark, %far[%c0] : memref<1xi32, strided<[1], offset: ?>>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %a = memref.alloc() : memref<4xi32>
  %b = memref.alloc() : memref<4xi32>
  call @poke(%b, %c0) : (memref<4xi32>, index) -> ()
  call @poke(%a, %c16) : (memref<4xi32>, index) -> ()
  call @poke(%b, %c0) : (memref<4xi32>, index) -> ()
  return
}
