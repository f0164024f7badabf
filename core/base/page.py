"""The parts that reports are made of. Every text that passes through them stays text."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em;
  color: #111; background: #fff; print-color-adjust: exact }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums }
th, td { padding: .25em .6em; text-align: right; vertical-align: top }
th { vertical-align: bottom } tr { border-bottom: 1px solid #ddd; break-inside: avoid }
th:first-child, td:first-child, .noted td:last-child, .noted th:last-child { text-align: left }
td:first-child, .noted td:last-child { overflow-wrap: anywhere; min-width: 7em }
.noted td:not(:first-child, :last-child) { white-space: nowrap }
.wide { font-size: 12px } .wide td + td { white-space: pre }
.matrix thead th + th { writing-mode: vertical-rl; transform: rotate(180deg); text-align: left }
figure { display: inline-block; width: 170px; margin: .3em; vertical-align: top; font-size: 12px;
  overflow-wrap: anywhere; break-inside: avoid }
figure img { width: 170px; height: 130px; object-fit: contain; background: #eee }
svg { font-size: 12px; max-width: 100% } h2, h3 { margin-top: 1.6em; break-after: avoid }
p, li { overflow-wrap: anywhere }
.pass, .fail { padding: .5em .8em; border-left: 6px solid; font-weight: bold }
.pass { background: #e3f4ea; border-color: #00794f }
.fail { background: #fbe7e0; border-color: #b8420a }
@media print { body { font-size: 10pt; margin: 0; max-width: none } .wide { font-size: 7.5pt } }
"""


def page(title: str, parts: Iterable[str]) -> str:
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f"{tag('title', title)}<style>{_STYLE}</style>{tag('h1', title)}\n"
        + "\n".join(parts)
        + "</html>"
    )


def tag(name: str, text: object, style: str = "") -> str:
    opening = f'{name} class="{style}"' if style else name
    return f"<{opening}>{escape(str(text))}</{name}>"


def table(header: Iterable[object], rows: Iterable[Iterable[object]], style: str = "") -> str:
    head = "".join(tag("th", cell) for cell in header)
    body = "".join(f"<tr>{''.join(tag('td', cell) for cell in row)}</tr>" for row in rows)
    return f'<table class="{style}"><thead><tr>{head}</tr></thead>{body}</table>'


def figure(jpeg: bytes, caption: str) -> str:
    image = f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
    return f"<figure>{image}{tag('figcaption', caption)}</figure>"


def chart(
    across: str, up: str, lines: Sequence[tuple[str, np.ndarray, np.ndarray]], widest: float = 1
) -> str:
    """Lines from 0 to `widest` across, and from 0 to 1 up."""
    parts = []
    for tick in np.linspace(0, 1, 6):
        x, y = 50 + 340 * tick, 250 - 240 * tick
        parts.append(
            f'<path d="M{x} 10V250M50 {y}H390" stroke="#ddd"/>'
            f'<text x="{x}" y="266" text-anchor="middle">{tick * widest:.3g}</text>'
            f'<text x="44" y="{y + 4}" text-anchor="end">{tick:.1f}</text>'
        )
    for number, (name, xs, ys) in enumerate(lines):
        colour = _COLOURS[number % len(_COLOURS)]
        shown = np.linspace(0, len(xs) - 1, min(len(xs), 400)).round().astype(int)
        points = " ".join(f"{50 + 340 * xs[i] / widest:.1f},{250 - 240 * ys[i]:.1f}" for i in shown)
        parts.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'
            f'<text x="60" y="{240 - 16 * number}" fill="{colour}">{escape(name)}</text>'
        )
    return (
        f'<svg width="420" height="290" role="img" aria-label="{up} against {across}">'
        f"{''.join(parts)}"
        f'<text x="220" y="284" text-anchor="middle">{across}</text>'
        f'<text transform="translate(12 130) rotate(-90)" text-anchor="middle">{up}</text></svg>'
    )
