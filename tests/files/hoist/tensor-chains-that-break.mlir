// The updated tensors swap places, are used whole, come from either of two versions, and start
// afresh from another tensor.
func.func @kernel(%t: tensor<2xi32>, %u: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %swapped:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%x = %t, %y = %u) -> (tensor<2xi32>, tensor<2xi32>) {
    %a = tensor.extract %x[%c0] : tensor<2xi32>
    %b = arith.addi %a, %a : i32
    %new = tensor.insert %b into %x[%c0] : tensor<2xi32>
    scf.yield %y, %new : tensor<2xi32>, tensor<2xi32>
  }
  %summed:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%x = %t, %y = %u) -> (tensor<2xi32>, tensor<2xi32>) {
    %a = tensor.extract %x[%c0] : tensor<2xi32>
    %b = arith.addi %a, %a : i32
    %new = tensor.insert %b into %x[%c0] : tensor<2xi32>
    %sum = arith.addi %y, %new : tensor<2xi32>
    scf.yield %new, %sum : tensor<2xi32>, tensor<2xi32>
  }
  %reset = scf.for %i = %c0 to %c4 step %c1 iter_args(%x = %t) -> tensor<2xi32> {
    %a = tensor.extract %x[%c0] : tensor<2xi32>
    %b = arith.addi %a, %a : i32
    %new = tensor.insert %b into %x[%c0] : tensor<2xi32>
    %goes_on = arith.cmpi ne, %i, %c1 : index
    %next = scf.if %goes_on -> tensor<2xi32> {
      scf.yield %new : tensor<2xi32>
    } else {
      scf.yield %u : tensor<2xi32>
    }
    scf.yield %next : tensor<2xi32>
  }
  %afresh = scf.for %i = %c1 to %c3 step %c1 iter_args(%x = %t) -> tensor<2xi32> {
    %a = tensor.extract %x[%c1] : tensor<2xi32>
    vector.print %a : i32
    %new = tensor.insert %a into %u[%c0] : tensor<2xi32>
    scf.yield %new : tensor<2xi32>
  }
  return %swapped#0, %summed#1, %reset : tensor<2xi32>, tensor<2xi32>, tensor<2xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %t = arith.constant dense<[1, 2]> : tensor<2xi32>
  %u = arith.constant dense<[30, 40]> : tensor<2xi32>
  %r:3 = call @kernel(%t, %u) : (tensor<2xi32>, tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>)
  %v0 = vector.transfer_read %r#0[%c0], %pad : tensor<2xi32>, vector<2xi32>
  vector.print %v0 : vector<2xi32>
  %v1 = vector.transfer_read %r#1[%c0], %pad : tensor<2xi32>, vector<2xi32>
  vector.print %v1 : vector<2xi32>
  %v2 = vector.transfer_read %r#2[%c0], %pad : tensor<2xi32>, vector<2xi32>
  vector.print %v2 : vector<2xi32>
  return
}

// after hoist: contains tensor.insert
