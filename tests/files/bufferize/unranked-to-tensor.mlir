// The tensor sees a later write, and what was computed before that does not.
func.func @main() -> (tensor<i32>, tensor<i32>) {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %m = memref.alloc() : memref<i32>
  memref.store %one, %m[] : memref<i32>
  %unranked = memref.cast %m : memref<i32> to memref<*xi32>
  %t = bufferization.to_tensor %unranked : memref<*xi32> to tensor<*xi32>
  %early = tensor.cast %t : tensor<*xi32> to tensor<i32>
  %copy = bufferization.alloc_tensor() copy(%early) : tensor<i32>
  memref.store %two, %m[] : memref<i32>
  %r = tensor.cast %t : tensor<*xi32> to tensor<i32>
  return %copy, %r : tensor<i32>, tensor<i32>
}
