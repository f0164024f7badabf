"""Finds the kerb on each side of one picture, from above, and reads its colour.

Seen from above, a kerb's upright face is spread over the ground behind it, so a kerb is a band
wider than any road line. Lines are passed over, and only the band's own edge is read.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.signal import find_peaks

from ...survey.camera.mount import Camera

GREY, UNKNOWN = "grey", "unknown"
_ACROSS_M = np.arange(0, 8.5, 0.025)
_LENGTH_M, _FURTHER_M, _ROWS = 4.5, 3.0, 24
_SLANTS = np.tan(np.radians(np.arange(-6, 6.1, 1.0)))
_OWN_LANE_M = 0.9
_LEAST_COLOUR = 10  # between a pixel's channels, of 255
_LEAST_STEP = 3.0  # in CIELAB units a column
_LEAST_SHARE, _LEAST_MARGIN = 0.5, 0.25


@dataclass(frozen=True)
class Kerb:
    right_m: float  # from the camera, in vehicle axes
    ahead_m: float
    colour: str
    share: float
    outline: np.ndarray  # in the picture


def find_kerbs(picture: np.ndarray, camera: Camera, curvature: float = 0.0) -> list[Kerb]:
    """`curvature` is the road's, in radians a metre, clockwise."""
    way = -1 if camera.looks_back else 1
    distances_m = np.arange(1, 14, 0.25)
    centre_line = camera.road_to_pixels(np.c_[0 * distances_m, way * distances_m])
    shown = camera.lens.shows(centre_line, 0.08 * camera.lens.height)  # clear of a bonnet
    # A camera in night mode shows every kerb as grey or white.
    colourless = np.quantile(np.ptp(picture[::16, ::16], axis=2), 0.95) < _LEAST_COLOUR
    if colourless or not shown.any():
        return []
    near_m = max(distances_m[shown][0], min(5.5, distances_m[shown][-1] - _LENGTH_M))
    ys = way * np.linspace(near_m, near_m + _LENGTH_M, _ROWS)[:, None]
    lane = _from_above(picture, camera, np.linspace(-1, 1, 40), ys, curvature)[0]
    road, kerbs = np.median(lane, axis=(0, 1)), []
    for side in (-1, 1):
        # A kerb beyond the oncoming lane comes into the picture only further ahead.
        for rows_m in (ys, ys + way * _FURTHER_M):
            strip, pixels = _straightened(
                *_from_above(picture, camera, side * _ACROSS_M, rows_m, curvature)
            )
            seen = camera.lens.shows(pixels, 1)
            if band := _kerb_band(strip, seen.mean(axis=0) > 0.7, road):
                start, end, beyond = band
                edge = slice(start + 1, min(end, start + 14) - 1)
                colour, share = read_colour(strip[:, edge][seen[:, edge]], road, beyond)
                right_m, ahead_m = side * _ACROSS_M[start], float(rows_m.mean())
                outline = pixels[[0, 0, -1, -1], [start, edge.stop, edge.stop, start]]
                if beyond is not None or colour == GREY:  # else a verge, a wall or a vehicle
                    kerbs.append(
                        Kerb(right_m + curvature * ahead_m**2 / 2, ahead_m, colour, share, outline)
                    )
                break
    return kerbs


def _from_above(
    picture: np.ndarray, camera: Camera, xs: np.ndarray, ys: np.ndarray, curvature: float
) -> tuple[np.ndarray, np.ndarray]:
    """A grid that follows the road's bend, and where each of its points is in the picture."""
    road_m = np.stack(np.broadcast_arrays(xs + curvature * ys**2 / 2, ys), -1)
    pixels = np.nan_to_num(camera.road_to_pixels(road_m), nan=-9).astype(np.float32)
    return cv2.remap(picture, pixels - 0.5, None, cv2.INTER_LINEAR), pixels


