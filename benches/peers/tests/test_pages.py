import tempfile
import unittest
from pathlib import Path

import pages

BEGIN = "<!-- begin speed -->\n"
END = "  <!-- end speed -->\n"


class Pages(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.page = self.folder / "page.md"
        self.section = pages.Section(self.page, "speed")

    def test_only_the_section_changes(self) -> None:
        self.page.write_text(f"before\n{BEGIN}old\nolder\n{END}after\n")
        pages.replace({self.page: self.section.page_with(r"3 µs \1")})
        self.assertEqual(self.page.read_text("utf-8"), f"before\n{BEGIN}3 µs \\1\n{END}after\n")
        self.assertEqual(list(self.folder.iterdir()), [self.page])

    def test_bad_markers_are_named(self) -> None:
        for text, message in [
            (END, "page.md needs one line `<!-- begin speed -->`, and has 0"),
            (BEGIN + END + END, "page.md needs one line `<!-- end speed -->`, and has 2"),
            (END + BEGIN, "page.md:1: `speed` ends before it begins"),
        ]:
            self.page.write_text(text)
            with self.assertRaisesRegex(SystemExit, message):
                pages.require(self.section)

    def test_no_file_changes_if_one_cannot_be_written(self) -> None:
        self.page.write_text("old")
        with self.assertRaises(OSError):
            pages.replace({self.page: "new", self.folder / "missing" / "chart.svg": "new"})
        self.assertEqual(self.page.read_text(), "old")
        self.assertEqual(list(self.folder.iterdir()), [self.page])
