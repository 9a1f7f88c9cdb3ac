// The sum has the size of %t, and so the loop keeps that size, but only if %b has it too.
func.func private @kernel(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %a) -> tensor<?xi32> {
    %sum = arith.addi %t, %b : tensor<?xi32> // <- error
    scf.yield %sum : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}

func.func @main() -> tensor<?xi32> {
  %three = arith.constant dense<1> : tensor<3xi32>
  %two = arith.constant dense<1> : tensor<2xi32>
  %a = tensor.cast %three : tensor<3xi32> to tensor<?xi32>
  %b = tensor.cast %two : tensor<2xi32> to tensor<?xi32>
  %r = call @kernel(%a, %b) : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}
