"""Reads a painted word or number, from close-ups that show it squashed by perspective."""

from __future__ import annotations

import re
from collections.abc import Sequence

import cv2
import numpy as np

from ...common.classes import NUMBER, WORD
from .legends import Reading, vote_of_views
from .ocr import read_lines
from .views import View

_HEIGHT_PX = 64
_WIDTHS_PX = (96, 224)  # for two figures, and for a word
_MARGIN_SHARE = 0.25
_FEWEST_ROWS = 8
_LOOKALIKES = str.maketrans("OoDIlSB", "0001158")
_SPEEDS = range(5, 135, 5)


def read_paint(views: Sequence[View], marking_type: str) -> dict[str, str]:
    """Its `legend`, and the `type` that follows from that. Nothing where the views disagree."""

    def read(view: View) -> Reading:
        flat = _from_above(view, _WIDTHS_PX[marking_type == WORD])
        readings = [_reading(flat), _reading(cv2.flip(flat, -1))]  # it may be for oncoming traffic
        return max(readings, key=lambda reading: reading[1])

    legend = vote_of_views([v for v in views if v.size_px[1] >= _FEWEST_ROWS], read, True, False)
    return {"legend": legend, "type": NUMBER if legend.isdigit() else WORD} if legend else {}


def _reading(flat: np.ndarray) -> Reading:
    lines = read_lines(flat, flat.shape[1])
    text = " ".join(line.text for line in lines)
    figures = text.replace(" ", "").translate(_LOOKALIKES)
    if re.fullmatch(r"[1-9][0-9]+", figures) and re.search("[0-9]", text):
        text = figures if int(figures) in _SPEEDS else ""
    elif not re.fullmatch(r"[A-ZÀ-Þ]{2,}( [A-ZÀ-Þ]+)*|[A-Z] ?[0-9]+", text := text.upper()):
        text = ""
    return (text, min(line.score for line in lines)) if text else ("", 0.0)


def _from_above(view: View, width_px: int) -> np.ndarray:
    """Dark on light, with the four corners of its outline at those of a rectangle."""
    hull = cv2.convexHull(view.outline.astype(np.float32))
    # In a square, so that the corners do not depend on how flat perspective has made it.
    square = (hull[:, 0] - view.box[:2]) / view.size_px
    ways = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (1, 2)
    corners = hull[(square @ ways.T).argmax(axis=0), 0]
    size_px = np.array([width_px, _HEIGHT_PX])
    margin_px = _MARGIN_SHARE * size_px
    target = (np.sign(ways) + 1) / 2 * size_px + margin_px
    warp = cv2.getPerspectiveTransform(corners, target.astype(np.float32))
    whole_px = (size_px + 2 * margin_px).astype(int).tolist()
    flat = cv2.warpPerspective(
        view.picture, warp, whole_px, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    grey = cv2.normalize(cv2.cvtColor(flat, cv2.COLOR_BGR2GRAY), None, 0, 255, cv2.NORM_MINMAX)
    return cv2.cvtColor(255 - grey, cv2.COLOR_GRAY2BGR)
