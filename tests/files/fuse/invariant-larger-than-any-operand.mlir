// A table of the quotients would have 2^63 elements, though the op has no points.
#any = affine_map<(l, i, j, k) -> (l)>
#first = affine_map<(l, i, j, k) -> (i)>
#second = affine_map<(l, i, j, k) -> (j)>
#third = affine_map<(l, i, j, k) -> (k)>
#none = affine_map<(l, i, j, k) -> ()>
!list = tensor<?xf32>

func.func private @kernel(%empty: !list, %long: !list, %out: tensor<f32>) -> tensor<f32>
    attributes {no_inline} {
  %r = linalg.generic {indexing_maps = [#any, #first, #second, #third, #none],
                       iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%empty, %long, %long, %long : !list, !list, !list, !list) outs(%out : tensor<f32>) {
  ^bb0(%w: f32, %x: f32, %y: f32, %z: f32, %old: f32):
    %sum = arith.addf %x, %y : f32
    %quotient = arith.divf %sum, %z : f32
    %new = arith.addf %quotient, %w : f32
    linalg.yield %new : f32
  } -> tensor<f32>
  return %r : tensor<f32>
}

func.func @main() -> tensor<f32> {
  %c0 = arith.constant 0 : index
  %many = arith.constant 2097152 : index
  %empty = tensor.empty(%c0) : !list
  %long = tensor.empty(%many) : !list
  %five = arith.constant dense<5.0> : tensor<f32>
  %r = call @kernel(%empty, %long, %five) : (!list, !list, tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
