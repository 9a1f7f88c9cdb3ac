func.func @main() {
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  %t = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %m = bufferization.to_buffer %t read_only : tensor<4xi32> to memref<4xi32>
  memref.store %seven, %m[%c1] : memref<4xi32>  // <- error: cannot write
  return
}
