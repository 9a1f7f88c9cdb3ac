// A cycle with two entries, which carries a mask, and a block that stands before its dominator.
memref.global "private" @start : memref<i8> = dense<-3>

func.func @main() {
  %one = arith.constant 1 : i8
  %cell = memref.get_global @start : memref<i8>
  %start = memref.load %cell[] : memref<i8>
  %ones = arith.constant dense<true> : vector<9xi1>
  %mask = vector.constant_mask [4] : vector<9xi1>
  cf.switch %start : i8, [default: ^left(%start, %mask : i8, vector<9xi1>), -3: ^right(%start, %mask : i8, vector<9xi1>)]
^leave:
  vector.print %flipped : vector<9xi1>
  return
^left(%a: i8, %m: vector<9xi1>):
  %flipped = arith.xori %m, %ones : vector<9xi1>
  %more = arith.cmpi slt, %a, %one : i8
  cf.cond_br %more, ^right(%a, %flipped : i8, vector<9xi1>), ^leave
^right(%b: i8, %k: vector<9xi1>):
  vector.print %b : i8
  %next = arith.addi %b, %one : i8
  cf.br ^left(%next, %k : i8, vector<9xi1>)
}
