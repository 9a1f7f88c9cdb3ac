// Lane 2 is element [1, 0], so the first store is not dead.
func.func private @kernel(%m: memref<4x4xi32>) -> i32 attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %p = arith.constant 77 : i32
  %q = arith.constant 88 : i32
  memref.store %p, %m[%c1, %c0] : memref<4x4xi32>
  %v = vector.load %m[%c0, %c2] : memref<4x4xi32>, vector<4xi32>
  %x = vector.extract %v[2] : i32 from vector<4xi32>
  memref.store %q, %m[%c1, %c0] : memref<4x4xi32>
  return %x : i32
}
func.func @main() {
  %m = memref.alloc() : memref<4x4xi32>
  %z = arith.constant 0 : i32
  linalg.fill ins(%z : i32) outs(%m : memref<4x4xi32>)
  %x = call @kernel(%m) : (memref<4x4xi32>) -> i32
  vector.print %x : i32
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
  %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
  transform.apply_patterns to %f { transform.apply_patterns.vector.sink_mem_ops } : !transform.any_op
  transform.yield } }
