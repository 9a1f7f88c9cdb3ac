func.func @kernel(%a: tensor<24x24x24x24xf32>, %b: tensor<24x24x24x24xf32>) -> tensor<24x24x24x24xf32> {
  %init_v = arith.constant 0.0 : f32
  %init_e = tensor.empty() : tensor<24x24x24x24xf32>
  %init = linalg.fill ins(%init_v : f32) outs(%init_e : tensor<24x24x24x24xf32>) -> tensor<24x24x24x24xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d, c, b, a, f, e) -> (f, b, e, a)>, affine_map<(d, c, b, a, f, e) -> (c, e, d, f)>, affine_map<(d, c, b, a, f, e) -> (d, c, b, a)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]}
      ins(%a, %b : tensor<24x24x24x24xf32>, tensor<24x24x24x24xf32>) outs(%init : tensor<24x24x24x24xf32>) {
  ^bb0(%x0: f32, %x1: f32, %acc0: f32):
    %p = arith.mulf %x0, %x1 : f32
    %y0 = arith.addf %acc0, %p : f32
    linalg.yield %y0 : f32
  } -> (tensor<24x24x24x24xf32>)
  return %r : tensor<24x24x24x24xf32>
}
