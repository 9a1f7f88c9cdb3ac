// ../ops/affine.mlir in the generic form.
#map = affine_map<()[s0] -> (s0 * -4 + 1)>
#map1 = affine_map<(d0) -> ((d0 floordiv 3) * 100 + (d0 ceildiv 3) * 10 + d0 mod 3 + 1000)>
#map2 = affine_map<(d0)[s0] -> (d0 + 20, s0 * 3, 9)>
#map3 = affine_map<(d0)[s0] -> (s0 - 1, d0)>
#map4 = affine_map<(d0) -> (0, d0)>
#map5 = affine_map<(d0) -> (0, d0 - 1)>
#map6 = affine_map<()[s0] -> (s0 - 1, 0)>
#map7 = affine_map<()[s0] -> (s0 * 4, 4)>
#map8 = affine_map<(d0, d1) -> (d0, d1)>
#map9 = affine_map<() -> (0, 0)>
#map10 = affine_map<() -> (2, 4)>
#map11 = affine_map<() -> (2, 1)>
#map12 = affine_map<()[s0] -> (1, s0)>
#set = affine_set<(d0) : (d0 - 2 >= 0)>
"builtin.module"() ({
  "memref.global"() <{initial_value = dense<[[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00], [5.000000e+00, -6.000000e+00, 7.000000e+00, 8.000000e+00], [9.000000e+00, 1.000000e+01, -1.100000e+01, 1.200000e+01]]> : tensor<3x4xf32>, sym_name = "numbers", type = memref<3x4xf32>}> : () -> ()
  "memref.global"() <{initial_value = dense<2> : tensor<index>, sym_name = "two", type = memref<index>}> : () -> ()
  "func.func"() <{function_type = () -> (), sym_name = "main"}> ({
    %0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %1 = "arith.constant"() <{value = 1 : index}> : () -> index
    %2 = "arith.constant"() <{value = -1.000000e+00 : f32}> : () -> f32
    %3 = "memref.get_global"() <{name = @two}> : () -> memref<index>
    %4 = "memref.load"(%3) : (memref<index>) -> index
    %5 = "memref.get_global"() <{name = @numbers}> : () -> memref<3x4xf32>
    %6 = "affine.apply"(%4) <{map = #map}> : (index) -> index
    %7 = "affine.apply"(%6) <{map = #map1}> : (index) -> index
    "vector.print"(%7) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %8 = "affine.min"(%6, %4) <{map = #map2}> : (index, index) -> index
    "vector.print"(%8) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %9 = "affine.max"(%6, %4) <{map = #map2}> : (index, index) -> index
    "vector.print"(%9) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %10 = "affine.linearize_index"(%4, %1, %4, %4) <{disjoint = false, operandSegmentSizes = array<i32: 3, 1>, static_basis = array<i64: 3, -9223372036854775808, 5>}> : (index, index, index, index) -> index
    "vector.print"(%10) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %11:3 = "affine.delinearize_index"(%10) <{static_basis = array<i64: 3, 4>}> : (index) -> (index, index, index)
    %12 = "vector.from_elements"(%11#0, %11#1, %11#2) : (index, index, index) -> vector<3xindex>
    "vector.print"(%12) <{punctuation = #vector.punctuation<newline>}> : (vector<3xindex>) -> ()
    %13 = "affine.for"(%4, %4, %2) <{lowerBoundMap = #map6, operandSegmentSizes = array<i32: 1, 1, 1>, step = 2 : index, upperBoundMap = #map7}> ({
    ^bb0(%arg2: index, %arg3: f32):
      %18 = "affine.load"(%5, %arg2, %4) <{map = #map3}> : (memref<3x4xf32>, index, index) -> f32
      %19 = "arith.addf"(%arg3, %18) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "affine.if"(%arg2) <{condition = #set}> ({
        "affine.store"(%19, %5, %arg2) <{map = #map4}> : (f32, memref<3x4xf32>, index) -> ()
        "affine.yield"() : () -> ()
      }, {
        "affine.store"(%18, %5, %arg2) <{map = #map5}> : (f32, memref<3x4xf32>, index) -> ()
        "affine.yield"() : () -> ()
      }) : (index) -> ()
      "affine.yield"(%19) : (f32) -> ()
    }) : (index, index, f32) -> f32
    "vector.print"(%13) <{punctuation = #vector.punctuation<newline>}> : (f32) -> ()
    %14 = "affine.parallel"() <{lowerBoundsGroups = dense<1> : tensor<2xi32>, lowerBoundsMap = #map9, reductions = [12], steps = [1, 2], upperBoundsGroups = dense<1> : tensor<2xi32>, upperBoundsMap = #map10}> ({
    ^bb0(%arg0: index, %arg1: index):
      %17 = "affine.load"(%5, %arg0, %arg1) <{map = #map8}> : (memref<3x4xf32>, index, index) -> f32
      "affine.yield"(%17) : (f32) -> ()
    }) : () -> f32
    "vector.print"(%14) <{punctuation = #vector.punctuation<newline>}> : (f32) -> ()
    %15 = "affine.vector_load"(%5) <{map = #map11}> : (memref<3x4xf32>) -> vector<2xf32>
    "affine.vector_store"(%15, %5, %4) <{map = #map12}> : (vector<2xf32>, memref<3x4xf32>, index) -> ()
    %16 = "vector.transfer_read"(%5, %0, %0, %2) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map8}> : (memref<3x4xf32>, index, index, f32) -> vector<3x4xf32>
    "vector.print"(%16) <{punctuation = #vector.punctuation<newline>}> : (vector<3x4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

