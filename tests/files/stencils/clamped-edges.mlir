// Two stages that clamp, on sizes from below the window's to several blocks of rows.
// after canonicalize,bufferize,autoschedule: lacks vector.gather
#ij = affine_map<(i, j) -> (i, j)>
!image = tensor<?x?xi32>
func.func @kernel(%x: !image) -> !image {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %height = tensor.dim %x, %c0 : !image
  %width = tensor.dim %x, %c1 : !image
  %bottom = arith.subi %height, %c1 : index
  %right = arith.subi %width, %c1 : index
  %e = tensor.empty(%height, %width) : !image
  %across = linalg.generic {indexing_maps = [#ij], iterator_types = ["parallel", "parallel"]}
      outs(%e : !image) {
  ^bb0(%o: i32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %back = arith.subi %j, %c1 : index
    %ahead = arith.addi %j, %c2 : index
    %low = arith.maxsi %back, %c0 : index
    %high = arith.minsi %ahead, %right : index
    %a = tensor.extract %x[%i, %low] : !image
    %b = tensor.extract %x[%i, %high] : !image
    %y = arith.muli %a, %b : i32
    linalg.yield %y : i32
  } -> !image
  %down = linalg.generic {indexing_maps = [#ij], iterator_types = ["parallel", "parallel"]}
      outs(%e : !image) {
  ^bb0(%o: i32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %back = arith.subi %i, %c2 : index
    %ahead = arith.addi %i, %c1 : index
    %low = arith.maxsi %back, %c0 : index
    %high = arith.minsi %ahead, %bottom : index
    %a = tensor.extract %across[%low, %j] : !image
    %b = tensor.extract %across[%high, %j] : !image
    %y = arith.xori %a, %b : i32
    linalg.yield %y : i32
  } -> !image
  return %down : !image
}

func.func @show(%height: index, %width: index) {
  %x = tensor.generate %height, %width {
  ^bb0(%i: index, %j: index):
    %n = affine.apply affine_map<(i, j) -> (i * 37 + j * 11 + 5)>(%i, %j)
    %y = arith.index_cast %n : index to i32
    tensor.yield %y : i32
  } : !image
  %y = call @kernel(%x) : (!image) -> !image
  %seed = arith.constant dense<0> : tensor<i32>
  %odd = arith.constant 31 : i32
  %hash = linalg.reduce ins(%y : !image) outs(%seed : tensor<i32>) dimensions = [0, 1]
    (%element: i32, %so_far: i32) {
      %scaled = arith.muli %so_far, %odd : i32
      %next = arith.addi %scaled, %element : i32
      linalg.yield %next : i32
    }
  %number = tensor.extract %hash[] : tensor<i32>
  vector.print %number : i32
  return
}

func.func @main() {
  %sizes = arith.constant dense<[[1, 1], [2, 3], [0, 5], [5, 0], [4, 21], [100, 70]]> : tensor<6x2xindex>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  scf.for %case = %c0 to %c6 step %c1 {
    %height = tensor.extract %sizes[%case, %c0] : tensor<6x2xindex>
    %width = tensor.extract %sizes[%case, %c1] : tensor<6x2xindex>
    func.call @show(%height, %width) : (index, index) -> ()
  }
  return
}
