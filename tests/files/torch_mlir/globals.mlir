// A loaded value stays as it is when its global changes. An unused global goes, whatever it holds.

ml_program.global private mutable @seed(dense<5> : tensor<i64>) : tensor<i64>
ml_program.global private @table(dense<[1.5, 2.5]> : tensor<2xf32>) : tensor<2xf32>
ml_program.global public @unused(#ml_program.extern<tensor<?xi32>> : tensor<?xi32>) : tensor<?xi32>
"ml_program.global"() <{is_mutable, sym_name = "idle", sym_visibility = "private", type = tensor<i64>, value = dense<0> : tensor<i64>}> : () -> ()

func.func @next() -> tensor<i64> {
  %old = ml_program.global_load @seed : tensor<i64>
  %value = tensor.extract %old[] : tensor<i64>
  %square = arith.muli %value, %value : i64
  %new = tensor.insert %square into %old[] : tensor<i64>
  ml_program.global_store @seed = %new : tensor<i64>
  return %old : tensor<i64>
}

func.func @main() -> (tensor<i64>, tensor<i64>, tensor<i64>, tensor<2xf32>) {
  %first = call @next() : () -> tensor<i64>
  %second = call @next() : () -> tensor<i64>
  %third = "ml_program.global_load"() <{global = @seed}> : () -> tensor<i64>
  %table = ml_program.global_load_const @table : tensor<2xf32>
  return %first, %second, %third, %table : tensor<i64>, tensor<i64>, tensor<i64>, tensor<2xf32>
}
