// A concatenation as StableHLO's lowering writes it, and a root that depends on the row alone.
#all = affine_map<(i, j) -> (i, j)>
func.func @kernel(%x: tensor<2x4xf32>) -> tensor<2x8xf32> {
  %c4 = arith.constant 4 : index
  %first = tensor.extract_slice %x[0, 0] [2, 1] [1, 1] : tensor<2x4xf32> to tensor<2xf32>
  %e0 = tensor.empty() : tensor<2x4xf32>
  %scaled = linalg.generic {indexing_maps = [#all, affine_map<(i, j) -> (i)>, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %first : tensor<2x4xf32>, tensor<2xf32>) outs(%e0 : tensor<2x4xf32>) {
  ^bb0(%in: f32, %variance: f32, %out: f32):
    %root = math.sqrt %variance : f32
    %quotient = arith.divf %in, %root fastmath<arcp> : f32
    linalg.yield %quotient : f32
  } -> tensor<2x4xf32>
  %e1 = tensor.empty() : tensor<2x8xf32>
  %y = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]} outs(%e1 : tensor<2x8xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %is_left = arith.cmpi ult, %j, %c4 : index
    %element = scf.if %is_left -> f32 {
      %left = tensor.extract %x[%i, %j] : tensor<2x4xf32>
      scf.yield %left : f32
    } else {
      %k = arith.subi %j, %c4 : index
      %right = tensor.extract %scaled[%i, %k] : tensor<2x4xf32>
      scf.yield %right : f32
    }
    linalg.yield %element : f32
  } -> tensor<2x8xf32>
  return %y : tensor<2x8xf32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %given = arith.constant dense<[[1.0, 4.0, 2.0, 8.0], [16.0, 2.0, 1.0, 4.0]]> : tensor<2x4xf32>
  %x = tensor.cast %given : tensor<2x4xf32> to tensor<2x4xf32>
  %y = call @kernel(%x) : (tensor<2x4xf32>) -> tensor<2x8xf32>
  %v = vector.transfer_read %y[%c0, %c0], %pad : tensor<2x8xf32>, vector<2x8xf32>
  vector.print %v : vector<2x8xf32>
  return
}

// after fuse: lacks scf.if
// after fuse: contains arith.mulf
// after fuse: contains -> tensor<2xf32>
