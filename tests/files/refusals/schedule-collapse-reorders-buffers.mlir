// The buffers may overlap, so the order of the points matters.
!any = !transform.any_op

#swapped = affine_map<(i, j) -> (j, i)>

func.func @main(%a: memref<2x3xi32>, %b: memref<2x3xi32>) {
  linalg.generic {indexing_maps = [#swapped, #swapped], iterator_types = ["parallel", "parallel"]}
      ins(%a : memref<2x3xi32>) outs(%b : memref<2x3xi32>) {
  ^bb0(%x: i32, %y: i32):
    linalg.yield %x : i32
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !any) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!any) -> !any
    %new = transform.veclift.collapse %op groups = [[1, 0]] : (!any) -> !any // <- error: reorder the loops
    transform.yield
  }
}
