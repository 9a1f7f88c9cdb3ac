// The second iteration would start past the greatest index.
func.func @kernel(%lower: index, %upper: index, %step: index) -> index attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %few = arith.constant 100 : index
  %trips = scf.for %i = %lower to %upper step %step iter_args(%count = %c0) -> index {
    %is_few = arith.cmpi ult, %count, %few : index
    cf.assert %is_few, "too many iterations"
    %next = arith.addi %count, %c1 : index
    scf.yield %next : index
  }
  return %trips : index
}

func.func @main() -> index {
  %lower = arith.constant 9223372036854775807 : index
  %upper = arith.constant 4 : index
  %step = arith.constant 1 : index
  %trips = call @kernel(%lower, %upper, %step) : (index, index, index) -> index
  return %trips : index
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %loop = transform.structured.match ops{["scf.for"]} in %root
        : (!transform.any_op) -> !transform.op<"scf.for">
    %first, %rest = transform.loop.peel %loop {peel_front = true}
        : (!transform.op<"scf.for">) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
