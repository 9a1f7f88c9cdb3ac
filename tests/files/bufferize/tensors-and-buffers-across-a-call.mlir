// The memref that @expose returns keeps its elements, though its caller updates the tensor.
func.func private @expose(%t: tensor<4xi32>) -> memref<4xi32> attributes {no_inline} {
  %m = bufferization.to_buffer %t read_only : tensor<4xi32> to memref<4xi32>
  return %m : memref<4xi32>
}

// So does the copy here, though `restrict` is a false claim.
func.func private @wrap(%m: memref<4xi32>, %same: memref<4xi32>) -> i32 attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %mark = arith.constant 99 : i32
  %t = bufferization.to_tensor %m restrict : memref<4xi32> to tensor<4xi32>
  %copy = bufferization.alloc_tensor() copy(%t) : tensor<4xi32>
  memref.store %mark, %same[%c0] : memref<4xi32>
  %first = tensor.extract %copy[%c0] : tensor<4xi32>
  return %first : i32
}

func.func private @kernel(%x: i32, %at: index) -> (i32, i32, i32) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %mark = arith.constant 99 : i32
  %t = tensor.from_elements %x, %x, %x, %x : tensor<4xi32>
  %m = call @expose(%t) : (tensor<4xi32>) -> memref<4xi32>
  %u = tensor.insert %mark into %t[%c0] : tensor<4xi32>
  %old = memref.load %m[%at] : memref<4xi32>
  %new = tensor.extract %u[%at] : tensor<4xi32>

  %own = memref.alloc() : memref<4xi32>
  linalg.fill ins(%x : i32) outs(%own : memref<4xi32>)
  %kept = call @wrap(%own, %own) : (memref<4xi32>, memref<4xi32>) -> i32
  return %old, %new, %kept : i32, i32, i32
}

func.func @main() -> (i32, i32, i32) {
  %c0 = arith.constant 0 : index
  %two = arith.constant 2 : i32
  %r:3 = call @kernel(%two, %c0) : (i32, index) -> (i32, i32, i32)
  return %r#0, %r#1, %r#2 : i32, i32, i32
}
