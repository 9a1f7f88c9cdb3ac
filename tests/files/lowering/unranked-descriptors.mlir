// An unranked memref keeps its shape after the loop or the function that made it has moved on.
memref.global "private" @data : memref<12xi32> = dense<[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]>
memref.global "private" @shape : memref<3xindex> = dense<[2, 3, 2]>

func.func private @prefix(%n: index, %depth: index) -> memref<*xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %done = arith.cmpi eq, %depth, %c0 : index
  %result = scf.if %done -> memref<*xi32> {
    %data = memref.get_global @data : memref<12xi32>
    %part = memref.subview %data[0] [%n] [1] : memref<12xi32> to memref<?xi32, strided<[1]>>
    %any = memref.cast %part : memref<?xi32, strided<[1]>> to memref<*xi32>
    scf.yield %any : memref<*xi32>
  } else {
    %less = arith.subi %depth, %c1 : index
    %inner = func.call @prefix(%n, %less) : (index, index) -> memref<*xi32>
    scf.yield %inner : memref<*xi32>
  }
  return %result : memref<*xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %first = func.call @prefix(%c1, %c2) : (index, index) -> memref<*xi32>
  scf.for %n = %c2 to %c5 step %c1 iter_args(%before = %first) -> memref<*xi32> {
    %now = func.call @prefix(%n, %c2) : (index, index) -> memref<*xi32>
    %size = memref.dim %before, %c0 : memref<*xi32>
    vector.print %size : index
    scf.yield %now : memref<*xi32>
  }

  %data = memref.get_global @data : memref<12xi32>
  %three = memref.get_global @shape : memref<3xindex>
  %shape = memref.cast %three : memref<3xindex> to memref<?xindex>
  %any = memref.reshape %data(%shape) : (memref<12xi32>, memref<?xindex>) -> memref<*xi32>
  %rank = memref.rank %any : memref<*xi32>
  vector.print %rank : index
  %cube = memref.cast %any : memref<*xi32> to memref<?x?x?xi32>
  %last = memref.load %cube[%c1, %c2, %c1] : memref<?x?x?xi32>
  vector.print %last : i32
  return
}
