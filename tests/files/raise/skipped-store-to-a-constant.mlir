// The store never runs, so the constant must not even be written with its own elements.
memref.global "private" constant @table : memref<32xi32> = dense<3>

func.func @kernel(%limit: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %table = memref.get_global @table : memref<32xi32>
  scf.for %i = %c0 to %c32 step %c1 {
    %x = memref.load %table[%i] : memref<32xi32>
    %exceeds = arith.cmpi sgt, %x, %limit : i32
    scf.if %exceeds {
      memref.store %limit, %table[%i] : memref<32xi32>
    }
  }
  %first = memref.load %table[%c0] : memref<32xi32>
  return %first : i32
}

func.func @main() -> i32 {
  %limit = arith.constant 5 : i32
  %first = call @kernel(%limit) : (i32) -> i32
  return %first : i32
}

// after raise: lacks linalg.generic
