// The widths end in each kind of masked tile, whose reads have gaps.
!image = tensor<?x?xi32>
func.func @kernel(%x: !image) -> !image {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %least = arith.constant -1000 : i32
  %border = arith.constant 40 : i32
  %height = tensor.dim %x, %c0 : !image
  %width = tensor.dim %x, %c1 : !image
  %rows = arith.ceildivui %height, %c2 : index
  %columns = arith.ceildivui %width, %c2 : index
  %p = tensor.pad %x low[1, 1] high[1, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %border : i32
  } : !image to !image
  %e = tensor.empty(%rows, %columns) : !image
  %start = linalg.fill ins(%least : i32) outs(%e : !image) -> !image
  %window = tensor.empty() : tensor<3x3xi32>
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, j, r, s) -> (i * 2 + r, j * 2 + s)>,
                       affine_map<(i, j, r, s) -> (r, s)>, affine_map<(i, j, r, s) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%p, %window : !image, tensor<3x3xi32>) outs(%start : !image) {
  ^bb0(%element: i32, %unused: i32, %so_far: i32):
    %most = arith.maxsi %so_far, %element : i32
    linalg.yield %most : i32
  } -> !image
  return %y : !image
}

func.func @show(%height: index, %width: index) {
  %x = tensor.generate %height, %width {
  ^bb0(%i: index, %j: index):
    %n = affine.apply affine_map<(i, j) -> ((i * 37 + j * 29) mod 61)>(%i, %j)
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
  %sizes = arith.constant dense<[[1, 1], [2, 4], [5, 17], [19, 20], [18, 31], [3, 93]]> : tensor<6x2xindex>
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
