// The sum of absolute differences of two blocks never extends a byte.
#ij = affine_map<(i, j) -> (i, j)>
func.func @kernel(%a: memref<3x16xi8>, %b: memref<3x16xi8>, %sum: memref<i32>) {
  linalg.generic {indexing_maps = [#ij, #ij, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%a, %b : memref<3x16xi8>, memref<3x16xi8>) outs(%sum : memref<i32>) {
  ^bb0(%p: i8, %q: i8, %total: i32):
    %x = arith.extui %p : i8 to i32
    %y = arith.extui %q : i8 to i32
    %difference = arith.subi %x, %y : i32
    %distance = math.absi %difference : i32
    %next = arith.addi %total, %distance : i32
    linalg.yield %next : i32
  }
  return
}

memref.global "private" @a : memref<3x16xi8> = dense<[
      [122, -94, -30, -25, 103, -76, 0, -61, -123, 64, -113, -57, -1, -4, -99, 123],
      [63, 118, -105, 57, -53, 10, 108, -58, 57, -87, -46, 120, -21, 4, -54, -99],
      [-20, 31, -12, 70, -36, 28, 69, 106, -19, -118, 55, 7, 95, -11, -34, -113]]>
memref.global "private" @b : memref<3x16xi8> = dense<[
      [-11, 36, 69, 90, -73, 23, 77, -62, -40, 87, 20, 2, 44, 2, 123, 64],
      [-115, -91, 11, 81, -111, 46, 66, 73, 95, -79, 14, 77, -37, -80, -6, -108],
      [-72, 90, 42, 92, 87, 96, -49, -8, 30, -58, 107, -127, 86, 37, -64, 56]]>
memref.global "private" @sum : memref<i32> = dense<5>

func.func @main() {
  %a = memref.get_global @a : memref<3x16xi8>
  %b = memref.get_global @b : memref<3x16xi8>
  %sum = memref.get_global @sum : memref<i32>
  call @kernel(%a, %b, %sum) : (memref<3x16xi8>, memref<3x16xi8>, memref<i32>) -> ()
  %total = memref.load %sum[] : memref<i32>
  vector.print %total : i32
  return
}

// after narrow,autoschedule: contains veclift.sum_distances
