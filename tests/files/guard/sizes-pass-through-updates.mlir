// Each op keeps the size of %a, so every index below it is proved to be in bounds.
func.func @kernel(%a: tensor<?xi32>, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %lanes = arith.constant dense<7> : vector<4xi32>
  %mask = vector.create_mask %n : vector<4xi1>
  %grown = scf.for %i = %c0 to %n step %c1 iter_args(%t = %a) -> tensor<?xi32> {
    %doubled = arith.addi %t, %t : tensor<?xi32>
    %written = vector.mask %mask { vector.transfer_write %lanes, %doubled[%c0] : vector<4xi32>, tensor<?xi32> } : vector<4xi1> -> tensor<?xi32>
    %stored = bufferization.materialize_in_destination %written in %t : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    scf.yield %stored : tensor<?xi32>
  }
  %size = tensor.dim %grown, %c0 : tensor<?xi32>
  %sum = scf.for %i = %c0 to %size step %c1 iter_args(%partial = %zero) -> i32 {
    %x = tensor.extract %a[%i] : tensor<?xi32>
    %y = tensor.extract %grown[%i] : tensor<?xi32>
    %product = arith.muli %x, %y : i32
    %more = arith.addi %partial, %product : i32
    scf.yield %more : i32
  }
  return %sum : i32
}
// after guard: lacks veclift.check
// after canonicalize: contains tensor.dim %arg0

func.func @main() -> i32 {
  %c2 = arith.constant 2 : index
  %numbers = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %a = tensor.cast %numbers : tensor<3xi32> to tensor<?xi32>
  %sum = call @kernel(%a, %c2) : (tensor<?xi32>, index) -> i32
  return %sum : i32
}
