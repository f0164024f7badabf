"""Reads the colour, the wear and the doubling of a line from the pixels across it.

Everything is measured against the road beside it, so exposure, shade and white balance cancel out.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ...common.classes import WHITE, YELLOW

FRESH_CONTRAST = 1.9  # of white paint against asphalt, in picture values
_REACH_PX = 16  # to either side: half a metre across the road
_PAINT_WITHIN_PX = 10
_NEAREST_POINTS = 16  # four metres, where the view is sharpest
_DOUBLE_APART_PX = (4, 15)
_LEAST_SECOND_SHARE = 0.55  # of the brighter line of a pair
_DEEPEST_MIDDLE_SHARE = 0.65  # of the fainter one
_LEAST_YELLOW, _LEAST_YELLOW_SHARE = 0.1, 0.5  # in itself, and against the gain in brightness
_ROAD_PX = 4
_DARK_LEVEL = 4  # keeps the noise of black pixels out of the ratios
_GREY_WITHIN = 2  # levels between the channels


@dataclass(frozen=True)
class CrossSection:
    colour: str
    is_double: bool
    screening: float


def cross_section(picture: np.ndarray, points_px: np.ndarray) -> CrossSection:
    """The points follow the line down the picture's rows."""
    points_px = points_px[-_NEAREST_POINTS:]
    steps = np.arange(len(points_px))
    degree = min(len(points_px) // 8 + 1, 2)
    centres_px = np.polyval(np.polyfit(steps, points_px[:, 0], degree), steps)
    columns = np.rint(centres_px[:, None] - 0.5 + np.arange(-_REACH_PX, _REACH_PX + 1)).astype(int)
    columns = np.clip(columns, 0, picture.shape[1] - 1)
    strips = picture[points_px[:, 1, None].astype(int), columns].astype(np.float32)
    is_grey = np.ptp(picture[::8, ::8], axis=2).max() <= _GREY_WITHIN
    blue, green, red = np.moveaxis(np.log(strips + _DARK_LEVEL), 2, 0)
    # On a pale road, yellow paint may be no brighter at all.
    brightness, yellowness = (green + red) / 2, (green + red) / 2 - blue
    is_shown = strips.any(axis=2)
    bright, yellow = (_over_the_road(values, is_shown) for values in (brightness, yellowness))
    is_yellow = _ridge(yellow) > max(_LEAST_YELLOW_SHARE * _ridge(bright), _LEAST_YELLOW)
    gains = yellow if is_yellow else bright
    left = np.clip(np.maximum(bright, gains).max(axis=1) / np.log(FRESH_CONTRAST), 0, 1).mean()
    colour = "" if is_grey else YELLOW if is_yellow else WHITE
    return CrossSection(colour, _is_double(_profile(gains)), round(float(left), 3))


def _over_the_road(values: np.ndarray, is_shown: np.ndarray) -> np.ndarray:
    """Against the lower side of each row. The other may be a kerb, or outside the picture."""
    sides = [
        np.where(is_shown[:, side].all(axis=1), values[:, side].mean(axis=1), np.inf)
        for side in (slice(_ROAD_PX), slice(-_ROAD_PX, None))
    ]
    margin = _REACH_PX - _PAINT_WITHIN_PX
    return np.maximum(values - np.minimum(*sides)[:, None], -1)[:, margin:-margin]


def _profile(gains: np.ndarray) -> np.ndarray:
    return cv2.blur(np.median(gains, axis=0)[None], (2, 1))[0]


def _ridge(gains: np.ndarray) -> float:
    """How far the line rises above both its sides. The edge of a shadow rises above only one."""
    profile = _profile(gains)
    peak = int(profile.argmax())
    return float(profile[peak] - max(profile[: peak + 1].min(), profile[peak:].min()))


def _is_double(profile: np.ndarray) -> bool:
    first = int(profile.argmax())
    for second in range(len(profile)):
        if _DOUBLE_APART_PX[0] <= abs(second - first) <= _DOUBLE_APART_PX[1]:
            between = profile[min(first, second) : max(first, second)].min()
            # A pavement beside a single line stays bright; a second line ends again.
            outside = profile[second:].min() if second > first else profile[: second + 1].min()
            stands_out = max(between, outside) < _DEEPEST_MIDDLE_SHARE * profile[second]
            if stands_out and profile[second] > _LEAST_SECOND_SHARE * profile[first] > 0:
                return True
    return False
