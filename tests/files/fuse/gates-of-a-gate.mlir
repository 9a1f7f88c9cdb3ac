// The second pair of products slices a result of the first pair, which is joined before it.
// after fuse: lacks tensor.empty() : tensor<4x2xi32>
!whole = tensor<4x4xi32>
!half = tensor<4x2xi32>
func.func @kernel(%first: !whole, %u: tensor<4x8xi32>) -> !whole {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i32
  %last = scf.for %t = %c0 to %c2 step %c1 iter_args(%h = %first) -> !whole {
    %wide = tensor.empty() : !whole
    %narrow = tensor.empty() : !half
    %zeros = linalg.fill ins(%zero : i32) outs(%wide : !whole) -> !whole
    %fewer = linalg.fill ins(%zero : i32) outs(%narrow : !half) -> !half
    %ua = tensor.extract_slice %u[0, 0] [4, 4] [1, 1] : tensor<4x8xi32> to !whole
    %ub = tensor.extract_slice %u[0, 4] [4, 4] [1, 1] : tensor<4x8xi32> to !whole
    %a = linalg.matmul ins(%h, %ua : !whole, !whole) outs(%zeros : !whole) -> !whole
    %b = linalg.matmul ins(%h, %ub : !whole, !whole) outs(%zeros : !whole) -> !whole
    %ac = tensor.extract_slice %a[0, 0] [4, 2] [1, 1] : !whole to !half
    %ad = tensor.extract_slice %a[0, 2] [4, 2] [1, 1] : !whole to !half
    %c = linalg.matmul ins(%b, %ac : !whole, !half) outs(%fewer : !half) -> !half
    %d = linalg.matmul ins(%b, %ad : !whole, !half) outs(%fewer : !half) -> !half
    %next = tensor.concat dim(1) %d, %c : (!half, !half) -> !whole
    scf.yield %next : !whole
  }
  return %last : !whole
}

func.func @main() -> !whole {
  %first = arith.constant dense<[[1, -1, -1, -1], [-1, 1, 1, 0], [-1, -1, -1, 0], [0, 0, -1, -1]]> : !whole
  %u = arith.constant dense<[[1, 1, -1, -1, 0, 0, 1, 0], [0, 0, 0, 0, -1, 1, 1, 1], [1, -1, -1, 0, 0, 1, 1, -1], [1, -1, -1, 1, 1, -1, -1, -1]]> : tensor<4x8xi32>
  %h = call @kernel(%first, %u) : (!whole, tensor<4x8xi32>) -> !whole
  return %h : !whole
}
