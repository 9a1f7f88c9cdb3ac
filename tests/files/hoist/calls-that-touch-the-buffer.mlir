// One call reaches the buffer as a global and one as its operand. Neither a pair nor a forwarded
// value may pass them.
memref.global "private" @state : memref<2xi32> = dense<[2, 3]>

func.func private @swap(%m: memref<2xi32>) {
  %old = affine.vector_load %m[0] : memref<2xi32>, vector<2xi32>
  %new = vector.shuffle %old, %old [1, 0] : vector<2xi32>, vector<2xi32>
  affine.vector_store %new, %m[0] : memref<2xi32>, vector<2xi32>
  return
}

func.func private @swap_state() {
  %m = memref.get_global @state : memref<2xi32>
  call @swap(%m) : (memref<2xi32>) -> ()
  return
}

func.func @kernel(%m: memref<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %own = memref.alloca() : memref<2xi32>
  memref.copy %m, %own : memref<2xi32> to memref<2xi32>
  scf.for %i = %c0 to %c2 step %c1 {
    %a = memref.load %m[%c0] : memref<2xi32>
    %b = arith.muli %a, %a : i32
    memref.store %b, %m[%c0] : memref<2xi32>
    func.call @swap_state() : () -> ()
    %back = memref.load %m[%c0] : memref<2xi32>
    vector.print %back : i32
  }
  scf.for %i = %c0 to %c2 step %c1 {
    %a = memref.load %own[%c0] : memref<2xi32>
    %b = arith.addi %a, %a : i32
    memref.store %b, %own[%c0] : memref<2xi32>
    func.call @swap(%own) : (memref<2xi32>) -> ()
    %back = memref.load %own[%c0] : memref<2xi32>
    vector.print %back : i32
  }
  return
}

func.func @main() {
  %m = memref.get_global @state : memref<2xi32>
  call @kernel(%m) : (memref<2xi32>) -> ()
  return
}

// after hoist: lacks iter_args
