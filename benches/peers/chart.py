"""The bar chart of the kernels' speeds, as SVG."""

import math
from xml.sax.saxutils import escape

TITLE = "Speed against the fastest of OpenBLAS, XLA and IREE, one thread"
WIDTH = 760
LEFT = 230  # Where the bars start.
AXIS = 470  # The length of the longest bar that fits.
TOP = 38
ROW = 24
BAR = 17
MOST_TICKS = 8
AHEAD = "#0055a4"
BEHIND = "#e69f00"


def text(x: float, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}"{style}>{escape(words)}</text>'


def draw(speeds: dict[str, float]) -> str:
    fastest = max(speeds.values())
    step = math.ceil(fastest / MOST_TICKS)
    last_tick = math.ceil(fastest / step) * step
    unit = AXIS / last_tick
    bottom = TOP + ROW * len(speeds)
    height = bottom + 32

    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}"'
        ' font-family="sans-serif" font-size="13">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        text(LEFT, 20, TITLE, ' font-weight="bold"'),
    ]
    for tick in sorted({1, *range(0, last_tick + 1, step)}):
        x = round(LEFT + tick * unit)
        colour = "#333" if tick == 1 else "#ddd"
        lines.append(f'<line x1="{x}" x2="{x}" y1="{TOP - 6}" y2="{bottom}" stroke="{colour}"/>')
        lines.append(text(x, bottom + 18, f"{tick}×", ' text-anchor="middle"'))
    for index, (name, speed) in enumerate(speeds.items()):
        y = TOP + ROW * index
        width = round(speed * unit)
        colour = BEHIND if round(speed, 2) < 1 else AHEAD
        lines.append(text(LEFT - 8, y + 13, name, ' text-anchor="end"'))
        lines.append(f'<rect x="{LEFT}" y="{y}" width="{width}" height="{BAR}" fill="{colour}"/>')
        # A short bar's figure goes beyond the line at 1, which would strike it through.
        lines.append(text(LEFT + max(width, unit) + 5, y + 13, f"{speed:.2f}"))
    lines.append("</svg>\n")
    return "\n".join(lines)
