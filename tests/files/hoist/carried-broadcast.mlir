// The loop carries one lane instead of its broadcast. With no trips, the vector stays as it was.
func.func @kernel(%v: vector<3xi32>, %n: index) -> vector<3xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %v) -> vector<3xi32> {
    %lane = vector.extract %a[1] : i32 from vector<3xi32>
    %square = arith.muli %lane, %lane : i32
    %all = vector.broadcast %square : i32 to vector<3xi32>
    scf.yield %all : vector<3xi32>
  }
  return %r : vector<3xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %v = arith.constant dense<[1, 2, 3]> : vector<3xi32>
  %some = call @kernel(%v, %c3) : (vector<3xi32>, index) -> vector<3xi32>
  %none = call @kernel(%v, %c0) : (vector<3xi32>, index) -> vector<3xi32>
  vector.print %some : vector<3xi32>
  vector.print %none : vector<3xi32>
  return
}

// after hoist: loops hold no vector.
