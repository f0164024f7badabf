"""Condition screening from daylight pictures: a ranking for inspection, never a measurement.

Everything here is a ratio between pixels of one picture, so exposure and shade cancel out.
NaN means that a picture cannot tell.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np

from ..recognition.line_paint import FRESH_CONTRAST
from .views import View

_SMALLEST_PX, _FACE_PX = 20, 48
_FRESH_SATURATION = 0.85
_WORST_LEAN_DEG = 20.0
_TILTS_DEG = np.arange(-24, 24.1, 1.0)
_HUES_DEG = (355, 215, 48)  # red, blue and yellow
_UNCOLOURED = ("traffic_light", "other")


def screen_sign(views: Sequence[View], asset_class: str) -> dict[str, float]:
    views = [view for view in views if min(view.size_px) >= _SMALLEST_PX * 0.6]
    faces = [face_condition(view) for view in views if max(view.size_px) >= _SMALLEST_PX]
    colours, clears = np.array(faces * (asset_class not in _UNCOLOURED)).reshape(-1, 2).T
    leans = np.array([post_tilt_deg(view) - view.upright_deg for view in views])
    # Glare and blur only ever take colour away, so the best view is the truest.
    colour, clear, lean = _of(np.max, colours), _of(np.median, clears), abs(_of(np.median, leans))
    overall = _of(np.min, np.array([colour, clear, max(1 - lean / _WORST_LEAN_DEG, 0.0)]))
    values = {"scr_colour": colour, "scr_clear": clear, "scr_lean": lean, "screening": overall}
    return {name: round(value, 1 if name == "scr_lean" else 3) for name, value in values.items()}


def screen_marking(views: Sequence[View]) -> dict[str, float]:
    return {"screening": round(_of(np.median, np.array(list(map(paint_left, views)))), 3)}


def face_condition(view: View) -> tuple[float, float]:
    """How much colour the face has left, and the share of it that is clear."""
    face = view.part(0, 0, 1, 1)
    if not face.size or np.ptp(view.picture, axis=2).max() <= 3:  # greyscale footage
        return np.nan, np.nan
    face = cv2.resize(face, (_FACE_PX, _FACE_PX), interpolation=cv2.INTER_AREA).astype(np.float32)
    y, x = np.mgrid[-1 : 1 : _FACE_PX * 1j, -1 : 1 : _FACE_PX * 1j]
    inside, brightest = np.hypot(x, y) < 0.97, face.max(axis=2)
    if np.quantile(brightest[inside], 0.9) < 25:
        return np.nan, np.nan
    # The floor keeps the noise in black symbols from passing for colour.
    floor = 0.3 * np.quantile(brightest[np.hypot(x, y) < 0.6], 0.9)
    saturation = np.ptp(face, axis=2) / np.maximum(brightest, floor + 1e-3)
    hue = cv2.cvtColor(face, cv2.COLOR_BGR2HSV)[..., 0]
    tints = [saturation * (abs((hue - own + 180) % 360 - 180) < 32) for own in _HUES_DEG]
    # A sign's own colour goes all round its centre; a blue sky fills only the corners.
    sectors = ((np.arctan2(y, x) + np.pi) / np.pi * 12).astype(int) % 24
    rings = [
        [np.sort(tint[inside & (sectors == s)])[-4:].mean() for s in range(24)] for tint in tints
    ]
    red, *others = np.quantile(rings, 0.6, axis=1)
    ring = np.array(rings[0] if red > 0.6 * max(others) else rings[1 + int(np.argmax(others))])
    strength = float(np.quantile(ring, 0.7))
    if strength < 0.3 and view.size_px[0] < 0.88 * view.size_px[1]:
        return np.nan, np.nan  # most likely a black and white plate
    leaves = (abs(hue - 105) < 45) & (saturation > 0.25)
    clear = min((ring > 0.35 * strength).mean(), 1 - leaves[np.hypot(x, y) < 0.5].mean())
    return min(strength / _FRESH_SATURATION, 1.0), float(clear) if strength > 0.2 else np.nan


def post_tilt_deg(view: View) -> float:
    """The tilt of the one straight, narrow thing that runs down from the sign."""
    zone = view.part(-0.2, 1.05, 1.2, 2.5)
    if len(zone) < max(view.size_px[1], 24) or zone.shape[1] < 1.3 * view.size_px[0]:
        return np.nan
    grey = np.log(cv2.cvtColor(zone, cv2.COLOR_BGR2GRAY).astype(np.float32) + 8)
    edges, (rows, columns) = np.abs(cv2.Sobel(grey, cv2.CV_32F, 1, 0)), grey.shape
    below_centre = np.arange(rows)[:, None] + 0.55 * view.size_px[1]
    offsets = (columns - 1) / 2 + np.linspace(-0.12, 0.12, 13) * view.size_px[0]
    xs = offsets + below_centre * np.tan(np.radians(_TILTS_DEG))[:, None, None]
    ys = np.broadcast_to(np.arange(rows)[:, None], xs.shape)
    flat = [values.reshape(-1, len(offsets)).astype(np.float32) for values in (xs, ys)]
    along = cv2.remap(edges, *flat, cv2.INTER_LINEAR).reshape(xs.shape)
    # A post shows in nearly every row; twigs and fences show in some.
    strengths = np.quantile(along, 0.3, axis=1).max(axis=1)
    if strengths.max() < max(3 * np.median(strengths), 0.2):
        return np.nan
    return float(np.average(_TILTS_DEG, weights=np.maximum(strengths - 0.8 * strengths.max(), 0)))


def paint_left(view: View) -> float:
    """How solid the paint is, and how far it stands out from the road."""
    grey = cv2.cvtColor(view.picture, cv2.COLOR_BGR2GRAY).astype(np.float32) + 4
    inside = np.zeros(grey.shape, np.uint8)
    cv2.fillPoly(inside, [view.outline.round().astype(np.int32)], 1)
    around = cv2.dilate(inside, np.ones((15, 15), np.uint8)) - inside
    if inside.sum() < 150 or not around.any():
        return np.nan
    # Against the road close by, so that a shadow across both changes nothing.
    road = cv2.GaussianBlur(grey * around, (0, 0), 20) / (
        cv2.GaussianBlur(around.astype("f4"), (0, 0), 20) + 1e-6
    )
    contrast = np.log(grey / np.where(road > 1, road, np.median(grey[around > 0])))
    best = float(np.quantile(contrast[inside > 0], 0.9))
    painted = ((contrast > 0.4 * best) & (inside > 0)).astype(np.uint8)
    meant = cv2.morphologyEx(painted, cv2.MORPH_CLOSE, np.ones((3, 5), np.uint8)) > 0
    if best <= 0 or not meant.any():
        return 0.0
    solid = np.clip(contrast[meant] / (0.8 * best), 0, 1).mean()
    return float(solid * min(best / np.log(FRESH_CONTRAST), 1))


def _of(summary: Callable[[np.ndarray], Any], values: np.ndarray) -> float:
    known = values[np.isfinite(values)]
    return float(summary(known)) if len(known) else np.nan
