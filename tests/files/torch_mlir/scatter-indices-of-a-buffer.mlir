// The concatenation holds the indices that the buffer had before the store.

func.func @main() -> tensor<2x2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %buffer = memref.alloc() : memref<1x1xindex>
  memref.store %c0, %buffer[%c0, %c0] : memref<1x1xindex>
  %at = bufferization.to_tensor %buffer : memref<1x1xindex> to tensor<1x1xindex>
  %indices = tensor.concat dim(1) %at, %at : (tensor<1x1xindex>, tensor<1x1xindex>) -> tensor<1x2xindex>
  memref.store %c1, %buffer[%c0, %c0] : memref<1x1xindex>
  %seven = arith.constant dense<7> : tensor<1xi32>
  %zeros = arith.constant dense<0> : tensor<2x2xi32>
  %r = tm_tensor.scatter {dimension_map = array<i64: 0, 1>} unique_indices(true)
      ins(%seven, %indices : tensor<1xi32>, tensor<1x2xindex>) outs(%zeros : tensor<2x2xi32>) {
  ^bb0(%update: i32, %old: i32):
    tm_tensor.yield %update : i32
  } -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
