import unittest

import machine
import prose
from figures import KernelRow, ModelRow, Times

MACHINE = machine.parse("""\
CPU(s):                 4
  Model name:           Intel(R) Xeon(R) Processor
    Flags:              sse2 avx2 avx512vl
  Hypervisor vendor:    KVM
""")
VERSIONS = {"numpy": "1", "jax": "2", "iree-base-compiler": "3", "onnxruntime": "4"}


def times(veclift: float) -> Times:
    run = {"NumPy": 9e-3, "XLA": 2e-3, "IREE": 3e-3, "veclift": veclift, "Cranelift": 8e-3}
    return Times(run, compile={"XLA": 0.03, "IREE": 1.5, "veclift": 0.002})


ROWS = [KernelRow("slow", times(4e-3), times(1e-3)), KernelRow("fast", times(25e-5), times(1e-3))]


class Prose(unittest.TestCase):
    def assert_says(self, text: str, *phrases: str) -> None:
        for phrase in phrases:
            self.assertIn(phrase, " ".join(text.split()))

    def test_kernels(self) -> None:
        self.assert_says(
            prose.kernels(ROWS, MACHINE, VERSIONS),
            "| slow | 9,000 | 2,000 | 3,000 | 4,000 | 0.50 | 2.00 | 0.25 | 2.0 |",
            "| geometric mean | | | | | **2.00** | **2.00** | **0.25** | **2.0** |",
            "veclift is behind on slow (0.50). On two, it is behind on no kernel.",
            "a virtual Linux machine with 4 CPUs (Intel Xeon with AVX-512)",
        )

    def test_kernels_headline(self) -> None:
        self.assert_says(
            prose.kernels_headline(ROWS, MACHINE),
            "veclift is 2.0 times as fast",
            "Its worst is slow, at 0.50.",
            "about 2.0 ms, some 15 times as fast",
        )

    def test_minilm(self) -> None:
        row = ModelRow(128, 1, 0.02, 0.03, 0.4, 2e-6, text_bytes=10**8, peak_bytes=2 * 10**8)
        self.assert_says(
            prose.minilm([row], MACHINE, VERSIONS),
            "128 tokens | 1 | 20.0 ms | 30.0 ms | 0.40 s |",
            "100 MB of MLIR, which compiles and runs in 200 MB",
        )
        self.assert_says(prose.minilm_headline(row), "in 20 ms. ONNX Runtime takes 30 ms.")
