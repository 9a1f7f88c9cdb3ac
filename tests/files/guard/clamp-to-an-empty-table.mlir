// A clamped index is checked only by the table's size, and that check still fails.
#each = affine_map<(i) -> (i)>
func.func @kernel(%x: tensor<20xindex>, %table: tensor<?xindex>) -> tensor<20xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = tensor.dim %table, %c0 : tensor<?xindex>
  %last = arith.subi %size, %c1 : index
  %r = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%x : tensor<20xindex>) {
  ^bb0(%wanted: index):
    %capped = arith.minsi %wanted, %last : index
    %at = arith.maxsi %capped, %c0 : index
    %entry = tensor.extract %table[%at] : tensor<?xindex> // <- error: index 0 is out of bounds for dimension 0 of size 0
    linalg.yield %entry : index
  } -> tensor<20xindex>
  return %r : tensor<20xindex>
}

func.func @main() -> tensor<20xindex> {
  %c0 = arith.constant 0 : index
  %x = arith.constant dense<3> : tensor<20xindex>
  %table = tensor.empty(%c0) : tensor<?xindex>
  %r = call @kernel(%x, %table) : (tensor<20xindex>, tensor<?xindex>) -> tensor<20xindex>
  return %r : tensor<20xindex>
}
