"""Where the panels of one assembly hang."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..effects import Rng, pick

_LONG_ASPECT = 2.5


def arrange(rng: Rng, aspects: Sequence[float], size_px: float) -> np.ndarray:
    """A box (x0, y0, x1, y1) for each panel, given each one's width over its height.

    The boxes keep their order and shapes, and touch or nearly touch. The first one's longest
    side is `size_px`, and the top left corner of the whole is at (0, 0).
    """
    shapes = np.array(aspects, float)
    if not len(shapes) or shapes.min() <= 0:
        raise ValueError("An assembly needs at least one panel, and positive aspects.")
    if shapes.min() > _LONG_ASPECT:
        layout = pick(rng, [_even_stack] * 5 + [_row])
    else:
        layout = pick(rng, [_sign_stack] * 4 + [_even_stack, _row, _row])
    boxes = layout(rng, shapes)
    boxes -= np.tile(boxes[:, :2].min(axis=0), 2)
    return boxes * size_px / max(boxes[0, 2:] - boxes[0, :2])


def _sign_stack(rng: Rng, aspects: np.ndarray) -> np.ndarray:
    """Signs and plates of about one size, centred on a post."""
    widths = np.minimum(aspects, 1) ** 0.6 * rng.uniform(0.8, 1.1, len(aspects))
    widths[aspects > 2 * _LONG_ASPECT] *= 1.4
    return _stacked(rng, -widths / 2, widths, widths / aspects)


def _even_stack(rng: Rng, aspects: np.ndarray) -> np.ndarray:
    """Boards of one width, which may stand out to either side of their post."""
    widths = np.minimum(aspects / 0.6, 1)
    lefts = -widths / 2
    if aspects.min() > _LONG_ASPECT and rng.random() < 0.25:
        lefts += rng.choice([-0.35, 0.35], len(aspects))
    return _stacked(rng, lefts, widths, widths / aspects)


def _stacked(rng: Rng, lefts: np.ndarray, widths: np.ndarray, heights: np.ndarray) -> np.ndarray:
    gap = heights.min() * rng.uniform(0, 0.15)
    bottoms = np.cumsum(heights + gap)
    return np.column_stack([lefts, bottoms - heights, lefts + widths, bottoms])


def _row(rng: Rng, aspects: np.ndarray) -> np.ndarray:
    """Side by side on a gantry or an arm, level at the bottom or through the middle."""
    heights = np.minimum(_LONG_ASPECT / aspects, 1)
    if rng.random() < 0.5:
        heights *= rng.uniform(0.75, 1.1, len(aspects))
    widths = heights * aspects
    rights = np.cumsum(widths + widths.min() * rng.uniform(0.01, 0.2))
    bottoms = heights * pick(rng, [0, 0.5])
    return np.column_stack([rights - widths, bottoms - heights, rights, bottoms])
