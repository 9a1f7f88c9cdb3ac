// The inner op is a splat, although its element is chosen by a position.
#id = affine_map<(i) -> (i)>
func.func private @kernel(%a: tensor<2xi32>, %b: tensor<2xi32>) -> tensor<4xi32> attributes {no_inline} {
  %c2 = arith.constant 2 : index
  %c0 = arith.constant 0 : index
  %z = arith.constant 0 : i32
  %e = tensor.empty() : tensor<4xi32>
  %r = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%e : tensor<4xi32>) {
  ^bb0(%o: i32):
    %i = linalg.index 0 : index
    %c = arith.cmpi ult, %i, %c2 : index
    %v = scf.if %c -> i32 {
      %x = tensor.extract %a[%i] : tensor<2xi32>
      scf.yield %x : i32
    } else {
      %j = arith.subi %i, %c2 : index
      %x = tensor.extract %b[%j] : tensor<2xi32>
      scf.yield %x : i32
    }
    %e2 = tensor.empty() : tensor<4xi32>
    %t = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%e2 : tensor<4xi32>) {
    ^bb0(%p: i32):
      linalg.yield %v : i32
    } -> tensor<4xi32>
    %w = vector.transfer_read %t[%c0], %z : tensor<4xi32>, vector<4xi32>
    %s = vector.reduction <add>, %w : vector<4xi32> into i32
    linalg.yield %s : i32
  } -> tensor<4xi32>
  return %r : tensor<4xi32>
}
func.func @main() -> tensor<4xi32> {
  %a = arith.constant dense<[1, 2]> : tensor<2xi32>
  %b = arith.constant dense<[3, 4]> : tensor<2xi32>
  %r = call @kernel(%a, %b) : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}
