// A 1024x1024 matmul with a schedule of its own. docs/schedules.md builds it step by step.
//
//   veclift bench examples/scheduled_matmul.mlir --threads 1

!matrix = tensor<1024x1024xf32>

func.func @matmul(%a: !matrix, %b: !matrix) -> !matrix {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !matrix
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !matrix) -> !matrix
  %c = linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%zeros : !matrix) -> !matrix
  return %c : !matrix
}

!op = !transform.any_op
!loop = !transform.op<"scf.for">

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %function = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op

    // A 256x256 block of B stays in the second-level cache.
    %block, %outer:2 = transform.structured.tile_using_for %matmul tile_sizes [0, 256, 256]
      : (!op) -> (!op, !op, !op)

    // A 6x16 tile of C fills twelve of the sixteen AVX2 registers. With AVX-512, take 8x32.
    %tile, %rows, %columns = transform.structured.tile_using_for %block tile_sizes [6, 16, 0]
      : (!op) -> (!op, !loop, !op)

    // Each block of B is copied once, into panels that are read from start to end.
    %padded, %pad, %copy = transform.structured.pad %tile {
      padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32], padding_dimensions = [1, 2],
      nofold_flags = [0, 1, 0], copy_back_op = "none"
    } : (!op) -> (!op, !op, !op)
    %panel = transform.get_producer_of_operand %padded[1] : (!op) -> !op
    %panels = transform.structured.hoist_pad %panel by 2 loops : (!op) -> !op

    // One step adds a column of A times a row of B.
    %step, %depth = transform.structured.tile_using_for %padded tile_sizes [0, 0, 1]
      : (!op) -> (!op, !op)

    // The last four rows get a tile of their own, so that all sizes are static.
    %full, %rest = transform.loop.peel %rows : (!loop) -> (!op, !op)
    transform.apply_patterns to %function { transform.apply_patterns.canonicalization } : !op

    %steps = transform.structured.match ops{["linalg.matmul"]} in %function : (!op) -> !op
    transform.structured.vectorize %steps : !op
    transform.apply_patterns to %function {
      transform.apply_patterns.vector.transfer_permutation_patterns
      transform.apply_patterns.vector.reduction_to_contract
      transform.apply_patterns.canonicalization
    } : !op
    transform.apply_cse to %function : !op

    // The tile of C stays in registers while the depth loop runs.
    %contracts = transform.structured.match ops{["vector.contract"]} in %function : (!op) -> !op
    %depths = transform.get_parent_op %contracts {op_name = "scf.for"} : (!op) -> !op
    transform.apply_licm to %depths : !op
    transform.loop.hoist_loop_invariant_subsets %depths : !op
    transform.loop.unroll %depths {factor = 4} : !op
    transform.yield
  }
}
