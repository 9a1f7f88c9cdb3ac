// Only the right factor's type says that the product is empty.
func.func private @kernel(%a: memref<?x62x4xf32>, %b: memref<0x?x?xf32>, %c: memref<?x?xf32>)
    attributes {no_inline} {
  %one = arith.constant 1.0 : f32
  linalg.fill ins(%one : f32) outs(%c : memref<?x?xf32>)
  linalg.generic {
    indexing_maps = [affine_map<(i, j, k, l) -> (i, k, l)>, affine_map<(i, j, k, l) -> (j, l, k)>,
                     affine_map<(i, j, k, l) -> (i, j)>],
    iterator_types = ["parallel", "parallel", "reduction", "reduction"]
  } ins(%a, %b : memref<?x62x4xf32>, memref<0x?x?xf32>) outs(%c : memref<?x?xf32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %product = arith.mulf %x, %y : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c62 = arith.constant 62 : index
  %a = memref.alloc(%c4) : memref<?x62x4xf32>
  %b = memref.alloc(%c4, %c62) : memref<0x?x?xf32>
  %c = memref.alloc(%c4, %c0) : memref<?x?xf32>
  call @kernel(%a, %b, %c) : (memref<?x62x4xf32>, memref<0x?x?xf32>, memref<?x?xf32>) -> ()
  vector.print str "done\n"
  return
}
