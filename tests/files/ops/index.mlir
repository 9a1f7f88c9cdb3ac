// Every op of the index dialect.

memref.global @inputs : memref<2xindex> = dense<[-7, 2]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %inputs_buffer = memref.get_global @inputs : memref<2xindex>
  %inputs = vector.load %inputs_buffer[%c0] : memref<2xindex>, vector<2xindex>
  %a = vector.extract %inputs[0] : index from vector<2xindex>
  %b = vector.extract %inputs[1] : index from vector<2xindex>
  %0 = index.add %a, %b
  vector.print %0 : index
  %1 = index.sub %a, %b
  vector.print %1 : index
  %2 = index.mul %a, %b
  vector.print %2 : index
  %3 = index.divs %a, %b
  vector.print %3 : index
  %4 = index.divu %a, %b
  vector.print %4 : index
  %5 = index.ceildivs %a, %b
  vector.print %5 : index
  %6 = index.ceildivu %a, %b
  vector.print %6 : index
  %7 = index.floordivs %a, %b
  vector.print %7 : index
  %8 = index.rems %a, %b
  vector.print %8 : index
  %9 = index.remu %a, %b
  vector.print %9 : index
  %10 = index.maxs %a, %b
  vector.print %10 : index
  %11 = index.maxu %a, %b
  vector.print %11 : index
  %12 = index.mins %a, %b
  vector.print %12 : index
  %13 = index.minu %a, %b
  vector.print %13 : index
  %14 = index.shl %a, %b
  vector.print %14 : index
  %15 = index.shrs %a, %b
  vector.print %15 : index
  %16 = index.shru %a, %b
  vector.print %16 : index
  %17 = index.and %a, %b
  vector.print %17 : index
  %18 = index.or %a, %b
  vector.print %18 : index
  %19 = index.xor %a, %b
  vector.print %19 : index
  %20 = index.cmp ult(%a, %b)
  vector.print %20 : i1
  %21 = index.casts %a : index to i8
  vector.print %21 : i8
  %22 = index.castu %21 : i8 to index
  vector.print %22 : index
  %23 = index.constant 42
  vector.print %23 : index
  %24 = index.bool.constant true
  vector.print %24 : i1
  %width = index.sizeof
  vector.print %width : index
  return
}
