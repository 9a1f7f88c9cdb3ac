// C += A * B in 6x16 tiles. The C tile is read and written in every step of k, whose trip
// count is unknown (and may be zero) until run time.
func.func @kernel(%a: memref<96x?xf32>, %b: memref<?x64xf32>, %c: memref<96x64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %c96 = arith.constant 96 : index
  %pad = arith.constant 0.0 : f32
  %depth = memref.dim %a, %c1 : memref<96x?xf32>
  scf.for %i = %c0 to %c96 step %c6 {
    scf.for %j = %c0 to %c64 step %c16 {
      scf.for %k = %c0 to %depth step %c1 {
        %col = vector.transfer_read %a[%i, %k], %pad
            {in_bounds = [true], permutation_map = affine_map<(i, k) -> (i)>} : memref<96x?xf32>, vector<6xf32>
        %row = vector.transfer_read %b[%k, %j], %pad {in_bounds = [true]} : memref<?x64xf32>, vector<16xf32>
        %acc = vector.transfer_read %c[%i, %j], %pad {in_bounds = [true, true]} : memref<96x64xf32>, vector<6x16xf32>
        %sum = vector.outerproduct %col, %row, %acc : vector<6xf32>, vector<16xf32>
        vector.transfer_write %sum, %c[%i, %j] {in_bounds = [true, true]} : vector<6x16xf32>, memref<96x64xf32>
      }
    }
  }
  return
}
// after guard: loops hold no veclift.check
// after guard: contains veclift.check
