// A byte cannot leave 256 entries, and needs no 64-bit offset.
#each = affine_map<(i) -> (i)>
func.func @kernel(%x: tensor<16xi8>, %table: tensor<256xi32>) -> tensor<16xi32> {
  %empty = tensor.empty() : tensor<16xi32>
  %r = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%x : tensor<16xi8>) outs(%empty : tensor<16xi32>) {
  ^bb0(%byte: i8, %unused: i32):
    %at = arith.index_castui %byte : i8 to index
    %entry = tensor.extract %table[%at] : tensor<256xi32>
    linalg.yield %entry : i32
  } -> tensor<16xi32>
  return %r : tensor<16xi32>
}

func.func @main() -> tensor<16xi32> {
  %squares = tensor.generate {
  ^bb0(%i: index):
    %n = arith.index_cast %i : index to i32
    %square = arith.muli %n, %n : i32
    tensor.yield %square : i32
  } : tensor<256xi32>
  %x = arith.constant dense<[0, 1, 15, 16, 31, 32, 63, 64, 100, 127, 128, 160, 192, 224, 254, 255]> : tensor<16xi8>
  %r = call @kernel(%x, %squares) : (tensor<16xi8>, tensor<256xi32>) -> tensor<16xi32>
  return %r : tensor<16xi32>
}

// after guard: lacks veclift.check
// after vectorize,canonicalize: contains vector.gather
// after vectorize,canonicalize: lacks xindex>
