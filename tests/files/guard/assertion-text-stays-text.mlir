func.func @main() {
  %no = arith.constant false
  cf.assert %no, "a {0} b" // <- error: a {0} b
  return
}
