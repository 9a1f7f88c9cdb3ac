// ../ops/memref.mlir in the generic form.
#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1, d0)>
#map2 = affine_map<(d0) -> (d0)>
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
    %6 = "memref.subview"(%5, %1, %4) <{operandSegmentSizes = array<i32: 1, 1, 0, 1>, static_offsets = array<i64: 1, -9223372036854775808>, static_sizes = array<i64: 2, 2>, static_strides = array<i64: 1, -9223372036854775808>}> : (memref<3x4xf32>, index, index) -> memref<2x2xf32, strided<[4, ?], offset: ?>>
    %7 = "memref.alloca"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2x2xf32>
    "memref.copy"(%6, %7) : (memref<2x2xf32, strided<[4, ?], offset: ?>>, memref<2x2xf32>) -> ()
    %8 = "vector.transfer_read"(%7, %0, %0, %2) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map}> : (memref<2x2xf32>, index, index, f32) -> vector<2x2xf32>
    "vector.print"(%8) <{punctuation = #vector.punctuation<newline>}> : (vector<2x2xf32>) -> ()
    %9:6 = "memref.extract_strided_metadata"(%6) : (memref<2x2xf32, strided<[4, ?], offset: ?>>) -> (memref<f32>, index, index, index, index, index)
    %10 = "vector.from_elements"(%9#1, %9#2, %9#4, %9#5) : (index, index, index, index) -> vector<4xindex>
    "vector.print"(%10) <{punctuation = #vector.punctuation<newline>}> : (vector<4xindex>) -> ()
    %11 = "memref.reinterpret_cast"(%9#0, %9#1) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: 2, 3>, static_strides = array<i64: 3, 1>}> : (memref<f32>, index) -> memref<2x3xf32, strided<[3, 1], offset: ?>>
    %12 = "vector.transfer_read"(%11, %0, %0, %2) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map}> : (memref<2x3xf32, strided<[3, 1], offset: ?>>, index, index, f32) -> vector<2x3xf32>
    "vector.print"(%12) <{punctuation = #vector.punctuation<newline>}> : (vector<2x3xf32>) -> ()
    %13 = "memref.transpose"(%5) <{permutation = #map1}> : (memref<3x4xf32>) -> memref<4x3xf32, strided<[1, 4]>>
    %14 = "memref.load"(%13, %1, %4) : (memref<4x3xf32, strided<[1, 4]>>, index, index) -> f32
    "vector.print"(%14) <{punctuation = #vector.punctuation<newline>}> : (f32) -> ()
    %15 = "memref.collapse_shape"(%5) <{reassociation = [[0, 1]]}> : (memref<3x4xf32>) -> memref<12xf32>
    %16 = "vector.transfer_read"(%15, %0, %2) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 1, 1, 0>, permutation_map = #map2}> : (memref<12xf32>, index, f32) -> vector<12xf32>
    "vector.print"(%16) <{punctuation = #vector.punctuation<newline>}> : (vector<12xf32>) -> ()
    %17 = "memref.expand_shape"(%15) <{reassociation = [[0, 1]], static_output_shape = array<i64: 6, 2>}> : (memref<12xf32>) -> memref<6x2xf32>
    %18 = "vector.transfer_read"(%17, %0, %0, %2) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map}> : (memref<6x2xf32>, index, index, f32) -> vector<6x2xf32>
    "vector.print"(%18) <{punctuation = #vector.punctuation<newline>}> : (vector<6x2xf32>) -> ()
    %19 = "memref.alloca"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2xindex>
    %20 = "arith.constant"() <{value = 6 : index}> : () -> index
    "memref.store"(%4, %19, %0) : (index, memref<2xindex>, index) -> ()
    "memref.store"(%20, %19, %1) : (index, memref<2xindex>, index) -> ()
    %21 = "memref.reshape"(%5, %19) : (memref<3x4xf32>, memref<2xindex>) -> memref<2x6xf32>
    %22 = "vector.transfer_read"(%21, %0, %0, %2) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map}> : (memref<2x6xf32>, index, index, f32) -> vector<2x6xf32>
    "vector.print"(%22) <{punctuation = #vector.punctuation<newline>}> : (vector<2x6xf32>) -> ()
    %23 = "memref.cast"(%5) : (memref<3x4xf32>) -> memref<*xf32>
    %24 = "memref.rank"(%23) : (memref<*xf32>) -> index
    "vector.print"(%24) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %25 = "memref.dim"(%23, %1) : (memref<*xf32>, index) -> index
    "vector.print"(%25) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %26 = "memref.alloc"(%4) <{operandSegmentSizes = array<i32: 1, 0>}> : (index) -> memref<?xf32>
    "memref.store"(%14, %26, %1) : (f32, memref<?xf32>, index) -> ()
    %27 = "memref.realloc"(%26, %20) : (memref<?xf32>, index) -> memref<?xf32>
    %28 = "memref.load"(%27, %1) : (memref<?xf32>, index) -> f32
    "vector.print"(%28) <{punctuation = #vector.punctuation<newline>}> : (f32) -> ()
    "memref.dealloc"(%27) : (memref<?xf32>) -> ()
    %29 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<16xi8>
    %30 = "memref.assume_alignment"(%29) <{alignment = 64 : i32}> : (memref<16xi8>) -> memref<16xi8>
    %31 = "memref.extract_aligned_pointer_as_index"(%30) : (memref<16xi8>) -> index
    %32 = "arith.constant"() <{value = 4 : index}> : () -> index
    %33 = "arith.remui"(%31, %32) : (index, index) -> index
    "vector.print"(%33) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %34 = "memref.view"(%30, %32) : (memref<16xi8>, index) -> memref<3xf32>
    "memref.store"(%2, %34, %0) : (f32, memref<3xf32>, index) -> ()
    %35 = "memref.load"(%29, %20) : (memref<16xi8>, index) -> i8
    "vector.print"(%35) <{punctuation = #vector.punctuation<newline>}> : (i8) -> ()
    %36 = "memref.alloca_scope"() ({
      %40 = "memref.alloca"(%4) <{operandSegmentSizes = array<i32: 1, 0>}> : (index) -> memref<?xf32>
      "memref.store"(%14, %40, %1) : (f32, memref<?xf32>, index) -> ()
      %41 = "memref.load"(%40, %1) : (memref<?xf32>, index) -> f32
      "memref.alloca_scope.return"(%41) : (f32) -> ()
    }) : () -> f32
    "vector.print"(%36) <{punctuation = #vector.punctuation<newline>}> : (f32) -> ()
    "memref.prefetch"(%5, %4, %0) <{isDataCache = true, isWrite = false, localityHint = 3 : i32}> : (memref<3x4xf32>, index, index) -> ()
    %37 = "memref.atomic_rmw"(%2, %5, %4, %0) <{kind = 0 : i64}> : (f32, memref<3x4xf32>, index, index) -> f32
    "vector.print"(%37) <{punctuation = #vector.punctuation<newline>}> : (f32) -> ()
    %38 = "memref.atomic_rmw"(%2, %5, %0, %4) <{kind = 3 : i64}> : (f32, memref<3x4xf32>, index, index) -> f32
    "vector.print"(%38) <{punctuation = #vector.punctuation<newline>}> : (f32) -> ()
    %39 = "vector.transfer_read"(%5, %0, %0, %2) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map}> : (memref<3x4xf32>, index, index, f32) -> vector<3x4xf32>
    "vector.print"(%39) <{punctuation = #vector.punctuation<newline>}> : (vector<3x4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

