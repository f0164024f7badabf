"""Block capitals and digits as polygons, so that no font has to be installed."""

from __future__ import annotations

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

# Strokes on a grid 4 wide and 8 high, origin at the bottom left. Each pair of digits is a point;
# a stroke that starts with "~" has rounded corners.
_STROKES = {
    "A": "002840 1232", "B": "0008 ~08484404 ~04444000", "C": "~464808004042",
    "D": "0008 ~08484000", "E": "48080040 0434", "F": "480800 0434", "G": "~464808004044 4424",
    "H": "0008 4048 0444", "I": "2028", "J": "~48400002", "K": "0008 4803 1440", "L": "080040",
    "M": "0008224840", "N": "00084048", "O": "~040848400004", "P": "0008 ~08484404",
    "Q": "~040848400004 2240", "R": "0008 ~08484404 2440", "S": "~4648080543400002",
    "T": "0848 2820", "U": "~08004048", "V": "082048", "W": "0810263048", "X": "0048 0840",
    "Y": "082448 2420", "Z": "08480040", "0": "~040848400004", "1": "162820",
    "2": "~060848450100 0040", "3": "~0608484414 ~1444400002", "4": "30380242",
    "5": "480804 ~0545400002", "6": "~4738080040450504", "7": "084810",
    "8": "~240408484424 ~240400404424", "9": "~0110404808034344",
}  # fmt: skip


def lettering(
    text: str, stem: float = 0.25, bar: float = 0.13, gap: float = 0.3, roundness: float = 0.45
) -> BaseGeometry:
    """Text that fills the unit square.

    `stem` and `gap` are shares of a letter's width, `bar` of its height.
    """
    letters, left = [], 0.0
    for character in text:
        if character not in _STROKES:
            left += 0.6
            continue
        # A round pen in stretched axes draws stems and bars of different thickness.
        pen = np.array([(1 - stem) / stem / 4, (1 - bar) / bar / 8])
        lines = [_stroke(code, roundness) * pen for code in _STROKES[character].split()]
        ink = shapely.MultiLineString(lines).buffer(0.5, 3, cap_style="square", join_style="bevel")
        ink = affinity.scale(ink, stem, bar, origin=(0, 0))
        letters.append(affinity.translate(ink, left - ink.bounds[0]))
        left = letters[-1].bounds[2] + gap
    return fitted(shapely.union_all(letters), 0, 0, 1, 1)


def fitted(shape: BaseGeometry, x: float, y: float, width: float, height: float) -> BaseGeometry:
    """The shape stretched to fill a rectangle."""
    x0, y0, x1, y1 = shape.bounds
    scale = np.array([width / (x1 - x0), height / (y1 - y0)])
    return shapely.transform(shape, lambda points: (points - (x0, y0)) * scale + (x, y))


def _stroke(code: str, roundness: float) -> np.ndarray:
    points = np.array([float(digit) for digit in code.lstrip("~")]).reshape(-1, 2)
    if not code.startswith("~"):
        return points
    curve = [points[0]]
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        start, end = (
            corner + (p - corner) * min(0.5, 5 * roundness / np.hypot(*(p - corner)))
            for p in (before, after)
        )
        curve += [
            (1 - t) ** 2 * start + 2 * t * (1 - t) * corner + t**2 * end
            for t in (0, 0.25, 0.5, 0.75, 1)
        ]
    return np.array([*curve, points[-1]])
