// Gathers, scatters, casts and clamping.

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

  %places = arith.constant dense<[[2, 1], [0, 3]]> : tensor<2x2xindex>
  %t0 = tensor.gather %t[%places] gather_dims([0, 1]) : (tensor<3x4xf32>, tensor<2x2xindex>) -> tensor<2xf32>
  %0 = vector.transfer_read %t0[%c0], %pad : tensor<2xf32>, vector<2xf32>
  vector.print %0 : vector<2xf32>
  %others = arith.constant dense<[[0, 0], [1, 2]]> : tensor<2x2xindex>
  %t1 = tensor.scatter %t0 into %t[%others] scatter_dims([0, 1]) unique : (tensor<2xf32>, tensor<3x4xf32>, tensor<2x2xindex>) -> tensor<3x4xf32>
  %1 = vector.transfer_read %t1[%c0, %c0], %pad : tensor<3x4xf32>, vector<3x4xf32>
  vector.print %1 : vector<3x4xf32>
  %bits = tensor.bitcast %t : tensor<3x4xf32> to tensor<3x4xi32>
  %2 = tensor.extract %bits[%c0, %c0] : tensor<3x4xi32>
  vector.print %2 : i32
  %elsewhere = memref.memory_space_cast %numbers : memref<3x4xf32> to memref<3x4xf32, 1>
  %3 = memref.load %elsewhere[%c1, %c1] : memref<3x4xf32, 1>
  vector.print %3 : f32
  %high = arith.constant 5.0 : f32
  %4 = math.clampf %3 to [%pad, %high] : f32
  vector.print %4 : f32
  return
}
