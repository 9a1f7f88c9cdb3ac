// Nothing that a tiled loop leaves unwritten can steer an access, so nothing is filled.
func.func @kernel(%x: tensor<64xi32>) -> tensor<64xi32> {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0 : i32
  %fresh = tensor.empty() : tensor<64xi32>
  %all = scf.for %i = %c0 to %c64 step %c8 iter_args(%out = %fresh) -> tensor<64xi32> {
    %old = vector.transfer_read %out[%i], %zero : tensor<64xi32>, vector<8xi32>
    %new = vector.transfer_read %x[%i], %zero : tensor<64xi32>, vector<8xi32>
    %sum = arith.addi %old, %new : vector<8xi32>
    %next = vector.transfer_write %sum, %out[%i] : vector<8xi32>, tensor<64xi32>
    scf.yield %next : tensor<64xi32>
  }
  return %all : tensor<64xi32>
}

// after guard: lacks tensor.splat
