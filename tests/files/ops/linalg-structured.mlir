// The linalg ops with a body of their own, and those that change a layout.

memref.global @numbers : memref<3x4xf32> = dense<[[1.0, 2.0, 3.0, 4.0], [5.0, -6.0, 7.0, 8.0], [9.0, 10.0, -11.0, 12.0]]>
memref.global @two : memref<index> = dense<2>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant -1.0 : f32
  %cell = memref.get_global @two : memref<index>
  %two = memref.load %cell[] : memref<index>
  %numbers = memref.get_global @numbers : memref<3x4xf32>
  %t = bufferization.to_tensor %numbers restrict : memref<3x4xf32> to tensor<3x4xf32>

  %like = tensor.empty() : tensor<3x4xf32>
  %tall = tensor.empty() : tensor<4x3xf32>
  %row = tensor.empty() : tensor<4xf32>
  %t0 = linalg.fill ins(%pad : f32) outs(%row : tensor<4xf32>) -> tensor<4xf32>
  %0 = vector.transfer_read %t0[%c0], %pad : tensor<4xf32>, vector<4xf32>
  vector.print %0 : vector<4xf32>
  %t1 = linalg.reduce { arith.addf } ins(%t : tensor<3x4xf32>) outs(%t0 : tensor<4xf32>) dimensions = [0]
  %1 = vector.transfer_read %t1[%c0], %pad : tensor<4xf32>, vector<4xf32>
  vector.print %1 : vector<4xf32>
  %t2 = linalg.broadcast ins(%t1 : tensor<4xf32>) outs(%like : tensor<3x4xf32>) dimensions = [0]
  %2 = vector.transfer_read %t2[%c0, %c0], %pad : tensor<3x4xf32>, vector<3x4xf32>
  vector.print %2 : vector<3x4xf32>
  %t3 = linalg.map { arith.subf } ins(%t, %t2 : tensor<3x4xf32>, tensor<3x4xf32>) outs(%like : tensor<3x4xf32>)
  %3 = vector.transfer_read %t3[%c0, %c0], %pad : tensor<3x4xf32>, vector<3x4xf32>
  vector.print %3 : vector<3x4xf32>
  %t4 = linalg.transpose ins(%t : tensor<3x4xf32>) outs(%tall : tensor<4x3xf32>) permutation = [1, 0]
  %4 = vector.transfer_read %t4[%c0, %c0], %pad : tensor<4x3xf32>, vector<4x3xf32>
  vector.print %4 : vector<4x3xf32>
  %t5 = linalg.softmax dimension(1) ins(%t : tensor<3x4xf32>) outs(%like : tensor<3x4xf32>) -> tensor<3x4xf32>
  %5 = vector.transfer_read %t5[%c0, %c0], %pad : tensor<3x4xf32>, vector<3x4xf32>
  vector.print %5 : vector<3x4xf32>
  %tiles = tensor.empty() : tensor<2x2x2x2xf32>
  %t6 = linalg.pack %t padding_value(%pad : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [2, 2] into %tiles : tensor<3x4xf32> -> tensor<2x2x2x2xf32>
  %6 = vector.transfer_read %t6[%c0, %c0, %c0, %c0], %pad : tensor<2x2x2x2xf32>, vector<2x2x2x2xf32>
  vector.print %6 : vector<2x2x2x2xf32>
  %t7 = linalg.unpack %t6 inner_dims_pos = [0, 1] inner_tiles = [2, 2] into %tall : tensor<2x2x2x2xf32> -> tensor<4x3xf32>
  %7 = vector.transfer_read %t7[%c0, %c0], %pad : tensor<4x3xf32>, vector<4x3xf32>
  vector.print %7 : vector<4x3xf32>
  %cube = tensor.expand_shape %t [[0], [1, 2]] output_shape [3, 2, 2] : tensor<3x4xf32> into tensor<3x2x2xf32>
  %turned = tensor.empty() : tensor<2x3x2xf32>
  %t8 = linalg.transpose ins(%cube : tensor<3x2x2xf32>) outs(%turned : tensor<2x3x2xf32>) permutation = [2, 0, 1]
  %8 = vector.transfer_read %t8[%c0, %c0, %c0], %pad : tensor<2x3x2xf32>, vector<2x3x2xf32>
  vector.print %8 : vector<2x3x2xf32>
  %extremes:2 = linalg.reduce ins(%t, %t3 : tensor<3x4xf32>, tensor<3x4xf32>) outs(%t0, %t1 : tensor<4xf32>, tensor<4xf32>) dimensions = [0]
    (%x: f32, %y: f32, %greatest: f32, %least: f32) {
      %max = arith.maximumf %x, %greatest : f32
      %min = arith.minimumf %y, %least : f32
      linalg.yield %max, %min : f32, f32
    }
  %9 = vector.transfer_read %extremes#0[%c0], %pad : tensor<4xf32>, vector<4xf32>
  vector.print %9 : vector<4xf32>
  %10 = vector.transfer_read %extremes#1[%c0], %pad : tensor<4xf32>, vector<4xf32>
  vector.print %10 : vector<4xf32>
  %weighted = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>], iterator_types = ["reduction", "parallel"]}
      ins(%t : tensor<3x4xf32>) outs(%t0 : tensor<4xf32>) {
  ^bb0(%x: f32, %sum: f32):
    %i = linalg.index 0 : index
    %integer = arith.index_cast %i : index to i32
    %weight = arith.sitofp %integer : i32 to f32
    %next = math.fma %x, %weight, %sum : f32
    linalg.yield %next : f32
  } -> tensor<4xf32>
  %11 = vector.transfer_read %weighted[%c0], %pad : tensor<4xf32>, vector<4xf32>
  vector.print %11 : vector<4xf32>
  return
}
