"""Draws size against time as an SVG, one panel for each case."""

from __future__ import annotations

import math

Curve = list[tuple[float, int]]
WIDTH, HEIGHT, LEFT, TOP = 360, 170, 55, 35
COLOURS = {"cushrink": "#1a7f37", "C-Vise": "#8250df"}


def panel(title: str, curves: dict[str, Curve]) -> str:
    seconds = max(curve[-1][0] for curve in curves.values())

    def x(moment: float) -> float:
        return LEFT + WIDTH * moment / seconds

    def y(tokens: int) -> float:
        return TOP + HEIGHT * (1 - (math.log10(max(tokens, 10)) - 1) / 5.3)

    parts = [f'<text x="{LEFT}" y="20" font-weight="bold">{title}: tokens over time</text>']
    for power, label in enumerate(["10", "100", "1k", "10k", "100k", "1M"], start=1):
        parts.append(f'<path d="M{LEFT} {y(10**power):.1f}h{WIDTH}" stroke="#ddd"/>')
        parts.append(f'<text x="{LEFT - 6}" y="{y(10**power) + 4:.1f}" text-anchor="end">{label}</text>')
    for quarter in range(5):
        moment = seconds * quarter / 4
        parts.append(
            f'<text x="{x(moment):.1f}" y="{TOP + HEIGHT + 16}" text-anchor="middle">{moment:.0f} s</text>'
        )
    for name, curve in curves.items():
        steps = "".join(f"H{x(moment):.1f}V{y(tokens):.1f}" for moment, tokens in curve[1:])
        parts.append(
            f'<path d="M{LEFT} {y(curve[0][1]):.1f}{steps}" fill="none" stroke="{COLOURS[name]}" stroke-width="2"/>'
        )
        moment, tokens = curve[-1]
        place = f'x="{x(moment) + 6:.1f}" y="{y(tokens) + 4:.1f}"'
        if moment > seconds / 2:
            place = f'x="{x(moment):.1f}" y="{y(tokens) + 16:.1f}" text-anchor="end"'
        parts.append(f'<text {place} fill="{COLOURS[name]}">{name}: {tokens:,}</text>')
    return "\n".join(parts)


def draw(panels: dict[str, dict[str, Curve]]) -> str:
    width, height = LEFT + WIDTH + 25, TOP + HEIGHT + 30
    groups = [
        f'<g transform="translate({at % 2 * width} {at // 2 * height})">\n{panel(title, curves)}\n</g>'
        for at, (title, curves) in enumerate(panels.items())
    ]
    size = f'width="{min(len(panels), 2) * width}" height="{math.ceil(len(panels) / 2) * height}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, '<rect width="100%" height="100%" fill="white"/>', *groups, "</svg>\n"])
