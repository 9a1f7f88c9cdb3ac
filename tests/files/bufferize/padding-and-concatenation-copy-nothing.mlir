// Producers write straight into the padded and the joined tensor, even one that is read again.
func.func @kernel(%x: tensor<2x3xi32>) -> tensor<7x5xi32> {
  %border = arith.constant -1 : i32
  %doubled = arith.addi %x, %x : tensor<2x3xi32>
  %padded = tensor.pad %doubled low[1, 1] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %border : i32
  } : tensor<2x3xi32> to tensor<3x5xi32>
  %squares = arith.muli %padded, %padded : tensor<3x5xi32>
  %rest = tensor.generate {
  ^bb0(%i: index, %j: index):
    %c1 = arith.constant 1 : index
    %element = tensor.extract %doubled[%c1, %c1] : tensor<2x3xi32>
    tensor.yield %element : i32
  } : tensor<4x5xi32>
  %joined = tensor.concat dim(0) %squares, %rest : (tensor<3x5xi32>, tensor<4x5xi32>) -> tensor<7x5xi32>
  return %joined : tensor<7x5xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %x = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %y = call @kernel(%x) : (tensor<2x3xi32>) -> tensor<7x5xi32>
  %v = vector.transfer_read %y[%c0, %c0], %pad : tensor<7x5xi32>, vector<7x5xi32>
  vector.print %v : vector<7x5xi32>
  return
}

// after bufferize: lacks linalg.copy
