// The ops of scf, cf and func.

memref.global @numbers : memref<3x4xf32> = dense<[[1.0, 2.0, 3.0, 4.0], [5.0, -6.0, 7.0, 8.0], [9.0, 10.0, -11.0, 12.0]]>
memref.global @two : memref<index> = dense<2>

func.func private @classify(%flag: i32) -> i32 {
  %ten = arith.constant 10 : i32
  cf.switch %flag : i32, [default: ^done(%flag : i32), 5: ^done(%flag : i32), 6: ^done(%ten : i32)]
^done(%class: i32):
  func.return %class : i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant -1.0 : f32
  %cell = memref.get_global @two : memref<index>
  %two = memref.load %cell[] : memref<index>
  %numbers = memref.get_global @numbers : memref<3x4xf32>
  %t = bufferization.to_tensor %numbers restrict : memref<3x4xf32> to tensor<3x4xf32>

  %six = arith.constant 6 : index
  %is_two = arith.cmpi eq, %two, %two : index
  cf.assert %is_two, "two is two"
  %sum = scf.for %i = %c1 to %six step %two iter_args(%partial = %c0) -> index {
    %next = arith.addi %partial, %i : index
    scf.yield %next : index
  }
  vector.print %sum : index
  %power:2 = scf.while (%x = %c1) : (index) -> (index, i1) {
    %is_small = arith.cmpi ult, %x, %six : index
    scf.condition(%is_small) %x, %is_small : index, i1
  } do {
  ^bb0(%x: index, %unused: i1):
    %next = arith.muli %x, %two : index
    scf.yield %next : index
  }
  scf.if %power#1 {
    vector.print %c0 : index
  } else {
    vector.print %power#0 : index
  }
  %chosen = scf.index_switch %two -> index
  case 5 {
    scf.yield %c0 : index
  }
  case 2 {
    scf.yield %sum : index
  }
  default {
    scf.yield %c1 : index
  }
  vector.print %chosen : index
  %branched = scf.execute_region -> index {
    cf.cond_br %power#1, ^done(%c0 : index), ^other
  ^other:
    cf.br ^done(%six : index)
  ^done(%result: index):
    scf.yield %result : index
  }
  %flag = arith.index_cast %branched : index to i32
  %0 = func.call @classify(%flag) : (i32) -> i32
  vector.print %0 : i32
  %total = scf.parallel (%i, %j) = (%c0, %c1) to (%two, %two) step (%c1, %c1) init (%pad) -> f32 {
    %element = memref.load %numbers[%i, %j] : memref<3x4xf32>
    scf.reduce(%element : f32) {
    ^bb0(%x: f32, %y: f32):
      %both = arith.addf %x, %y : f32
      scf.reduce.return %both : f32
    }
  }
  vector.print %total : f32
  %shifted = scf.forall (%i) in (%two) shared_outs(%shared = %t) -> tensor<3x4xf32> {
    %row = tensor.extract_slice %t[2, 0] [1, 4] [1, 1] : tensor<3x4xf32> to tensor<4xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %row into %shared[%i, 0] [1, 4] [1, 1] : tensor<4xf32> into tensor<3x4xf32>
    }
  }
  %1 = vector.transfer_read %shifted[%c0, %c0], %pad : tensor<3x4xf32>, vector<3x4xf32>
  vector.print %1 : vector<3x4xf32>
  return
}
