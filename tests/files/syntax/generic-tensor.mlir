// ../ops/tensor.mlir in the generic form.
#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0) -> (d0)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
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
    %6 = "bufferization.to_tensor"(%5) <{restrict}> : (memref<3x4xf32>) -> tensor<3x4xf32>
    %7 = "tensor.cast"(%6) : (tensor<3x4xf32>) -> tensor<?x?xf32>
    %8 = "tensor.cast"(%6) : (tensor<3x4xf32>) -> tensor<*xf32>
    %9 = "tensor.dim"(%7, %1) : (tensor<?x?xf32>, index) -> index
    "vector.print"(%9) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %10 = "tensor.rank"(%8) : (tensor<*xf32>) -> index
    "vector.print"(%10) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %11 = "tensor.extract"(%6, %4, %1) : (tensor<3x4xf32>, index, index) -> f32
    "vector.print"(%11) <{punctuation = #vector.punctuation<newline>}> : (f32) -> ()
    %12 = "tensor.insert"(%2, %6, %1, %4) : (f32, tensor<3x4xf32>, index, index) -> tensor<3x4xf32>
    %13 = "vector.transfer_read"(%12, %0, %0, %2) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map}> : (tensor<3x4xf32>, index, index, f32) -> vector<3x4xf32>
    "vector.print"(%13) <{punctuation = #vector.punctuation<newline>}> : (vector<3x4xf32>) -> ()
    %14 = "tensor.from_elements"(%11, %2) : (f32, f32) -> tensor<2x1xf32>
    %15 = "vector.transfer_read"(%14, %0, %0, %2) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map}> : (tensor<2x1xf32>, index, index, f32) -> vector<2x1xf32>
    "vector.print"(%15) <{punctuation = #vector.punctuation<newline>}> : (vector<2x1xf32>) -> ()
    %16 = "tensor.splat"(%11) : (f32) -> tensor<2x2xf32>
    %17 = "vector.transfer_read"(%16, %0, %0, %2) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map}> : (tensor<2x2xf32>, index, index, f32) -> vector<2x2xf32>
    "vector.print"(%17) <{punctuation = #vector.punctuation<newline>}> : (vector<2x2xf32>) -> ()
    %18 = "tensor.extract_slice"(%6, %1, %4) <{operandSegmentSizes = array<i32: 1, 1, 0, 1>, static_offsets = array<i64: 0, -9223372036854775808>, static_sizes = array<i64: 2, 2>, static_strides = array<i64: -9223372036854775808, 2>}> : (tensor<3x4xf32>, index, index) -> tensor<2x2xf32>
    %19 = "vector.transfer_read"(%18, %0, %0, %2) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map}> : (tensor<2x2xf32>, index, index, f32) -> vector<2x2xf32>
    "vector.print"(%19) <{punctuation = #vector.punctuation<newline>}> : (vector<2x2xf32>) -> ()
    %20 = "tensor.extract_slice"(%6, %4) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_offsets = array<i64: 0, -9223372036854775808>, static_sizes = array<i64: 3, 1>, static_strides = array<i64: 1, 1>}> : (tensor<3x4xf32>, index) -> tensor<3xf32>
    %21 = "vector.transfer_read"(%20, %0, %2) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 1, 1, 0>, permutation_map = #map1}> : (tensor<3xf32>, index, f32) -> vector<3xf32>
    "vector.print"(%21) <{punctuation = #vector.punctuation<newline>}> : (vector<3xf32>) -> ()
    %22 = "tensor.insert_slice"(%20, %6, %4) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808, 1>, static_sizes = array<i64: 1, 3>, static_strides = array<i64: 1, 1>}> : (tensor<3xf32>, tensor<3x4xf32>, index) -> tensor<3x4xf32>
    %23 = "vector.transfer_read"(%22, %0, %0, %2) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map}> : (tensor<3x4xf32>, index, index, f32) -> vector<3x4xf32>
    "vector.print"(%23) <{punctuation = #vector.punctuation<newline>}> : (vector<3x4xf32>) -> ()
    %24 = "tensor.collapse_shape"(%18) <{reassociation = [[0, 1]]}> : (tensor<2x2xf32>) -> tensor<4xf32>
    %25 = "vector.transfer_read"(%24, %0, %2) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 1, 1, 0>, permutation_map = #map1}> : (tensor<4xf32>, index, f32) -> vector<4xf32>
    "vector.print"(%25) <{punctuation = #vector.punctuation<newline>}> : (vector<4xf32>) -> ()
    %26 = "tensor.expand_shape"(%6) <{reassociation = [[0], [1, 2]], static_output_shape = array<i64: 3, 2, 2>}> : (tensor<3x4xf32>) -> tensor<3x2x2xf32>
    %27 = "vector.transfer_read"(%26, %0, %0, %0, %2) <{in_bounds = [false, false, false], operandSegmentSizes = array<i32: 1, 3, 1, 0>, permutation_map = #map2}> : (tensor<3x2x2xf32>, index, index, index, f32) -> vector<3x2x2xf32>
    "vector.print"(%27) <{punctuation = #vector.punctuation<newline>}> : (vector<3x2x2xf32>) -> ()
    %28 = "arith.constant"() <{value = 6 : index}> : () -> index
    %29 = "tensor.from_elements"(%4, %28) : (index, index) -> tensor<2xindex>
    %30 = "tensor.reshape"(%6, %29) : (tensor<3x4xf32>, tensor<2xindex>) -> tensor<2x6xf32>
    %31 = "vector.transfer_read"(%30, %0, %0, %2) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map}> : (tensor<2x6xf32>, index, index, f32) -> vector<2x6xf32>
    "vector.print"(%31) <{punctuation = #vector.punctuation<newline>}> : (vector<2x6xf32>) -> ()
    %32 = "tensor.concat"(%18, %14, %16) <{dim = 1 : i64}> : (tensor<2x2xf32>, tensor<2x1xf32>, tensor<2x2xf32>) -> tensor<2x5xf32>
    %33 = "vector.transfer_read"(%32, %0, %0, %2) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map}> : (tensor<2x5xf32>, index, index, f32) -> vector<2x5xf32>
    "vector.print"(%33) <{punctuation = #vector.punctuation<newline>}> : (vector<2x5xf32>) -> ()
    %34 = "tensor.pad"(%18, %4) <{operandSegmentSizes = array<i32: 1, 1, 0>, static_high = array<i64: 0, 1>, static_low = array<i64: 1, -9223372036854775808>}> ({
    ^bb0(%arg2: index, %arg3: index):
      %42 = "tensor.extract"(%6, %arg2, %0) : (tensor<3x4xf32>, index, index) -> f32
      "tensor.yield"(%42) : (f32) -> ()
    }) : (tensor<2x2xf32>, index) -> tensor<3x5xf32>
    %35 = "vector.transfer_read"(%34, %0, %0, %2) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map}> : (tensor<3x5xf32>, index, index, f32) -> vector<3x5xf32>
    "vector.print"(%35) <{punctuation = #vector.punctuation<newline>}> : (vector<3x5xf32>) -> ()
    %36 = "tensor.generate"(%4) ({
    ^bb0(%arg0: index, %arg1: index):
      %41 = "tensor.extract"(%6, %arg1, %arg0) : (tensor<3x4xf32>, index, index) -> f32
      "tensor.yield"(%41) : (f32) -> ()
    }) : (index) -> tensor<?x3xf32>
    %37 = "tensor.cast"(%36) : (tensor<?x3xf32>) -> tensor<2x3xf32>
    %38 = "vector.transfer_read"(%37, %0, %0, %2) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map}> : (tensor<2x3xf32>, index, index, f32) -> vector<2x3xf32>
    "vector.print"(%38) <{punctuation = #vector.punctuation<newline>}> : (vector<2x3xf32>) -> ()
    %39 = "arith.mulf"(%6, %12) <{fastmath = #arith.fastmath<none>}> : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
    %40 = "vector.transfer_read"(%39, %0, %0, %2) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map}> : (tensor<3x4xf32>, index, index, f32) -> vector<3x4xf32>
    "vector.print"(%40) <{punctuation = #vector.punctuation<newline>}> : (vector<3x4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

