// The difference of the two results does not fit an index.
func.func @main() {
  %a = arith.constant 9223372036854775807 : index
  %b = arith.constant -5 : index
  %m = affine.min affine_map<(d0, d1) -> (d0, d1)>(%a, %b)
  vector.print %m : index
  %n = affine.max affine_map<(d0, d1) -> (d0, d1)>(%b, %a)
  vector.print %n : index
  return
}
