// None of these indices can leave the table, whatever `%x` is.
func.func @kernel(%x: i32, %table: tensor<16xi32>) -> (i32, i32, i32, i32, i32) {
  %c0 = arith.constant 0 : i32
  %c15 = arith.constant 15 : i32
  %c16 = arith.constant 16 : i32
  %c28 = arith.constant 28 : i32

  %high = arith.shrui %x, %c28 : i32
  %low = arith.andi %x, %c15 : i32
  %mixed = arith.xori %high, %low : i32

  %is_negative = arith.cmpi slt, %x, %c0 : i32
  %is_large = arith.cmpi sgt, %x, %c15 : i32
  %capped = arith.select %is_large, %c15, %x : i32
  %clamped = arith.select %is_negative, %c0, %capped : i32

  %rest = arith.remsi %x, %c16 : i32
  %wraps = arith.cmpi slt, %rest, %c0 : i32
  %raised = arith.addi %rest, %c16 : i32
  %modulus = arith.select %wraps, %raised, %rest : i32

  %byte = arith.trunci %x : i32 to i8
  %ones = math.ctpop %byte : i8

  %i0 = arith.index_cast %high : i32 to index
  %i1 = arith.index_cast %mixed : i32 to index
  %i2 = arith.index_cast %clamped : i32 to index
  %i3 = arith.index_cast %modulus : i32 to index
  %i4 = arith.index_cast %ones : i8 to index
  %r0 = tensor.extract %table[%i0] : tensor<16xi32>
  %r1 = tensor.extract %table[%i1] : tensor<16xi32>
  %r2 = tensor.extract %table[%i2] : tensor<16xi32>
  %r3 = tensor.extract %table[%i3] : tensor<16xi32>
  %r4 = tensor.extract %table[%i4] : tensor<16xi32>
  return %r0, %r1, %r2, %r3, %r4 : i32, i32, i32, i32, i32
}

func.func @main() -> (i32, i32, i32, i32, i32) {
  %x = arith.constant -3 : i32
  %table = arith.constant dense<[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]> : tensor<16xi32>
  %r:5 = call @kernel(%x, %table) : (i32, tensor<16xi32>) -> (i32, i32, i32, i32, i32)
  return %r#0, %r#1, %r#2, %r#3, %r#4 : i32, i32, i32, i32, i32
}

// after guard: lacks veclift.check
