// Every way of loading and storing a vector.

memref.global @numbers : memref<3x4xf32> = dense<[[1.0, 2.0, 3.0, 4.0], [5.0, -6.0, 7.0, 8.0], [9.0, 10.0, -11.0, 12.0]]>
memref.global @two : memref<index> = dense<2>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant -1.0 : f32
  %cell = memref.get_global @two : memref<index>
  %two = memref.load %cell[] : memref<index>
  %numbers = memref.get_global @numbers : memref<3x4xf32>
  %m = vector.transfer_read %numbers[%c0, %c0], %pad : memref<3x4xf32>, vector<3x4xf32>
  %a = vector.extract %m[0] : vector<4xf32> from vector<3x4xf32>
  %b = vector.extract %m[1] : vector<4xf32> from vector<3x4xf32>

  %some = arith.constant dense<[true, false, true, true]> : vector<4xi1>
  %first_two = vector.create_mask %two : vector<4xi1>
  %offsets = arith.constant dense<[7, 100, 0, 2]> : vector<4xi32>
  %0 = vector.load %numbers[%c1, %two] : memref<3x4xf32>, vector<2xf32>
  vector.print %0 : vector<2xf32>
  %1 = vector.maskedload %numbers[%two, %two], %first_two, %a : memref<3x4xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.print %1 : vector<4xf32>
  %2 = vector.expandload %numbers[%two, %c1], %some, %a : memref<3x4xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.print %2 : vector<4xf32>
  %3 = vector.gather %numbers[%c1, %c0] [%offsets], %some, %a : memref<3x4xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.print %3 : vector<4xf32>
  %4 = vector.transfer_read %numbers[%two, %two], %pad : memref<3x4xf32>, vector<2x3xf32>
  vector.print %4 : vector<2x3xf32>
  %5 = vector.transfer_read %numbers[%c0, %two], %pad {permutation_map = affine_map<(i, j) -> (j, 0, i)>, in_bounds = [false, true, true]} : memref<3x4xf32>, vector<3x2x2xf32>
  vector.print %5 : vector<3x2x2xf32>
  %6 = vector.transfer_read %numbers[%c1, %c0], %pad, %some : memref<3x4xf32>, vector<4xf32>
  vector.print %6 : vector<4xf32>
  %7 = vector.transfer_read %numbers[%c1, %two], %pad : memref<3x4xf32>, vector<f32>
  vector.print %7 : vector<f32>
  %8 = vector.mask %first_two { vector.transfer_read %numbers[%two, %c0], %pad : memref<3x4xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  vector.print %8 : vector<4xf32>

  vector.store %0, %numbers[%c0, %c1] : memref<3x4xf32>, vector<2xf32>
  vector.maskedstore %numbers[%two, %c0], %some, %a : memref<3x4xf32>, vector<4xi1>, vector<4xf32>
  %9 = vector.transfer_read %numbers[%c0, %c0], %pad : memref<3x4xf32>, vector<3x4xf32>
  vector.print %9 : vector<3x4xf32>
  vector.compressstore %numbers[%c1, %c1], %some, %b : memref<3x4xf32>, vector<4xi1>, vector<4xf32>
  vector.scatter %numbers[%c0, %c1] [%offsets], %some, %b : memref<3x4xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  %10 = vector.transfer_read %numbers[%c0, %c0], %pad : memref<3x4xf32>, vector<3x4xf32>
  vector.print %10 : vector<3x4xf32>
  vector.transfer_write %m, %numbers[%c1, %two] {permutation_map = affine_map<(i, j) -> (j, i)>} : vector<3x4xf32>, memref<3x4xf32>
  vector.transfer_write %7, %numbers[%c0, %c0] : vector<f32>, memref<3x4xf32>
  vector.mask %first_two { vector.transfer_write %b, %numbers[%two, %c0] : vector<4xf32>, memref<3x4xf32> } : vector<4xi1>
  %11 = vector.transfer_read %numbers[%c0, %c0], %pad : memref<3x4xf32>, vector<3x4xf32>
  vector.print %11 : vector<3x4xf32>

  %whole = vector.type_cast %numbers : memref<3x4xf32> to memref<vector<3x4xf32>>
  %12 = memref.load %whole[] : memref<vector<3x4xf32>>
  vector.print %12 : vector<3x4xf32>
  %rows = memref.alloc() : memref<3xvector<4xf32>>
  vector.transfer_write %m, %rows[%c0] : vector<3x4xf32>, memref<3xvector<4xf32>>
  vector.store %a, %rows[%c1] : memref<3xvector<4xf32>>, vector<4xf32>
  %13 = vector.load %rows[%two] : memref<3xvector<4xf32>>, vector<4xf32>
  vector.print %13 : vector<4xf32>
  %14 = vector.transfer_read %rows[%c1], %b : memref<3xvector<4xf32>>, vector<3x4xf32>
  vector.print %14 : vector<3x4xf32>
  return
}
