// Softmax's first steps as torch-mlir writes them: a maximum with an argmax that nobody wants, a
// broadcast that tests each size against 1, an assertion that always holds, and a power.
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
func.func @kernel(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %two = arith.constant 2 : i64
  %lowest = arith.constant 0xFF800000 : f32
  %m = tensor.dim %x, %c0 : tensor<?x?xf32>
  %n = tensor.dim %x, %c1 : tensor<?x?xf32>
  %e0 = tensor.empty(%m) : tensor<?xf32>
  %e1 = tensor.empty(%m) : tensor<?xi64>
  %f0 = linalg.fill ins(%lowest : f32) outs(%e0 : tensor<?xf32>) -> tensor<?xf32>
  %f1 = linalg.fill ins(%zero : i64) outs(%e1 : tensor<?xi64>) -> tensor<?xi64>
  %max:2 = linalg.generic {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<?x?xf32>) outs(%f0, %f1 : tensor<?xf32>, tensor<?xi64>) {
  ^bb0(%in: f32, %best: f32, %place: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %greater = arith.maximumf %in, %best : f32
    %wins = arith.cmpf ogt, %in, %best : f32
    %winner = arith.select %wins, %here, %place : i64
    linalg.yield %greater, %winner : f32, i64
  } -> (tensor<?xf32>, tensor<?xi64>)
  %column = tensor.expand_shape %max#0 [[0, 1]] output_shape [%m, 1] : tensor<?xf32> into tensor<?x1xf32>
  %m64 = arith.index_cast %m : index to i64
  %is_natural = arith.cmpi sge, %m64, %zero : i64
  cf.assert %is_natural, "negative values not allowed in new dimensions"
  %e = tensor.empty(%m, %n) : tensor<?x?xf32>
  %spread = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]} outs(%e : tensor<?x?xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %is_single = arith.cmpi eq, %m, %c1 : index
    %at = arith.select %is_single, %c0, %i : index
    %element = tensor.extract %column[%at, %c0] : tensor<?x1xf32>
    linalg.yield %element : f32
  } -> tensor<?x?xf32>
  %shifted = linalg.sub ins(%x, %spread : tensor<?x?xf32>, tensor<?x?xf32>) outs(%e : tensor<?x?xf32>) -> tensor<?x?xf32>
  %y = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%shifted : tensor<?x?xf32>) outs(%e : tensor<?x?xf32>) {
  ^bb0(%in: f32, %out: f32):
    %square = math.fpowi %in, %two : f32, i64
    linalg.yield %square : f32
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

// after fuse: lacks tensor.extract
// after fuse: lacks cf.assert
// after fuse: lacks xi64
// after fuse: lacks math.fpowi
// after fuse: lacks expand_shape
// after fuse: lacks linalg.sub
