"""Rewrites the lines between `<!-- begin NAME -->` and `<!-- end NAME -->` in a page."""

import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Section:
    page: Path
    name: str

    def surroundings(self) -> tuple[str, str]:
        """The page's text before and after the section, markers included."""
        lines = self.page.read_text(encoding="utf-8").splitlines(keepends=True)
        begin = self._find(lines, "begin")
        end = self._find(lines, "end")
        if end < begin:
            raise SystemExit(f"error: {self.page}:{end + 1}: `{self.name}` ends before it begins")
        return "".join(lines[: begin + 1]), "".join(lines[end:])

    def page_with(self, body: str) -> str:
        before, after = self.surroundings()
        return f"{before}{body}\n{after}"

    def _find(self, lines: list[str], edge: str) -> int:
        marker = f"<!-- {edge} {self.name} -->"
        # A marker may be indented, which keeps a Markdown list in one piece.
        found = [index for index, line in enumerate(lines) if line.strip() == marker]
        if len(found) != 1:
            raise SystemExit(f"error: {self.page} needs one line `{marker}`, and has {len(found)}")
        return found[0]


def require(*sections: Section) -> None:
    """Exits unless each section can be rewritten."""
    for section in sections:
        section.surroundings()


def replace(texts: dict[Path, str]) -> None:
    """Replaces each file whole, and none before all are written."""
    with ExitStack() as cleanup:
        drafts = {}
        for path, text in texts.items():
            scratch = cleanup.enter_context(tempfile.TemporaryDirectory(dir=path.parent))
            drafts[path] = Path(scratch, path.name)
            drafts[path].write_text(text, encoding="utf-8")
        for path, draft in drafts.items():
            draft.replace(path)
