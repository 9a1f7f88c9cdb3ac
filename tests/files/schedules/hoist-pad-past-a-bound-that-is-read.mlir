// If the outer loop is empty, %at need not be in bounds.
func.func @main(%counts: tensor<?xindex>, %x: tensor<4xf32>, %n: index, %at: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %count = tensor.extract %counts[%at] : tensor<?xindex>
    scf.for %j = %c0 to %count step %c1 {
      %bits = arith.index_cast %j : index to i32
      %border = arith.sitofp %bits : i32 to f32
      %padded = tensor.pad %x low[0] high[4] {
      ^bb0(%k: index):
        tensor.yield %border : f32
      } : tensor<4xf32> to tensor<8xf32>
      %element = tensor.extract %padded[%i] : tensor<8xf32>
      vector.print %element : f32
    }
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %pad = transform.structured.match ops{["tensor.pad"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %new = transform.structured.hoist_pad %pad by 2 loops // <- error: might not be valid
        : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
