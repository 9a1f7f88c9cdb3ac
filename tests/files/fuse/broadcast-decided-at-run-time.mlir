// The first size of %row is 1 only at run time and is not the loop's extent, so this read is no
// indexing map.
func.func @kernel(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : tensor<?x?xf32>
  %n = tensor.dim %x, %c1 : tensor<?x?xf32>
  %height = arith.subi %m, %c1 : index
  %row = tensor.extract_slice %x[1, 0] [%height, %n] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      outs(%x : tensor<?x?xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %is_single = arith.cmpi eq, %height, %c1 : index
    %at = arith.select %is_single, %c0, %i : index
    %element = tensor.extract %row[%at, %j] : tensor<?x?xf32>
    %sum = arith.addf %out, %element : f32
    linalg.yield %sum : f32
  } -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %given = arith.constant dense<[[1.0, 4.0, 2.0, 8.0], [16.0, 2.0, 1.0, 4.0]]> : tensor<2x4xf32>
  %x = tensor.cast %given : tensor<2x4xf32> to tensor<?x?xf32>
  %y = call @kernel(%x) : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %v = vector.transfer_read %y[%c0, %c0], %pad : tensor<?x?xf32>, vector<2x4xf32>
  vector.print %v : vector<2x4xf32>
  return
}

// after fuse: contains tensor.extract %
