// Invariant arithmetic and broadcasts leave both loops. A division by what may be zero needs the
// test that they run.
func.func @kernel(%x: i32, %d: i32, %n: index) -> vector<2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant dense<0> : vector<2xi32>
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%outer = %zero) -> vector<2xi32> {
    %s = scf.for %j = %c0 to %n step %c1 iter_args(%sum = %outer) -> vector<2xi32> {
      %square = arith.muli %x, %x : i32
      %share = arith.divsi %square, %d : i32
      %lanes = vector.broadcast %share : i32 to vector<2xi32>
      %next = arith.addi %sum, %lanes : vector<2xi32>
      scf.yield %next : vector<2xi32>
    }
    scf.yield %s : vector<2xi32>
  }
  return %r : vector<2xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 0 : i32
  %six = arith.constant 6 : i32
  %some = call @kernel(%six, %six, %c3) : (i32, i32, index) -> vector<2xi32>
  %none = call @kernel(%six, %pad, %c0) : (i32, i32, index) -> vector<2xi32>
  vector.print %some : vector<2xi32>
  vector.print %none : vector<2xi32>
  return
}

// after hoist: loops hold no vector.broadcast
// after licm: innermost loops hold no arith.divsi
