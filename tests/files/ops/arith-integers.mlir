// Every integer op of arith and math, on vectors and on scalars.

memref.global @a_i8 : memref<7xi8> = dense<[7, -7, 0, 127, -128, -1, 100]>
memref.global @b_i8 : memref<7xi8> = dense<[2, 2, -3, -5, 3, -1, 7]>
memref.global @n_i8 : memref<7xi8> = dense<[0, 1, 2, 3, 1, 7, 2]>
memref.global @a_i32 : memref<7xi32> = dense<[7, -7, 0, 2147483647, -2147483648, -1, 100]>
memref.global @b_i32 : memref<7xi32> = dense<[2, 2, -3, -5, 3, -1, 7]>
memref.global @n_i32 : memref<7xi32> = dense<[0, 1, 2, 3, 1, 7, 2]>
memref.global @a_i64 : memref<7xi64> = dense<[7, -7, 0, 9223372036854775807, -9223372036854775808, -1, 100]>
memref.global @b_i64 : memref<7xi64> = dense<[2, 2, -3, -5, 3, -1, 7]>
memref.global @n_i64 : memref<7xi64> = dense<[0, 1, 2, 3, 1, 7, 2]>

func.func @main() {
  %c0 = arith.constant 0 : index

  %a_i8_buffer = memref.get_global @a_i8 : memref<7xi8>
  %a_i8 = vector.load %a_i8_buffer[%c0] : memref<7xi8>, vector<7xi8>
  %b_i8_buffer = memref.get_global @b_i8 : memref<7xi8>
  %b_i8 = vector.load %b_i8_buffer[%c0] : memref<7xi8>, vector<7xi8>
  %n_i8_buffer = memref.get_global @n_i8 : memref<7xi8>
  %n_i8 = vector.load %n_i8_buffer[%c0] : memref<7xi8>, vector<7xi8>
  %0 = arith.muli %a_i8, %b_i8 : vector<7xi8>
  vector.print %0 : vector<7xi8>
  %1 = arith.divsi %a_i8, %b_i8 : vector<7xi8>
  vector.print %1 : vector<7xi8>
  %2 = arith.divui %a_i8, %b_i8 : vector<7xi8>
  vector.print %2 : vector<7xi8>
  %3 = arith.ceildivsi %a_i8, %b_i8 : vector<7xi8>
  vector.print %3 : vector<7xi8>
  %4 = arith.ceildivui %a_i8, %b_i8 : vector<7xi8>
  vector.print %4 : vector<7xi8>
  %5 = arith.floordivsi %a_i8, %b_i8 : vector<7xi8>
  vector.print %5 : vector<7xi8>
  %6 = arith.maxui %a_i8, %b_i8 : vector<7xi8>
  vector.print %6 : vector<7xi8>
  %7 = arith.shli %a_i8, %n_i8 : vector<7xi8>
  vector.print %7 : vector<7xi8>
  %8 = arith.shrsi %a_i8, %n_i8 : vector<7xi8>
  vector.print %8 : vector<7xi8>
  %9 = arith.shrui %a_i8, %n_i8 : vector<7xi8>
  vector.print %9 : vector<7xi8>
  %10 = math.absi %a_i8 : vector<7xi8>
  vector.print %10 : vector<7xi8>
  %11 = math.ctlz %a_i8 : vector<7xi8>
  vector.print %11 : vector<7xi8>
  %12 = math.cttz %a_i8 : vector<7xi8>
  vector.print %12 : vector<7xi8>
  %13 = math.ctpop %a_i8 : vector<7xi8>
  vector.print %13 : vector<7xi8>
  %14:2 = arith.mulsi_extended %a_i8, %b_i8 : vector<7xi8>
  vector.print %14#0 : vector<7xi8>
  vector.print %14#1 : vector<7xi8>
  %15:2 = arith.mului_extended %a_i8, %b_i8 : vector<7xi8>
  vector.print %15#0 : vector<7xi8>
  vector.print %15#1 : vector<7xi8>
  %16:2 = arith.addui_extended %a_i8, %b_i8 : vector<7xi8>, vector<7xi1>
  vector.print %16#0 : vector<7xi8>
  vector.print %16#1 : vector<7xi1>

  %a_i32_buffer = memref.get_global @a_i32 : memref<7xi32>
  %a_i32 = vector.load %a_i32_buffer[%c0] : memref<7xi32>, vector<7xi32>
  %b_i32_buffer = memref.get_global @b_i32 : memref<7xi32>
  %b_i32 = vector.load %b_i32_buffer[%c0] : memref<7xi32>, vector<7xi32>
  %n_i32_buffer = memref.get_global @n_i32 : memref<7xi32>
  %n_i32 = vector.load %n_i32_buffer[%c0] : memref<7xi32>, vector<7xi32>
  %17 = arith.addi %a_i32, %b_i32 : vector<7xi32>
  vector.print %17 : vector<7xi32>
  %18 = arith.subi %a_i32, %b_i32 : vector<7xi32>
  vector.print %18 : vector<7xi32>
  %19 = arith.muli %a_i32, %b_i32 : vector<7xi32>
  vector.print %19 : vector<7xi32>
  %20 = arith.divsi %a_i32, %b_i32 : vector<7xi32>
  vector.print %20 : vector<7xi32>
  %21 = arith.divui %a_i32, %b_i32 : vector<7xi32>
  vector.print %21 : vector<7xi32>
  %22 = arith.ceildivsi %a_i32, %b_i32 : vector<7xi32>
  vector.print %22 : vector<7xi32>
  %23 = arith.ceildivui %a_i32, %b_i32 : vector<7xi32>
  vector.print %23 : vector<7xi32>
  %24 = arith.floordivsi %a_i32, %b_i32 : vector<7xi32>
  vector.print %24 : vector<7xi32>
  %25 = arith.remsi %a_i32, %b_i32 : vector<7xi32>
  vector.print %25 : vector<7xi32>
  %26 = arith.remui %a_i32, %b_i32 : vector<7xi32>
  vector.print %26 : vector<7xi32>
  %27 = arith.andi %a_i32, %b_i32 : vector<7xi32>
  vector.print %27 : vector<7xi32>
  %28 = arith.ori %a_i32, %b_i32 : vector<7xi32>
  vector.print %28 : vector<7xi32>
  %29 = arith.xori %a_i32, %b_i32 : vector<7xi32>
  vector.print %29 : vector<7xi32>
  %30 = arith.minsi %a_i32, %b_i32 : vector<7xi32>
  vector.print %30 : vector<7xi32>
  %31 = arith.minui %a_i32, %b_i32 : vector<7xi32>
  vector.print %31 : vector<7xi32>
  %32 = arith.maxsi %a_i32, %b_i32 : vector<7xi32>
  vector.print %32 : vector<7xi32>
  %33 = arith.maxui %a_i32, %b_i32 : vector<7xi32>
  vector.print %33 : vector<7xi32>
  %34 = arith.shli %a_i32, %n_i32 : vector<7xi32>
  vector.print %34 : vector<7xi32>
  %35 = arith.shrsi %a_i32, %n_i32 : vector<7xi32>
  vector.print %35 : vector<7xi32>
  %36 = arith.shrui %a_i32, %n_i32 : vector<7xi32>
  vector.print %36 : vector<7xi32>
  %37 = math.absi %a_i32 : vector<7xi32>
  vector.print %37 : vector<7xi32>
  %38 = math.ctlz %a_i32 : vector<7xi32>
  vector.print %38 : vector<7xi32>
  %39 = math.cttz %a_i32 : vector<7xi32>
  vector.print %39 : vector<7xi32>
  %40 = math.ctpop %a_i32 : vector<7xi32>
  vector.print %40 : vector<7xi32>
  %41 = math.ipowi %b_i32, %n_i32 : vector<7xi32>
  vector.print %41 : vector<7xi32>
  %42 = arith.cmpi eq, %a_i32, %b_i32 : vector<7xi32>
  vector.print %42 : vector<7xi1>
  %43 = arith.cmpi ne, %a_i32, %b_i32 : vector<7xi32>
  vector.print %43 : vector<7xi1>
  %44 = arith.cmpi slt, %a_i32, %b_i32 : vector<7xi32>
  vector.print %44 : vector<7xi1>
  %45 = arith.cmpi sle, %a_i32, %b_i32 : vector<7xi32>
  vector.print %45 : vector<7xi1>
  %46 = arith.cmpi sgt, %a_i32, %b_i32 : vector<7xi32>
  vector.print %46 : vector<7xi1>
  %47 = arith.cmpi sge, %a_i32, %b_i32 : vector<7xi32>
  vector.print %47 : vector<7xi1>
  %48 = arith.cmpi ult, %a_i32, %b_i32 : vector<7xi32>
  vector.print %48 : vector<7xi1>
  %49 = arith.cmpi ule, %a_i32, %b_i32 : vector<7xi32>
  vector.print %49 : vector<7xi1>
  %50 = arith.cmpi ugt, %a_i32, %b_i32 : vector<7xi32>
  vector.print %50 : vector<7xi1>
  %51 = arith.cmpi uge, %a_i32, %b_i32 : vector<7xi32>
  vector.print %51 : vector<7xi1>
  %52 = arith.select %51, %a_i32, %b_i32 : vector<7xi1>, vector<7xi32>
  vector.print %52 : vector<7xi32>
  %53:2 = arith.mulsi_extended %a_i32, %b_i32 : vector<7xi32>
  vector.print %53#0 : vector<7xi32>
  vector.print %53#1 : vector<7xi32>
  %54:2 = arith.mului_extended %a_i32, %b_i32 : vector<7xi32>
  vector.print %54#0 : vector<7xi32>
  vector.print %54#1 : vector<7xi32>
  %55:2 = arith.addui_extended %a_i32, %b_i32 : vector<7xi32>, vector<7xi1>
  vector.print %55#0 : vector<7xi32>
  vector.print %55#1 : vector<7xi1>

  %a_i64_buffer = memref.get_global @a_i64 : memref<7xi64>
  %a_i64 = vector.load %a_i64_buffer[%c0] : memref<7xi64>, vector<7xi64>
  %b_i64_buffer = memref.get_global @b_i64 : memref<7xi64>
  %b_i64 = vector.load %b_i64_buffer[%c0] : memref<7xi64>, vector<7xi64>
  %n_i64_buffer = memref.get_global @n_i64 : memref<7xi64>
  %n_i64 = vector.load %n_i64_buffer[%c0] : memref<7xi64>, vector<7xi64>
  %56 = arith.muli %a_i64, %b_i64 : vector<7xi64>
  vector.print %56 : vector<7xi64>
  %57 = arith.divsi %a_i64, %b_i64 : vector<7xi64>
  vector.print %57 : vector<7xi64>
  %58 = arith.divui %a_i64, %b_i64 : vector<7xi64>
  vector.print %58 : vector<7xi64>
  %59 = arith.ceildivsi %a_i64, %b_i64 : vector<7xi64>
  vector.print %59 : vector<7xi64>
  %60 = arith.ceildivui %a_i64, %b_i64 : vector<7xi64>
  vector.print %60 : vector<7xi64>
  %61 = arith.floordivsi %a_i64, %b_i64 : vector<7xi64>
  vector.print %61 : vector<7xi64>
  %62 = arith.maxui %a_i64, %b_i64 : vector<7xi64>
  vector.print %62 : vector<7xi64>
  %63 = arith.shli %a_i64, %n_i64 : vector<7xi64>
  vector.print %63 : vector<7xi64>
  %64 = arith.shrsi %a_i64, %n_i64 : vector<7xi64>
  vector.print %64 : vector<7xi64>
  %65 = arith.shrui %a_i64, %n_i64 : vector<7xi64>
  vector.print %65 : vector<7xi64>
  %66 = math.absi %a_i64 : vector<7xi64>
  vector.print %66 : vector<7xi64>
  %67 = math.ctlz %a_i64 : vector<7xi64>
  vector.print %67 : vector<7xi64>
  %68 = math.cttz %a_i64 : vector<7xi64>
  vector.print %68 : vector<7xi64>
  %69 = math.ctpop %a_i64 : vector<7xi64>
  vector.print %69 : vector<7xi64>
  %70:2 = arith.mulsi_extended %a_i64, %b_i64 : vector<7xi64>
  vector.print %70#0 : vector<7xi64>
  vector.print %70#1 : vector<7xi64>
  %71:2 = arith.mului_extended %a_i64, %b_i64 : vector<7xi64>
  vector.print %71#0 : vector<7xi64>
  vector.print %71#1 : vector<7xi64>
  %72:2 = arith.addui_extended %a_i64, %b_i64 : vector<7xi64>, vector<7xi1>
  vector.print %72#0 : vector<7xi64>
  vector.print %72#1 : vector<7xi1>

  %73 = arith.extsi %a_i8 : vector<7xi8> to vector<7xi64>
  vector.print %73 : vector<7xi64>
  %74 = arith.extui %a_i8 : vector<7xi8> to vector<7xi32>
  vector.print %74 : vector<7xi32>
  %75 = arith.trunci %a_i64 : vector<7xi64> to vector<7xi16>
  vector.print %75 : vector<7xi16>
  %76 = arith.trunci %a_i32 : vector<7xi32> to vector<7xi1>
  vector.print %76 : vector<7xi1>
  %77 = arith.index_cast %a_i8 : vector<7xi8> to vector<7xindex>
  vector.print %77 : vector<7xindex>
  %78 = arith.index_castui %a_i32 : vector<7xi32> to vector<7xindex>
  vector.print %78 : vector<7xindex>
  %79 = arith.sitofp %a_i64 : vector<7xi64> to vector<7xf32>
  vector.print %79 : vector<7xf32>
  %80 = arith.uitofp %a_i32 : vector<7xi32> to vector<7xf32>
  vector.print %80 : vector<7xf32>
  %81 = arith.uitofp %a_i64 : vector<7xi64> to vector<7xf64>
  vector.print %81 : vector<7xf64>

  %x = vector.extract %a_i8[1] : i8 from vector<7xi8>
  %y = vector.extract %b_i8[1] : i8 from vector<7xi8>
  %82 = arith.muli %x, %y : i8
  vector.print %82 : i8
  %83 = arith.divui %x, %y : i8
  vector.print %83 : i8
  %84 = arith.ceildivsi %x, %y : i8
  vector.print %84 : i8
  %85 = arith.floordivsi %x, %y : i8
  vector.print %85 : i8
  %86 = arith.remsi %x, %y : i8
  vector.print %86 : i8
  %87 = arith.shrui %x, %y : i8
  vector.print %87 : i8
  %88 = arith.minui %x, %y : i8
  vector.print %88 : i8
  return
}
