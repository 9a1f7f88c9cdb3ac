// A sort is stable whether its region says `<=` or `<`, and a NaN is the greatest float.

func.func @main() -> (tensor<12xf32>, tensor<12xi64>, tensor<12xi64>, tensor<?x?xi32>, tensor<4xi8>) {
  %x = arith.constant dense<[3.0, 0xFFC00000, 0.0, -0.0, 0x7F800000, -2.0, 3.0, 0x7FC00000, 0.0, 1.0, -7.0, 3.0]> : tensor<12xf32>
  %i = arith.constant dense<[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]> : tensor<12xi64>
  %rising:2 = tm_tensor.sort dimension(0) outs(%x, %i : tensor<12xf32>, tensor<12xi64>) {
  ^bb0(%a: f32, %b: f32, %p: i64, %q: i64):
    %stays = arith.cmpf ole, %a, %b : f32
    tm_tensor.yield %stays : i1
  } -> tensor<12xf32>, tensor<12xi64>
  %falling:2 = "tm_tensor.sort"(%i, %x) <{dimension = 0 : i64, operandSegmentSizes = array<i32: 0, 2>}> ({
  ^bb0(%p: i64, %q: i64, %a: f32, %b: f32):
    %stays = arith.cmpf olt, %b, %a : f32
    "tm_tensor.yield"(%stays) : (i1) -> ()
  }) : (tensor<12xi64>, tensor<12xf32>) -> (tensor<12xi64>, tensor<12xf32>)

  // Columns, by their last digits.
  %ten = arith.constant 10 : i32
  %numbers = arith.constant dense<[[29, 5], [11, 43], [39, 15], [1, 3]]> : tensor<4x2xi32>
  %some = tensor.cast %numbers : tensor<4x2xi32> to tensor<?x?xi32>
  %by_digit = tm_tensor.sort dimension(0) outs(%some : tensor<?x?xi32>) {
  ^bb0(%a: i32, %b: i32):
    %p = arith.remsi %a, %ten : i32
    %q = arith.remsi %b, %ten : i32
    %stays = arith.cmpi sle, %p, %q : i32
    tm_tensor.yield %stays : i1
  } -> tensor<?x?xi32>

  %bytes = arith.constant dense<[1, -1, 7, -128]> : tensor<4xi8>
  %unsigned = tm_tensor.sort dimension(0) outs(%bytes : tensor<4xi8>) {
  ^bb0(%a: i8, %b: i8):
    %stays = arith.cmpi uge, %a, %b : i8
    tm_tensor.yield %stays : i1
  } -> tensor<4xi8>
  return %rising#0, %rising#1, %falling#0, %by_digit, %unsigned : tensor<12xf32>, tensor<12xi64>, tensor<12xi64>, tensor<?x?xi32>, tensor<4xi8>
}
