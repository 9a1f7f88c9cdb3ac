// They never run, and do not keep alive what they name.
func.func private @same(%t: tensor<1xi32>) -> tensor<1xi32> {
  vector.print str "called\n"
  return %t : tensor<1xi32>
}

%loose = arith.constant dense<1> : tensor<1xi32>
%unused = func.call @same(%loose) : (tensor<1xi32>) -> tensor<1xi32>

func.func @main() -> tensor<1xi32> {
  %t = arith.constant dense<2> : tensor<1xi32>
  %r = call @same(%t) : (tensor<1xi32>) -> tensor<1xi32>
  return %r : tensor<1xi32>
}
