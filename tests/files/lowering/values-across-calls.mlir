// Recursion keeps the callees from being inlined, so every kind of value crosses a real call.
func.func private @mix(%n: index, %v: vector<2x3xf32>, %m: vector<5xi1>, %h: f16, %odd: i13,
                       %view: memref<?xi32, strided<[?], offset: ?>>)
    -> (vector<5xi1>, i13, vector<2x3xf32>, f16, memref<?xi32, strided<[?], offset: ?>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %done = arith.cmpi eq, %n, %c0 : index
  cf.cond_br %done, ^leave, ^again
^leave:
  return %m, %odd, %v, %h, %view : vector<5xi1>, i13, vector<2x3xf32>, f16, memref<?xi32, strided<[?], offset: ?>>
^again:
  %less = arith.subi %n, %c1 : index
  %v2 = arith.addf %v, %v : vector<2x3xf32>
  %m2 = vector.shuffle %m, %m [4, 0, 1, 2, 3] : vector<5xi1>, vector<5xi1>
  %h2 = arith.mulf %h, %h : f16
  %odd2 = arith.muli %odd, %odd : i13
  %size = memref.dim %view, %c0 : memref<?xi32, strided<[?], offset: ?>>
  %rest = arith.subi %size, %c1 : index
  %tail = memref.subview %view[1] [%rest] [1] : memref<?xi32, strided<[?], offset: ?>> to memref<?xi32, strided<[?], offset: ?>>
  %r:5 = func.call @mix(%less, %v2, %m2, %h2, %odd2, %tail)
      : (index, vector<2x3xf32>, vector<5xi1>, f16, i13, memref<?xi32, strided<[?], offset: ?>>)
      -> (vector<5xi1>, i13, vector<2x3xf32>, f16, memref<?xi32, strided<[?], offset: ?>>)
  return %r#0, %r#1, %r#2, %r#3, %r#4 : vector<5xi1>, i13, vector<2x3xf32>, f16, memref<?xi32, strided<[?], offset: ?>>
}

memref.global "private" constant @table : memref<8xi32> = dense<[10, 11, 12, 13, 14, 15, 16, 17]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %v = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : vector<2x3xf32>
  %m = vector.constant_mask [2] : vector<5xi1>
  %h = arith.constant 1.5 : f16
  %odd = arith.constant 9 : i13
  %table = memref.get_global @table : memref<8xi32>
  %even = memref.subview %table[0] [4] [2] : memref<8xi32> to memref<4xi32, strided<[2]>>
  %view = memref.cast %even : memref<4xi32, strided<[2]>> to memref<?xi32, strided<[?], offset: ?>>
  %r:5 = func.call @mix(%c2, %v, %m, %h, %odd, %view)
      : (index, vector<2x3xf32>, vector<5xi1>, f16, i13, memref<?xi32, strided<[?], offset: ?>>)
      -> (vector<5xi1>, i13, vector<2x3xf32>, f16, memref<?xi32, strided<[?], offset: ?>>)
  vector.print %r#0 : vector<5xi1>
  vector.print %r#1 : i13
  vector.print %r#2 : vector<2x3xf32>
  vector.print %r#3 : f16
  %pad = arith.constant -1 : i32
  %left = vector.transfer_read %r#4[%c0], %pad : memref<?xi32, strided<[?], offset: ?>>, vector<4xi32>
  vector.print %left : vector<4xi32>
  return
}
