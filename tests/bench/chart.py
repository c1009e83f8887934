"""An SVG bar chart of the speed-ups, on a logarithmic scale."""

import math
from html import escape

from report import Row, by_set, summary

WIDTH, LEFT, RIGHT, TOP, LINE = 760, 190, 700, 64, 16
FASTER, SLOWER, GRID = "#2a78b8", "#c8553d", "#d8d8d8"


def text(
    x: float, y: float, words: str, anchor: str = "start", weight: str = "normal"
) -> str:
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}" font-weight="{weight}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def chart(rows: list[Row], title: str) -> str:
    def x_of(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(ratio) - low) / (high - low)

    ratios = {row.name: ratio for row in rows if (ratio := row.speed_up("run"))}
    low = math.floor(math.log2(min([0.5, *ratios.values()])))
    high = math.ceil(math.log2(max([2, *ratios.values()])))
    bars, y = [], TOP
    for name, members in by_set(rows).items():
        bars.append(text(10, y, f"{name}: {summary(members, 'run')}", weight="bold"))
        for row in sorted(members, key=lambda row: -ratios.get(row.name, 0)):
            y += LINE
            bars.append(text(LEFT - 50, y, row.name, "end"))
            if ratio := ratios.get(row.name):
                start, end = sorted((x_of(1), x_of(ratio)))
                bars.append(
                    box(
                        start, y - 10, end - start, 12, FASTER if ratio >= 1 else SLOWER
                    )
                )
                bars.append(text(end + 5, y, f"{ratio:.2f}x"))
            else:
                bars.append(
                    text(x_of(1) + 5, y, "failed" if row.failed else "no peer's result")
                )
        y += 2 * LINE
    grid = []
    for tick in (2.0**power for power in range(low, high + 1)):
        grid.append(text(x_of(tick), TOP - 22, f"{tick:g}x", "middle"))
        grid.append(box(x_of(tick), TOP - 18, 1, y - TOP - 6, GRID))
    size = f'width="{WIDTH}" height="{y - LINE}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    ]
    lines += [
        box(0, 0, WIDTH, y, "white"),
        text(10, 20, title, weight="bold"),
        *grid,
        *bars,
    ]
    return "\n".join([*lines, "</svg>\n"])
