// No part is copied: %a is computed before %b and has another reader, %both is a part of the next
// concatenation, and so are two halves of one tensor.
// after expand-tensors,canonicalize,bufferize: lacks copy
func.func @kernel(%x: tensor<2x16xf32>) -> tensor<2x1xf32> {
  %zero = arith.constant 0.0 : f32
  %e16 = tensor.empty() : tensor<2x16xf32>
  %e32 = tensor.empty() : tensor<2x32xf32>
  %a = linalg.mul ins(%x, %x : tensor<2x16xf32>, tensor<2x16xf32>) outs(%e16 : tensor<2x16xf32>) -> tensor<2x16xf32>
  %b = linalg.add ins(%a, %x : tensor<2x16xf32>, tensor<2x16xf32>) outs(%e16 : tensor<2x16xf32>) -> tensor<2x16xf32>
  %both = tensor.concat dim(1) %b, %a : (tensor<2x16xf32>, tensor<2x16xf32>) -> tensor<2x32xf32>
  %c = linalg.mul ins(%both, %both : tensor<2x32xf32>, tensor<2x32xf32>) outs(%e32 : tensor<2x32xf32>) -> tensor<2x32xf32>
  %left = tensor.extract_slice %c[0, 0] [2, 16] [1, 1] : tensor<2x32xf32> to tensor<2x16xf32>
  %right = tensor.extract_slice %c[0, 16] [2, 16] [1, 1] : tensor<2x32xf32> to tensor<2x16xf32>
  %all = tensor.concat dim(1) %b, %a, %left, %right : (tensor<2x16xf32>, tensor<2x16xf32>, tensor<2x16xf32>, tensor<2x16xf32>) -> tensor<2x64xf32>
  %weights = arith.constant dense<[[0.0], [1.0], [2.0], [3.0], [4.0], [5.0], [6.0], [7.0], [8.0], [0.0], [1.0], [2.0], [3.0], [4.0], [5.0], [6.0], [7.0], [8.0], [0.0], [1.0], [2.0], [3.0], [4.0], [5.0], [6.0], [7.0], [8.0], [0.0], [1.0], [2.0], [3.0], [4.0], [5.0], [6.0], [7.0], [8.0], [0.0], [1.0], [2.0], [3.0], [4.0], [5.0], [6.0], [7.0], [8.0], [0.0], [1.0], [2.0], [3.0], [4.0], [5.0], [6.0], [7.0], [8.0], [0.0], [1.0], [2.0], [3.0], [4.0], [5.0], [6.0], [7.0], [8.0], [0.0]]> : tensor<64x1xf32>
  %e1 = tensor.empty() : tensor<2x1xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%e1 : tensor<2x1xf32>) -> tensor<2x1xf32>
  %y = linalg.matmul ins(%all, %weights : tensor<2x64xf32>, tensor<64x1xf32>) outs(%zeros : tensor<2x1xf32>) -> tensor<2x1xf32>
  return %y : tensor<2x1xf32>
}

func.func @main() -> tensor<2x1xf32> {
  %a0 = arith.constant dense<[[-3.0, 0.0, 3.0, -1.0, 2.0, -2.0, 1.0, -3.0, 0.0, 3.0, -1.0, 2.0, -2.0, 1.0, -3.0, 0.0], [3.0, -1.0, 2.0, -2.0, 1.0, -3.0, 0.0, 3.0, -1.0, 2.0, -2.0, 1.0, -3.0, 0.0, 3.0, -1.0]]> : tensor<2x16xf32>
  %r = call @kernel(%a0) : (tensor<2x16xf32>) -> tensor<2x1xf32>
  return %r : tensor<2x1xf32>
}
