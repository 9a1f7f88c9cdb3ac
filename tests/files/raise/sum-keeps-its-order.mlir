// Each 1 is lost when it is added to 2^24 by itself, and no other order loses them all.
func.func @kernel(%x: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  %first = arith.constant 16777216.0 : f32
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %first) -> f32 {
    %v = memref.load %x[%i] : memref<?xf32>
    %t = arith.addf %s, %v : f32
    scf.yield %t : f32
  }
  return %sum : f32
}

func.func @main() -> f32 {
  %n = arith.constant 100 : index
  %one = arith.constant 1.0 : f32
  %x = memref.alloc(%n) : memref<?xf32>
  linalg.fill ins(%one : f32) outs(%x : memref<?xf32>)
  %sum = call @kernel(%x) : (memref<?xf32>) -> f32
  return %sum : f32
}

// after raise: lacks linalg.generic
