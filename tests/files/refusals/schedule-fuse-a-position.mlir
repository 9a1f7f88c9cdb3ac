// In the inner op, `linalg.index` would count another loop.
!any = !transform.any_op

#each = affine_map<(i) -> (i)>

func.func @main(%t: tensor<4xindex>) -> tensor<4xindex> {
  %r = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%t : tensor<4xindex>) {
  ^bb0(%x: index):
    %i = linalg.index 0 : index
    %inner = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%t : tensor<4xindex>) {
    ^bb0(%y: index):
      %sum = arith.addi %i, %y : index
      linalg.yield %sum : index
    } -> tensor<4xindex>
    %z = tensor.extract %inner[%i] : tensor<4xindex>
    linalg.yield %z : index
  } -> tensor<4xindex>
  return %r : tensor<4xindex>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !any) {
    %index = transform.structured.match ops{["linalg.index"]} in %root : (!any) -> !any
    %sum = transform.structured.match ops{["arith.addi"]} in %root : (!any) -> !any
    %inner = transform.get_parent_op %sum : (!any) -> !any
    %a, %b = transform.structured.fuse_into_containing_op %index into %inner : (!any, !any) -> (!any, !any) // <- error
    transform.yield
  }
}
