import unittest
from xml.etree import ElementTree

import chart


def bars(speeds: dict[str, float]) -> list[ElementTree.Element]:
    return ElementTree.fromstring(chart.draw(speeds)).findall("{*}rect[@x]")


class Chart(unittest.TestCase):
    def test_text_is_escaped(self) -> None:
        name = "tensor<4xf32> & </text>"
        self.assertIn(name, ElementTree.fromstring(chart.draw({name: 1.5})).itertext())

    def test_bars_are_to_scale_and_fit(self) -> None:
        for speed in [0.5, 3, 37]:
            half, whole = (int(bar.attrib["width"]) for bar in bars({"a": speed / 2, "b": speed}))
            self.assertAlmostEqual(2 * half, whole, delta=1)
            self.assertLessEqual(whole, chart.AXIS)

    def test_a_kernel_that_is_behind_stands_out(self) -> None:
        colours = [bar.attrib["fill"] for bar in bars({"a": 0.99, "b": 0.999, "c": 2})]
        self.assertEqual(colours, [chart.BEHIND, chart.AHEAD, chart.AHEAD])
