"""Draw times as bars, in colours that show on both light and dark pages."""

import math
from html import escape

SERIES = {
    "vulkan": ("weft on Vulkan", "#2f81f7"),
    "ggml": ("ggml on Vulkan", "#d9822b"),
    "pytorch": ("PyTorch on CUDA", "#8b949e"),
}
INK = "#737c87"

COLUMNS, COLUMN_WIDTH = 2, 440
NAME_WIDTH, LONGEST_BAR = 180, 190
HEAD_HEIGHT, BAR_PITCH, CASE_GAP = 62, 14, 10
CASE_HEIGHT = len(SERIES) * BAR_PITCH + CASE_GAP


def is_comparison(times: dict[str, float]) -> bool:
    return "vulkan" in times and ("ggml" in times or "pytorch" in times)


def text(x: float, y: float, words: str, size: int = 13, anchor: str = "start") -> str:
    place = f'x="{x:g}" y="{y:g}" font-size="{size}" text-anchor="{anchor}"'
    return f"<text {place}>{escape(words)}</text>"


def bar(x: float, y: float, width: float, colour: str) -> str:
    size = f'width="{width:.1f}" height="{BAR_PITCH - 2}"'
    return f'<rect x="{x:g}" y="{y:g}" {size} rx="2" fill="{colour}"/>'


def duration(microseconds: float) -> str:
    if microseconds < 999.5:
        return f"{microseconds:.3g} µs"
    return f"{microseconds / 1000:.3g} ms"


def draw_case(x: float, y: float, name: str, times: dict[str, float]) -> list[str]:
    shown = [series for series in SERIES if series in times]
    slowest, left = max(times[series] for series in shown), x + NAME_WIDTH
    shapes = [text(left - 8, y + len(shown) * BAR_PITCH / 2 + 3, name, anchor="end")]
    for i, series in enumerate(shown):
        top, width = y + i * BAR_PITCH, LONGEST_BAR * times[series] / slowest
        shapes.append(bar(left, top, width, SERIES[series][1]))
        shapes.append(text(left + width + 5, top + 10, duration(times[series]), 12))
    return shapes


def draw(times_by_case: dict[str, dict[str, float]], device: str) -> str:
    """Return an SVG image of the cases that have a time of weft's and of a peer's."""
    compared = {n: times for n, times in times_by_case.items() if is_comparison(times)}
    title = f"Time on {device}. Shorter is faster, and each case has its own scale."
    shapes = [f"<title>{escape(title)}</title>", text(8, 18, title, 14)]
    for i, (label, colour) in enumerate(SERIES.values()):
        shapes += [bar(8 + 150 * i, 32, 18, colour), text(32 + 150 * i, 42, label)]

    rows = math.ceil(len(compared) / COLUMNS)
    for i, (name, times) in enumerate(compared.items()):
        x, y = i // rows * COLUMN_WIDTH, HEAD_HEIGHT + i % rows * CASE_HEIGHT
        shapes += draw_case(x, y, name, times)

    width, height = COLUMNS * COLUMN_WIDTH, HEAD_HEIGHT + rows * CASE_HEIGHT
    frame = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    style = f'font-family="Helvetica, Arial, sans-serif" fill="{INK}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {frame} {style}>'
    return "\n".join([start, *shapes, "</svg>\n"])
