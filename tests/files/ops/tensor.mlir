// The ops of the tensor dialect.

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

  %vague = tensor.cast %t : tensor<3x4xf32> to tensor<?x?xf32>
  %unranked = tensor.cast %t : tensor<3x4xf32> to tensor<*xf32>
  %0 = tensor.dim %vague, %c1 : tensor<?x?xf32>
  vector.print %0 : index
  %1 = tensor.rank %unranked : tensor<*xf32>
  vector.print %1 : index
  %2 = tensor.extract %t[%two, %c1] : tensor<3x4xf32>
  vector.print %2 : f32
  %t3 = tensor.insert %pad into %t[%c1, %two] : tensor<3x4xf32>
  %3 = vector.transfer_read %t3[%c0, %c0], %pad : tensor<3x4xf32>, vector<3x4xf32>
  vector.print %3 : vector<3x4xf32>
  %t4 = tensor.from_elements %2, %pad : tensor<2x1xf32>
  %4 = vector.transfer_read %t4[%c0, %c0], %pad : tensor<2x1xf32>, vector<2x1xf32>
  vector.print %4 : vector<2x1xf32>
  %t5 = tensor.splat %2 : tensor<2x2xf32>
  %5 = vector.transfer_read %t5[%c0, %c0], %pad : tensor<2x2xf32>, vector<2x2xf32>
  vector.print %5 : vector<2x2xf32>
  %t6 = tensor.extract_slice %t[0, %c1] [2, 2] [%two, 2] : tensor<3x4xf32> to tensor<2x2xf32>
  %6 = vector.transfer_read %t6[%c0, %c0], %pad : tensor<2x2xf32>, vector<2x2xf32>
  vector.print %6 : vector<2x2xf32>
  %t7 = tensor.extract_slice %t[0, %two] [3, 1] [1, 1] : tensor<3x4xf32> to tensor<3xf32>
  %7 = vector.transfer_read %t7[%c0], %pad : tensor<3xf32>, vector<3xf32>
  vector.print %7 : vector<3xf32>
  %t8 = tensor.insert_slice %t7 into %t[%two, 1] [1, 3] [1, 1] : tensor<3xf32> into tensor<3x4xf32>
  %8 = vector.transfer_read %t8[%c0, %c0], %pad : tensor<3x4xf32>, vector<3x4xf32>
  vector.print %8 : vector<3x4xf32>
  %t9 = tensor.collapse_shape %t6 [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
  %9 = vector.transfer_read %t9[%c0], %pad : tensor<4xf32>, vector<4xf32>
  vector.print %9 : vector<4xf32>
  %t10 = tensor.expand_shape %t [[0], [1, 2]] output_shape [3, 2, 2] : tensor<3x4xf32> into tensor<3x2x2xf32>
  %10 = vector.transfer_read %t10[%c0, %c0, %c0], %pad : tensor<3x2x2xf32>, vector<3x2x2xf32>
  vector.print %10 : vector<3x2x2xf32>
  %six = arith.constant 6 : index
  %shape = tensor.from_elements %two, %six : tensor<2xindex>
  %t11 = tensor.reshape %t(%shape) : (tensor<3x4xf32>, tensor<2xindex>) -> tensor<2x6xf32>
  %11 = vector.transfer_read %t11[%c0, %c0], %pad : tensor<2x6xf32>, vector<2x6xf32>
  vector.print %11 : vector<2x6xf32>
  %t12 = tensor.concat dim(1) %t6, %t4, %t5 : (tensor<2x2xf32>, tensor<2x1xf32>, tensor<2x2xf32>) -> tensor<2x5xf32>
  %12 = vector.transfer_read %t12[%c0, %c0], %pad : tensor<2x5xf32>, vector<2x5xf32>
  vector.print %12 : vector<2x5xf32>
  %padded = tensor.pad %t6 low[1, %two] high[0, 1] {
  ^bb0(%i: index, %j: index):
    %element = tensor.extract %t[%i, %c0] : tensor<3x4xf32>
    tensor.yield %element : f32
  } : tensor<2x2xf32> to tensor<3x5xf32>
  %13 = vector.transfer_read %padded[%c0, %c0], %pad : tensor<3x5xf32>, vector<3x5xf32>
  vector.print %13 : vector<3x5xf32>
  %generated = tensor.generate %two {
  ^bb0(%i: index, %j: index):
    %element = tensor.extract %t[%j, %i] : tensor<3x4xf32>
    tensor.yield %element : f32
  } : tensor<?x3xf32>
  %t14 = tensor.cast %generated : tensor<?x3xf32> to tensor<2x3xf32>
  %14 = vector.transfer_read %t14[%c0, %c0], %pad : tensor<2x3xf32>, vector<2x3xf32>
  vector.print %14 : vector<2x3xf32>
  %t15 = arith.mulf %t, %t3 : tensor<3x4xf32>
  %15 = vector.transfer_read %t15[%c0, %c0], %pad : tensor<3x4xf32>, vector<3x4xf32>
  vector.print %15 : vector<3x4xf32>
  return
}
