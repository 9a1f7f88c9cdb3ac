// Every named convolution, with strides and dilations that differ by dimension.

memref.global @x_3_f32 : memref<3xf32> = dense<[2.0, 5.0, 2.0]>
memref.global @y_2_f32 : memref<2xf32> = dense<[2.0, -7.0]>
memref.global @x_2x3_f32 : memref<2x3xf32> = dense<[[-2.0, -6.0, -2.0], [6.0, -3.0, 1.0]]>
memref.global @y_1x2_f32 : memref<1x2xf32> = dense<[[-3.0, 6.0]]>
memref.global @x_2x2x3_f32 : memref<2x2x3xf32> = dense<[[[-9.0, 6.0, 2.0], [-7.0, -6.0, 3.0]], [[-3.0, 6.0, -4.0], [4.0, 1.0, -7.0]]]>
memref.global @y_2x1x2_f32 : memref<2x1x2xf32> = dense<[[[3.0, 5.0]], [[3.0, -7.0]]]>
memref.global @x_1x6x2_f32 : memref<1x6x2xf32> = dense<[[[-4.0, -4.0], [-5.0, -9.0], [-5.0, 9.0], [5.0, -5.0], [6.0, 2.0], [-5.0, 8.0]]]>
memref.global @y_2x2x3_f32 : memref<2x2x3xf32> = dense<[[[8.0, -5.0, -9.0], [-9.0, -6.0, 7.0]], [[-5.0, 4.0, -3.0], [-3.0, -9.0, -1.0]]]>
memref.global @x_1x2x6_f32 : memref<1x2x6xf32> = dense<[[[-3.0, 0.0, 7.0, -2.0, 9.0, 1.0], [-1.0, 8.0, 4.0, -5.0, -8.0, 2.0]]]>
memref.global @y_3x2x2_f32 : memref<3x2x2xf32> = dense<[[[5.0, 9.0], [7.0, 4.0]], [[7.0, -5.0], [8.0, -5.0]], [[7.0, 7.0], [-9.0, 5.0]]]>
memref.global @x_1x4x4x2_f32 : memref<1x4x4x2xf32> = dense<[[[[-4.0, -9.0], [-5.0, -4.0], [-5.0, 6.0], [-6.0, 8.0]], [[-8.0, 1.0], [7.0, 7.0], [8.0, 6.0], [-6.0, 8.0]], [[-8.0, -2.0], [-3.0, -1.0], [-8.0, -6.0], [7.0, 5.0]], [[8.0, -9.0], [-7.0, 5.0], [1.0, 7.0], [7.0, -3.0]]]]>
memref.global @y_2x2x2x3_f32 : memref<2x2x2x3xf32> = dense<[[[[-1.0, 5.0, 7.0], [8.0, 6.0, 7.0]], [[-2.0, 7.0, -1.0], [8.0, -3.0, 5.0]]], [[[-5.0, 4.0, -6.0], [3.0, 5.0, 1.0]], [[-7.0, -2.0, 4.0], [-7.0, -3.0, 0.0]]]]>
memref.global @x_1x4x4x2_i8 : memref<1x4x4x2xi8> = dense<[[[[-6, -5], [2, -5], [-1, -5], [5, -2]], [[-6, 3], [6, -4], [-2, -4], [4, 7]], [[3, 1], [4, -3], [2, 1], [-7, 2]], [[-9, 1], [8, 5], [5, -9], [3, 1]]]]>
memref.global @y_2x2x2x3_i8 : memref<2x2x2x3xi8> = dense<[[[[7, 0, 7], [-7, -6, -2]], [[-6, -7, -1], [-1, -8, -4]]], [[[-1, -5, 4], [-1, 3, -5]], [[8, 7, 9], [6, 1, -7]]]]>
memref.global @y_3x2x2x2_f32 : memref<3x2x2x2xf32> = dense<[[[[-1.0, -8.0], [-4.0, 4.0]], [[-7.0, -1.0], [-9.0, -7.0]]], [[[-1.0, -7.0], [-2.0, -7.0]], [[-1.0, -6.0], [5.0, -9.0]]], [[[1.0, 8.0], [4.0, -1.0]], [[-5.0, -8.0], [7.0, -2.0]]]]>
memref.global @y_3x2x2x2_i8 : memref<3x2x2x2xi8> = dense<[[[[-6, -4], [-1, -8]], [[-4, -3], [0, 0]]], [[[7, -3], [0, 5]], [[7, -4], [-1, 2]]], [[[-9, -1], [-8, -9]], [[-9, 7], [8, -3]]]]>
memref.global @x_1x2x4x4_f32 : memref<1x2x4x4xf32> = dense<[[[[7.0, 6.0, -2.0, 5.0], [-6.0, 4.0, 6.0, 8.0], [3.0, 7.0, 0.0, -3.0], [-2.0, 1.0, -3.0, -5.0]], [[3.0, 2.0, -8.0, -5.0], [-9.0, -7.0, -1.0, 4.0], [-4.0, -8.0, -7.0, 3.0], [7.0, 0.0, -2.0, 0.0]]]]>
memref.global @x_1x2x4x4_i8 : memref<1x2x4x4xi8> = dense<[[[[-8, 5, -4, -4], [-1, 5, -9, -1], [2, 1, 8, 1], [-2, -8, 0, -3]], [[2, -4, -9, 1], [3, -7, 6, -1], [7, -3, -2, 7], [-9, -7, -1, -7]]]]>
memref.global @x_1x2x2x4x4_f32 : memref<1x2x2x4x4xf32> = dense<[[[[[-5.0, 3.0, 9.0, -8.0], [3.0, -9.0, 0.0, 0.0], [-2.0, -7.0, 9.0, 7.0], [-5.0, 3.0, 1.0, 6.0]], [[-5.0, 0.0, -5.0, -8.0], [7.0, 4.0, 7.0, -5.0], [7.0, 7.0, 9.0, -9.0], [9.0, -2.0, -7.0, -9.0]]], [[[-8.0, -5.0, 2.0, -6.0], [3.0, 5.0, 8.0, -8.0], [-9.0, 8.0, -2.0, 6.0], [-1.0, -9.0, 5.0, -7.0]], [[7.0, 8.0, -7.0, 7.0], [-7.0, 6.0, -1.0, -7.0], [-1.0, -2.0, -3.0, -2.0], [5.0, 6.0, 3.0, -7.0]]]]]>
memref.global @y_3x2x2x2x2_f32 : memref<3x2x2x2x2xf32> = dense<[[[[[6.0, 0.0], [-8.0, -3.0]], [[-7.0, -5.0], [1.0, -1.0]]], [[[0.0, 9.0], [-5.0, -9.0]], [[6.0, -8.0], [6.0, -1.0]]]], [[[[-6.0, -3.0], [6.0, 0.0]], [[7.0, 0.0], [5.0, 5.0]]], [[[5.0, -6.0], [8.0, -3.0]], [[0.0, -7.0], [6.0, -9.0]]]], [[[[0.0, 5.0], [-7.0, 7.0]], [[5.0, -1.0], [3.0, -3.0]]], [[[-3.0, -7.0], [9.0, -7.0]], [[-5.0, 7.0], [-1.0, 2.0]]]]]>
memref.global @y_2x3x2x2x2_f32 : memref<2x3x2x2x2xf32> = dense<[[[[[-5.0, 7.0], [-1.0, -6.0]], [[2.0, -2.0], [6.0, 6.0]]], [[[3.0, -9.0], [-4.0, -9.0]], [[6.0, 5.0], [3.0, 0.0]]], [[[-5.0, 4.0], [2.0, 3.0]], [[1.0, -6.0], [1.0, -9.0]]]], [[[[1.0, 1.0], [3.0, -6.0]], [[-3.0, -9.0], [0.0, -1.0]]], [[[2.0, -7.0], [3.0, 3.0]], [[9.0, -7.0], [2.0, 4.0]]], [[[-1.0, -8.0], [-1.0, -6.0]], [[-8.0, 0.0], [-5.0, -2.0]]]]]>
memref.global @x_1x2x2x4x4_i8 : memref<1x2x2x4x4xi8> = dense<[[[[[-1, 4, 7, 1], [-3, 2, 4, -9], [3, 8, 8, -3], [-7, -8, 4, 5]], [[-5, 0, 6, -8], [8, -5, -4, 6], [4, 1, 0, 0], [-1, -1, 3, -2]]], [[[0, 6, 8, 3], [-6, -4, -4, -7], [-3, 7, 6, 8], [-2, 5, 1, 5]], [[4, -5, 8, -3], [-2, -7, -4, 1], [8, -7, 1, -2], [2, -1, 9, -3]]]]]>
memref.global @y_2x3x2x2x2_i8 : memref<2x3x2x2x2xi8> = dense<[[[[[-9, 4], [3, 4]], [[7, -3], [3, -1]]], [[[1, -8], [6, -1]], [[9, 2], [-5, 7]]], [[[7, -3], [-7, -1]], [[-2, 3], [3, 5]]]], [[[[4, 0], [-9, -5]], [[-8, 4], [6, 9]]], [[[6, -9], [-7, 3]], [[7, 5], [5, -2]]], [[[-6, -2], [-5, -5]], [[7, -6], [5, -7]]]]]>
memref.global @x_1x4x4x2x2_f32 : memref<1x4x4x2x2xf32> = dense<[[[[[8.0, -8.0], [-9.0, -5.0]], [[-2.0, 9.0], [-8.0, 0.0]], [[-5.0, -1.0], [7.0, 4.0]], [[-6.0, -6.0], [-7.0, 0.0]]], [[[7.0, 9.0], [-3.0, 3.0]], [[-1.0, -2.0], [-9.0, -9.0]], [[8.0, 0.0], [5.0, -1.0]], [[1.0, -2.0], [6.0, 7.0]]], [[[-2.0, 8.0], [-2.0, -9.0]], [[4.0, 0.0], [-8.0, -9.0]], [[-3.0, 6.0], [4.0, -7.0]], [[-1.0, -2.0], [4.0, 2.0]]], [[[-2.0, 6.0], [-8.0, 1.0]], [[4.0, 2.0], [3.0, -3.0]], [[-9.0, 0.0], [7.0, -7.0]], [[-3.0, 6.0], [-3.0, 0.0]]]]]>
memref.global @x_1x4x4x2x2_i8 : memref<1x4x4x2x2xi8> = dense<[[[[[-3, -2], [5, -2]], [[-1, 0], [-6, 6]], [[-4, -2], [6, 4]], [[-8, -5], [3, -8]]], [[[-3, -9], [-5, 4]], [[-8, -8], [-4, 3]], [[5, 1], [-6, -7]], [[-4, 1], [-3, -4]]], [[[7, 5], [-8, 0]], [[3, 2], [1, 5]], [[-4, -6], [-9, -7]], [[-1, -7], [2, 4]]], [[[-6, 8], [-3, 3]], [[2, 0], [4, -7]], [[-8, 6], [-3, 2]], [[8, 5], [-3, 1]]]]]>
memref.global @x_1x2x2x4x2_f32 : memref<1x2x2x4x2xf32> = dense<[[[[[2.0, 6.0], [-9.0, 4.0], [-2.0, 3.0], [-8.0, 3.0]], [[-8.0, 5.0], [-7.0, -8.0], [-1.0, -3.0], [-7.0, 1.0]]], [[[2.0, -1.0], [1.0, -8.0], [-1.0, 1.0], [-1.0, 0.0]], [[-9.0, -7.0], [-9.0, -2.0], [-6.0, 6.0], [5.0, 3.0]]]]]>
memref.global @y_2x1x2x2x3_f32 : memref<2x1x2x2x3xf32> = dense<[[[[[-1.0, 4.0, 6.0], [-5.0, 6.0, -4.0]], [[-9.0, 0.0, -5.0], [-2.0, 1.0, 1.0]]]], [[[[5.0, 2.0, -7.0], [7.0, -3.0, 3.0]], [[-4.0, -2.0, 4.0], [-7.0, -8.0, 6.0]]]]]>
memref.global @x_1x2x2x4x2_i8 : memref<1x2x2x4x2xi8> = dense<[[[[[8, 8], [1, -4], [4, -6], [-7, -1]], [[-7, -3], [-6, 4], [6, 5], [-4, -2]]], [[[-5, 4], [5, -2], [8, -6], [0, 0]], [[-1, 9], [-1, 2], [-1, -1], [-3, 5]]]]]>
memref.global @y_2x1x2x2x3_i8 : memref<2x1x2x2x3xi8> = dense<[[[[[-2, -4, -2], [-2, -5, 0]], [[9, -3, 1], [-7, 3, -1]]]], [[[[-2, 7, 7], [-2, -6, 5]], [[-8, -6, -9], [6, -2, 5]]]]]>
memref.global @x_1x2x2x2x4_f32 : memref<1x2x2x2x4xf32> = dense<[[[[[2.0, -8.0, 0.0, -2.0], [-6.0, -8.0, -3.0, 9.0]], [[-3.0, -7.0, 2.0, 7.0], [-4.0, 5.0, -1.0, -9.0]]], [[[-6.0, 2.0, -3.0, -8.0], [2.0, 1.0, -5.0, -8.0]], [[-3.0, -1.0, -8.0, -3.0], [-9.0, 1.0, 4.0, 2.0]]]]]>
memref.global @y_3x2x2x1x2_f32 : memref<3x2x2x1x2xf32> = dense<[[[[[-4.0, 0.0]], [[-7.0, -3.0]]], [[[-8.0, 6.0]], [[8.0, 6.0]]]], [[[[-7.0, 4.0]], [[-6.0, 3.0]]], [[[8.0, -5.0]], [[8.0, -7.0]]]], [[[[-4.0, 3.0]], [[-1.0, 4.0]]], [[[0.0, 0.0]], [[4.0, -8.0]]]]]>
memref.global @y_2x2_f32 : memref<2x2xf32> = dense<[[0.0, 9.0], [2.0, 4.0]]>
memref.global @y_2x2x2_f32 : memref<2x2x2xf32> = dense<[[[4.0, -9.0], [2.0, -3.0]], [[3.0, 3.0], [-3.0, -9.0]]]>
memref.global @y_2x2x2_i8 : memref<2x2x2xi8> = dense<[[[4, -4], [4, -6]], [[-7, 3], [9, 2]]]>
memref.global @y_2x1x2x2_f32 : memref<2x1x2x2xf32> = dense<[[[[5.0, -4.0], [-5.0, -9.0]]], [[[-8.0, 8.0], [-5.0, 3.0]]]]>
memref.global @y_2x2x1x2_f32 : memref<2x2x1x2xf32> = dense<[[[[-7.0, 9.0]], [[2.0, 7.0]]], [[[-4.0, -5.0]], [[2.0, 0.0]]]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %one_f32 = arith.constant 1.0 : f32
  %one_i32 = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %x_3_f32 = memref.get_global @x_3_f32 : memref<3xf32>
  %y_2_f32 = memref.get_global @y_2_f32 : memref<2xf32>

  %out0 = memref.alloc() : memref<2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out0 : memref<2xf32>)
  linalg.conv_1d
    ins(%x_3_f32, %y_2_f32 : memref<3xf32>, memref<2xf32>) outs(%out0 : memref<2xf32>)
  %0 = vector.transfer_read %out0[%c0], %one_f32 : memref<2xf32>, vector<2xf32>
  vector.print %0 : vector<2xf32>
  %x_2x3_f32 = memref.get_global @x_2x3_f32 : memref<2x3xf32>
  %y_1x2_f32 = memref.get_global @y_1x2_f32 : memref<1x2xf32>

  %out1 = memref.alloc() : memref<2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out1 : memref<2x2xf32>)
  linalg.conv_2d
    ins(%x_2x3_f32, %y_1x2_f32 : memref<2x3xf32>, memref<1x2xf32>) outs(%out1 : memref<2x2xf32>)
  %1 = vector.transfer_read %out1[%c0, %c0], %one_f32 : memref<2x2xf32>, vector<2x2xf32>
  vector.print %1 : vector<2x2xf32>
  %x_2x2x3_f32 = memref.get_global @x_2x2x3_f32 : memref<2x2x3xf32>
  %y_2x1x2_f32 = memref.get_global @y_2x1x2_f32 : memref<2x1x2xf32>

  %out2 = memref.alloc() : memref<1x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out2 : memref<1x2x2xf32>)
  linalg.conv_3d
    ins(%x_2x2x3_f32, %y_2x1x2_f32 : memref<2x2x3xf32>, memref<2x1x2xf32>) outs(%out2 : memref<1x2x2xf32>)
  %2 = vector.transfer_read %out2[%c0, %c0, %c0], %one_f32 : memref<1x2x2xf32>, vector<1x2x2xf32>
  vector.print %2 : vector<1x2x2xf32>
  %x_1x6x2_f32 = memref.get_global @x_1x6x2_f32 : memref<1x6x2xf32>
  %y_2x2x3_f32 = memref.get_global @y_2x2x3_f32 : memref<2x2x3xf32>

  %out3 = memref.alloc() : memref<1x2x3xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out3 : memref<1x2x3xf32>)
  linalg.conv_1d_nwc_wcf {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[3]> : tensor<1xi64>}
    ins(%x_1x6x2_f32, %y_2x2x3_f32 : memref<1x6x2xf32>, memref<2x2x3xf32>) outs(%out3 : memref<1x2x3xf32>)
  %3 = vector.transfer_read %out3[%c0, %c0, %c0], %one_f32 : memref<1x2x3xf32>, vector<1x2x3xf32>
  vector.print %3 : vector<1x2x3xf32>
  %x_1x2x6_f32 = memref.get_global @x_1x2x6_f32 : memref<1x2x6xf32>
  %y_3x2x2_f32 = memref.get_global @y_3x2x2_f32 : memref<3x2x2xf32>

  %out4 = memref.alloc() : memref<1x3x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out4 : memref<1x3x2xf32>)
  linalg.conv_1d_ncw_fcw {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[3]> : tensor<1xi64>}
    ins(%x_1x2x6_f32, %y_3x2x2_f32 : memref<1x2x6xf32>, memref<3x2x2xf32>) outs(%out4 : memref<1x3x2xf32>)
  %4 = vector.transfer_read %out4[%c0, %c0, %c0], %one_f32 : memref<1x3x2xf32>, vector<1x3x2xf32>
  vector.print %4 : vector<1x3x2xf32>
  %x_1x4x4x2_f32 = memref.get_global @x_1x4x4x2_f32 : memref<1x4x4x2xf32>
  %y_2x2x2x3_f32 = memref.get_global @y_2x2x2x3_f32 : memref<2x2x2x3xf32>

  %out5 = memref.alloc() : memref<1x2x2x3xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out5 : memref<1x2x2x3xf32>)
  linalg.conv_2d_nhwc_hwcf {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x4x4x2_f32, %y_2x2x2x3_f32 : memref<1x4x4x2xf32>, memref<2x2x2x3xf32>) outs(%out5 : memref<1x2x2x3xf32>)
  %5 = vector.transfer_read %out5[%c0, %c0, %c0, %c0], %one_f32 : memref<1x2x2x3xf32>, vector<1x2x2x3xf32>
  vector.print %5 : vector<1x2x2x3xf32>
  %x_1x4x4x2_i8 = memref.get_global @x_1x4x4x2_i8 : memref<1x4x4x2xi8>
  %y_2x2x2x3_i8 = memref.get_global @y_2x2x2x3_i8 : memref<2x2x2x3xi8>

  %out6 = memref.alloc() : memref<1x2x2x3xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out6 : memref<1x2x2x3xi32>)
  linalg.conv_2d_nhwc_hwcf_q {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x4x4x2_i8, %y_2x2x2x3_i8, %three, %one_i32 : memref<1x4x4x2xi8>, memref<2x2x2x3xi8>, i32, i32) outs(%out6 : memref<1x2x2x3xi32>)
  %6 = vector.transfer_read %out6[%c0, %c0, %c0, %c0], %one_i32 : memref<1x2x2x3xi32>, vector<1x2x2x3xi32>
  vector.print %6 : vector<1x2x2x3xi32>
  %y_3x2x2x2_f32 = memref.get_global @y_3x2x2x2_f32 : memref<3x2x2x2xf32>

  %out7 = memref.alloc() : memref<1x2x2x3xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out7 : memref<1x2x2x3xf32>)
  linalg.conv_2d_nhwc_fhwc {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x4x4x2_f32, %y_3x2x2x2_f32 : memref<1x4x4x2xf32>, memref<3x2x2x2xf32>) outs(%out7 : memref<1x2x2x3xf32>)
  %7 = vector.transfer_read %out7[%c0, %c0, %c0, %c0], %one_f32 : memref<1x2x2x3xf32>, vector<1x2x2x3xf32>
  vector.print %7 : vector<1x2x2x3xf32>
  %y_3x2x2x2_i8 = memref.get_global @y_3x2x2x2_i8 : memref<3x2x2x2xi8>

  %out8 = memref.alloc() : memref<1x2x2x3xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out8 : memref<1x2x2x3xi32>)
  linalg.conv_2d_nhwc_fhwc_q {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x4x4x2_i8, %y_3x2x2x2_i8, %three, %one_i32 : memref<1x4x4x2xi8>, memref<3x2x2x2xi8>, i32, i32) outs(%out8 : memref<1x2x2x3xi32>)
  %8 = vector.transfer_read %out8[%c0, %c0, %c0, %c0], %one_i32 : memref<1x2x2x3xi32>, vector<1x2x2x3xi32>
  vector.print %8 : vector<1x2x2x3xi32>
  %x_1x2x4x4_f32 = memref.get_global @x_1x2x4x4_f32 : memref<1x2x4x4xf32>

  %out9 = memref.alloc() : memref<1x3x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out9 : memref<1x3x2x2xf32>)
  linalg.conv_2d_nchw_fchw {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x2x4x4_f32, %y_3x2x2x2_f32 : memref<1x2x4x4xf32>, memref<3x2x2x2xf32>) outs(%out9 : memref<1x3x2x2xf32>)
  %9 = vector.transfer_read %out9[%c0, %c0, %c0, %c0], %one_f32 : memref<1x3x2x2xf32>, vector<1x3x2x2xf32>
  vector.print %9 : vector<1x3x2x2xf32>
  %x_1x2x4x4_i8 = memref.get_global @x_1x2x4x4_i8 : memref<1x2x4x4xi8>

  %out10 = memref.alloc() : memref<1x3x2x2xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out10 : memref<1x3x2x2xi32>)
  linalg.conv_2d_nchw_fchw_q {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x2x4x4_i8, %y_3x2x2x2_i8, %three, %one_i32 : memref<1x2x4x4xi8>, memref<3x2x2x2xi8>, i32, i32) outs(%out10 : memref<1x3x2x2xi32>)
  %10 = vector.transfer_read %out10[%c0, %c0, %c0, %c0], %one_i32 : memref<1x3x2x2xi32>, vector<1x3x2x2xi32>
  vector.print %10 : vector<1x3x2x2xi32>
  %x_1x2x2x4x4_f32 = memref.get_global @x_1x2x2x4x4_f32 : memref<1x2x2x4x4xf32>
  %y_3x2x2x2x2_f32 = memref.get_global @y_3x2x2x2x2_f32 : memref<3x2x2x2x2xf32>

  %out11 = memref.alloc() : memref<1x2x3x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out11 : memref<1x2x3x2x2xf32>)
  linalg.conv_2d_ngchw_fgchw {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x2x2x4x4_f32, %y_3x2x2x2x2_f32 : memref<1x2x2x4x4xf32>, memref<3x2x2x2x2xf32>) outs(%out11 : memref<1x2x3x2x2xf32>)
  %11 = vector.transfer_read %out11[%c0, %c0, %c0, %c0, %c0], %one_f32 : memref<1x2x3x2x2xf32>, vector<1x2x3x2x2xf32>
  vector.print %11 : vector<1x2x3x2x2xf32>
  %y_2x3x2x2x2_f32 = memref.get_global @y_2x3x2x2x2_f32 : memref<2x3x2x2x2xf32>

  %out12 = memref.alloc() : memref<1x2x3x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out12 : memref<1x2x3x2x2xf32>)
  linalg.conv_2d_ngchw_gfchw {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x2x2x4x4_f32, %y_2x3x2x2x2_f32 : memref<1x2x2x4x4xf32>, memref<2x3x2x2x2xf32>) outs(%out12 : memref<1x2x3x2x2xf32>)
  %12 = vector.transfer_read %out12[%c0, %c0, %c0, %c0, %c0], %one_f32 : memref<1x2x3x2x2xf32>, vector<1x2x3x2x2xf32>
  vector.print %12 : vector<1x2x3x2x2xf32>
  %x_1x2x2x4x4_i8 = memref.get_global @x_1x2x2x4x4_i8 : memref<1x2x2x4x4xi8>
  %y_2x3x2x2x2_i8 = memref.get_global @y_2x3x2x2x2_i8 : memref<2x3x2x2x2xi8>

  %out13 = memref.alloc() : memref<1x2x3x2x2xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out13 : memref<1x2x3x2x2xi32>)
  linalg.conv_2d_ngchw_gfchw_q {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x2x2x4x4_i8, %y_2x3x2x2x2_i8, %three, %one_i32 : memref<1x2x2x4x4xi8>, memref<2x3x2x2x2xi8>, i32, i32) outs(%out13 : memref<1x2x3x2x2xi32>)
  %13 = vector.transfer_read %out13[%c0, %c0, %c0, %c0, %c0], %one_i32 : memref<1x2x3x2x2xi32>, vector<1x2x3x2x2xi32>
  vector.print %13 : vector<1x2x3x2x2xi32>
  %x_1x4x4x2x2_f32 = memref.get_global @x_1x4x4x2x2_f32 : memref<1x4x4x2x2xf32>

  %out14 = memref.alloc() : memref<1x2x2x2x3xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out14 : memref<1x2x2x2x3xf32>)
  linalg.conv_2d_nhwgc_gfhwc {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x4x4x2x2_f32, %y_2x3x2x2x2_f32 : memref<1x4x4x2x2xf32>, memref<2x3x2x2x2xf32>) outs(%out14 : memref<1x2x2x2x3xf32>)
  %14 = vector.transfer_read %out14[%c0, %c0, %c0, %c0, %c0], %one_f32 : memref<1x2x2x2x3xf32>, vector<1x2x2x2x3xf32>
  vector.print %14 : vector<1x2x2x2x3xf32>
  %x_1x4x4x2x2_i8 = memref.get_global @x_1x4x4x2x2_i8 : memref<1x4x4x2x2xi8>

  %out15 = memref.alloc() : memref<1x2x2x2x3xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out15 : memref<1x2x2x2x3xi32>)
  linalg.conv_2d_nhwgc_gfhwc_q {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x4x4x2x2_i8, %y_2x3x2x2x2_i8, %three, %one_i32 : memref<1x4x4x2x2xi8>, memref<2x3x2x2x2xi8>, i32, i32) outs(%out15 : memref<1x2x2x2x3xi32>)
  %15 = vector.transfer_read %out15[%c0, %c0, %c0, %c0, %c0], %one_i32 : memref<1x2x2x2x3xi32>, vector<1x2x2x2x3xi32>
  vector.print %15 : vector<1x2x2x2x3xi32>
  %x_1x2x2x4x2_f32 = memref.get_global @x_1x2x2x4x2_f32 : memref<1x2x2x4x2xf32>
  %y_2x1x2x2x3_f32 = memref.get_global @y_2x1x2x2x3_f32 : memref<2x1x2x2x3xf32>

  %out16 = memref.alloc() : memref<1x1x2x2x3xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out16 : memref<1x1x2x2x3xf32>)
  linalg.conv_3d_ndhwc_dhwcf {strides = dense<[1, 1, 2]> : tensor<3xi64>, dilations = dense<[1, 1, 1]> : tensor<3xi64>}
    ins(%x_1x2x2x4x2_f32, %y_2x1x2x2x3_f32 : memref<1x2x2x4x2xf32>, memref<2x1x2x2x3xf32>) outs(%out16 : memref<1x1x2x2x3xf32>)
  %16 = vector.transfer_read %out16[%c0, %c0, %c0, %c0, %c0], %one_f32 : memref<1x1x2x2x3xf32>, vector<1x1x2x2x3xf32>
  vector.print %16 : vector<1x1x2x2x3xf32>
  %x_1x2x2x4x2_i8 = memref.get_global @x_1x2x2x4x2_i8 : memref<1x2x2x4x2xi8>
  %y_2x1x2x2x3_i8 = memref.get_global @y_2x1x2x2x3_i8 : memref<2x1x2x2x3xi8>

  %out17 = memref.alloc() : memref<1x1x2x2x3xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out17 : memref<1x1x2x2x3xi32>)
  linalg.conv_3d_ndhwc_dhwcf_q {strides = dense<[1, 1, 2]> : tensor<3xi64>, dilations = dense<[1, 1, 1]> : tensor<3xi64>}
    ins(%x_1x2x2x4x2_i8, %y_2x1x2x2x3_i8, %three, %one_i32 : memref<1x2x2x4x2xi8>, memref<2x1x2x2x3xi8>, i32, i32) outs(%out17 : memref<1x1x2x2x3xi32>)
  %17 = vector.transfer_read %out17[%c0, %c0, %c0, %c0, %c0], %one_i32 : memref<1x1x2x2x3xi32>, vector<1x1x2x2x3xi32>
  vector.print %17 : vector<1x1x2x2x3xi32>
  %x_1x2x2x2x4_f32 = memref.get_global @x_1x2x2x2x4_f32 : memref<1x2x2x2x4xf32>
  %y_3x2x2x1x2_f32 = memref.get_global @y_3x2x2x1x2_f32 : memref<3x2x2x1x2xf32>

  %out18 = memref.alloc() : memref<1x3x1x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out18 : memref<1x3x1x2x2xf32>)
  linalg.conv_3d_ncdhw_fcdhw {strides = dense<[1, 1, 2]> : tensor<3xi64>, dilations = dense<[1, 1, 1]> : tensor<3xi64>}
    ins(%x_1x2x2x2x4_f32, %y_3x2x2x1x2_f32 : memref<1x2x2x2x4xf32>, memref<3x2x2x1x2xf32>) outs(%out18 : memref<1x3x1x2x2xf32>)
  %18 = vector.transfer_read %out18[%c0, %c0, %c0, %c0, %c0], %one_f32 : memref<1x3x1x2x2xf32>, vector<1x3x1x2x2xf32>
  vector.print %18 : vector<1x3x1x2x2xf32>
  %y_2x2_f32 = memref.get_global @y_2x2_f32 : memref<2x2xf32>

  %out19 = memref.alloc() : memref<1x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out19 : memref<1x2x2xf32>)
  linalg.depthwise_conv_1d_nwc_wc {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[3]> : tensor<1xi64>}
    ins(%x_1x6x2_f32, %y_2x2_f32 : memref<1x6x2xf32>, memref<2x2xf32>) outs(%out19 : memref<1x2x2xf32>)
  %19 = vector.transfer_read %out19[%c0, %c0, %c0], %one_f32 : memref<1x2x2xf32>, vector<1x2x2xf32>
  vector.print %19 : vector<1x2x2xf32>

  %out20 = memref.alloc() : memref<1x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out20 : memref<1x2x2xf32>)
  linalg.depthwise_conv_1d_ncw_cw {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[3]> : tensor<1xi64>}
    ins(%x_1x2x6_f32, %y_2x2_f32 : memref<1x2x6xf32>, memref<2x2xf32>) outs(%out20 : memref<1x2x2xf32>)
  %20 = vector.transfer_read %out20[%c0, %c0, %c0], %one_f32 : memref<1x2x2xf32>, vector<1x2x2xf32>
  vector.print %20 : vector<1x2x2xf32>

  %out21 = memref.alloc() : memref<1x2x2x3xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out21 : memref<1x2x2x3xf32>)
  linalg.depthwise_conv_1d_nwc_wcm {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[3]> : tensor<1xi64>}
    ins(%x_1x6x2_f32, %y_2x2x3_f32 : memref<1x6x2xf32>, memref<2x2x3xf32>) outs(%out21 : memref<1x2x2x3xf32>)
  %21 = vector.transfer_read %out21[%c0, %c0, %c0, %c0], %one_f32 : memref<1x2x2x3xf32>, vector<1x2x2x3xf32>
  vector.print %21 : vector<1x2x2x3xf32>
  %y_2x2x2_f32 = memref.get_global @y_2x2x2_f32 : memref<2x2x2xf32>

  %out22 = memref.alloc() : memref<1x2x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out22 : memref<1x2x2x2xf32>)
  linalg.depthwise_conv_2d_nhwc_hwc {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x4x4x2_f32, %y_2x2x2_f32 : memref<1x4x4x2xf32>, memref<2x2x2xf32>) outs(%out22 : memref<1x2x2x2xf32>)
  %22 = vector.transfer_read %out22[%c0, %c0, %c0, %c0], %one_f32 : memref<1x2x2x2xf32>, vector<1x2x2x2xf32>
  vector.print %22 : vector<1x2x2x2xf32>
  %y_2x2x2_i8 = memref.get_global @y_2x2x2_i8 : memref<2x2x2xi8>

  %out23 = memref.alloc() : memref<1x2x2x2xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out23 : memref<1x2x2x2xi32>)
  linalg.depthwise_conv_2d_nhwc_hwc_q {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x4x4x2_i8, %y_2x2x2_i8, %three, %one_i32 : memref<1x4x4x2xi8>, memref<2x2x2xi8>, i32, i32) outs(%out23 : memref<1x2x2x2xi32>)
  %23 = vector.transfer_read %out23[%c0, %c0, %c0, %c0], %one_i32 : memref<1x2x2x2xi32>, vector<1x2x2x2xi32>
  vector.print %23 : vector<1x2x2x2xi32>

  %out24 = memref.alloc() : memref<1x2x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out24 : memref<1x2x2x2xf32>)
  linalg.depthwise_conv_2d_nchw_chw {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x2x4x4_f32, %y_2x2x2_f32 : memref<1x2x4x4xf32>, memref<2x2x2xf32>) outs(%out24 : memref<1x2x2x2xf32>)
  %24 = vector.transfer_read %out24[%c0, %c0, %c0, %c0], %one_f32 : memref<1x2x2x2xf32>, vector<1x2x2x2xf32>
  vector.print %24 : vector<1x2x2x2xf32>

  %out25 = memref.alloc() : memref<1x2x2x2x3xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out25 : memref<1x2x2x2x3xf32>)
  linalg.depthwise_conv_2d_nhwc_hwcm {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x4x4x2_f32, %y_2x2x2x3_f32 : memref<1x4x4x2xf32>, memref<2x2x2x3xf32>) outs(%out25 : memref<1x2x2x2x3xf32>)
  %25 = vector.transfer_read %out25[%c0, %c0, %c0, %c0, %c0], %one_f32 : memref<1x2x2x2x3xf32>, vector<1x2x2x2x3xf32>
  vector.print %25 : vector<1x2x2x2x3xf32>

  %out26 = memref.alloc() : memref<1x2x2x2x3xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out26 : memref<1x2x2x2x3xi32>)
  linalg.depthwise_conv_2d_nhwc_hwcm_q {strides = dense<[1, 2]> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}
    ins(%x_1x4x4x2_i8, %y_2x2x2x3_i8, %three, %one_i32 : memref<1x4x4x2xi8>, memref<2x2x2x3xi8>, i32, i32) outs(%out26 : memref<1x2x2x2x3xi32>)
  %26 = vector.transfer_read %out26[%c0, %c0, %c0, %c0, %c0], %one_i32 : memref<1x2x2x2x3xi32>, vector<1x2x2x2x3xi32>
  vector.print %26 : vector<1x2x2x2x3xi32>
  %y_2x1x2x2_f32 = memref.get_global @y_2x1x2x2_f32 : memref<2x1x2x2xf32>

  %out27 = memref.alloc() : memref<1x1x2x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out27 : memref<1x1x2x2x2xf32>)
  linalg.depthwise_conv_3d_ndhwc_dhwc {strides = dense<[1, 1, 2]> : tensor<3xi64>, dilations = dense<[1, 1, 1]> : tensor<3xi64>}
    ins(%x_1x2x2x4x2_f32, %y_2x1x2x2_f32 : memref<1x2x2x4x2xf32>, memref<2x1x2x2xf32>) outs(%out27 : memref<1x1x2x2x2xf32>)
  %27 = vector.transfer_read %out27[%c0, %c0, %c0, %c0, %c0], %one_f32 : memref<1x1x2x2x2xf32>, vector<1x1x2x2x2xf32>
  vector.print %27 : vector<1x1x2x2x2xf32>
  %y_2x2x1x2_f32 = memref.get_global @y_2x2x1x2_f32 : memref<2x2x1x2xf32>

  %out28 = memref.alloc() : memref<1x2x1x2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out28 : memref<1x2x1x2x2xf32>)
  linalg.depthwise_conv_3d_ncdhw_cdhw {strides = dense<[1, 1, 2]> : tensor<3xi64>, dilations = dense<[1, 1, 1]> : tensor<3xi64>}
    ins(%x_1x2x2x2x4_f32, %y_2x2x1x2_f32 : memref<1x2x2x2x4xf32>, memref<2x2x1x2xf32>) outs(%out28 : memref<1x2x1x2x2xf32>)
  %28 = vector.transfer_read %out28[%c0, %c0, %c0, %c0, %c0], %one_f32 : memref<1x2x1x2x2xf32>, vector<1x2x1x2x2xf32>
  vector.print %28 : vector<1x2x1x2x2xf32>

  %out29 = memref.alloc() : memref<1x1x2x2x2x3xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out29 : memref<1x1x2x2x2x3xf32>)
  linalg.depthwise_conv_3d_ndhwc_dhwcm {strides = dense<[1, 1, 2]> : tensor<3xi64>, dilations = dense<[1, 1, 1]> : tensor<3xi64>}
    ins(%x_1x2x2x4x2_f32, %y_2x1x2x2x3_f32 : memref<1x2x2x4x2xf32>, memref<2x1x2x2x3xf32>) outs(%out29 : memref<1x1x2x2x2x3xf32>)
  %29 = vector.transfer_read %out29[%c0, %c0, %c0, %c0, %c0, %c0], %one_f32 : memref<1x1x2x2x2x3xf32>, vector<1x1x2x2x2x3xf32>
  vector.print %29 : vector<1x1x2x2x2x3xf32>
  return
}
