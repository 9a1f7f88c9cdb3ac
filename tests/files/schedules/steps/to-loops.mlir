// On buffers, a forall and a structured op become plain loops, to which the handles point.
func.func @kernel(%x: memref<2x3xi32>) {
  %seven = arith.constant 7 : i32
  linalg.fill ins(%seven : i32) outs(%x : memref<2x3xi32>)
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %x = memref.alloc() : memref<2x3xi32>
  func.call @kernel(%x) : (memref<2x3xi32>) -> ()
  %v = vector.transfer_read %x[%c0, %c0], %pad : memref<2x3xi32>, vector<2x3xi32>
  vector.print %v : vector<2x3xi32>
  return
}

!op = !transform.any_op
!loop = !transform.op<"scf.for">

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %tile, %forall = transform.structured.tile_using_forall %fill tile_sizes [1, 2] : (!op) -> (!op, !op)
    %inner = transform.structured.convert_to_loops %tile : (!op) -> !loop
    %i, %j = transform.loop.forall_to_for %forall : (!op) -> (!loop, !loop)
    transform.annotate %j "columns" : !loop
    transform.yield
  }
}

// after transform: lacks scf.forall
// after transform: lacks linalg.fill
// after transform: contains {columns}
