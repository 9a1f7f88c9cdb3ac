// The ops on the border between tensors and buffers.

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

  %own = bufferization.alloc_tensor() copy(%t) : tensor<3x4xf32>
  %changed = tensor.insert %pad into %own[%two, %two] : tensor<3x4xf32>
  %buffer = bufferization.to_buffer %changed read_only : tensor<3x4xf32> to memref<3x4xf32>
  %clone = bufferization.clone %buffer : memref<3x4xf32> to memref<3x4xf32>
  %0 = vector.transfer_read %clone[%c0, %c0], %pad : memref<3x4xf32>, vector<3x4xf32>
  vector.print %0 : vector<3x4xf32>
  %negated = arith.negf %t : tensor<3x4xf32>
  bufferization.materialize_in_destination %negated in writable %clone : (tensor<3x4xf32>, memref<3x4xf32>) -> ()
  %1 = vector.transfer_read %clone[%c0, %c0], %pad : memref<3x4xf32>, vector<3x4xf32>
  vector.print %1 : vector<3x4xf32>
  %fresh = bufferization.alloc_tensor() : tensor<3x4xf32>
  %t2 = bufferization.materialize_in_destination %changed in %fresh : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
  %2 = vector.transfer_read %t2[%c0, %c0], %pad : tensor<3x4xf32>, vector<3x4xf32>
  vector.print %2 : vector<3x4xf32>
  bufferization.dealloc_tensor %t2 : tensor<3x4xf32>
  return
}
