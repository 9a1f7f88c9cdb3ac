import unittest

import numpy as np

from results import check


class Results(unittest.TestCase):
    def test_rounding_passes(self) -> None:
        expected = np.array([1, 100], np.float32)
        check("it", expected + 2**-10, expected)
        with self.assertRaises(SystemExit):
            check("it", expected + 2**-10, expected, tolerance=1e-9)

    def test_a_wrong_float_result_fails(self) -> None:
        expected = np.ones(2, np.float32)
        for result in [expected * 1.001, expected * np.nan, expected[:1], np.ones(2, np.float64)]:
            with self.assertRaises(SystemExit):
                check("it", result, expected)

    def test_integers_are_exact(self) -> None:
        expected = np.array([10**9], np.int32)
        with self.assertRaisesRegex(SystemExit, "it is wrong by 1"):
            check("it", expected + 1, expected)
