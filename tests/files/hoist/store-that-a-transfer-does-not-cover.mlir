// At the end of a row a store or a load runs on, and a transfer at the same indices stops.
func.func @kernel(%m: memref<2x4xi32>, %j: index) -> vector<4xi32> attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %ones = arith.constant dense<1> : vector<4xi32>
  %twos = arith.constant dense<2> : vector<4xi32>
  vector.store %ones, %m[%c0, %j] : memref<2x4xi32>, vector<4xi32>
  vector.transfer_write %twos, %m[%c0, %j] : vector<4xi32>, memref<2x4xi32>
  %both = vector.load %m[%c0, %j] : memref<2x4xi32>, vector<4xi32>
  return %both : vector<4xi32>
}

func.func @main() {
  %c2 = arith.constant 2 : index
  %m = memref.alloc() : memref<2x4xi32>
  %both = call @kernel(%m, %c2) : (memref<2x4xi32>, index) -> vector<4xi32>
  vector.print %both : vector<4xi32>
  return
}

// after forward: contains vector.store
