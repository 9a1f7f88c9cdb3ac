// The ops of the affine dialect.

memref.global @numbers : memref<3x4xf32> = dense<[[1.0, 2.0, 3.0, 4.0], [5.0, -6.0, 7.0, 8.0], [9.0, 10.0, -11.0, 12.0]]>
memref.global @two : memref<index> = dense<2>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant -1.0 : f32
  %cell = memref.get_global @two : memref<index>
  %two = memref.load %cell[] : memref<index>
  %numbers = memref.get_global @numbers : memref<3x4xf32>

  %minus = affine.apply affine_map<()[s] -> (-s * 4 + 1)>()[%two]
  %0 = affine.apply affine_map<(d) -> (d floordiv 3 * 100 + d ceildiv 3 * 10 + d mod 3 + 1000)>(%minus)
  vector.print %0 : index
  %1 = affine.min affine_map<(d)[s] -> (d + 20, s * 3, 9)>(%minus)[%two]
  vector.print %1 : index
  %2 = affine.max affine_map<(d)[s] -> (d + 20, s * 3, 9)>(%minus)[%two]
  vector.print %2 : index
  %3 = affine.linearize_index [%two, %c1, %two] by (3, %two, 5) : index
  vector.print %3 : index
  %digits:3 = affine.delinearize_index %3 into (3, 4) : index, index, index
  %4 = vector.from_elements %digits#0, %digits#1, %digits#2 : vector<3xindex>
  vector.print %4 : vector<3xindex>
  %sum = affine.for %i = max affine_map<()[s] -> (s - 1, 0)>()[%two] to min affine_map<()[s] -> (s * 4, 4)>()[%two] step 2 iter_args(%partial = %pad) -> f32 {
    %element = affine.load %numbers[symbol(%two) - 1, %i] : memref<3x4xf32>
    %next = arith.addf %partial, %element : f32
    affine.if affine_set<(d) : (d - 2 >= 0)>(%i) {
      affine.store %next, %numbers[0, %i] : memref<3x4xf32>
    } else {
      affine.store %element, %numbers[0, %i - 1] : memref<3x4xf32>
    }
    affine.yield %next : f32
  }
  vector.print %sum : f32
  %product = affine.parallel (%i, %j) = (0, 0) to (2, 4) step (1, 2) reduce ("mulf") -> f32 {
    %element = affine.load %numbers[%i, %j] : memref<3x4xf32>
    affine.yield %element : f32
  }
  vector.print %product : f32
  affine.prefetch %numbers[symbol(%two) + 5, 0], write, locality<1>, data : memref<3x4xf32>
  %pair = affine.vector_load %numbers[2, 1] : memref<3x4xf32>, vector<2xf32>
  affine.vector_store %pair, %numbers[1, symbol(%two)] : memref<3x4xf32>, vector<2xf32>
  %5 = vector.transfer_read %numbers[%c0, %c0], %pad : memref<3x4xf32>, vector<3x4xf32>
  vector.print %5 : vector<3x4xf32>
  return
}
