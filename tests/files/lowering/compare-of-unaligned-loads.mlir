// SSE's comparisons fault on a memory operand that is not aligned.
func.func @kernel(%m: memref<5xf32>, %i: index, %j: index, %out: memref<4xi32>)
    attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %x = vector.load %m[%i] : memref<5xf32>, vector<4xf32>
  %y = vector.load %m[%j] : memref<5xf32>, vector<4xf32>
  %same = arith.cmpf oeq, %x, %y : vector<4xf32>
  %bits = arith.extsi %same : vector<4xi1> to vector<4xi32>
  vector.store %bits, %out[%c0] : memref<4xi32>, vector<4xi32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %values = arith.constant dense<[1.0, 1.0, 2.0, 3.0, 3.0]> : vector<5xf32>
  %m = memref.alloc() : memref<5xf32>
  %out = memref.alloc() : memref<4xi32>
  vector.store %values, %m[%c0] : memref<5xf32>, vector<5xf32>
  call @kernel(%m, %c0, %c1, %out) : (memref<5xf32>, index, index, memref<4xi32>) -> ()
  call @kernel(%m, %c1, %c0, %out) : (memref<5xf32>, index, index, memref<4xi32>) -> ()
  %bits = vector.load %out[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %bits : vector<4xi32>
  return
}
