// Two rows times 4-bit weights that another op unpacks and scales. They are unpacked in the product.
#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>
func.func @kernel(%x: tensor<2x16xf32>, %w: tensor<3x16xi8>, %s: tensor<3xf32>) -> tensor<2x3xf32> {
  %e = tensor.empty() : tensor<3x16xf32>
  %weights = linalg.generic {indexing_maps = [#ij, #i, #ij], iterator_types = ["parallel", "parallel"]}
      ins(%w, %s : tensor<3x16xi8>, tensor<3xf32>) outs(%e : tensor<3x16xf32>) {
  ^bb0(%byte: i8, %scale: f32, %o: f32):
    %low = arith.constant 15 : i8
    %middle = arith.constant 8 : i8
    %nibble = arith.andi %byte, %low : i8
    %centred = arith.subi %nibble, %middle : i8
    %float = arith.sitofp %centred : i8 to f32
    %weight = arith.mulf %float, %scale : f32
    linalg.yield %weight : f32
  } -> tensor<3x16xf32>
  %zero = arith.constant dense<0.0> : tensor<2x3xf32>
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>,
                       affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %weights : tensor<2x16xf32>, tensor<3x16xf32>) outs(%zero : tensor<2x3xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %product = arith.mulf %a, %b : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  } -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %x = arith.constant dense<[
      [0.0, 0.0, 2.0, 4.0, -4.0, -3.0, 3.0, 4.0, -2.0, -2.0, 3.0, -1.0, -2.0, 3.0, -2.0, -1.0],
      [1.0, 0.0, -4.0, -4.0, 3.0, 2.0, 3.0, 0.0, 3.0, -2.0, 0.0, 3.0, -3.0, -2.0, -3.0, 0.0]]> : tensor<2x16xf32>
  %w = arith.constant dense<[
      [122, -94, -30, -25, 103, -76, 0, -61, -123, 64, -113, -57, -1, -4, -99, 123],
      [63, 118, -105, 57, -53, 10, 108, -58, 57, -87, -46, 120, -21, 4, -54, -99],
      [-20, 31, -12, 70, -36, 28, 69, 106, -19, -118, 55, 7, 95, -11, -34, -113]]> : tensor<3x16xi8>
  %s = arith.constant dense<[0.5, 1.0, -2.0]> : tensor<3xf32>
  %y = call @kernel(%x, %w, %s) : (tensor<2x16xf32>, tensor<3x16xi8>, tensor<3xf32>) -> tensor<2x3xf32>
  %v = vector.transfer_read %y[%c0, %c0], %pad : tensor<2x3xf32>, vector<2x3xf32>
  vector.print %v : vector<2x3xf32>
  return
}

// after fuse: lacks tensor<3x16xf32>
// after narrow: contains i32 to f32
