// Masks of both kinds, a row that is masked whole, the attributes, half floats and dynamic sizes.

!q = tensor<1x2x4xf32>
!k = tensor<1x3x4xf32>
!v = tensor<1x3x2xf32>
!r = tensor<1x2x2xf32>

func.func @main() -> (!r, !r, tensor<?x?x?xf32>, !r, tensor<2x2xf16>) {
  %q = arith.constant dense<[[[1.0, 0.0, -1.0, 2.0], [0.5, 1.0, 1.0, 0.0]]]> : !q
  %k = arith.constant dense<[[[1.0, 1.0, 0.0, 0.0], [0.0, 2.0, 1.0, 1.0], [-1.0, 0.0, 0.5, 1.0]]]> : !k
  %v = arith.constant dense<[[[1.0, 2.0], [3.0, -4.0], [5.0, 6.0]]]> : !v
  %out = arith.constant dense<9.0> : !r
  %plain = tm_tensor.attention ins(%q, %k, %v : !q, !k, !v) outs(%out : !r) -> !r

  %seen = arith.constant dense<[[[true, false, true], [false, false, false]]]> : tensor<1x2x3xi1>
  %masked = "tm_tensor.attention"(%q, %k, %v, %seen, %out) <{operandSegmentSizes = array<i32: 4, 1>}>
    : (!q, !k, !v, tensor<1x2x3xi1>, !r) -> !r

  %bias = arith.constant dense<[[[0.5, 0xFF800000, -1.0]]]> : tensor<1x1x3xf32>
  %any_q = tensor.cast %q : !q to tensor<?x?x?xf32>
  %any_k = tensor.cast %k : !k to tensor<?x?x?xf32>
  %any_out = tensor.cast %out : !r to tensor<?x?x?xf32>
  %biased = tm_tensor.attention ins(%any_q, %any_k, %v, %bias : tensor<?x?x?xf32>, tensor<?x?x?xf32>, !v, tensor<1x1x3xf32>)
    outs(%any_out : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>

  %causal = tm_tensor.attention {is_causal = true, scale = 0.25 : f64} ins(%q, %k, %v : !q, !k, !v) outs(%out : !r) -> !r

  // These scores are too large for an `f16`.
  %large = arith.constant dense<[[300.0, 300.0], [-300.0, -300.0]]> : tensor<2x2xf16>
  %half = tm_tensor.attention ins(%large, %large, %large : tensor<2x2xf16>, tensor<2x2xf16>, tensor<2x2xf16>)
    outs(%large : tensor<2x2xf16>) -> tensor<2x2xf16>
  return %plain, %masked, %biased, %causal, %half : !r, !r, tensor<?x?x?xf32>, !r, tensor<2x2xf16>
}
