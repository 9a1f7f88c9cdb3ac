// An op that uses the result of `to_tensor` sees every write to the buffer before that op.
memref.global "private" @global : memref<4xi32> = dense<0>

func.func private @show(%t: tensor<4xi32>) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %pad = arith.constant -1 : i32
  %v = vector.transfer_read %t[%c0], %pad : tensor<4xi32>, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

func.func private @fill(%m: memref<4xi32>, %x: i32) attributes {no_inline} {
  linalg.fill ins(%x : i32) outs(%m : memref<4xi32>)
  return
}

func.func private @fill_global(%x: i32) attributes {no_inline} {
  %m = memref.get_global @global : memref<4xi32>
  linalg.fill ins(%x : i32) outs(%m : memref<4xi32>)
  return
}

// What torch-mlir makes of a scan.
func.func @kernel(%x: tensor<4xi32>) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %m = memref.alloc() : memref<4xi32>
  %t = bufferization.to_tensor %m : memref<4xi32> to tensor<4xi32>
  %total = scf.for %i = %c0 to %c4 step %c1 iter_args(%before = %zero) -> i32 {
    %element = tensor.extract %x[%i] : tensor<4xi32>
    %sum = arith.addi %before, %element : i32
    memref.store %sum, %m[%i] : memref<4xi32>
    scf.yield %sum : i32
  }
  return %t : tensor<4xi32>
}

func.func private @through_aliases(%which: i1) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %m = memref.alloc() : memref<4xi32>
  %other = memref.alloc() : memref<4xi32>
  %t = bufferization.to_tensor %m : memref<4xi32> to tensor<4xi32>
  %half = tensor.extract_slice %t[2] [2] [1] : tensor<4xi32> to tensor<2xi32>
  call @fill(%m, %one) : (memref<4xi32>, i32) -> ()
  call @show(%t) : (tensor<4xi32>) -> ()
  %doubled = arith.addi %t, %t : tensor<4xi32>

  %tail = memref.subview %m[2] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 2>>
  memref.store %three, %tail[%c0] : memref<2xi32, strided<[1], offset: 2>>
  %chosen = arith.select %which, %m, %other : memref<4xi32>
  memref.store %two, %chosen[%c0] : memref<4xi32>
  call @show(%t) : (tensor<4xi32>) -> ()
  %first = tensor.extract %half[%c0] : tensor<2xi32>
  vector.print %first : i32

  // What was computed from the tensor is a value.
  call @show(%doubled) : (tensor<4xi32>) -> ()
  bufferization.materialize_in_destination %doubled in writable %m : (tensor<4xi32>, memref<4xi32>) -> ()
  call @show(%t) : (tensor<4xi32>) -> ()

  %again = bufferization.to_buffer %t : tensor<4xi32> to memref<4xi32>
  memref.store %one, %again[%c0] : memref<4xi32>
  call @show(%t) : (tensor<4xi32>) -> ()

  %global = memref.get_global @global : memref<4xi32>
  %g = bufferization.to_tensor %global : memref<4xi32> to tensor<4xi32>
  call @fill_global(%three) : (i32) -> ()
  call @show(%g) : (tensor<4xi32>) -> ()
  return
}

// Each iteration reads what the one before wrote, first in a structured loop.
func.func private @in_loops(%m: memref<4xi32>, %same: memref<4xi32>) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %t = bufferization.to_tensor %m : memref<4xi32> to tensor<4xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    %next = arith.addi %i, %c1 : index
    %x = tensor.extract %t[%i] : tensor<4xi32>
    %twice = arith.addi %x, %x : i32
    memref.store %twice, %same[%next] : memref<4xi32>
  }
  call @show(%t) : (tensor<4xi32>) -> ()
  cf.br ^loop(%c0 : index)
^loop(%i: index):
  %next = arith.addi %i, %c1 : index
  %x = tensor.extract %t[%i] : tensor<4xi32>
  %square = arith.muli %x, %x : i32
  memref.store %square, %same[%next] : memref<4xi32>
  %more = arith.cmpi slt, %next, %c3 : index
  cf.cond_br %more, ^loop(%next : index), ^done
^done:
  call @show(%t) : (tensor<4xi32>) -> ()
  return
}

func.func @main() {
  %true = arith.constant true
  %three = arith.constant 3 : i32
  %x = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %sums = call @kernel(%x) : (tensor<4xi32>) -> tensor<4xi32>
  call @show(%sums) : (tensor<4xi32>) -> ()
  call @through_aliases(%true) : (i1) -> ()
  %m = memref.alloc() : memref<4xi32>
  call @fill(%m, %three) : (memref<4xi32>, i32) -> ()
  call @in_loops(%m, %m) : (memref<4xi32>, memref<4xi32>) -> ()
  return
}

// after canonicalize,fuse,bufferize: lacks tensor<
