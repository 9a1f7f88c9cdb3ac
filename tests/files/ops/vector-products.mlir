// Products, reductions and scans of vectors, with and without masks.

memref.global @numbers : memref<3x4xf32> = dense<[[1.0, 2.0, 3.0, 4.0], [5.0, -6.0, 7.0, 8.0], [9.0, 10.0, -11.0, 12.0]]>
memref.global @two : memref<index> = dense<2>

#product = {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]}
#dot = {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}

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

  %ones = arith.constant dense<1.0> : vector<3x3xf32>
  %i = arith.fptosi %m : vector<3x4xf32> to vector<3x4xi8>
  %row = vector.extract %i[2] : vector<4xi8> from vector<3x4xi8>
  %sums = arith.constant dense<1000> : vector<3x3xi32>
  %first_two = vector.create_mask %two : vector<4xi1>
  %0 = vector.contract #product %m, %m, %ones : vector<3x4xf32>, vector<3x4xf32> into vector<3x3xf32>
  vector.print %0 : vector<3x3xf32>
  %1 = vector.contract #product %i, %i, %sums : vector<3x4xi8>, vector<3x4xi8> into vector<3x3xi32>
  vector.print %1 : vector<3x3xi32>
  %2 = vector.contract #dot %a, %b, %pad : vector<4xf32>, vector<4xf32> into f32
  vector.print %2 : f32
  %3 = vector.outerproduct %a, %b : vector<4xf32>, vector<4xf32>
  vector.print %3 : vector<4x4xf32>
  %4 = vector.outerproduct %b, %a, %3 {kind = #vector.kind<maxnumf>} : vector<4xf32>, vector<4xf32>
  vector.print %4 : vector<4x4xf32>
  %5 = vector.outerproduct %a, %pad, %b : vector<4xf32>, f32
  vector.print %5 : vector<4xf32>
  %6 = vector.reduction <add>, %b, %pad : vector<4xf32> into f32
  vector.print %6 : f32
  %7 = vector.reduction <mul>, %b, %pad : vector<4xf32> into f32
  vector.print %7 : f32
  %8 = vector.reduction <minnumf>, %b, %pad : vector<4xf32> into f32
  vector.print %8 : f32
  %9 = vector.reduction <maxnumf>, %b, %pad : vector<4xf32> into f32
  vector.print %9 : f32
  %10 = vector.reduction <minimumf>, %b, %pad : vector<4xf32> into f32
  vector.print %10 : f32
  %11 = vector.reduction <maximumf>, %b, %pad : vector<4xf32> into f32
  vector.print %11 : f32
  %12 = vector.reduction <add>, %row : vector<4xi8> into i8
  vector.print %12 : i8
  %13 = vector.reduction <mul>, %row : vector<4xi8> into i8
  vector.print %13 : i8
  %14 = vector.reduction <minsi>, %row : vector<4xi8> into i8
  vector.print %14 : i8
  %15 = vector.reduction <maxsi>, %row : vector<4xi8> into i8
  vector.print %15 : i8
  %16 = vector.reduction <minui>, %row : vector<4xi8> into i8
  vector.print %16 : i8
  %17 = vector.reduction <maxui>, %row : vector<4xi8> into i8
  vector.print %17 : i8
  %18 = vector.reduction <and>, %row : vector<4xi8> into i8
  vector.print %18 : i8
  %19 = vector.reduction <or>, %row : vector<4xi8> into i8
  vector.print %19 : i8
  %20 = vector.reduction <xor>, %row : vector<4xi8> into i8
  vector.print %20 : i8

  %column = arith.constant dense<[0.0, 7.5, 1.0]> : vector<3xf32>
  %21 = vector.multi_reduction <add>, %m, %a [0] : vector<3x4xf32> to vector<4xf32>
  vector.print %21 : vector<4xf32>
  %22 = vector.multi_reduction <minimumf>, %m, %column [1] : vector<3x4xf32> to vector<3xf32>
  vector.print %22 : vector<3xf32>
  %23 = vector.multi_reduction <add>, %m, %pad [0, 1] : vector<3x4xf32> to f32
  vector.print %23 : f32
  %24 = vector.mask %first_two { vector.reduction <mul>, %b : vector<4xf32> into f32 } : vector<4xi1> -> f32
  vector.print %24 : f32
  %three = arith.constant 3 : index
  %corner = vector.create_mask %three, %two : vector<3x4xi1>
  %25 = vector.mask %corner { vector.multi_reduction <add>, %m, %column [1] : vector<3x4xf32> to vector<3xf32> } : vector<3x4xi1> -> vector<3xf32>
  vector.print %25 : vector<3xf32>
  %box = vector.create_mask %three, %three, %two : vector<3x3x4xi1>
  %26 = vector.mask %box { vector.contract #product %m, %m, %ones : vector<3x4xf32>, vector<3x4xf32> into vector<3x3xf32> } : vector<3x3x4xi1> -> vector<3x3xf32>
  vector.print %26 : vector<3x3xf32>
  %27 = vector.mask %first_two, %b { vector.yield %a : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  vector.print %27 : vector<4xf32>
  %inclusive:2 = vector.scan <add>, %m, %a {inclusive = true, reduction_dim = 0} : vector<3x4xf32>, vector<4xf32>
  vector.print %inclusive#0 : vector<3x4xf32>
  vector.print %inclusive#1 : vector<4xf32>
  %exclusive:2 = vector.scan <mul>, %m, %column {inclusive = false, reduction_dim = 1} : vector<3x4xf32>, vector<3xf32>
  vector.print %exclusive#0 : vector<3x4xf32>
  vector.print %exclusive#1 : vector<3xf32>
  return
}
