// Each tile is computed in its window: through nested loops, a parallel loop, an empty tensor and a
// branch that leaves the tensor alone.
func.func @kernel(%x: tensor<4x6xi32>, %skip: index) -> tensor<4x6xi32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c6 = arith.constant 6 : index
  %seven = arith.constant 7 : i32
  %empty = tensor.empty() : tensor<4x6xi32>
  %sevens = linalg.fill ins(%seven : i32) outs(%empty : tensor<4x6xi32>) -> tensor<4x6xi32>
  %all = scf.forall (%i) in (4) shared_outs(%shared = %sevens) -> tensor<4x6xi32> {
    %row = tensor.extract_slice %shared[%i, 0] [1, 6] [1, 1] : tensor<4x6xi32> to tensor<6xi32>
    %done = scf.for %j = %c0 to %c6 step %c2 iter_args(%t = %row) -> tensor<6xi32> {
      %skips = arith.cmpi eq, %j, %skip : index
      %next = scf.if %skips -> tensor<6xi32> {
        scf.yield %t : tensor<6xi32>
      } else {
        %in = tensor.extract_slice %x[%i, %j] [1, 2] [1, 1] : tensor<4x6xi32> to tensor<2xi32>
        %squares = arith.muli %in, %in : tensor<2xi32>
        %new = tensor.insert_slice %squares into %t[%j] [2] [1] : tensor<2xi32> into tensor<6xi32>
        scf.yield %new : tensor<6xi32>
      }
      scf.yield %next : tensor<6xi32>
    }
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %done into %shared[%i, 0] [1, 6] [1, 1] : tensor<6xi32> into tensor<4x6xi32>
    }
  }
  return %all : tensor<4x6xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant 0 : i32
  %x = arith.constant dense<[[1, 2, 3, 4, 5, 6], [2, 3, 4, 5, 6, 7], [3, 4, 5, 6, 7, 8], [4, 5, 6, 7, 8, 9]]> : tensor<4x6xi32>
  %y = call @kernel(%x, %c2) : (tensor<4x6xi32>, index) -> tensor<4x6xi32>
  %v = vector.transfer_read %y[%c0, %c0], %pad : tensor<4x6xi32>, vector<4x6xi32>
  vector.print %v : vector<4x6xi32>
  return
}

// after bufferize: lacks linalg.copy
// after bufferize: lacks iter_args
// after bufferize: loops hold no memref.alloc
