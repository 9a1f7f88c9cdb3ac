// A vector is passed whole: its dimensions of size 1 are not those of a loop.
func.func private @kernel(%v: vector<1xi32>, %t: tensor<3xvector<1xi32>>) -> vector<1xi32> attributes {no_inline} {
  %c1 = arith.constant 1 : index
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%v : vector<1xi32>) outs(%t : tensor<3xvector<1xi32>>) {
  ^bb0(%x: vector<1xi32>, %o: vector<1xi32>):
    %s = arith.addi %x, %o : vector<1xi32>
    linalg.yield %s : vector<1xi32>
  } -> tensor<3xvector<1xi32>>
  %x = tensor.extract %r[%c1] : tensor<3xvector<1xi32>>
  return %x : vector<1xi32>
}
func.func @main() {
  %v = arith.constant dense<3> : vector<1xi32>
  %t = tensor.from_elements %v, %v, %v : tensor<3xvector<1xi32>>
  %r = call @kernel(%v, %t) : (vector<1xi32>, tensor<3xvector<1xi32>>) -> vector<1xi32>
  vector.print %r : vector<1xi32>
  return
}
