// Two stencils fill the even and the odd rows of a temporary, which a third kernel transposes.
// Each write keeps its stride, however the three are fused.
!planes = tensor<4x32x8x32xf32>
!half = tensor<4x8x32x32xf32>
!whole = tensor<4x16x32x32xf32>

func.func @smooth(%padded: tensor<4x32x8x34xf32>, %start: f32) -> !half {
  %window = tensor.empty() : tensor<3xf32>
  %empty = tensor.empty() : !half
  %first = linalg.fill ins(%start : f32) outs(%empty : !half) -> !half
  %sums = linalg.generic {
      indexing_maps = [affine_map<(n, y, x, c, t) -> (n, c, y, x + t)>, affine_map<(n, y, x, c, t) -> (t)>, affine_map<(n, y, x, c, t) -> (n, y, x, c)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction"]}
      ins(%padded, %window : tensor<4x32x8x34xf32>, tensor<3xf32>) outs(%first : !half) {
  ^bb0(%element: f32, %_: f32, %sum: f32):
    %next = arith.addf %sum, %element : f32
    linalg.yield %next : f32
  } -> !half
  return %sums : !half
}

func.func @kernel(%x: !planes) -> tensor<4x32x16x32xf32> {
  %zero = arith.constant 0.0 : f32
  %ten = arith.constant 10.0 : f32
  %padded = tensor.pad %x low[0, 0, 0, 1] high[0, 0, 0, 1] {
  ^bb0(%n: index, %c: index, %y: index, %w: index):
    tensor.yield %zero : f32
  } : !planes to tensor<4x32x8x34xf32>
  %blank = tensor.empty() : !whole
  %even = call @smooth(%padded, %zero) : (tensor<4x32x8x34xf32>, f32) -> !half
  %some = tensor.insert_slice %even into %blank[0, 0, 0, 0] [4, 8, 32, 32] [1, 2, 1, 1] : !half into !whole
  %odd = call @smooth(%padded, %ten) : (tensor<4x32x8x34xf32>, f32) -> !half
  %all = tensor.insert_slice %odd into %some[0, 1, 0, 0] [4, 8, 32, 32] [1, 2, 1, 1] : !half into !whole
  %empty = tensor.empty() : tensor<4x32x16x32xf32>
  %r = linalg.transpose ins(%all : !whole) outs(%empty : tensor<4x32x16x32xf32>) permutation = [0, 3, 1, 2]
  return %r : tensor<4x32x16x32xf32>
}

func.func @main() -> tensor<16xf32> {
  // Buffers on both sides, and the store, keep the rest out of the kernel's blocks.
  %first = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %ones = memref.alloc() : memref<4x32x8x32xf32>
  linalg.fill ins(%one : f32) outs(%ones : memref<4x32x8x32xf32>)
  memref.store %one, %ones[%first, %first, %first, %first] : memref<4x32x8x32xf32>
  %x = bufferization.to_tensor %ones restrict : memref<4x32x8x32xf32> to !planes
  %r = call @kernel(%x) : (!planes) -> tensor<4x32x16x32xf32>
  %buffer = memref.alloc() : memref<4x32x16x32xf32>
  bufferization.materialize_in_destination %r in writable %buffer : (tensor<4x32x16x32xf32>, memref<4x32x16x32xf32>) -> ()
  %three = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %column = vector.transfer_read %buffer[%three, %three, %first, %first], %zero
      {permutation_map = affine_map<(n, c, y, x) -> (y)>} : memref<4x32x16x32xf32>, vector<16xf32>
  %empty = tensor.empty() : tensor<16xf32>
  %rows = vector.transfer_write %column, %empty[%first] : vector<16xf32>, tensor<16xf32>
  return %rows : tensor<16xf32>
}
