// A matrix product as C writes it, with a scalar for the sum. It gets a register tile, in which
// each product is rounded and the terms keep their order.
func.func @kernel(%a: memref<20x30xf32>, %b: memref<30x40xf32>, %c: memref<20x40xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 20 {
    affine.for %j = 0 to 40 {
      %sum = affine.for %k = 0 to 30 iter_args(%s = %zero) -> f32 {
        %x = affine.load %a[%i, %k] : memref<20x30xf32>
        %y = affine.load %b[%k, %j] : memref<30x40xf32>
        %p = arith.mulf %x, %y : f32
        %t = arith.addf %s, %p : f32
        affine.yield %t : f32
      }
      affine.store %sum, %c[%i, %j] : memref<20x40xf32>
    }
  }
  return
}

func.func @main() -> i32 {
  %a = memref.alloc() : memref<20x30xf32>
  %b = memref.alloc() : memref<30x40xf32>
  %c = memref.alloc() : memref<20x40xf32>
  %one = arith.constant 1.0 : f32
  affine.for %k = 0 to 30 {
    affine.for %j = 0 to 40 {
      %n = affine.apply affine_map<(k, j) -> (k * 7 + j * 3 + 1)>(%k, %j)
      %w = arith.index_cast %n : index to i32
      %f = arith.sitofp %w : i32 to f32
      %x = arith.divf %one, %f : f32
      affine.store %x, %b[%k, %j] : memref<30x40xf32>
      affine.store %x, %a[%j floordiv 2, %k] : memref<20x30xf32>
    }
  }
  call @kernel(%a, %b, %c) : (memref<20x30xf32>, memref<30x40xf32>, memref<20x40xf32>) -> ()
  %bits = affine.parallel (%i, %j) = (0, 0) to (20, 40) reduce ("addi") -> i32 {
    %x = affine.load %c[%i, %j] : memref<20x40xf32>
    %w = arith.bitcast %x : f32 to i32
    affine.yield %w : i32
  }
  return %bits : i32
}

// after expand,canonicalize,raise: contains iterator_types = ["parallel", "parallel", "parallel"]
// after expand,canonicalize,raise,autoschedule: lacks fma
