// Two products share widened bytes. The constant weights stay bytes too, with a zero point for each
// column, and the sums take 32 bits.
#same = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>
#single = affine_map<(i, j) -> ()>
!bytes = tensor<5x4xi8>
!words = tensor<5x4xi32>
!sums = tensor<5x4xi64>
!weights = tensor<4x4xi32>

func.func @kernel(%x: !bytes, %zero: tensor<i8>) -> (!words, !sums) {
  %w = arith.constant dense<[[127, -128, 3, 0], [127, -128, -5, 1], [127, -128, 7, 2], [127, -128, -9, 3]]> : tensor<4x4xi8>
  %zeros = arith.constant dense<[-128, 127, 0, 1]> : tensor<4xi8>
  %wide = arith.extui %x : !bytes to !words
  %a = linalg.generic {indexing_maps = [#same, #single, #same], iterator_types = ["parallel", "parallel"]}
      ins(%wide, %zero : !words, tensor<i8>) outs(%wide : !words) {
  ^bb0(%value: i32, %byte: i8, %out: i32):
    %z = arith.extui %byte : i8 to i32
    %y = arith.subi %value, %z : i32
    linalg.yield %y : i32
  } -> !words
  %empty = tensor.empty() : !weights
  %b = linalg.generic {indexing_maps = [#same, #column, #same], iterator_types = ["parallel", "parallel"]}
      ins(%w, %zeros : tensor<4x4xi8>, tensor<4xi8>) outs(%empty : !weights) {
  ^bb0(%weight: i8, %byte: i8, %out: i32):
    %value = arith.extsi %weight : i8 to i32
    %z = arith.extsi %byte : i8 to i32
    %y = arith.subi %value, %z : i32
    linalg.yield %y : i32
  } -> !weights
  %turned = linalg.transpose ins(%b : !weights) outs(%empty : !weights) permutation = [1, 0]
  %c0 = arith.constant 0 : i64
  %room = tensor.empty() : !sums
  %start = linalg.fill ins(%c0 : i64) outs(%room : !sums) -> !sums
  %first = linalg.matmul ins(%a, %b : !words, !weights) outs(%start : !sums) -> !sums
  %second = linalg.matmul ins(%a, %turned : !words, !weights) outs(%start : !sums) -> !sums
  %low = arith.trunci %first : !sums to !words
  return %low, %second : !words, !sums
}

func.func @main() -> (!words, !sums) {
  %x = arith.constant dense<[[0, 0, 0, 0], [255, 255, 255, 255], [1, 2, 3, 4], [200, 100, 50, 25], [128, 127, 129, 0]]> : !bytes
  %zero = arith.constant dense<200> : tensor<i8>
  %y:2 = call @kernel(%x, %zero) : (!bytes, tensor<i8>) -> (!words, !sums)
  return %y#0, %y#1 : !words, !sums
}

// after fuse: lacks 4x4xi32
// after fuse: lacks arith.trunci
