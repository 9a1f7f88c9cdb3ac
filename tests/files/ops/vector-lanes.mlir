// The vector ops that move lanes and make masks.

memref.global @numbers : memref<3x4xf32> = dense<[[1.0, 2.0, 3.0, 4.0], [5.0, -6.0, 7.0, 8.0], [9.0, 10.0, -11.0, 12.0]]>
memref.global @two : memref<index> = dense<2>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant -1.0 : f32
  %cell = memref.get_global @two : memref<index>
  %two = memref.load %cell[] : memref<index>
  %numbers = memref.get_global @numbers : memref<3x4xf32>
  %m = vector.transfer_read %numbers[%c0, %c0], %pad : memref<3x4xf32>, vector<3x4xf32>
  %a = vector.extract %m[0] : vector<4xf32> from vector<3x4xf32>
  %b = vector.extract %m[1] : vector<4xf32> from vector<3x4xf32>

  %0 = vector.extract %m[%two, 1] : f32 from vector<3x4xf32>
  vector.print %0 : f32
  %1 = vector.extract %m[%two] : vector<4xf32> from vector<3x4xf32>
  vector.print %1 : vector<4xf32>
  %2 = vector.extract %a[2] : vector<1xf32> from vector<4xf32>
  vector.print %2 : vector<1xf32>
  %3 = vector.insert %pad, %m[1, %two] : f32 into vector<3x4xf32>
  vector.print %3 : vector<3x4xf32>
  %4 = vector.insert %a, %m[2] : vector<4xf32> into vector<3x4xf32>
  vector.print %4 : vector<3x4xf32>
  %5 = vector.extract_strided_slice %m {offsets = [1, 1], sizes = [2, 3], strides = [1, 1]} : vector<3x4xf32> to vector<2x3xf32>
  vector.print %5 : vector<2x3xf32>
  %6 = vector.insert_strided_slice %5, %m {offsets = [0, 0], strides = [1, 1]} : vector<2x3xf32> into vector<3x4xf32>
  vector.print %6 : vector<3x4xf32>
  %7 = vector.shape_cast %a : vector<4xf32> to vector<4x1xf32>
  vector.print %7 : vector<4x1xf32>
  %8 = vector.broadcast %7 : vector<4x1xf32> to vector<2x4x3xf32>
  vector.print %8 : vector<2x4x3xf32>
  %9 = vector.broadcast %0 : f32 to vector<f32>
  vector.print %9 : vector<f32>
  %10 = vector.extract %9[] : f32 from vector<f32>
  vector.print %10 : f32
  %11 = vector.insert %pad, %9[] : f32 into vector<f32>
  vector.print %11 : vector<f32>
  %12 = vector.shuffle %9, %11 [1, 0, 1] : vector<f32>, vector<f32>
  vector.print %12 : vector<3xf32>
  %13 = vector.interleave %9, %11 : vector<f32> -> vector<2xf32>
  vector.print %13 : vector<2xf32>
  %14 = vector.shape_cast %m : vector<3x4xf32> to vector<2x2x3xf32>
  vector.print %14 : vector<2x2x3xf32>
  %15 = vector.transpose %14, [2, 0, 1] : vector<2x2x3xf32> to vector<3x2x2xf32>
  vector.print %15 : vector<3x2x2xf32>
  %16 = vector.shuffle %a, %b [7, 0, 0, 5, 2] : vector<4xf32>, vector<4xf32>
  vector.print %16 : vector<5xf32>
  %17 = vector.shuffle %m, %6 [3, 2] : vector<3x4xf32>, vector<3x4xf32>
  vector.print %17 : vector<2x4xf32>
  %18 = vector.interleave %m, %6 : vector<3x4xf32> -> vector<3x8xf32>
  vector.print %18 : vector<3x8xf32>
  %19 = vector.bitcast %a : vector<4xf32> to vector<8xi16>
  vector.print %19 : vector<8xi16>
  %20 = vector.bitcast %m : vector<3x4xf32> to vector<3x2xi64>
  vector.print %20 : vector<3x2xi64>
  %21 = vector.step : vector<5xindex>
  vector.print %21 : vector<5xindex>
  %22 = vector.create_mask %two, %two : vector<3x4xi1>
  vector.print %22 : vector<3x4xi1>
  %23 = vector.create_mask %two : vector<i1>
  vector.print %23 : vector<i1>
  %24 = vector.constant_mask [1, 3] : vector<2x4xi1>
  vector.print %24 : vector<2x4xi1>
  %25 = vector.create_mask %two : vector<8xi1>
  vector.print %25 : vector<8xi1>
  %26 = vector.bitcast %25 : vector<8xi1> to vector<1xi8>
  vector.print %26 : vector<1xi8>
  %even, %odd = vector.deinterleave %m : vector<3x4xf32> -> vector<3x2xf32>
  vector.print %even : vector<3x2xf32>
  vector.print %odd : vector<3x2xf32>
  %lanes:4 = vector.to_elements %b : vector<4xf32>
  %27 = vector.from_elements %lanes#3, %pad, %lanes#1, %lanes#0 : vector<2x2xf32>
  vector.print %27 : vector<2x2xf32>
  %unspecified = ub.poison : vector<1x4xf32>
  %28 = vector.insert %b, %unspecified[0] : vector<4xf32> into vector<1x4xf32>
  vector.print %28 : vector<1x4xf32>
  vector.print punctuation <open>
  vector.print %0 : f32 punctuation <comma>
  vector.print %two : index punctuation <no_punctuation>
  vector.print punctuation <close>
  vector.print str " done\n"
  return
}
