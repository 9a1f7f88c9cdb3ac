// Only the compiler may say that an op's points are independent. These are not.
#each = affine_map<(i) -> (i)>
func.func @kernel(%x: memref<33xi32>) {
  %old = memref.subview %x[0] [32] [1] : memref<33xi32> to memref<32xi32, strided<[1]>>
  %new = memref.subview %x[1] [32] [1] : memref<33xi32> to memref<32xi32, strided<[1], offset: 1>>
  linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%old : memref<32xi32, strided<[1]>>) outs(%new : memref<32xi32, strided<[1], offset: 1>>)
      attrs = {veclift.disjoint} {
  ^bb0(%a: i32, %b: i32):
    %sum = arith.addi %a, %b : i32
    linalg.yield %sum : i32
  }
  return
}

func.func @main() -> i32 {
  %one = arith.constant 1 : i32
  %x = memref.alloc() : memref<33xi32>
  linalg.fill ins(%one : i32) outs(%x : memref<33xi32>)
  call @kernel(%x) : (memref<33xi32>) -> ()
  %last = affine.load %x[32] : memref<33xi32>
  return %last : i32
}

// after guard: lacks veclift.disjoint
