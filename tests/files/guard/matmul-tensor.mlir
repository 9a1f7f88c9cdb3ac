// C + A * B in 6x16 tiles. Every step of k takes the C tile out as a slice, reads it, writes it
// and inserts it again.
func.func @kernel(%a: tensor<96x?xf32>, %b: tensor<?x64xf32>, %c: tensor<96x64xf32>) -> tensor<96x64xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %c96 = arith.constant 96 : index
  %pad = arith.constant 0.0 : f32
  %depth = tensor.dim %a, %c1 : tensor<96x?xf32>
  %r = scf.for %i = %c0 to %c96 step %c6 iter_args(%ci = %c) -> tensor<96x64xf32> {
    %rj = scf.for %j = %c0 to %c64 step %c16 iter_args(%cj = %ci) -> tensor<96x64xf32> {
      %rk = scf.for %k = %c0 to %depth step %c1 iter_args(%ck = %cj) -> tensor<96x64xf32> {
        %col = vector.transfer_read %a[%i, %k], %pad
            {in_bounds = [true], permutation_map = affine_map<(i, k) -> (i)>} : tensor<96x?xf32>, vector<6xf32>
        %row = vector.transfer_read %b[%k, %j], %pad {in_bounds = [true]} : tensor<?x64xf32>, vector<16xf32>
        %tile = tensor.extract_slice %ck[%i, %j] [6, 16] [1, 1] : tensor<96x64xf32> to tensor<6x16xf32>
        %acc = vector.transfer_read %tile[%c0, %c0], %pad {in_bounds = [true, true]} : tensor<6x16xf32>, vector<6x16xf32>
        %sum = vector.outerproduct %col, %row, %acc : vector<6xf32>, vector<16xf32>
        %new = vector.transfer_write %sum, %tile[%c0, %c0] {in_bounds = [true, true]} : vector<6x16xf32>, tensor<6x16xf32>
        %out = tensor.insert_slice %new into %ck[%i, %j] [6, 16] [1, 1] : tensor<6x16xf32> into tensor<96x64xf32>
        scf.yield %out : tensor<96x64xf32>
      }
      scf.yield %rk : tensor<96x64xf32>
    }
    scf.yield %rj : tensor<96x64xf32>
  }
  return %r : tensor<96x64xf32>
}
// after guard: loops hold no veclift.check
// after guard: contains veclift.check
