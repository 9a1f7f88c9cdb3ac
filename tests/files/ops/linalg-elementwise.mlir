// Every named elementwise op.

memref.global @x_2x5_f32 : memref<2x5xf32> = dense<[[-2.5, -2.5, -0.75, 0.5, 1.25], [0.5, -2.5, -2.5, 3.0, 0.5]]>
memref.global @y_2x5_f32 : memref<2x5xf32> = dense<[[3.0, 7.75, 3.0, 2.5, 3.0], [3.0, 7.75, 2.5, 0.5, 0.5]]>
memref.global @chosen_2x5_i1 : memref<2x5xi1> = dense<[[true, true, true, true, false], [true, true, true, true, true]]>
memref.global @x_2x5_i32 : memref<2x5xi32> = dense<[[-9, 8, -3, -5, 4], [-3, 7, 7, 4, -4]]>
memref.global @y_2x5_i32 : memref<2x5xi32> = dense<[[5, 2, -3, 2, 5], [-3, 5, 2, 5, 5]]>
memref.global @x_2_f32 : memref<2xf32> = dense<[-9.0, 3.0]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %one_f32 = arith.constant 1.0 : f32
  %one_i32 = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %x_2x5_f32 = memref.get_global @x_2x5_f32 : memref<2x5xf32>
  %y_2x5_f32 = memref.get_global @y_2x5_f32 : memref<2x5xf32>
  %chosen_2x5_i1 = memref.get_global @chosen_2x5_i1 : memref<2x5xi1>
  %x_2x5_i32 = memref.get_global @x_2x5_i32 : memref<2x5xi32>
  %y_2x5_i32 = memref.get_global @y_2x5_i32 : memref<2x5xi32>

  %out0 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out0 : memref<2x5xf32>)
  linalg.abs
    ins(%x_2x5_f32 : memref<2x5xf32>) outs(%out0 : memref<2x5xf32>)
  %0 = vector.transfer_read %out0[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %0 : vector<2x5xf32>

  %out1 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out1 : memref<2x5xf32>)
  linalg.ceil
    ins(%x_2x5_f32 : memref<2x5xf32>) outs(%out1 : memref<2x5xf32>)
  %1 = vector.transfer_read %out1[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %1 : vector<2x5xf32>

  %out2 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out2 : memref<2x5xf32>)
  linalg.erf
    ins(%x_2x5_f32 : memref<2x5xf32>) outs(%out2 : memref<2x5xf32>)
  %2 = vector.transfer_read %out2[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %2 : vector<2x5xf32>

  %out3 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out3 : memref<2x5xf32>)
  linalg.exp
    ins(%x_2x5_f32 : memref<2x5xf32>) outs(%out3 : memref<2x5xf32>)
  %3 = vector.transfer_read %out3[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %3 : vector<2x5xf32>

  %out4 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out4 : memref<2x5xf32>)
  linalg.floor
    ins(%x_2x5_f32 : memref<2x5xf32>) outs(%out4 : memref<2x5xf32>)
  %4 = vector.transfer_read %out4[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %4 : vector<2x5xf32>

  %out5 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out5 : memref<2x5xf32>)
  linalg.negf
    ins(%x_2x5_f32 : memref<2x5xf32>) outs(%out5 : memref<2x5xf32>)
  %5 = vector.transfer_read %out5[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %5 : vector<2x5xf32>

  %out6 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out6 : memref<2x5xf32>)
  linalg.reciprocal
    ins(%x_2x5_f32 : memref<2x5xf32>) outs(%out6 : memref<2x5xf32>)
  %6 = vector.transfer_read %out6[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %6 : vector<2x5xf32>

  %out7 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out7 : memref<2x5xf32>)
  linalg.round
    ins(%x_2x5_f32 : memref<2x5xf32>) outs(%out7 : memref<2x5xf32>)
  %7 = vector.transfer_read %out7[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %7 : vector<2x5xf32>

  %out8 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out8 : memref<2x5xf32>)
  linalg.square
    ins(%x_2x5_f32 : memref<2x5xf32>) outs(%out8 : memref<2x5xf32>)
  %8 = vector.transfer_read %out8[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %8 : vector<2x5xf32>

  %out9 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out9 : memref<2x5xf32>)
  linalg.tanh
    ins(%x_2x5_f32 : memref<2x5xf32>) outs(%out9 : memref<2x5xf32>)
  %9 = vector.transfer_read %out9[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %9 : vector<2x5xf32>

  %out10 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out10 : memref<2x5xf32>)
  linalg.log
    ins(%y_2x5_f32 : memref<2x5xf32>) outs(%out10 : memref<2x5xf32>)
  %10 = vector.transfer_read %out10[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %10 : vector<2x5xf32>

  %out11 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out11 : memref<2x5xf32>)
  linalg.sqrt
    ins(%y_2x5_f32 : memref<2x5xf32>) outs(%out11 : memref<2x5xf32>)
  %11 = vector.transfer_read %out11[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %11 : vector<2x5xf32>

  %out12 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out12 : memref<2x5xf32>)
  linalg.rsqrt
    ins(%y_2x5_f32 : memref<2x5xf32>) outs(%out12 : memref<2x5xf32>)
  %12 = vector.transfer_read %out12[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %12 : vector<2x5xf32>

  %out13 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out13 : memref<2x5xf32>)
  linalg.add
    ins(%y_2x5_f32, %x_2x5_f32 : memref<2x5xf32>, memref<2x5xf32>) outs(%out13 : memref<2x5xf32>)
  %13 = vector.transfer_read %out13[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %13 : vector<2x5xf32>

  %out14 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out14 : memref<2x5xf32>)
  linalg.sub
    ins(%y_2x5_f32, %x_2x5_f32 : memref<2x5xf32>, memref<2x5xf32>) outs(%out14 : memref<2x5xf32>)
  %14 = vector.transfer_read %out14[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %14 : vector<2x5xf32>

  %out15 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out15 : memref<2x5xf32>)
  linalg.mul
    ins(%y_2x5_f32, %x_2x5_f32 : memref<2x5xf32>, memref<2x5xf32>) outs(%out15 : memref<2x5xf32>)
  %15 = vector.transfer_read %out15[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %15 : vector<2x5xf32>

  %out16 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out16 : memref<2x5xf32>)
  linalg.div
    ins(%y_2x5_f32, %x_2x5_f32 : memref<2x5xf32>, memref<2x5xf32>) outs(%out16 : memref<2x5xf32>)
  %16 = vector.transfer_read %out16[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %16 : vector<2x5xf32>

  %out17 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out17 : memref<2x5xf32>)
  linalg.max
    ins(%y_2x5_f32, %x_2x5_f32 : memref<2x5xf32>, memref<2x5xf32>) outs(%out17 : memref<2x5xf32>)
  %17 = vector.transfer_read %out17[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %17 : vector<2x5xf32>

  %out18 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out18 : memref<2x5xf32>)
  linalg.min
    ins(%y_2x5_f32, %x_2x5_f32 : memref<2x5xf32>, memref<2x5xf32>) outs(%out18 : memref<2x5xf32>)
  %18 = vector.transfer_read %out18[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %18 : vector<2x5xf32>

  %out19 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out19 : memref<2x5xf32>)
  linalg.powf
    ins(%y_2x5_f32, %x_2x5_f32 : memref<2x5xf32>, memref<2x5xf32>) outs(%out19 : memref<2x5xf32>)
  %19 = vector.transfer_read %out19[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %19 : vector<2x5xf32>

  %out20 = memref.alloc() : memref<2x5xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out20 : memref<2x5xi32>)
  linalg.add
    ins(%x_2x5_i32, %y_2x5_i32 : memref<2x5xi32>, memref<2x5xi32>) outs(%out20 : memref<2x5xi32>)
  %20 = vector.transfer_read %out20[%c0, %c0], %one_i32 : memref<2x5xi32>, vector<2x5xi32>
  vector.print %20 : vector<2x5xi32>

  %out21 = memref.alloc() : memref<2x5xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out21 : memref<2x5xi32>)
  linalg.div
    ins(%x_2x5_i32, %y_2x5_i32 : memref<2x5xi32>, memref<2x5xi32>) outs(%out21 : memref<2x5xi32>)
  %21 = vector.transfer_read %out21[%c0, %c0], %one_i32 : memref<2x5xi32>, vector<2x5xi32>
  vector.print %21 : vector<2x5xi32>

  %out22 = memref.alloc() : memref<2x5xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out22 : memref<2x5xi32>)
  linalg.div_unsigned
    ins(%x_2x5_i32, %y_2x5_i32 : memref<2x5xi32>, memref<2x5xi32>) outs(%out22 : memref<2x5xi32>)
  %22 = vector.transfer_read %out22[%c0, %c0], %one_i32 : memref<2x5xi32>, vector<2x5xi32>
  vector.print %22 : vector<2x5xi32>

  %out23 = memref.alloc() : memref<2x5xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out23 : memref<2x5xi32>)
  linalg.max
    ins(%x_2x5_i32, %y_2x5_i32 : memref<2x5xi32>, memref<2x5xi32>) outs(%out23 : memref<2x5xi32>)
  %23 = vector.transfer_read %out23[%c0, %c0], %one_i32 : memref<2x5xi32>, vector<2x5xi32>
  vector.print %23 : vector<2x5xi32>

  %out24 = memref.alloc() : memref<2x5xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out24 : memref<2x5xi32>)
  linalg.min
    ins(%x_2x5_i32, %y_2x5_i32 : memref<2x5xi32>, memref<2x5xi32>) outs(%out24 : memref<2x5xi32>)
  %24 = vector.transfer_read %out24[%c0, %c0], %one_i32 : memref<2x5xi32>, vector<2x5xi32>
  vector.print %24 : vector<2x5xi32>

  %out25 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out25 : memref<2x5xf32>)
  linalg.select
    ins(%chosen_2x5_i1, %x_2x5_f32, %y_2x5_f32 : memref<2x5xi1>, memref<2x5xf32>, memref<2x5xf32>) outs(%out25 : memref<2x5xf32>)
  %25 = vector.transfer_read %out25[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %25 : vector<2x5xf32>

  %out26 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out26 : memref<2x5xf32>)
  linalg.copy
    ins(%x_2x5_i32 : memref<2x5xi32>) outs(%out26 : memref<2x5xf32>)
  %26 = vector.transfer_read %out26[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %26 : vector<2x5xf32>

  %out27 = memref.alloc() : memref<2x5xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out27 : memref<2x5xi32>)
  linalg.copy
    ins(%x_2x5_f32 : memref<2x5xf32>) outs(%out27 : memref<2x5xi32>)
  %27 = vector.transfer_read %out27[%c0, %c0], %one_i32 : memref<2x5xi32>, vector<2x5xi32>
  vector.print %27 : vector<2x5xi32>

  %out28 = memref.alloc() : memref<2x5xi32>
  linalg.fill ins(%one_i32 : i32) outs(%out28 : memref<2x5xi32>)
  linalg.elementwise kind=#linalg.elementwise_kind<max_unsigned>
    ins(%x_2x5_i32, %y_2x5_i32 : memref<2x5xi32>, memref<2x5xi32>) outs(%out28 : memref<2x5xi32>)
  %28 = vector.transfer_read %out28[%c0, %c0], %one_i32 : memref<2x5xi32>, vector<2x5xi32>
  vector.print %28 : vector<2x5xi32>
  %x_2_f32 = memref.get_global @x_2_f32 : memref<2xf32>

  %out29 = memref.alloc() : memref<5x2xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out29 : memref<5x2xf32>)
  linalg.elementwise kind=#linalg.elementwise_kind<sub>
    indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>]
    ins(%x_2_f32, %x_2x5_f32 : memref<2xf32>, memref<2x5xf32>) outs(%out29 : memref<5x2xf32>)
  %29 = vector.transfer_read %out29[%c0, %c0], %one_f32 : memref<5x2xf32>, vector<5x2xf32>
  vector.print %29 : vector<5x2xf32>

  %low = arith.constant -2.0 : f64
  %high = arith.constant 5.0 : f64

  %out30 = memref.alloc() : memref<2x5xf32>
  linalg.fill ins(%one_f32 : f32) outs(%out30 : memref<2x5xf32>)
  linalg.fill_rng_2d
    ins(%low, %high, %three : f64, f64, i32) outs(%out30 : memref<2x5xf32>)
  %30 = vector.transfer_read %out30[%c0, %c0], %one_f32 : memref<2x5xf32>, vector<2x5xf32>
  vector.print %30 : vector<2x5xf32>
  return
}
