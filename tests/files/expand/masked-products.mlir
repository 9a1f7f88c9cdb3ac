// Masked contractions with a rectangular and with an arbitrary mask. The lanes that are off hold
// infinities, which a multiplication by zero would turn into NaN.
#matmul = {
  indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
                   affine_map<(m, n, k) -> (n, m)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}

func.func @kernel(%rows: index, %depth: index) {
  %c2 = arith.constant 2 : index
  %a = arith.constant dense<[[1.0, 2.0, 0x7F800000], [3.0, 4.0, 5.0]]> : vector<2x3xf32>
  %b = arith.constant dense<[[1.0, 10.0], [100.0, 1000.0], [0x7F800000, 7.0]]> : vector<3x2xf32>
  %acc = arith.constant dense<[[0.5, 0.25], [-1.0, -2.0]]> : vector<2x2xf32>
  %box = vector.create_mask %rows, %c2, %depth : vector<2x2x3xi1>
  %boxed = vector.mask %box {
    vector.contract #matmul %a, %b, %acc : vector<2x3xf32>, vector<3x2xf32> into vector<2x2xf32>
  } : vector<2x2x3xi1> -> vector<2x2xf32>
  vector.print %boxed : vector<2x2xf32>
  %any = arith.constant dense<[[[true, false, false], [false, true, false]],
                               [[true, true, false], [false, false, true]]]> : vector<2x2x3xi1>
  %picked = vector.mask %any {
    vector.contract #matmul %a, %b, %acc : vector<2x3xf32>, vector<3x2xf32> into vector<2x2xf32>
  } : vector<2x2x3xi1> -> vector<2x2xf32>
  vector.print %picked : vector<2x2xf32>
  %plane = vector.create_mask %rows, %depth : vector<2x3xi1>
  %least = arith.constant dense<-9.0> : vector<2xf32>
  %largest = vector.mask %plane {
    vector.multi_reduction <maximumf>, %a, %least [1] : vector<2x3xf32> to vector<2xf32>
  } : vector<2x3xi1> -> vector<2xf32>
  vector.print %largest : vector<2xf32>
  return
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  call @kernel(%c2, %c2) : (index, index) -> ()
  call @kernel(%c1, %c1) : (index, index) -> ()
  return
}

// after expand: lacks vector.mask 
