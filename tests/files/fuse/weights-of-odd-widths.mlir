// Packing extends the sign of weights that do not fill their bytes.
// after fuse,bufferize,autoschedule: contains .packed.
!bytes = tensor<3x8xi8>
!sums = tensor<3x9xi32>
func.func @kernel(%x: !bytes) -> (!sums, !sums) {
  %a = arith.constant dense<[[-2, -2, 2, 1, -6, 3, 4, 7, 4], [-4, -3, 2, 2, 3, 5, -4, 7, -8], [-7, 7, 7, -4, -6, -3, -8, 6, 2], [1, -5, -1, -5, 4, -1, -8, -4, 3], [0, -3, -4, -7, 1, 2, 0, 6, 6], [-5, 1, 2, -5, -4, -1, 3, -4, 3], [2, -5, -2, 5, 5, 2, -8, 2, -5], [5, 6, -2, 7, 4, -3, 6, -2, -7]]> : tensor<8x9xi4>
  %b = arith.constant dense<[[382, 1432, 640, -435, 1647, -84, -469, -1449, -1178], [812, 1225, -853, 527, 1520, -1441, -921, 98, 253], [-417, -412, -1520, 462, 1767, -1243, 1217, -1310, -1868], [1011, -1306, 1033, -693, 274, 1803, 1724, -97, -1206], [-1021, 1437, 363, -1356, 1581, 1902, 1920, 506, 1948], [437, 3, 1927, 429, 1175, -659, 1187, 1939, -1827], [148, -536, -1835, -1701, -949, -1256, 887, -1173, 519], [1468, -20, -1529, -1776, -833, -359, -30, -796, 1431]]> : tensor<8x9xi12>
  %zeros = arith.constant dense<0> : !sums
  %p = linalg.matmul ins(%x, %a : !bytes, tensor<8x9xi4>) outs(%zeros : !sums) -> !sums
  %q = linalg.matmul ins(%x, %b : !bytes, tensor<8x9xi12>) outs(%zeros : !sums) -> !sums
  return %p, %q : !sums, !sums
}

func.func @main() -> (!sums, !sums) {
  %x = arith.constant dense<[[79, -107, -83, -68, -82, 77, 94, 21], [-118, -104, -43, -18, 31, -6, -61, -88], [49, 60, -120, -99, -13, -28, 99, 4]]> : !bytes
  %y:2 = call @kernel(%x) : (!bytes) -> (!sums, !sums)
  return %y#0, %y#1 : !sums, !sums
}
