// In a row-major buffer the store at [0, 5, 0] is the one at [1, 1, 0].
func.func @kernel(%m: memref<4x4x4xi32>, %row: index) -> i32 attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %old = arith.constant 3 : i32
  %new = arith.constant dense<77> : vector<4xi32>
  memref.store %old, %m[%c1, %c1, %c0] : memref<4x4x4xi32>
  vector.store %new, %m[%c0, %row, %c0] : memref<4x4x4xi32>, vector<4xi32>
  %now = memref.load %m[%c1, %c1, %c0] : memref<4x4x4xi32>
  return %now : i32
}

func.func @main() -> i32 {
  %c5 = arith.constant 5 : index
  %m = memref.alloc() : memref<4x4x4xi32>
  %now = call @kernel(%m, %c5) : (memref<4x4x4xi32>, index) -> i32
  return %now : i32
}
