// NaN is neutral for `maxnumf`, but not under `nnan`. The second reduction has a schedule.
func.func @main() -> (f32, f32) {
  %count = arith.constant 100 : index
  %x = tensor.generate %count {
  ^bb0(%i: index):
    %n = arith.index_cast %i : index to i32
    %f = arith.sitofp %n : i32 to f32
    tensor.yield %f : f32
  } : tensor<?xf32>
  %a, %b = call @kernel(%x) : (tensor<?xf32>) -> (f32, f32)
  return %a, %b : f32, f32
}

func.func @kernel(%x: tensor<?xf32>) -> (f32, f32) attributes {no_inline} {
  %start = arith.constant dense<0.25> : tensor<f32>
  %largest = linalg.reduce ins(%x : tensor<?xf32>) outs(%start : tensor<f32>) dimensions = [0]
    (%term: f32, %best: f32) {
      %size = math.absf %term : f32
      %next = arith.maxnumf %size, %best fastmath<nnan> : f32
      linalg.yield %next : f32
    }
  %least = linalg.reduce ins(%x : tensor<?xf32>) outs(%start : tensor<f32>) dimensions = [0] {tiled}
    (%term: f32, %best: f32) {
      %negated = arith.negf %term : f32
      %next = arith.minnumf %negated, %best fastmath<fast> : f32
      linalg.yield %next : f32
    }
  %a = tensor.extract %largest[] : tensor<f32>
  %b = tensor.extract %least[] : tensor<f32>
  return %a, %b : f32, f32
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %op = transform.structured.match attributes {tiled} in %root
        : (!transform.any_op) -> !transform.any_op
    %made:4 = transform.structured.tile_reduction_using_for %op by tile_sizes = [8]
        : (!transform.any_op)
        -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}
