// A literal, a fold and an instruction all round once: each value here rounds up.
func.func @convert(%x: f64, %y: f64, %n: i64) attributes {no_inline} {
  %half = arith.truncf %x : f64 to f16
  %brain = arith.truncf %y : f64 to bf16
  %big = arith.sitofp %n : i64 to bf16
  call @print(%half, %brain, %big) : (f16, bf16, bf16) -> ()
  return
}

func.func @print(%half: f16, %brain: bf16, %big: bf16) attributes {no_inline} {
  %0 = arith.bitcast %half : f16 to i16
  %1 = arith.bitcast %brain : bf16 to i16
  %2 = arith.bitcast %big : bf16 to i16
  %bits = vector.from_elements %0, %1, %2 : vector<3xi16>
  vector.print %bits : vector<3xi16>
  return
}

func.func @main() {
  %x = arith.constant 1.0004882812500002 : f64
  %y = arith.constant 1.0039062500000002 : f64
  %n = arith.constant 0x1010000000000001 : i64
  call @convert(%x, %y, %n) : (f64, f64, i64) -> ()

  %half = arith.truncf %x : f64 to f16
  %brain = arith.truncf %y : f64 to bf16
  %big = arith.sitofp %n : i64 to bf16
  call @print(%half, %brain, %big) : (f16, bf16, bf16) -> ()

  %half_literal = arith.constant 1.0004882812500002 : f16
  %brain_literal = arith.constant 1.0039062500000002 : bf16
  call @print(%half_literal, %brain_literal, %big) : (f16, bf16, bf16) -> ()
  return
}
