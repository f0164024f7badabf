"""Lines, and other paint that must not be taken for a marking. Metres, y along the road."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import LineString, affinity, box
from shapely.geometry.base import BaseGeometry

from ...survey.recognition.surfaces import LINE_ACROSS, LINE_ALONG
from .effects import Rng, pick

_FROM_M, _TO_M = -4.0, 32.0
_DOT_M = 0.15


@dataclass(frozen=True)
class Stripes:
    paint: BaseGeometry
    surface: str = ""  # the kind of line, if it is plainly one
    is_no_line: bool = False  # plainly; between the two lies paint that teaches nothing


def lane_line(rng: Rng, x_m: float, bend: float) -> Stripes:
    """A solid, dashed, dotted or zigzag line, single or double."""
    u = rng.uniform
    width = pick(rng, [u(0.08, 0.16), u(0.08, 0.16), u(0.15, 0.35)])
    dash, gap = pick(
        rng, [(40, 0), (40, 0), (u(2, 6), u(2, 9)), (u(0.5, 3), u(0.5, 3)), (_DOT_M, u(0.6, 1.5))]
    )
    zigzag = u(0.15, 0.5) if dash == 40 and rng.random() < 0.12 else 0
    pieces = []
    for start in np.arange(_FROM_M - u(0, gap), _TO_M, dash + gap):
        ys = np.linspace(start, start + dash, max(2, int(dash / 2)))
        xs = x_m + bend * ys**2 + zigzag * (np.arange(len(ys)) % 2)
        left, right = np.stack([xs - width / 2, ys], 1), np.stack([xs + width / 2, ys], 1)
        pieces.append(shapely.Polygon([*left, *right[::-1]]))
    if rng.random() < 0.15:
        apart = width + u(0.08, 0.2)
        pieces += [affinity.translate(piece, apart) for piece in pieces]
    return Stripes(shapely.MultiPolygon(pieces), LINE_ALONG if dash > _DOT_M else "")


def lookalikes(rng: Rng, edges_m: tuple[float, float]) -> Iterator[tuple[BaseGeometry, float]]:
    """Long things that are no paint, each with its brightness against the road's."""
    u = rng.uniform
    for edge_m, side in zip(edges_m, (-1, 1), strict=True):
        if rng.random() < 0.5:  # a kerb of single stones, with a dark gutter
            width_m, stone_m = u(0.12, 0.3), u(0.5, 1.2)
            for y in np.arange(_FROM_M, _TO_M, stone_m):
                yield box(edge_m, y, edge_m + side * width_m, y + stone_m - 0.05), u(1.2, 1.6)
            yield box(edge_m, _FROM_M, edge_m - side * u(0.04, 0.3), _TO_M), u(0.5, 0.9)
    if rng.random() < 0.2:  # a tram's rails, each beside its groove
        for x in u(-7, 6) + np.array([0, u(1, 1.45)]):
            yield box(x, _FROM_M, x + 0.06, _TO_M), u(1.1, 1.8)
            yield box(x + 0.06, _FROM_M, x + u(0.1, 0.16), _TO_M), u(0.3, 0.7)
    if rng.random() < 0.3:  # a sealed joint or a trench
        x = u(*edges_m)
        yield box(x, u(_FROM_M, 12), x + u(0.05, 0.6), u(12, _TO_M)), u(0.5, 1.15)


def clutter(rng: Rng) -> Stripes:
    """A stop line, dashes across the road, hatching or parking bays."""
    u, roll = rng.uniform, rng.random()
    surface, is_no_line = "", False
    if roll < 0.36:
        surface = LINE_ACROSS
        parts = [box(0, 0, pick(rng, [u(2.5, 4), u(2.5, 12)]), u(0.2, 0.6))]
    elif roll < 0.5:
        is_no_line = True
        dash, thickness = u(0.3, 0.7), u(0.12, 0.5)
        rows = [0, pick(rng, [thickness + 0.3, u(2, 4)])][: rng.integers(1, 3)]
        columns = np.arange(0, u(3, 10), dash + u(0.25, 0.6))
        parts = [box(x, y, x + dash, y + thickness) for x in columns for y in rows]
    elif roll < 0.9:
        width, length, style = u(0.9, 3.5), u(6, 24), rng.integers(3)
        area = shapely.Polygon(
            [
                (0, 0),
                (width, 0),
                (width * pick(rng, [1, 0.55]), length),
                (width * u(0, 0.5), length),
            ]
        )
        rise, thickness = width * u(0.4, 2), u(0.1, 0.6)
        bars = {
            0: [[(0, 0), (width, rise)]],
            1: [[(0, rise), (width, 0)]],
            2: [[(0, 0), (width / 2, rise * pick(rng, [-0.7, 0.7])), (width, 0)]],
        }[int(style)]
        bar = shapely.MultiLineString(bars).buffer(thickness / 2, 1, join_style="mitre")
        steps = np.arange(-rise, length, thickness * 2 + u(0.3, 3))
        parts = [affinity.translate(bar, 0, y).intersection(area) for y in steps]
        parts = [part for part in parts if part.area > 0] + [area.exterior.buffer(0.06, 1)]
    else:
        depth, slant, step = u(0.5, 4.5), pick(rng, [0, 0, u(-3, 3)]), u(2.3, 6)
        lines = [LineString([(0, y), (depth, y + slant)]) for y in np.arange(0, 18, step)]
        lines += [LineString([(0, -0.5), (0, 18)])][: rng.integers(2)]
        parts = [line.buffer(0.06, 1) for line in lines]
    paint = shapely.union_all(parts)
    centre = paint.envelope.centroid
    return Stripes(affinity.translate(paint, -centre.x, -centre.y), surface, is_no_line)
