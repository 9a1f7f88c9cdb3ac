// Every floating-point op of arith and math.

memref.global @a : memref<7xf32> = dense<[-2.5, -0.75, 0.125, 0.5, 1.5, 3.5, 9.0]>
memref.global @b : memref<7xf32> = dense<[1.5, 2.0, 0.25, 3.0, 1.125, 7.0, 2.5]>
memref.global @unit : memref<7xf32> = dense<[-0.875, -0.5, 0.0, 0.125, 0.25, 0.5, 0.75]>
memref.global @odd : memref<7xf32> = dense<[0x7FC00000, 0x7F800000, 0xFF800000, 0.5, 0x00000001, 0.0, 9.0]>
memref.global @n : memref<7xi32> = dense<[2, -1, 3, 0, 1, 2, -2]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %a_buffer = memref.get_global @a : memref<7xf32>
  %a = vector.load %a_buffer[%c0] : memref<7xf32>, vector<7xf32>
  %b_buffer = memref.get_global @b : memref<7xf32>
  %b = vector.load %b_buffer[%c0] : memref<7xf32>, vector<7xf32>
  %unit_buffer = memref.get_global @unit : memref<7xf32>
  %unit = vector.load %unit_buffer[%c0] : memref<7xf32>, vector<7xf32>
  %odd_buffer = memref.get_global @odd : memref<7xf32>
  %odd = vector.load %odd_buffer[%c0] : memref<7xf32>, vector<7xf32>
  %n_buffer = memref.get_global @n : memref<7xi32>
  %n = vector.load %n_buffer[%c0] : memref<7xi32>, vector<7xi32>
  %0 = arith.addf %a, %b : vector<7xf32>
  vector.print %0 : vector<7xf32>
  %1 = arith.subf %a, %b : vector<7xf32>
  vector.print %1 : vector<7xf32>
  %2 = arith.mulf %a, %b : vector<7xf32>
  vector.print %2 : vector<7xf32>
  %3 = arith.divf %a, %b : vector<7xf32>
  vector.print %3 : vector<7xf32>
  %4 = arith.remf %a, %b : vector<7xf32>
  vector.print %4 : vector<7xf32>
  %5 = arith.minimumf %odd, %b : vector<7xf32>
  vector.print %5 : vector<7xf32>
  %6 = arith.maximumf %odd, %b : vector<7xf32>
  vector.print %6 : vector<7xf32>
  %7 = arith.minnumf %odd, %b : vector<7xf32>
  vector.print %7 : vector<7xf32>
  %8 = arith.maxnumf %odd, %b : vector<7xf32>
  vector.print %8 : vector<7xf32>
  %9 = arith.negf %a : vector<7xf32>
  vector.print %9 : vector<7xf32>
  %10 = arith.cmpf false, %odd, %a : vector<7xf32>
  vector.print %10 : vector<7xi1>
  %11 = arith.cmpf oeq, %odd, %a : vector<7xf32>
  vector.print %11 : vector<7xi1>
  %12 = arith.cmpf ogt, %odd, %a : vector<7xf32>
  vector.print %12 : vector<7xi1>
  %13 = arith.cmpf oge, %odd, %a : vector<7xf32>
  vector.print %13 : vector<7xi1>
  %14 = arith.cmpf olt, %odd, %a : vector<7xf32>
  vector.print %14 : vector<7xi1>
  %15 = arith.cmpf ole, %odd, %a : vector<7xf32>
  vector.print %15 : vector<7xi1>
  %16 = arith.cmpf one, %odd, %a : vector<7xf32>
  vector.print %16 : vector<7xi1>
  %17 = arith.cmpf ord, %odd, %a : vector<7xf32>
  vector.print %17 : vector<7xi1>
  %18 = arith.cmpf ueq, %odd, %a : vector<7xf32>
  vector.print %18 : vector<7xi1>
  %19 = arith.cmpf ugt, %odd, %a : vector<7xf32>
  vector.print %19 : vector<7xi1>
  %20 = arith.cmpf uge, %odd, %a : vector<7xf32>
  vector.print %20 : vector<7xi1>
  %21 = arith.cmpf ult, %odd, %a : vector<7xf32>
  vector.print %21 : vector<7xi1>
  %22 = arith.cmpf ule, %odd, %a : vector<7xf32>
  vector.print %22 : vector<7xi1>
  %23 = arith.cmpf une, %odd, %a : vector<7xf32>
  vector.print %23 : vector<7xi1>
  %24 = arith.cmpf uno, %odd, %a : vector<7xf32>
  vector.print %24 : vector<7xi1>
  %25 = arith.cmpf true, %odd, %a : vector<7xf32>
  vector.print %25 : vector<7xi1>
  %26 = math.isnan %odd : vector<7xf32>
  vector.print %26 : vector<7xi1>
  %27 = math.isinf %odd : vector<7xf32>
  vector.print %27 : vector<7xi1>
  %28 = math.isfinite %odd : vector<7xf32>
  vector.print %28 : vector<7xi1>
  %29 = math.isnormal %odd : vector<7xf32>
  vector.print %29 : vector<7xi1>
  %30 = math.absf %a : vector<7xf32>
  vector.print %30 : vector<7xf32>
  %31 = math.cbrt %a : vector<7xf32>
  vector.print %31 : vector<7xf32>
  %32 = math.exp %a : vector<7xf32>
  vector.print %32 : vector<7xf32>
  %33 = math.exp2 %a : vector<7xf32>
  vector.print %33 : vector<7xf32>
  %34 = math.expm1 %a : vector<7xf32>
  vector.print %34 : vector<7xf32>
  %35 = math.sin %a : vector<7xf32>
  vector.print %35 : vector<7xf32>
  %36 = math.cos %a : vector<7xf32>
  vector.print %36 : vector<7xf32>
  %37 = math.tan %a : vector<7xf32>
  vector.print %37 : vector<7xf32>
  %38 = math.atan %a : vector<7xf32>
  vector.print %38 : vector<7xf32>
  %39 = math.sinh %a : vector<7xf32>
  vector.print %39 : vector<7xf32>
  %40 = math.cosh %a : vector<7xf32>
  vector.print %40 : vector<7xf32>
  %41 = math.tanh %a : vector<7xf32>
  vector.print %41 : vector<7xf32>
  %42 = math.asinh %a : vector<7xf32>
  vector.print %42 : vector<7xf32>
  %43 = math.erf %a : vector<7xf32>
  vector.print %43 : vector<7xf32>
  %44 = math.erfc %a : vector<7xf32>
  vector.print %44 : vector<7xf32>
  %45 = math.floor %a : vector<7xf32>
  vector.print %45 : vector<7xf32>
  %46 = math.ceil %a : vector<7xf32>
  vector.print %46 : vector<7xf32>
  %47 = math.trunc %a : vector<7xf32>
  vector.print %47 : vector<7xf32>
  %48 = math.round %a : vector<7xf32>
  vector.print %48 : vector<7xf32>
  %49 = math.roundeven %a : vector<7xf32>
  vector.print %49 : vector<7xf32>
  %50 = math.sqrt %b : vector<7xf32>
  vector.print %50 : vector<7xf32>
  %51 = math.rsqrt %b : vector<7xf32>
  vector.print %51 : vector<7xf32>
  %52 = math.log %b : vector<7xf32>
  vector.print %52 : vector<7xf32>
  %53 = math.log2 %b : vector<7xf32>
  vector.print %53 : vector<7xf32>
  %54 = math.log10 %b : vector<7xf32>
  vector.print %54 : vector<7xf32>
  %55 = math.log1p %b : vector<7xf32>
  vector.print %55 : vector<7xf32>
  %56 = math.asin %unit : vector<7xf32>
  vector.print %56 : vector<7xf32>
  %57 = math.acos %unit : vector<7xf32>
  vector.print %57 : vector<7xf32>
  %58 = math.atanh %unit : vector<7xf32>
  vector.print %58 : vector<7xf32>
  %59 = math.exp %b : vector<7xf32>
  vector.print %59 : vector<7xf32>
  %60 = math.acosh %59 : vector<7xf32>
  vector.print %60 : vector<7xf32>
  %61 = math.powf %b, %a : vector<7xf32>
  vector.print %61 : vector<7xf32>
  %62 = math.atan2 %b, %a : vector<7xf32>
  vector.print %62 : vector<7xf32>
  %63 = math.copysign %b, %a : vector<7xf32>
  vector.print %63 : vector<7xf32>
  %64 = math.fma %a, %b, %unit : vector<7xf32>
  vector.print %64 : vector<7xf32>
  %65 = vector.fma %a, %b, %unit : vector<7xf32>
  vector.print %65 : vector<7xf32>
  %66 = math.fpowi %a, %n : vector<7xf32>, vector<7xi32>
  vector.print %66 : vector<7xf32>
  %pair:2 = math.sincos %a : vector<7xf32>
  vector.print %pair#0 : vector<7xf32>
  vector.print %pair#1 : vector<7xf32>
  %67 = arith.extf %a : vector<7xf32> to vector<7xf64>
  vector.print %67 : vector<7xf64>
  %68 = arith.fptosi %a : vector<7xf32> to vector<7xi32>
  vector.print %68 : vector<7xi32>
  %69 = arith.fptoui %b : vector<7xf32> to vector<7xi8>
  vector.print %69 : vector<7xi8>
  %70 = arith.bitcast %a : vector<7xf32> to vector<7xi32>
  vector.print %70 : vector<7xi32>
  %wide = arith.extf %a : vector<7xf32> to vector<7xf64>
  %root = math.cbrt %wide : vector<7xf64>
  %71 = arith.truncf %root : vector<7xf64> to vector<7xf32>
  vector.print %71 : vector<7xf32>
  return
}