def read_colour(
    pixels: np.ndarray, road: np.ndarray, beyond: np.ndarray | None
) -> tuple[str, float]:
    """The commonest colour and its share, if it has enough of one and a margin over the next.

    `beyond` is what lies behind a kerb whose own band ends; without it, nothing counts as paint.
    """
    if not len(pixels):
        return UNKNOWN, 0.0
    balanced = pixels * (road.mean() / np.maximum(road, 1)) ** 0.7  # asphalt is close to neutral
    hue, saturation, value = cv2.cvtColor(balanced[None].astype("f4"), cv2.COLOR_BGR2HSV)[0].T
    plain, lit = saturation < 0.25, value > 0.7 * road.max()
    white = plain & (
        value > max(2.0 * road.max(), 1.3 * (beyond.max() if beyond is not None else 255))
    )
    votes = {
        "red": ((hue < 18) | (hue > 335)) & (saturation > 0.4) & lit,
        "yellow": (abs(hue - 48) < 16) & (saturation > 0.45) & (value > 1.3 * road.max()),
        "green": (abs(hue - 145) < 30) & (saturation > 0.35) & lit,
        "white": white,
        GREY: plain & ~white,
    }
    (share, colour), (second, _) = sorted(((float(v.mean()), n) for n, v in votes.items()))[:-3:-1]
    clear = share >= _LEAST_SHARE and share - second >= _LEAST_MARGIN
    return colour if clear and (colour == GREY or beyond is not None) else UNKNOWN, share


def _straightened(strip: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sheared until the edges along the road stand upright."""
    rows = (np.arange(_ROWS) - (_ROWS - 1) / 2) * _LENGTH_M / _ROWS / _ACROSS_M[1]
    shifts = np.round(_SLANTS[:, None, None] * rows[:, None]).astype(int)
    columns = np.clip(np.arange(len(_ACROSS_M)) + shifts, 0, len(_ACROSS_M) - 1)
    down = np.arange(_ROWS)[:, None]
    profiles = strip.sum(axis=2)[down, columns].mean(axis=1)
    best = columns[np.square(np.diff(profiles)).sum(axis=1).argmax()]
    return strip[down, best], pixels[down, best]


def _kerb_band(
    strip: np.ndarray, seen: np.ndarray, road: np.ndarray
) -> tuple[int, int, np.ndarray | None] | None:
    """Going outwards, the first band that is neither road nor a line on it."""
    profile = np.median(strip, axis=0)[: seen.argmin() if not seen.all() else None]
    if len(profile) < 60:
        return None
    # Scaled to one road brightness, so that the same step counts at dusk as at noon.
    scaled = np.clip(np.r_[profile, [road]] * 0.35 / max(road.mean(), 15), 0, 1)
    *lab, road_lab = cv2.cvtColor(scaled[None].astype("f4"), cv2.COLOR_BGR2Lab)[0]
    steps = np.linalg.norm(np.gradient(lab, axis=0), axis=1)
    edges = [*(find_peaks(steps, _LEAST_STEP / 2, prominence=1, distance=3)[0] + 1), len(profile)]
    for index, (start, end) in enumerate(zip(edges, edges[1:], strict=False)):
        from_m, width_m = _ACROSS_M[start], (end - start) * _ACROSS_M[1]
        unlike_road = np.linalg.norm(np.median(lab[start:end], axis=0) - road_lab) > 9
        if end == len(profile) and width_m < 1:  # the picture ends before the band does
            return None
        if from_m < _OWN_LANE_M or not unlike_road or width_m < max(0.31, 0.12 + 0.065 * from_m):
            continue
        # A vehicle or a shadow does not keep one look all along the strip.
        own = strip[:, start + 1 : min(end, start + 14) - 1].sum(axis=2).mean(axis=1)
        if np.std(own) > 0.25 * np.mean(own):
            return None
        ends = index + 2 < len(edges) and width_m < 0.4 + 0.18 * from_m and end + 10 < len(profile)
        return start, end, np.median(profile[end + 2 : end + 14], axis=0) if ends else None
    return None
