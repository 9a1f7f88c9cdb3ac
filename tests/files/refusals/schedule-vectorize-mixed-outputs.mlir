// The fallback for overlapping buffers cannot give a tensor.
!any = !transform.any_op

#each = affine_map<(i) -> (i)>

func.func @main(%a: memref<4xi32>, %b: memref<4xi32>, %t: tensor<4xi32>) -> tensor<4xi32> {
  %r = linalg.generic {indexing_maps = [#each, #each, #each], iterator_types = ["parallel"]}
      ins(%a : memref<4xi32>) outs(%b, %t : memref<4xi32>, tensor<4xi32>) {
  ^bb0(%x: i32, %y: i32, %z: i32):
    linalg.yield %x, %x : i32, i32
  } -> tensor<4xi32>
  return %r : tensor<4xi32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !any) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!any) -> !any
    transform.structured.vectorize %op : !any // <- error: may overlap
    transform.yield
  }
}
