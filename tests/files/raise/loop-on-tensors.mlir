// Once it updates a buffer in place, a loop on tensors is like any other.
func.func @kernel(%x: tensor<20xi32>) -> tensor<20xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %empty = tensor.empty() : tensor<20xi32>
  %r = scf.for %i = %c0 to %c20 step %c1 iter_args(%t = %empty) -> tensor<20xi32> {
    %v = tensor.extract %x[%i] : tensor<20xi32>
    %w = arith.index_cast %i : index to i32
    %p = arith.muli %v, %w : i32
    %u = tensor.insert %p into %t[%i] : tensor<20xi32>
    scf.yield %u : tensor<20xi32>
  }
  return %r : tensor<20xi32>
}

func.func @main() -> i32 {
  %c19 = arith.constant 19 : index
  %x = arith.constant dense<3> : tensor<20xi32>
  %r = call @kernel(%x) : (tensor<20xi32>) -> tensor<20xi32>
  %last = tensor.extract %r[%c19] : tensor<20xi32>
  return %last : i32
}

// after bufferize,raise: contains linalg.generic
