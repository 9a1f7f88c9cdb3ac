// The rows' length is dynamic, and the slice starts at `min(length, 0)`, as torch-mlir writes it.
// after canonicalize,prepare-sorts: contains arith.minsi %0, %c2

func.func @kernel(%x: tensor<?xi32>) -> tensor<2xi32> {
  %c0 = arith.constant 0 : index
  %sorted = veclift.sort dimension(0) keys(%x : tensor<?xi32>) ins(%x : tensor<?xi32>) outs(%x : tensor<?xi32>) -> tensor<?xi32> {
  ^bb0(%a: i32, %b: i32):
    %before = arith.cmpi sgt, %a, %b : i32
    linalg.yield %before : i1
  }
  %length = tensor.dim %sorted, %c0 : tensor<?xi32>
  %start = arith.minsi %length, %c0 : index
  %best = tensor.extract_slice %sorted[%start] [2] [1] : tensor<?xi32> to tensor<2xi32>
  return %best : tensor<2xi32>
}

func.func @multiples_of_7(%count: index) -> tensor<2xi32> {
  %x = tensor.generate %count {
  ^bb0(%i: index):
    %product = affine.apply affine_map<(i) -> ((i * 7) mod 1000)>(%i)
    %element = arith.index_cast %product : index to i32
    tensor.yield %element : i32
  } : tensor<?xi32>
  %best = call @kernel(%x) : (tensor<?xi32>) -> tensor<2xi32>
  return %best : tensor<2xi32>
}

func.func @main() -> (tensor<2xi32>, tensor<2xi32>) {
  %c2 = arith.constant 2 : index
  %c1000 = arith.constant 1000 : index
  %few = call @multiples_of_7(%c2) : (index) -> tensor<2xi32>
  %many = call @multiples_of_7(%c1000) : (index) -> tensor<2xi32>
  return %few, %many : tensor<2xi32>, tensor<2xi32>
}
