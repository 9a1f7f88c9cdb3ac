func.func @main() {
  %numbers = memref.alloca() : memref<2x3xi32>
  %whole = vector.type_cast %numbers : memref<2x3xi32> to memref<vector<2x3xi32>> // <- error: lie differently in memory
  return
}
