// The ops of the memref dialect.

memref.global @numbers : memref<3x4xf32> = dense<[[1.0, 2.0, 3.0, 4.0], [5.0, -6.0, 7.0, 8.0], [9.0, 10.0, -11.0, 12.0]]>
memref.global @two : memref<index> = dense<2>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant -1.0 : f32
  %cell = memref.get_global @two : memref<index>
  %two = memref.load %cell[] : memref<index>
  %numbers = memref.get_global @numbers : memref<3x4xf32>

  %window = memref.subview %numbers[1, %c1] [2, 2] [1, %two] : memref<3x4xf32> to memref<2x2xf32, strided<[4, ?], offset: ?>>
  %copy = memref.alloca() : memref<2x2xf32>
  memref.copy %window, %copy : memref<2x2xf32, strided<[4, ?], offset: ?>> to memref<2x2xf32>
  %0 = vector.transfer_read %copy[%c0, %c0], %pad : memref<2x2xf32>, vector<2x2xf32>
  vector.print %0 : vector<2x2xf32>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %window : memref<2x2xf32, strided<[4, ?], offset: ?>> -> memref<f32>, index, index, index, index, index
  %1 = vector.from_elements %offset, %sizes#0, %strides#0, %strides#1 : vector<4xindex>
  vector.print %1 : vector<4xindex>
  %again = memref.reinterpret_cast %base to offset: [%offset], sizes: [2, 3], strides: [3, 1] : memref<f32> to memref<2x3xf32, strided<[3, 1], offset: ?>>
  %2 = vector.transfer_read %again[%c0, %c0], %pad : memref<2x3xf32, strided<[3, 1], offset: ?>>, vector<2x3xf32>
  vector.print %2 : vector<2x3xf32>
  %turned = memref.transpose %numbers (i, j) -> (j, i) : memref<3x4xf32> to memref<4x3xf32, strided<[1, 4]>>
  %3 = memref.load %turned[%c1, %two] : memref<4x3xf32, strided<[1, 4]>>
  vector.print %3 : f32
  %t4 = memref.collapse_shape %numbers [[0, 1]] : memref<3x4xf32> into memref<12xf32>
  %4 = vector.transfer_read %t4[%c0], %pad : memref<12xf32>, vector<12xf32>
  vector.print %4 : vector<12xf32>
  %t5 = memref.expand_shape %t4 [[0, 1]] output_shape [6, 2] : memref<12xf32> into memref<6x2xf32>
  %5 = vector.transfer_read %t5[%c0, %c0], %pad : memref<6x2xf32>, vector<6x2xf32>
  vector.print %5 : vector<6x2xf32>
  %shape = memref.alloca() : memref<2xindex>
  %six = arith.constant 6 : index
  memref.store %two, %shape[%c0] : memref<2xindex>
  memref.store %six, %shape[%c1] : memref<2xindex>
  %t6 = memref.reshape %numbers(%shape) : (memref<3x4xf32>, memref<2xindex>) -> memref<2x6xf32>
  %6 = vector.transfer_read %t6[%c0, %c0], %pad : memref<2x6xf32>, vector<2x6xf32>
  vector.print %6 : vector<2x6xf32>
  %unranked = memref.cast %numbers : memref<3x4xf32> to memref<*xf32>
  %7 = memref.rank %unranked : memref<*xf32>
  vector.print %7 : index
  %8 = memref.dim %unranked, %c1 : memref<*xf32>
  vector.print %8 : index

  %small = memref.alloc(%two) : memref<?xf32>
  memref.store %3, %small[%c1] : memref<?xf32>
  %large = memref.realloc %small(%six) : memref<?xf32> to memref<?xf32>
  %9 = memref.load %large[%c1] : memref<?xf32>
  vector.print %9 : f32
  memref.dealloc %large : memref<?xf32>
  %bytes = memref.alloc() {alignment = 64} : memref<16xi8>
  %aligned = memref.assume_alignment %bytes, 64 : memref<16xi8>
  %address = memref.extract_aligned_pointer_as_index %aligned : memref<16xi8> -> index
  %c4 = arith.constant 4 : index
  %10 = arith.remui %address, %c4 : index
  vector.print %10 : index
  %floats = memref.view %aligned[%c4][] : memref<16xi8> to memref<3xf32>
  memref.store %pad, %floats[%c0] : memref<3xf32>
  %11 = memref.load %bytes[%six] : memref<16xi8>
  vector.print %11 : i8
  %scoped = memref.alloca_scope -> f32 {
    %slot = memref.alloca(%two) : memref<?xf32>
    memref.store %3, %slot[%c1] : memref<?xf32>
    %kept = memref.load %slot[%c1] : memref<?xf32>
    memref.alloca_scope.return %kept : f32
  }
  vector.print %scoped : f32
  %before = memref.generic_atomic_rmw %numbers[%c1, %two] : memref<3x4xf32> {
  ^bb0(%element: f32):
    %square = arith.mulf %element, %element : f32
    memref.atomic_yield %square : f32
  }
  vector.print %before : f32
  memref.prefetch %numbers[%two, %c0], read, locality<3>, data : memref<3x4xf32>
  %12 = memref.atomic_rmw addf %pad, %numbers[%two, %c0] : (f32, memref<3x4xf32>) -> f32
  vector.print %12 : f32
  %13 = memref.atomic_rmw assign %pad, %numbers[%c0, %two] : (f32, memref<3x4xf32>) -> f32
  vector.print %13 : f32
  %14 = vector.transfer_read %numbers[%c0, %c0], %pad : memref<3x4xf32>, vector<3x4xf32>
  vector.print %14 : vector<3x4xf32>
  return
}
