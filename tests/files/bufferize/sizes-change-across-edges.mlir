// A carried tensor grows, two swap, and a recursion returns a longer one each time.
func.func @kernel(%n: index) -> (tensor<?xi32>, tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant dense<[1]> : tensor<1xi32>
  %two = arith.constant dense<[2]> : tensor<1xi32>
  %a0 = tensor.cast %one : tensor<1xi32> to tensor<?xi32>
  %b0 = tensor.cast %two : tensor<1xi32> to tensor<?xi32>
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %a0, %b = %b0) -> (tensor<?xi32>, tensor<?xi32>) {
    %both = tensor.concat dim(0) %a, %b : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    scf.yield %both, %a : tensor<?xi32>, tensor<?xi32>
  }
  return %r#0, %r#1 : tensor<?xi32>, tensor<?xi32>
}

func.func @doubled(%t: tensor<?xi32>, %times: index) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %is_done = arith.cmpi eq, %times, %c0 : index
  %r = scf.if %is_done -> tensor<?xi32> {
    scf.yield %t : tensor<?xi32>
  } else {
    %mark = arith.index_cast %times : index to i32
    %marked = tensor.insert %mark into %t[%c0] : tensor<?xi32>
    %longer = tensor.concat dim(0) %marked, %t : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    %fewer = arith.subi %times, %c1 : index
    %deeper = func.call @doubled(%longer, %fewer) : (tensor<?xi32>, index) -> tensor<?xi32>
    scf.yield %deeper : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}

func.func @show(%t: tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant -1 : i32
  %v = vector.transfer_read %t[%c0], %pad : tensor<?xi32>, vector<14xi32>
  vector.print %v : vector<14xi32>
  return
}

func.func @main() {
  %c2 = arith.constant 2 : index
  %a, %b = call @kernel(%c2) : (index) -> (tensor<?xi32>, tensor<?xi32>)
  %c = call @doubled(%a, %c2) : (tensor<?xi32>, index) -> tensor<?xi32>
  call @show(%a) : (tensor<?xi32>) -> ()
  call @show(%b) : (tensor<?xi32>) -> ()
  call @show(%c) : (tensor<?xi32>) -> ()
  return
}

// after bufferize: contains memref.dealloc
