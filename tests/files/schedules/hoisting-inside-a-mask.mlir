// The read takes the written value only in the lanes of its mask.
func.func private @kernel(%t: tensor<4xi32>, %v: vector<4xi32>, %n: index) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %p = arith.constant 77 : i32
  %m = vector.create_mask %n : vector<4xi1>
  %w = vector.transfer_write %v, %t[%c0] {in_bounds = [true]} : vector<4xi32>, tensor<4xi32>
  %r = vector.mask %m { vector.transfer_read %w[%c0], %p {in_bounds = [true]} : tensor<4xi32>, vector<4xi32> } : vector<4xi1> -> vector<4xi32>
  vector.print %r : vector<4xi32>
  return
}
func.func @main() {
  %a = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %v = arith.constant dense<[10, 20, 30, 40]> : vector<4xi32>
  %n = arith.constant 2 : index
  call @kernel(%a, %v, %n) : (tensor<4xi32>, vector<4xi32>, index) -> ()
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
  %h = transform.structured.match ops{["vector.mask"]} in %root : (!transform.any_op) -> !transform.any_op
  transform.loop.hoist_loop_invariant_subsets %h : !transform.any_op
  transform.yield } }
