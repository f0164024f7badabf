"""Digits in the shapes of national road alphabets, which office fonts do not have."""

from __future__ import annotations

import cv2
import numpy as np

from ..effects import Rng, pick
from .canvas import arc

_HEIGHT_PX = 96


def road_digits(rng: Rng, number: int) -> np.ndarray:
    """Ink coverage of a number, cut to the ink."""
    stroke_px = int(rng.integers(12, 22))
    width_px = _HEIGHT_PX * rng.uniform(0.48, 0.62)
    gap_px = stroke_px + rng.uniform(7, 16)
    page = np.zeros((2 * _HEIGHT_PX, 4 * _HEIGHT_PX), np.uint8)
    shapes = _shapes(rng)
    x_px = float(stroke_px)
    for digit in str(number):
        paths = [np.array(path) * (width_px, _HEIGHT_PX) for path in shapes[digit]]
        placed = [np.round(path + (x_px, stroke_px)).astype(np.int32) for path in paths]
        cv2.polylines(page, placed, False, 255, stroke_px, cv2.LINE_AA)
        x_px += max(path[:, 0].max() for path in paths) + gap_px
    left, top, width, height = cv2.boundingRect(page)
    return page[top : top + height, left : left + width]


def _shapes(rng: Rng) -> dict[str, list[np.ndarray]]:
    """The centre lines of each digit in a unit square, in one random style."""
    join = np.vstack
    bowl = rng.uniform(0.28, 0.34)
    bowl_y = 1 - bowl
    end_deg = rng.uniform(115, 165)
    corner = rng.uniform(0.27, 0.5)
    waist = rng.uniform(0.43, 0.48)
    upper_rx = rng.uniform(0.4, 0.47)

    zero = join(
        [arc(0.5, corner, 0.5, corner, 180, 360), arc(0.5, 1 - corner, 0.5, corner, 0, 180)]
    )
    belly = arc(0.48, (1 + waist) / 2, 0.52, (1 - waist) / 2, -95, end_deg)
    round_three = [arc(0.48, waist / 2, upper_rx, waist / 2, 360 - end_deg, 460), belly]
    flat_three = [join([(0.05, 0), (0.92, 0), (0.38, waist - 0.02), belly])]
    five_belly = arc(0.46, bowl_y, 0.54, bowl, pick(rng, [-135, -100]), end_deg)
    five_stem = [(0.9, 0), (rng.uniform(0.08, 0.2), 0), (0.07, five_belly[0, 1])]
    straight_stem = join([(rng.uniform(0.55, 0.75), 0), (0.05, bowl_y - 0.13)])
    open_stem = arc(0.8, bowl_y, 0.8, bowl_y, 180, 268)
    hooked_stem = join([(0, bowl_y), arc(0.52, 0.36, 0.52, 0.36, 180, 320)])
    six = [arc(0.5, bowl_y, 0.5, bowl, 0, 360), pick(rng, [straight_stem, open_stem, hooked_stem])]
    flagged_one = join([(0, 0.2), (0.45, 0), (0.45, 1)])
    four_top = pick(rng, [(0.75, 0), (0.5, 0)])
    four_stem = join([(0.75, 0 if four_top[0] > 0.5 else 0.45), (0.75, 1)])
    return {
        "0": [join([zero, zero[0]])],
        "1": [pick(rng, [flagged_one, flagged_one, join([(0.05, 0), (0.05, 1)])])],
        "2": [join([arc(0.5, 0.26, 0.47, 0.26, 195, 395), (0, 1), (1, 1)])],
        "3": pick(rng, [round_three, flat_three]),
        "4": [join([four_top, (0, 0.76), (1, 0.76)]), four_stem],
        "5": [join([five_stem, five_belly])],
        "6": six,
        "7": [join([(0, pick(rng, [0, 0.14])), (0, 0), (1, 0), (0.3, 1)])],
        "8": [
            arc(0.5, waist / 2, upper_rx, waist / 2, 0, 360),
            arc(0.5, (1 + waist) / 2, 0.5, (1 - waist) / 2, 0, 360),
        ],
        "9": [1 - path for path in six],
    }
