// The tile adds its offset to the position, so it no longer prints under its name.
// after transform: lacks fill_rng_2d
func.func @kernel() -> tensor<4x2xf32> {
  %lo = arith.constant 0.0 : f64
  %hi = arith.constant 100.0 : f64
  %s = arith.constant 7 : i32
  %e = tensor.empty() : tensor<4x2xf32>
  %r = linalg.fill_rng_2d ins(%lo, %hi, %s : f64, f64, i32) outs(%e : tensor<4x2xf32>) -> tensor<4x2xf32>
  return %r : tensor<4x2xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
  %h = transform.structured.match ops{["linalg.fill_rng_2d"]} in %root : (!transform.any_op) -> !transform.any_op
  %a, %b = transform.structured.tile_using_for %h tile_sizes [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
  transform.yield } }
