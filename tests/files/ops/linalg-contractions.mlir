// Every named contraction. The quantized ones take i8 factors and zero points.

memref.global @x_3x4_f32 : memref<3x4xf32> = dense<[[1.0, -5.0, 3.0, -8.0], [-7.0, 8.0, -6.0, 2.0], [9.0, -8.0, 7.0, -3.0]]>
memref.global @y_4x2_f32 : memref<4x2xf32> = dense<[[-8.0, -7.0], [4.0, 4.0], [-7.0, -2.0], [-7.0, 8.0]]>
memref.global @x_2x3x4_f32 : memref<2x3x4xf32> = dense<[[[4.0, -8.0, 9.0, -6.0], [-2.0, 9.0, -8.0, 9.0], [9.0, 3.0, -8.0, -2.0]], [[-8.0, 8.0, -5.0, 0.0], [4.0, -5.0, 8.0, -6.0], [9.0, 0.0, 8.0, -4.0]]]>
memref.global @y_2x4x2_f32 : memref<2x4x2xf32> = dense<[[[-6.0, 9.0], [9.0, -3.0], [2.0, -6.0], [8.0, -7.0]], [[9.0, -8.0], [-3.0, 6.0], [8.0, 4.0], [1.0, 5.0]]]>
memref.global @x_4_f32 : memref<4xf32> = dense<[9.0, 5.0, 2.0, 0.0]>
memref.global @y_4_f32 : memref<4xf32> = dense<[-2.0, -4.0, -2.0, -7.0]>
memref.global @y_2x4_f32 : memref<2x4xf32> = dense<[[9.0, 0.0, 7.0, 6.0], [1.0, 5.0, 0.0, -7.0]]>
memref.global @x_2x4_f32 : memref<2x4xf32> = dense<[[-6.0, 7.0, 4.0, -4.0], [1.0, -5.0, 6.0, 4.0]]>
memref.global @x_1x2x2x2_f32 : memref<1x2x2x2xf32> = dense<[[[[-8.0, -7.0], [8.0, 9.0]], [[1.0, 1.0], [2.0, 6.0]]]]>
memref.global @y_2x2x3x2_f32 : memref<2x2x3x2xf32> = dense<[[[[9.0, 5.0], [-7.0, -7.0], [-1.0, 6.0]], [[-7.0, -8.0], [0.0, 9.0], [5.0, 0.0]]], [[[3.0, 2.0], [-9.0, 5.0], [2.0, -4.0]], [[-6.0, 6.0], [-8.0, -3.0], [0.0, -5.0]]]]>
memref.global @x_2x1x2x2x2_f32 : memref<2x1x2x2x2xf32> = dense<[[[[[-2.0, 3.0], [3.0, 6.0]], [[-7.0, -4.0], [5.0, 3.0]]]], [[[[8.0, -1.0], [-5.0, 4.0]], [[8.0, -1.0], [4.0, 2.0]]]]]>
memref.global @y_2x2x2x3x2_f32 : memref<2x2x2x3x2xf32> = dense<[[[[[3.0, -2.0], [-5.0, -7.0], [-4.0, -5.0]], [[-2.0, -2.0], [-9.0, 6.0], [9.0, -4.0]]], [[[-1.0, 0.0], [-9.0, -5.0], [4.0, 8.0]], [[2.0, 9.0], [1.0, -5.0], [7.0, -8.0]]]], [[[[5.0, 8.0], [3.0, 3.0], [3.0, 3.0]], [[-6.0, 6.0], [3.0, -8.0], [-3.0, -7.0]]], [[[-3.0, 5.0], [-4.0, -6.0], [1.0, -8.0]], [[-6.0, -9.0], [9.0, -5.0], [8.0, -6.0]]]]]>
memref.global @x_3x4_i8 : memref<3x4xi8> = dense<[[2, -9, -7, -3], [3, -5, -1, 2], [2, 6, -6, -6]]>
memref.global @y_4x2_i8 : memref<4x2xi8> = dense<[[6, 5], [6, 6], [0, -7], [-5, -6]]>
memref.global @x_2x3x4_i8 : memref<2x3x4xi8> = dense<[[[1, -1, 6, -4], [7, -9, -3, 7], [2, -5, 8, -9]], [[7, 0, -7, -1], [7, 2, -4, 2], [-2, 8, 8, 7]]]>
memref.global @y_2x4x2_i8 : memref<2x4x2xi8> = dense<[[[1, -2], [-3, -2], [3, -2], [-3, 7]], [[6, 2], [-9, -9], [-1, 6], [-1, -3]]]>
memref.global @x_4x3_f32 : memref<4x3xf32> = dense<[[0.0, 9.0, -5.0], [-3.0, 2.0, 6.0], [-4.0, -5.0, -9.0], [-2.0, -5.0, 5.0]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %one_f32 = arith.constant 1.0 : f32
  %one_i32 = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %x_3x4_f32 = memref.get_global @x_3x4_f32 : memref<3x4xf32>
  %y_4x2_f32 = memref.get_global @y_4x2_f32 : memref<4x2xf32>

  %out0 = memref.alloc() : memref<3x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out0 : memref<3x2xf32>)
  linalg.matmul
    ins(%x_3x4_f32, %y_4x2_f32 : memref<3x4xf32>, memref<4x2xf32>) outs(%out0 : memref<3x2xf32>)
  %0 = vector.transfer_read %out0[%c0, %c0], %one_f32 : memref<3x2xf32>, vector<3x2xf32>
  vector.print %0 : vector<3x2xf32>
  %x_2x3x4_f32 = memref.get_global @x_2x3x4_f32 : memref<2x3x4xf32>
  %y_2x4x2_f32 = memref.get_global @y_2x4x2_f32 : memref<2x4x2xf32>

  %out1 = memref.alloc() : memref<2x3x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out1 : memref<2x3x2xf32>)
  linalg.batch_matmul
    ins(%x_2x3x4_f32, %y_2x4x2_f32 : memref<2x3x4xf32>, memref<2x4x2xf32>) outs(%out1 : memref<2x3x2xf32>)
  %1 = vector.transfer_read %out1[%c0, %c0, %c0], %one_f32 : memref<2x3x2xf32>, vector<2x3x2xf32>
  vector.print %1 : vector<2x3x2xf32>

  %out2 = memref.alloc() : memref<3x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out2 : memref<3x2xf32>)
  linalg.batch_reduce_matmul
    ins(%x_2x3x4_f32, %y_2x4x2_f32 : memref<2x3x4xf32>, memref<2x4x2xf32>) outs(%out2 : memref<3x2xf32>)
  %2 = vector.transfer_read %out2[%c0, %c0], %one_f32 : memref<3x2xf32>, vector<3x2xf32>
  vector.print %2 : vector<3x2xf32>
  %x_4_f32 = memref.get_global @x_4_f32 : memref<4xf32>
  %y_4_f32 = memref.get_global @y_4_f32 : memref<4xf32>

  %out3 = memref.alloc() : memref<f32>
  linalg.fill ins(%one_f32 : f32) outs(%out3 : memref<f32>)
  linalg.dot
    ins(%x_4_f32, %y_4_f32 : memref<4xf32>, memref<4xf32>) outs(%out3 : memref<f32>)
  %3 = vector.transfer_read %out3[], %one_f32 : memref<f32>, vector<f32>
  vector.print %3 : vector<f32>

  %out4 = memref.alloc() : memref<3xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out4 : memref<3xf32>)
  linalg.matvec
    ins(%x_3x4_f32, %y_4_f32 : memref<3x4xf32>, memref<4xf32>) outs(%out4 : memref<3xf32>)
  %4 = vector.transfer_read %out4[%c0], %one_f32 : memref<3xf32>, vector<3xf32>
  vector.print %4 : vector<3xf32>

  %out5 = memref.alloc() : memref<2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out5 : memref<2xf32>)
  linalg.vecmat
    ins(%x_4_f32, %y_4x2_f32 : memref<4xf32>, memref<4x2xf32>) outs(%out5 : memref<2xf32>)
  %5 = vector.transfer_read %out5[%c0], %one_f32 : memref<2xf32>, vector<2xf32>
  vector.print %5 : vector<2xf32>
  %y_2x4_f32 = memref.get_global @y_2x4_f32 : memref<2x4xf32>

  %out6 = memref.alloc() : memref<2x3xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out6 : memref<2x3xf32>)
  linalg.batch_matvec
    ins(%x_2x3x4_f32, %y_2x4_f32 : memref<2x3x4xf32>, memref<2x4xf32>) outs(%out6 : memref<2x3xf32>)
  %6 = vector.transfer_read %out6[%c0, %c0], %one_f32 : memref<2x3xf32>, vector<2x3xf32>
  vector.print %6 : vector<2x3xf32>
  %x_2x4_f32 = memref.get_global @x_2x4_f32 : memref<2x4xf32>

  %out7 = memref.alloc() : memref<2x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out7 : memref<2x2xf32>)
  linalg.batch_vecmat
    ins(%x_2x4_f32, %y_2x4x2_f32 : memref<2x4xf32>, memref<2x4x2xf32>) outs(%out7 : memref<2x2xf32>)
  %7 = vector.transfer_read %out7[%c0, %c0], %one_f32 : memref<2x2xf32>, vector<2x2xf32>
  vector.print %7 : vector<2x2xf32>
  %x_1x2x2x2_f32 = memref.get_global @x_1x2x2x2_f32 : memref<1x2x2x2xf32>
  %y_2x2x3x2_f32 = memref.get_global @y_2x2x3x2_f32 : memref<2x2x3x2xf32>

  %out8 = memref.alloc() : memref<1x2x2x3xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out8 : memref<1x2x2x3xf32>)
  linalg.mmt4d
    ins(%x_1x2x2x2_f32, %y_2x2x3x2_f32 : memref<1x2x2x2xf32>, memref<2x2x3x2xf32>) outs(%out8 : memref<1x2x2x3xf32>)
  %8 = vector.transfer_read %out8[%c0, %c0, %c0, %c0], %one_f32 : memref<1x2x2x3xf32>, vector<1x2x2x3xf32>
  vector.print %8 : vector<1x2x2x3xf32>
  %x_2x1x2x2x2_f32 = memref.get_global @x_2x1x2x2x2_f32 : memref<2x1x2x2x2xf32>
  %y_2x2x2x3x2_f32 = memref.get_global @y_2x2x2x3x2_f32 : memref<2x2x2x3x2xf32>

  %out9 = memref.alloc() : memref<2x1x2x2x3xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out9 : memref<2x1x2x2x3xf32>)
  linalg.batch_mmt4d
    ins(%x_2x1x2x2x2_f32, %y_2x2x2x3x2_f32 : memref<2x1x2x2x2xf32>, memref<2x2x2x3x2xf32>) outs(%out9 : memref<2x1x2x2x3xf32>)
  %9 = vector.transfer_read %out9[%c0, %c0, %c0, %c0, %c0], %one_f32 : memref<2x1x2x2x3xf32>, vector<2x1x2x2x3xf32>
  vector.print %9 : vector<2x1x2x2x3xf32>
  %x_3x4_i8 = memref.get_global @x_3x4_i8 : memref<3x4xi8>
  %y_4x2_i8 = memref.get_global @y_4x2_i8 : memref<4x2xi8>

  %out10 = memref.alloc() : memref<3x2xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out10 : memref<3x2xi32>)
  linalg.quantized_matmul
    ins(%x_3x4_i8, %y_4x2_i8, %three, %one_i32 : memref<3x4xi8>, memref<4x2xi8>, i32, i32) outs(%out10 : memref<3x2xi32>)
  %10 = vector.transfer_read %out10[%c0, %c0], %one_i32 : memref<3x2xi32>, vector<3x2xi32>
  vector.print %10 : vector<3x2xi32>
  %x_2x3x4_i8 = memref.get_global @x_2x3x4_i8 : memref<2x3x4xi8>
  %y_2x4x2_i8 = memref.get_global @y_2x4x2_i8 : memref<2x4x2xi8>

  %out11 = memref.alloc() : memref<2x3x2xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out11 : memref<2x3x2xi32>)
  linalg.quantized_batch_matmul
    ins(%x_2x3x4_i8, %y_2x4x2_i8, %three, %one_i32 : memref<2x3x4xi8>, memref<2x4x2xi8>, i32, i32) outs(%out11 : memref<2x3x2xi32>)
  %11 = vector.transfer_read %out11[%c0, %c0, %c0], %one_i32 : memref<2x3x2xi32>, vector<2x3x2xi32>
  vector.print %11 : vector<2x3x2xi32>
  %x_4x3_f32 = memref.get_global @x_4x3_f32 : memref<4x3xf32>

  %out12 = memref.alloc() : memref<3x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out12 : memref<3x2xf32>)
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
    ins(%x_4x3_f32, %y_2x4_f32 : memref<4x3xf32>, memref<2x4xf32>) outs(%out12 : memref<3x2xf32>)
  %12 = vector.transfer_read %out12[%c0, %c0], %one_f32 : memref<3x2xf32>, vector<3x2xf32>
  vector.print %12 : vector<3x2xf32>

  %out13 = memref.alloc() : memref<3x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out13 : memref<3x2xf32>)
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
    ins(%x_4_f32, %y_4x2_f32 : memref<4xf32>, memref<4x2xf32>) outs(%out13 : memref<3x2xf32>)
  %13 = vector.transfer_read %out13[%c0, %c0], %one_f32 : memref<3x2xf32>, vector<3x2xf32>
  vector.print %13 : vector<3x2xf32>

  %out14 = memref.alloc() : memref<3x2xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out14 : memref<3x2xi32>)
  linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}
    ins(%x_3x4_i8, %y_4x2_i8 : memref<3x4xi8>, memref<4x2xi8>) outs(%out14 : memref<3x2xi32>)
  %14 = vector.transfer_read %out14[%c0, %c0], %one_i32 : memref<3x2xi32>, vector<3x2xi32>
  vector.print %14 : vector<3x2xi32>

  %out15 = memref.alloc() : memref<3x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out15 : memref<3x2xf32>)
  linalg.matmul
    ins(%x_3x4_i8, %y_4x2_f32 : memref<3x4xi8>, memref<4x2xf32>) outs(%out15 : memref<3x2xf32>)
  %15 = vector.transfer_read %out15[%c0, %c0], %one_f32 : memref<3x2xf32>, vector<3x2xf32>
  vector.print %15 : vector<3x2xf32>

  %out16 = memref.alloc() : memref<2x3xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out16 : memref<2x3xf32>)
  linalg.contract indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (n, m)>]
    ins(%x_4x3_f32, %y_2x4_f32 : memref<4x3xf32>, memref<2x4xf32>) outs(%out16 : memref<2x3xf32>)
  %16 = vector.transfer_read %out16[%c0, %c0], %one_f32 : memref<2x3xf32>, vector<2x3xf32>
  vector.print %16 : vector<2x3xf32>
  return
}
