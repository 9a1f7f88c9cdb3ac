// The two arguments are one buffer, whatever the text says, and the result buffer is not the
// caller's, which has another type.
func.func @kernel(%a: memref<1xi32> {veclift.exclusive}, %b: memref<1xi32> {veclift.exclusive}) -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  memref.store %one, %a[%c0] : memref<1xi32>
  memref.store %two, %b[%c0] : memref<1xi32>
  %x = memref.load %a[%c0] : memref<1xi32>
  return %x : i32
}

func.func @main() -> i32 {
  %one = arith.constant 1 : i32
  %big = "veclift.result"() {position = 0} : () -> memref<100000xi32>
  linalg.fill ins(%one : i32) outs(%big : memref<100000xi32>)
  %m = memref.reinterpret_cast %big to offset: [0], sizes: [1], strides: [1] : memref<100000xi32> to memref<1xi32>
  %x = call @kernel(%m, %m) : (memref<1xi32>, memref<1xi32>) -> i32
  return %x : i32
}
// after guard: lacks veclift.exclusive
