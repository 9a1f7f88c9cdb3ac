// Each tensor keeps its value, whatever happens to the buffer that it could have lain in.
func.func private @show(%t: tensor<4xi32>) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %pad = arith.constant -1 : i32
  %v = vector.transfer_read %t[%c0], %pad : tensor<4xi32>, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

func.func private @either(%first: i1, %a: tensor<*xi32>, %b: tensor<*xi32>) -> tensor<*xi32> attributes {no_inline} {
  %r = arith.select %first, %a, %b : tensor<*xi32>
  return %r : tensor<*xi32>
}

func.func @kernel(%x: tensor<4xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %true = arith.constant true
  %nine = arith.constant 9 : i32
  %nines = arith.constant dense<9> : vector<4xi32>
  %t = arith.addi %x, %x : tensor<4xi32>

  // A masked write, and a window that moves within its own tensor.
  %mask = vector.create_mask %n : vector<4xi1>
  %masked = vector.mask %mask { vector.transfer_write %nines, %t[%c0] : vector<4xi32>, tensor<4xi32> } : vector<4xi1> -> tensor<4xi32>
  %head = tensor.extract_slice %masked[0] [3] [1] : tensor<4xi32> to tensor<3xi32>
  %shifted = tensor.insert_slice %head into %masked[1] [3] [1] : tensor<3xi32> into tensor<4xi32>
  call @show(%shifted) : (tensor<4xi32>) -> ()

  // The program changes a tensor's buffer, and then that of a tensor made from it.
  %buffer = bufferization.to_buffer %t : tensor<4xi32> to memref<4xi32>
  memref.store %nine, %buffer[%n] : memref<4xi32>
  %wrapped = bufferization.to_tensor %buffer restrict : memref<4xi32> to tensor<4xi32>
  %snapshot = bufferization.alloc_tensor() copy(%wrapped) : tensor<4xi32>
  memref.store %nine, %buffer[%c0] : memref<4xi32>
  call @show(%snapshot) : (tensor<4xi32>) -> ()

  // An unranked view outlives an update of its source.
  %u = arith.muli %x, %x : tensor<4xi32>
  %unranked = tensor.cast %u : tensor<4xi32> to tensor<*xi32>
  %chosen = call @either(%true, %unranked, %unranked) : (i1, tensor<*xi32>, tensor<*xi32>) -> tensor<*xi32>
  %changed = tensor.insert %nine into %u[%c0] : tensor<4xi32>
  %ranked = tensor.cast %chosen : tensor<*xi32> to tensor<4xi32>
  call @show(%changed) : (tensor<4xi32>) -> ()
  call @show(%ranked) : (tensor<4xi32>) -> ()
  call @show(%x) : (tensor<4xi32>) -> ()
  return
}

func.func @main() {
  %c2 = arith.constant 2 : index
  %x = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  call @kernel(%x, %c2) : (tensor<4xi32>, index) -> ()
  return
}

// after bufferize: lacks tensor<
