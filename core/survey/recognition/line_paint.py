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
_LEAST_SECOND_SHARE = 0.35  # of the brighter line of a pair
_DEEPEST_MIDDLE_SHARE = 0.65  # of the fainter one
_MOST_BLUE_SHARE = 0.5  # of the gain in red and green: white paint gains as much in blue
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
    gains = np.log((strips + 4) / (_road_beside(strips) + 4))
    margin = _REACH_PX - _PAINT_WITHIN_PX
    gains = gains[:, margin:-margin]
    brightness = gains[..., 1:].mean(axis=2)  # green and red, which both paints have
    profile = cv2.blur(np.median(brightness, axis=0)[None], (2, 1))[0]
    on_paint = profile >= profile.max() - abs(profile.max()) * 0.3
    blue, green, red = np.median(gains[:, on_paint], axis=(0, 1))
    colour = YELLOW if blue < _MOST_BLUE_SHARE * (green + red) / 2 else WHITE
    left = np.clip(brightness.max(axis=1) / np.log(FRESH_CONTRAST), 0, 1).mean()
    return CrossSection("" if is_grey else colour, _is_double(profile), round(float(left), 3))


def _road_beside(strips: np.ndarray) -> np.ndarray:
    """For each row, the darker side. The other may be a kerb, or outside the picture."""
    sides = np.stack([strips[:, :4].mean(axis=1), strips[:, -4:].mean(axis=1)])
    levels = sides.sum(axis=2)
    darker = np.where(levels > 0, levels, np.inf).argmin(axis=0)
    return sides[darker, np.arange(len(strips))][:, None]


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
