// Every named pooling op.

memref.global @x_1x6x2_f32 : memref<1x6x2xf32> = dense<[[[-4.0, 7.0], [-4.0, -7.0], [-6.0, 3.0], [6.0, -3.0], [0.0, -5.0], [-8.0, 6.0]]]>
memref.global @y_2_f32 : memref<2xf32> = dense<[1.0, -8.0]>
memref.global @x_1x6x2_i8 : memref<1x6x2xi8> = dense<[[[3, -7], [-4, -2], [3, -3], [6, -4], [9, -3], [-8, 3]]]>
memref.global @y_2_i8 : memref<2xi8> = dense<[7, -4]>
memref.global @x_1x2x6_f32 : memref<1x2x6xf32> = dense<[[[3.0, 2.0, -6.0, -5.0, -2.0, -3.0], [-8.0, 8.0, -8.0, 1.0, -6.0, 3.0]]]>
memref.global @x_1x4x4x2_f32 : memref<1x4x4x2xf32> = dense<[[[[5.0, 8.0], [0.0, 4.0], [0.0, 9.0], [-2.0, 4.0]], [[3.0, 2.0], [5.0, 7.0], [5.0, -4.0], [-9.0, -9.0]], [[6.0, 5.0], [-2.0, 5.0], [5.0, -4.0], [6.0, 3.0]], [[-6.0, -7.0], [-5.0, 2.0], [4.0, 2.0], [-7.0, 5.0]]]]>
memref.global @y_2x2_f32 : memref<2x2xf32> = dense<[[7.0, 7.0], [-8.0, -8.0]]>
memref.global @x_1x4x4x2_i8 : memref<1x4x4x2xi8> = dense<[[[[-5, -7], [1, 7], [-7, -8], [7, 3]], [[-5, -9], [-7, -6], [-3, -5], [6, 0]], [[-4, -2], [-7, 2], [-1, -4], [1, -1]], [[5, -5], [-1, 7], [6, -3], [9, -1]]]]>
memref.global @y_2x2_i8 : memref<2x2xi8> = dense<[[7, -2], [1, 2]]>
memref.global @x_1x2x4x4_f32 : memref<1x2x4x4xf32> = dense<[[[[-8.0, -3.0, -4.0, 3.0], [-4.0, -1.0, 1.0, 3.0], [-4.0, -1.0, -6.0, 7.0], [-8.0, 2.0, 5.0, 8.0]], [[7.0, 9.0, -6.0, -1.0], [8.0, 3.0, 2.0, -1.0], [3.0, 2.0, 9.0, -5.0], [2.0, 1.0, -7.0, 5.0]]]]>
memref.global @x_1x2x2x4x2_f32 : memref<1x2x2x4x2xf32> = dense<[[[[[-2.0, -4.0], [-8.0, 0.0], [7.0, -1.0], [0.0, 9.0]], [[1.0, -9.0], [-8.0, -2.0], [-5.0, 0.0], [4.0, 4.0]]], [[[7.0, 2.0], [-8.0, -5.0], [6.0, -2.0], [-8.0, -9.0]], [[-8.0, -9.0], [9.0, 2.0], [0.0, -6.0], [7.0, 2.0]]]]]>
memref.global @y_2x1x2_f32 : memref<2x1x2xf32> = dense<[[[8.0, -2.0]], [[4.0, 9.0]]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %one_f32 = arith.constant 1.0 : f32
  %one_i32 = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %x_1x6x2_f32 = memref.get_global @x_1x6x2_f32 : memref<1x6x2xf32>
  %y_2_f32 = memref.get_global @y_2_f32 : memref<2xf32>

  %out0 = memref.alloc() : memref<1x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out0 : memref<1x2x2xf32>)
  linalg.pooling_nwc_sum {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[3]> : tensor<1xi64>}
    ins(%x_1x6x2_f32, %y_2_f32 : memref<1x6x2xf32>, memref<2xf32>) outs(%out0 : memref<1x2x2xf32>)
  %0 = vector.transfer_read %out0[%c0, %c0, %c0], %one_f32 : memref<1x2x2xf32>, vector<1x2x2xf32>
  vector.print %0 : vector<1x2x2xf32>

  %out1 = memref.alloc() : memref<1x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out1 : memref<1x2x2xf32>)
  linalg.pooling_nwc_max {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[3]> : tensor<1xi64>}
    ins(%x_1x6x2_f32, %y_2_f32 : memref<1x6x2xf32>, memref<2xf32>) outs(%out1 : memref<1x2x2xf32>)
  %1 = vector.transfer_read %out1[%c0, %c0, %c0], %one_f32 : memref<1x2x2xf32>, vector<1x2x2xf32>
  vector.print %1 : vector<1x2x2xf32>
  %x_1x6x2_i8 = memref.get_global @x_1x6x2_i8 : memref<1x6x2xi8>
  %y_2_i8 = memref.get_global @y_2_i8 : memref<2xi8>

  %out2 = memref.alloc() : memref<1x2x2xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out2 : memref<1x2x2xi32>)
  linalg.pooling_nwc_max_unsigned {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[3]> : tensor<1xi64>}
    ins(%x_1x6x2_i8, %y_2_i8 : memref<1x6x2xi8>, memref<2xi8>) outs(%out2 : memref<1x2x2xi32>)
  %2 = vector.transfer_read %out2[%c0, %c0, %c0], %one_i32 : memref<1x2x2xi32>, vector<1x2x2xi32>
  vector.print %2 : vector<1x2x2xi32>

  %out3 = memref.alloc() : memref<1x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out3 : memref<1x2x2xf32>)
  linalg.pooling_nwc_min {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[3]> : tensor<1xi64>}
    ins(%x_1x6x2_f32, %y_2_f32 : memref<1x6x2xf32>, memref<2xf32>) outs(%out3 : memref<1x2x2xf32>)
  %3 = vector.transfer_read %out3[%c0, %c0, %c0], %one_f32 : memref<1x2x2xf32>, vector<1x2x2xf32>
  vector.print %3 : vector<1x2x2xf32>

  %out4 = memref.alloc() : memref<1x2x2xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out4 : memref<1x2x2xi32>)
  linalg.pooling_nwc_min_unsigned {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[3]> : tensor<1xi64>}
    ins(%x_1x6x2_i8, %y_2_i8 : memref<1x6x2xi8>, memref<2xi8>) outs(%out4 : memref<1x2x2xi32>)
  %4 = vector.transfer_read %out4[%c0, %c0, %c0], %one_i32 : memref<1x2x2xi32>, vector<1x2x2xi32>
  vector.print %4 : vector<1x2x2xi32>
  %x_1x2x6_f32 = memref.get_global @x_1x2x6_f32 : memref<1x2x6xf32>

  %out5 = memref.alloc() : memref<1x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out5 : memref<1x2x2xf32>)
  linalg.pooling_ncw_sum {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[3]> : tensor<1xi64>}
    ins(%x_1x2x6_f32, %y_2_f32 : memref<1x2x6xf32>, memref<2xf32>) outs(%out5 : memref<1x2x2xf32>)
  %5 = vector.transfer_read %out5[%c0, %c0, %c0], %one_f32 : memref<1x2x2xf32>, vector<1x2x2xf32>
  vector.print %5 : vector<1x2x2xf32>

  %out6 = memref.alloc() : memref<1x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out6 : memref<1x2x2xf32>)
  linalg.pooling_ncw_max {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[3]> : tensor<1xi64>}
    ins(%x_1x2x6_f32, %y_2_f32 : memref<1x2x6xf32>, memref<2xf32>) outs(%out6 : memref<1x2x2xf32>)
  %6 = vector.transfer_read %out6[%c0, %c0, %c0], %one_f32 : memref<1x2x2xf32>, vector<1x2x2xf32>
  vector.print %6 : vector<1x2x2xf32>
  %x_1x4x4x2_f32 = memref.get_global @x_1x4x4x2_f32 : memref<1x4x4x2xf32>
  %y_2x2_f32 = memref.get_global @y_2x2_f32 : memref<2x2xf32>

  %out7 = memref.alloc() : memref<1x2x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out7 : memref<1x2x2x2xf32>)
  linalg.pooling_nhwc_sum {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x4x4x2_f32, %y_2x2_f32 : memref<1x4x4x2xf32>, memref<2x2xf32>) outs(%out7 : memref<1x2x2x2xf32>)
  %7 = vector.transfer_read %out7[%c0, %c0, %c0, %c0], %one_f32 : memref<1x2x2x2xf32>, vector<1x2x2x2xf32>
  vector.print %7 : vector<1x2x2x2xf32>

  %out8 = memref.alloc() : memref<1x2x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out8 : memref<1x2x2x2xf32>)
  linalg.pooling_nhwc_max {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x4x4x2_f32, %y_2x2_f32 : memref<1x4x4x2xf32>, memref<2x2xf32>) outs(%out8 : memref<1x2x2x2xf32>)
  %8 = vector.transfer_read %out8[%c0, %c0, %c0, %c0], %one_f32 : memref<1x2x2x2xf32>, vector<1x2x2x2xf32>
  vector.print %8 : vector<1x2x2x2xf32>
  %x_1x4x4x2_i8 = memref.get_global @x_1x4x4x2_i8 : memref<1x4x4x2xi8>
  %y_2x2_i8 = memref.get_global @y_2x2_i8 : memref<2x2xi8>

  %out9 = memref.alloc() : memref<1x2x2x2xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out9 : memref<1x2x2x2xi32>)
  linalg.pooling_nhwc_max_unsigned {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x4x4x2_i8, %y_2x2_i8 : memref<1x4x4x2xi8>, memref<2x2xi8>) outs(%out9 : memref<1x2x2x2xi32>)
  %9 = vector.transfer_read %out9[%c0, %c0, %c0, %c0], %one_i32 : memref<1x2x2x2xi32>, vector<1x2x2x2xi32>
  vector.print %9 : vector<1x2x2x2xi32>

  %out10 = memref.alloc() : memref<1x2x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out10 : memref<1x2x2x2xf32>)
  linalg.pooling_nhwc_min {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x4x4x2_f32, %y_2x2_f32 : memref<1x4x4x2xf32>, memref<2x2xf32>) outs(%out10 : memref<1x2x2x2xf32>)
  %10 = vector.transfer_read %out10[%c0, %c0, %c0, %c0], %one_f32 : memref<1x2x2x2xf32>, vector<1x2x2x2xf32>
  vector.print %10 : vector<1x2x2x2xf32>

  %out11 = memref.alloc() : memref<1x2x2x2xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out11 : memref<1x2x2x2xi32>)
  linalg.pooling_nhwc_min_unsigned {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x4x4x2_i8, %y_2x2_i8 : memref<1x4x4x2xi8>, memref<2x2xi8>) outs(%out11 : memref<1x2x2x2xi32>)
  %11 = vector.transfer_read %out11[%c0, %c0, %c0, %c0], %one_i32 : memref<1x2x2x2xi32>, vector<1x2x2x2xi32>
  vector.print %11 : vector<1x2x2x2xi32>
  %x_1x2x4x4_f32 = memref.get_global @x_1x2x4x4_f32 : memref<1x2x4x4xf32>

  %out12 = memref.alloc() : memref<1x2x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out12 : memref<1x2x2x2xf32>)
  linalg.pooling_nchw_sum {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x2x4x4_f32, %y_2x2_f32 : memref<1x2x4x4xf32>, memref<2x2xf32>) outs(%out12 : memref<1x2x2x2xf32>)
  %12 = vector.transfer_read %out12[%c0, %c0, %c0, %c0], %one_f32 : memref<1x2x2x2xf32>, vector<1x2x2x2xf32>
  vector.print %12 : vector<1x2x2x2xf32>

  %out13 = memref.alloc() : memref<1x2x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out13 : memref<1x2x2x2xf32>)
  linalg.pooling_nchw_max {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x2x4x4_f32, %y_2x2_f32 : memref<1x2x4x4xf32>, memref<2x2xf32>) outs(%out13 : memref<1x2x2x2xf32>)
  %13 = vector.transfer_read %out13[%c0, %c0, %c0, %c0], %one_f32 : memref<1x2x2x2xf32>, vector<1x2x2x2xf32>
  vector.print %13 : vector<1x2x2x2xf32>
  %x_1x2x2x4x2_f32 = memref.get_global @x_1x2x2x4x2_f32 : memref<1x2x2x4x2xf32>
  %y_2x1x2_f32 = memref.get_global @y_2x1x2_f32 : memref<2x1x2xf32>

  %out14 = memref.alloc() : memref<1x1x2x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out14 : memref<1x1x2x2x2xf32>)
  linalg.pooling_ndhwc_sum {strides = dense<[1, 1, 2]> : tensor<3xi64>, dilations = dense<[1, 1, 1]> : tensor<3xi64>}
    ins(%x_1x2x2x4x2_f32, %y_2x1x2_f32 : memref<1x2x2x4x2xf32>, memref<2x1x2xf32>) outs(%out14 : memref<1x1x2x2x2xf32>)
  %14 = vector.transfer_read %out14[%c0, %c0, %c0, %c0, %c0], %one_f32 : memref<1x1x2x2x2xf32>, vector<1x1x2x2x2xf32>
  vector.print %14 : vector<1x1x2x2x2xf32>

  %out15 = memref.alloc() : memref<1x1x2x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out15 : memref<1x1x2x2x2xf32>)
  linalg.pooling_ndhwc_max {strides = dense<[1, 1, 2]> : tensor<3xi64>, dilations = dense<[1, 1, 1]> : tensor<3xi64>}
    ins(%x_1x2x2x4x2_f32, %y_2x1x2_f32 : memref<1x2x2x4x2xf32>, memref<2x1x2xf32>) outs(%out15 : memref<1x1x2x2x2xf32>)
  %15 = vector.transfer_read %out15[%c0, %c0, %c0, %c0, %c0], %one_f32 : memref<1x1x2x2x2xf32>, vector<1x1x2x2x2xf32>
  vector.print %15 : vector<1x1x2x2x2xf32>

  %out16 = memref.alloc() : memref<1x1x2x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out16 : memref<1x1x2x2x2xf32>)
  linalg.pooling_ndhwc_min {strides = dense<[1, 1, 2]> : tensor<3xi64>, dilations = dense<[1, 1, 1]> : tensor<3xi64>}
    ins(%x_1x2x2x4x2_f32, %y_2x1x2_f32 : memref<1x2x2x4x2xf32>, memref<2x1x2xf32>) outs(%out16 : memref<1x1x2x2x2xf32>)
  %16 = vector.transfer_read %out16[%c0, %c0, %c0, %c0, %c0], %one_f32 : memref<1x1x2x2x2xf32>, vector<1x1x2x2x2xf32>
  vector.print %16 : vector<1x1x2x2x2xf32>
  return
}
