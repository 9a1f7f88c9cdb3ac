// A sum of nothing is +0, although -0 is the number that leaves every other as it is.
func.func @sums(%count: index) {
  %zeros = arith.constant dense<-0.0> : vector<4xf32>
  %zero = arith.constant -0.0 : f32
  %steps = affine.parallel (%i) = (0) to (symbol(%count)) reduce ("addf") -> f32 {
    affine.yield %zero : f32
  }
  vector.print %steps : f32

  %mask = vector.create_mask %count : vector<4xi1>
  %lanes = vector.mask %mask {
    vector.reduction <add>, %zeros : vector<4xf32> into f32
  } : vector<4xi1> -> f32
  vector.print %lanes : f32

  // An accumulator keeps its sign.
  %kept = vector.mask %mask {
    vector.reduction <add>, %zeros, %zero : vector<4xf32> into f32
  } : vector<4xi1> -> f32
  vector.print %kept : f32
  return
}

func.func @main() {
  %none = arith.constant 0 : index
  %some = arith.constant 2 : index
  func.call @sums(%none) : (index) -> ()
  func.call @sums(%some) : (index) -> ()
  return
}
