// In the second copy %a is the first one's %next, and must not become the second one's.
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r:2 = scf.for %i = %c0 to %c4 step %c1 iter_args(%a = %zero, %sum = %zero) -> (i32, i32) {
    %next = arith.addi %a, %one : i32
    %twice = scf.execute_region -> i32 {
      cf.br ^later
    ^later:
      %both = arith.addi %a, %a : i32
      scf.yield %both : i32
    }
    %more = arith.addi %sum, %twice : i32
    scf.yield %next, %more : i32, i32
  }
  return %r#1 : i32
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %loop = transform.structured.match ops{["scf.for"]} in %root
        : (!transform.any_op) -> !transform.op<"scf.for">
    transform.loop.unroll %loop {factor = 2} : !transform.op<"scf.for">
    transform.yield
  }
}
