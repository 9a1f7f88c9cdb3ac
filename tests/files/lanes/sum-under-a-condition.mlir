// The division stays in its branch. The addition leaves it, and so each lane can have a sum.
func.func @kernel(%x: tensor<20xi32>) -> tensor<i32> {
  %c0 = arith.constant 0 : i32
  %c60 = arith.constant 60 : i32
  %zero = arith.constant dense<0> : tensor<i32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]} ins(%x : tensor<20xi32>) outs(%zero : tensor<i32>) {
  ^bb0(%v: i32, %sum: i32):
    %is_zero = arith.cmpi eq, %v, %c0 : i32
    %next = scf.if %is_zero -> i32 {
      scf.yield %sum : i32
    } else {
      %share = arith.divsi %c60, %v : i32
      %more = arith.addi %share, %sum : i32
      scf.yield %more : i32
    }
    linalg.yield %next : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

func.func @main() -> tensor<i32> {
  %x = arith.constant dense<[0, 1, 2, 3, 0, 4, 5, 6, 0, 0, 0, 0, 0, 0, 0, 0, 0, 10, 0, -60]> : tensor<20xi32>
  %r = call @kernel(%x) : (tensor<20xi32>) -> tensor<i32>
  return %r : tensor<i32>
}

// after guard,if-convert,vectorize: contains scf.if
// after guard,if-convert,vectorize: contains vector.multi_reduction <add>
