// Each element leaves the loop in its own time. A lane past the end holds 0, and would never leave.
#each = affine_map<(i) -> (i)>
func.func @kernel(%x: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %r = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%x : tensor<?xi32>) {
  ^bb0(%start: i32):
    %last, %steps = scf.while (%n = %start, %k = %c0) : (i32, i32) -> (i32, i32) {
      %goes_on = arith.cmpi ne, %n, %c1 : i32
      scf.condition(%goes_on) %n, %k : i32, i32
    } do {
    ^bb0(%n: i32, %k: i32):
      %is_odd = arith.trunci %n : i32 to i1
      %next = scf.if %is_odd -> i32 {
        %thrice = arith.muli %n, %c3 : i32
        %up = arith.addi %thrice, %c1 : i32
        scf.yield %up : i32
      } else {
        %down = arith.shrui %n, %c1 : i32
        scf.yield %down : i32
      }
      %more = arith.addi %k, %c1 : i32
      scf.yield %next, %more : i32, i32
    }
    linalg.yield %steps : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

func.func @main() -> tensor<?xi32> {
  %x = arith.constant dense<[1, 2, 3, 6, 7, 27, 97]> : tensor<7xi32>
  %any = tensor.cast %x : tensor<7xi32> to tensor<?xi32>
  %r = call @kernel(%any) : (tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// after if-convert: lacks scf.if
// after vectorize: lacks linalg.generic
// after vectorize: contains vector.multi_reduction <or>
