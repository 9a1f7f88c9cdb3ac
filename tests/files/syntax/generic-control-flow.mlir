// ../ops/control-flow.mlir in the generic form.
#map = affine_map<(d0, d1) -> (d0, d1)>
"builtin.module"() ({
  "memref.global"() <{initial_value = dense<[[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00], [5.000000e+00, -6.000000e+00, 7.000000e+00, 8.000000e+00], [9.000000e+00, 1.000000e+01, -1.100000e+01, 1.200000e+01]]> : tensor<3x4xf32>, sym_name = "numbers", type = memref<3x4xf32>}> : () -> ()
  "memref.global"() <{initial_value = dense<2> : tensor<index>, sym_name = "two", type = memref<index>}> : () -> ()
  "func.func"() <{function_type = (i32) -> i32, sym_name = "classify", sym_visibility = "private"}> ({
  ^bb0(%arg11: i32):
    %25 = "arith.constant"() <{value = 10 : i32}> : () -> i32
    "cf.switch"(%arg11, %arg11, %arg11, %25)[^bb1, ^bb1, ^bb1] <{case_operand_segments = array<i32: 1, 1>, case_values = dense<[5, 6]> : vector<2xi32>, operandSegmentSizes = array<i32: 1, 1, 2>}> : (i32, i32, i32, i32) -> ()
  ^bb1(%26: i32):  // 3 preds: ^bb0, ^bb0, ^bb0
    "func.return"(%26) : (i32) -> ()
  }) : () -> ()
  "func.func"() <{function_type = () -> (), sym_name = "main"}> ({
    %0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %1 = "arith.constant"() <{value = 1 : index}> : () -> index
    %2 = "arith.constant"() <{value = -1.000000e+00 : f32}> : () -> f32
    %3 = "memref.get_global"() <{name = @two}> : () -> memref<index>
    %4 = "memref.load"(%3) : (memref<index>) -> index
    %5 = "memref.get_global"() <{name = @numbers}> : () -> memref<3x4xf32>
    %6 = "bufferization.to_tensor"(%5) <{restrict}> : (memref<3x4xf32>) -> tensor<3x4xf32>
    %7 = "arith.constant"() <{value = 6 : index}> : () -> index
    %8 = "arith.cmpi"(%4, %4) <{predicate = 0 : i64}> : (index, index) -> i1
    "cf.assert"(%8) <{msg = "two is two"}> : (i1) -> ()
    %9 = "scf.for"(%1, %7, %4, %0) ({
    ^bb0(%arg9: index, %arg10: index):
      %24 = "arith.addi"(%arg10, %arg9) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      "scf.yield"(%24) : (index) -> ()
    }) : (index, index, index, index) -> index
    "vector.print"(%9) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %10:2 = "scf.while"(%1) ({
    ^bb0(%arg8: index):
      %23 = "arith.cmpi"(%arg8, %7) <{predicate = 6 : i64}> : (index, index) -> i1
      "scf.condition"(%23, %arg8, %23) : (i1, index, i1) -> ()
    }, {
    ^bb0(%arg6: index, %arg7: i1):
      %22 = "arith.muli"(%arg6, %4) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      "scf.yield"(%22) : (index) -> ()
    }) : (index) -> (index, i1)
    "scf.if"(%10#1) ({
      "vector.print"(%0) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
      "scf.yield"() : () -> ()
    }, {
      "vector.print"(%10#0) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
      "scf.yield"() : () -> ()
    }) : (i1) -> ()
    %11 = "scf.index_switch"(%4) <{cases = array<i64: 5, 2>}> ({
      "scf.yield"(%1) : (index) -> ()
    }, {
      "scf.yield"(%0) : (index) -> ()
    }, {
      "scf.yield"(%9) : (index) -> ()
    }) : (index) -> index
    "vector.print"(%11) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %12 = "scf.execute_region"() ({
      "cf.cond_br"(%10#1, %0)[^bb2, ^bb1] <{operandSegmentSizes = array<i32: 1, 1, 0>}> : (i1, index) -> ()
    ^bb1:  // pred: ^bb0
      "cf.br"(%7)[^bb2] : (index) -> ()
    ^bb2(%21: index):  // 2 preds: ^bb0, ^bb1
      "scf.yield"(%21) : (index) -> ()
    }) : () -> index
    %13 = "arith.index_cast"(%12) : (index) -> i32
    %14 = "func.call"(%13) <{callee = @classify}> : (i32) -> i32
    "vector.print"(%14) <{punctuation = #vector.punctuation<newline>}> : (i32) -> ()
    %15 = "scf.parallel"(%0, %1, %4, %4, %1, %1, %2) <{operandSegmentSizes = array<i32: 2, 2, 2, 1>}> ({
    ^bb0(%arg2: index, %arg3: index):
      %19 = "memref.load"(%5, %arg2, %arg3) : (memref<3x4xf32>, index, index) -> f32
      "scf.reduce"(%19) ({
      ^bb0(%arg4: f32, %arg5: f32):
        %20 = "arith.addf"(%arg4, %arg5) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
        "scf.reduce.return"(%20) : (f32) -> ()
      }) : (f32) -> ()
    }) : (index, index, index, index, index, index, f32) -> f32
    "vector.print"(%15) <{punctuation = #vector.punctuation<newline>}> : (f32) -> ()
    %16 = "scf.forall"(%4, %6) <{operandSegmentSizes = array<i32: 0, 1, 0, 1>, staticLowerBound = array<i64: 0>, staticStep = array<i64: 1>, staticUpperBound = array<i64: -9223372036854775808>}> ({
    ^bb0(%arg0: index, %arg1: tensor<3x4xf32>):
      %18 = "tensor.extract_slice"(%6) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 2, 0>, static_sizes = array<i64: 1, 4>, static_strides = array<i64: 1, 1>}> : (tensor<3x4xf32>) -> tensor<4xf32>
      "scf.forall.in_parallel"() ({
        "tensor.parallel_insert_slice"(%18, %arg1, %arg0) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808, 0>, static_sizes = array<i64: 1, 4>, static_strides = array<i64: 1, 1>}> : (tensor<4xf32>, tensor<3x4xf32>, index) -> ()
      }) : () -> ()
    }) : (index, tensor<3x4xf32>) -> tensor<3x4xf32>
    %17 = "vector.transfer_read"(%16, %0, %0, %2) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = #map}> : (tensor<3x4xf32>, index, index, f32) -> vector<3x4xf32>
    "vector.print"(%17) <{punctuation = #vector.punctuation<newline>}> : (vector<3x4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

