func.func @main() -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %tile = arith.constant 4000000000 : index
  %zero = arith.constant 0.0 : f32
  %plain = tensor.empty() : tensor<8x8xf32>
  %dest = tensor.empty(%c1, %c1, %tile, %tile) : tensor<?x?x?x?xf32> // <- error: exceed the limit
  %packed = linalg.pack %plain padding_value(%zero : f32) inner_dims_pos = [0, 1]
      inner_tiles = [%tile, %tile] into %dest : tensor<8x8xf32> -> tensor<?x?x?x?xf32>
  %first = tensor.extract %packed[%c0, %c0, %c0, %c0] : tensor<?x?x?x?xf32>
  return %first : f32
}
