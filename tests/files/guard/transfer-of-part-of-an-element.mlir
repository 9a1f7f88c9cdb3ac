func.func @main() {
  %c1 = arith.constant 1 : index
  %m = memref.alloc() : memref<2xvector<4xi32>>
  %v = arith.constant dense<1> : vector<4096xi32>
  vector.transfer_write %v, %m[%c1] : vector<4096xi32>, memref<2xvector<4xi32>>  // <- error: whole elements
  return
}
