// With an empty filter the input may be empty too, so no slice of it may be computed.
!list = tensor<?xf32>
!any = !transform.any_op

func.func private @kernel(%x: !list, %filter: !list, %out: tensor<4xf32>) -> tensor<4xf32>
    attributes {no_inline} {
  %doubled = linalg.add ins(%x, %x : !list, !list) outs(%x : !list) -> !list
  %r = linalg.conv_1d ins(%doubled, %filter : !list, !list) outs(%out : tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

func.func @main() -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %none = tensor.empty(%c0) : !list
  %out = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %r = call @kernel(%none, %none, %out) : (!list, !list, tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !any) {
    %conv = transform.structured.match ops{["linalg.conv_1d"]} in %root : (!any) -> !any
    %tile, %loop = transform.structured.fuse %conv tile_sizes [2] : (!any) -> (!any, !any)
    transform.yield
  }
}
