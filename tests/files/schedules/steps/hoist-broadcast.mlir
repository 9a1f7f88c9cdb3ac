// The loop carries the scalar in place of the vector.
func.func @kernel(%v: vector<4xi32>) -> vector<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%all = %v) -> vector<4xi32> {
    %x = vector.extract %all[2] : i32 from vector<4xi32>
    %y = arith.addi %x, %x : i32
    %next = vector.broadcast %y : i32 to vector<4xi32>
    scf.yield %next : vector<4xi32>
  }
  return %r : vector<4xi32>
}

func.func @main() {
  %v = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
  %r = func.call @kernel(%v) : (vector<4xi32>) -> vector<4xi32>
  vector.print %r : vector<4xi32>
  return
}

!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %g = transform.structured.hoist_redundant_vector_broadcasts %f : (!op) -> !op
    transform.yield
  }
}

// after transform: loops hold no vector.
