import unittest

import machine
import prose
from figures import KernelRow, NetworkRow, Times

MACHINE = machine.parse("""\
CPU(s):                 4
  Model name:           Intel(R) Xeon(R) Processor
    Flags:              sse2 avx2 avx512vl
  Hypervisor vendor:    KVM
""")
VERSIONS = {
    "numpy": "1",
    "jax": "2",
    "iree-base-compiler": "3",
    "onnxruntime": "4",
    "openvino": "5",
}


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

    def test_networks(self) -> None:
        one = Times({"ONNX Runtime": 0.03, "OpenVINO": 0.04, "veclift": 0.02}, {"veclift": 0.4})
        two = Times({"ONNX Runtime": 0.03, "OpenVINO": 0.01, "veclift": 0.02}, {})
        row = NetworkRow("net", one, two, 2 * 10**8, 3 * 10**8, 10**8)
        self.assert_says(
            prose.networks([row], MACHINE, VERSIONS),
            "| net | 30.0 | 40.0 | 20.0 | 1.50 | 0.50 | 0.40 | 200 | 300 | 100 |",
            "ONNX Runtime 4 and OpenVINO 5",
        )
        self.assert_says(prose.networks_headline([row]), "1.50 times", "worst is net", "0.4 s")
