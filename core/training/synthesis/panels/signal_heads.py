"""Signal heads, built as boxes and visors in three dimensions and seen from any side."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ..effects import Rng, pick
from ..sign_faces import FACE_PX, WHITE, YELLOW, Colour, Face
from . import symbols
from .canvas import Area, Canvas, arc, fill, rounded_outline

# Lengths are in sections, the boxes that hold one lamp each. x is right, y down, z to the front.
_SECTION_PX = 56
_SHEET_PX = 360
_RED = (45, 40, 255)
_AMBER = (25, 175, 255)
_GREEN = (175, 250, 40)
_HAND_ORANGE = (35, 105, 255)
_WALK_WHITE = (255, 245, 225)
_HOUSING_YELLOW = (25, 165, 220)
_HALO_OPACITY = 60  # well under the opacity at which a pixel counts towards a face's box
_HAND = [(0.34, 0.9), (0.12, 0.55), (0.2, 0.48), (0.32, 0.6), (0.32, 0.16), (0.52, 0.06)] + [
    (0.68, 0.12),
    (0.8, 0.26),
    (0.8, 0.7),
    (0.7, 0.9),
]


@dataclass(frozen=True)
class _Lamp:
    x: float
    y: float
    colour: Colour
    lit: bool
    symbol: str = ""


class _View:
    """Paints flat parts, from the back to the front, as a distant camera sees them."""

    def __init__(self, yaw_deg: float, pitch_deg: float) -> None:
        yaw = np.radians(yaw_deg)
        pitch = np.radians(pitch_deg)
        right = np.array([np.cos(yaw), 0, np.sin(yaw)])
        level = np.array([-np.sin(yaw), 0, np.cos(yaw)])
        down = np.array([0, np.cos(pitch), 0]) - level * np.sin(pitch)
        self.to_camera = np.cross(right, down)
        self.picture = np.zeros((_SHEET_PX, _SHEET_PX, 4), np.uint8)
        self._axes = np.column_stack([right, down]) * _SECTION_PX

    def project(self, outline: np.ndarray, z: float | np.ndarray) -> np.ndarray:
        points = np.column_stack([outline, np.broadcast_to(z, len(outline))])
        return points @ self._axes + _SHEET_PX / 2

    def flat(self, outline: np.ndarray, z: float, colour: np.ndarray) -> None:
        fill(self.picture, self.project(outline, z), np.minimum(colour, 255).tolist())

    def wall(self, path: np.ndarray, z: np.ndarray, outer: np.ndarray, inner: np.ndarray) -> None:
        """A sheet that stands on a clockwise path and reaches from the front plane to `z`."""
        feet = self.project(path, 0)
        tops = self.project(path, z)
        steps = np.diff(path, axis=0)
        normals = np.column_stack([steps[:, 1], -steps[:, 0]])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
        facing = normals @ self.to_camera[:2]
        for index in np.argsort(facing):
            daylight = 0.8 - 0.35 * normals[index, 1]
            colour = outer * daylight if facing[index] > 0 else inner
            quad = np.array([feet[index], feet[index + 1], tops[index + 1], tops[index]])
            fill(self.picture, quad, np.minimum(colour, 255).tolist())


def draw_signal_head(rng: Rng, night: bool = False) -> Face:
    """A vehicle or pedestrian signal. A lit lamp's halo may widen the picture beyond the head."""
    lamps = _lamps(rng)
    yaw_deg = pick(
        rng, [rng.uniform(0, 12)] * 4 + [rng.uniform(12, 45)] * 3 + [rng.uniform(45, 85)]
    )
    if night:
        yaw_deg *= 0.5  # a head whose lamp is hidden cannot be seen at night
    view = _View(yaw_deg * pick(rng, [-1, 1]), rng.uniform(0, 22) * rng.random() ** 0.5)
    exposure = rng.uniform(0.06, 0.25) if night else rng.uniform(0.75, 1.1)
    black = (rng.uniform(18, 55),) * 3
    paint = pick(rng, [black] * 6 + [_HOUSING_YELLOW] * 4 + [(135, 135, 130), (45, 65, 30)])
    body = np.array(paint) * rng.uniform(0.92, 1.08, 3) * exposure
    dark = np.array(black) * exposure
    front = dark if rng.random() < 0.25 else body
    _housing(rng, view, lamps, body, front, dark, exposure)

    radius = rng.uniform(0.34, 0.43)
    light = np.zeros((_SHEET_PX, _SHEET_PX, 3), np.uint8)
    for lamp in lamps:
        _lens(rng, view, lamp, radius, dark, night)
    unshaded = view.picture.copy()
    _visors(rng, view, lamps, radius, pick(rng, [front, front, dark]), dark)
    # Only what the visors leave of a lit lamp gives light.
    for lamp in lamps:
        if lamp.lit:
            fill(light, view.project(arc(lamp.x, lamp.y, radius, radius, 0, 360), 0), lamp.colour)
    cv2.subtract(light, light, light, mask=cv2.absdiff(unshaded, view.picture)[..., 1].copy())
    if night or rng.random() < 0.4:
        _add_halo(rng, view.picture, light, night)
    left, top, width, height = cv2.boundingRect(view.picture[..., 3].copy())
    picture = view.picture[top : top + height, left : left + width]
    scale = max(FACE_PX / max(width, height), 1)
    return Face("traffic_light", cv2.resize(picture, None, fx=scale, fy=scale))


def _lamps(rng: Rng) -> list[_Lamp]:
    kinds = ["upright"] * 11 + ["horizontal"] * 2 + ["doghouse", "four", "two", "two", "box", "box"]
    kind = pick(rng, kinds)
    state = pick(rng, [0] * 5 + [1] + [2] * 5 + [-1])
    if kind == "box":
        walk = _Lamp(0, 0, _WALK_WHITE, True, "man")
        hand = _Lamp(0, 0, _HAND_ORANGE, True, "hand")
        countdown = [
            _Lamp(-0.5, 0, _HAND_ORANGE, True, "hand"),
            _Lamp(0.5, 0, _HAND_ORANGE, True, "count"),
        ]
        return pick(rng, [[walk], [hand], countdown])
    if kind == "two":
        return [_Lamp(0, -0.5, _RED, state < 2, "man"), _Lamp(0, 0.5, _GREEN, state == 2, "man")]
    symbol = "arrow" if rng.random() < 0.15 else ""
    places = {
        "upright": [(0.0, -1.0), (0, 0), (0, 1)],
        "horizontal": [(-1.0, 0.0), (0, 0), (1, 0)],
        "doghouse": [(0.0, -1.0), (0.5, 0), (0.5, 1), (-0.5, 0), (-0.5, 1)],
        "four": [(0.0, -1.5), (0, -0.5), (0, 0.5), (0, 1.5)],
    }[kind]
    colours = [_RED, _AMBER, _GREEN, _GREEN if kind == "four" else _AMBER, _GREEN]
    lamps = []
    for index, (x, y) in enumerate(places):
        if index < 3:
            lamps.append(_Lamp(x, y, colours[index], index == state, symbol))
        else:
            lamps.append(_Lamp(x, y, colours[index], rng.random() < 0.25, "arrow"))
    return lamps


def _housing(
    rng: Rng,
    view: _View,
    lamps: list[_Lamp],
    body: np.ndarray,
    front: np.ndarray,
    dark: np.ndarray,
    exposure: float,
) -> None:
    depth = rng.uniform(0.4, 0.7)
    corners = np.array([(lamp.x, lamp.y) for lamp in lamps])
    low = corners.min(axis=0) - 0.5
    size = corners.max(axis=0) + 0.5 - low
    whole = Area(low[0], low[1], size[0], size[1])
    if size.min() == 1 and rng.random() < 0.3:  # a slim European head is all of a piece
        outlines = [rounded_outline(whole.shrunk(-0.04), rng.uniform(0.15, 0.54))[::2]]
    else:
        cut = rng.uniform(0.04, 0.16)
        corner = np.array([(0.5, 0.5 - cut), (0.5 - cut, 0.5)])
        turned = corner[:, ::-1] * (-1, 1)
        section = np.vstack([corner, turned, -corner, -turned])
        outlines = [section + centre for centre in corners]
    for outline in outlines:
        closed = np.vstack([outline, outline[:1]])
        view.wall(closed, np.full(len(closed), -depth), body, body * 0.6)
    if len(lamps) > 2 and rng.random() < 0.4:
        plate = whole.shrunk(-rng.uniform(0.25, 0.5))
        radius = pick(rng, [0.05, 0.2, 0.3, 0.8])
        border = pick(rng, [dark, dark, np.array(YELLOW) * exposure, np.array(WHITE) * exposure])
        view.flat(rounded_outline(plate, radius), 0, border)
        view.flat(rounded_outline(plate.shrunk(rng.uniform(0.07, 0.17)), radius * 0.8), 0, dark)
    for outline in outlines:
        view.flat(outline, 0, front * 0.55)
        centre = outline.mean(axis=0)
        view.flat(centre + (outline - centre) * 0.95, 0, front * rng.uniform(0.8, 1))


def _lens(rng: Rng, view: _View, lamp: _Lamp, radius: float, dark: np.ndarray, night: bool) -> None:
    colour = np.array(lamp.colour) * rng.uniform(0.85, 1.1, 3)
    outline = arc(lamp.x, lamp.y, radius, radius, 0, 360)
    if lamp.symbol in ("hand", "count") or lamp.colour == _WALK_WHITE:
        outline = rounded_outline(Area(lamp.x - 0.42, lamp.y - 0.42, 0.84, 0.84), 0.06)
    unlit = dark * rng.uniform(0.5, 1.3) + colour * rng.uniform(0, 0.02 if night else 0.13)
    view.flat(outline, 0, colour if lamp.lit and not lamp.symbol else unlit)
    if not lamp.lit:
        return
    core = colour + (rng.uniform(150, 255) if night else rng.uniform(0, 130))
    if not lamp.symbol:
        core_radius = radius * rng.uniform(0.55, 0.85)
        view.flat(arc(lamp.x, lamp.y, core_radius, core_radius, 0, 360), 0, core)
        return
    stencil = _symbol(rng, lamp.symbol)
    square = np.array([(-1, -1), (1, -1), (1, 1)])
    source = (square + 1) * len(stencil) / 2
    target = view.project(square * radius * 0.92 + (lamp.x, lamp.y), 0)
    warp = cv2.getAffineTransform(source.astype(np.float32), target.astype(np.float32))
    cover = cv2.warpAffine(stencil, warp, (_SHEET_PX, _SHEET_PX))
    view.picture[cover > 100] = (*np.minimum(colour * 0.7 + core * 0.3, 255), 255)


def _symbol(rng: Rng, symbol: str) -> np.ndarray:
    canvas = Canvas(rng, 1)
    if symbol == "arrow":
        symbols.arrow(canvas, canvas.area.shrunk(12), pick(rng, [-90, -90, 0, 90]), WHITE)
    elif symbol == "man":
        symbols.walker(canvas, canvas.area, WHITE, rng.uniform(0.1, 0.25))
    elif symbol == "hand":
        canvas.polygon(canvas.area.points(_HAND), WHITE)
    else:
        canvas.write(str(rng.integers(1, 30)), canvas.area.middle(0.95, 0.8), WHITE)
    return canvas.picture[..., 3].copy()


def _visors(
    rng: Rng, view: _View, lamps: list[_Lamp], radius: float, paint: np.ndarray, dark: np.ndarray
) -> None:
    is_tunnel = rng.random() < 0.55
    length = rng.uniform(0.55, 0.95) if is_tunnel else rng.uniform(0.25, 0.7)
    reach_deg = rng.uniform(130, 170) if is_tunnel else rng.uniform(85, 115)
    angles = np.radians(np.linspace(-reach_deg, reach_deg, 13))
    ring = np.column_stack([np.sin(angles), -np.cos(angles)]) * (radius + 0.04)
    # A cap is cut away towards its lower ends, and a tunnel hardly at all.
    lengths = length * (1 - (0.15 if is_tunnel else 0.85) * (angles / angles[-1]) ** 2)
    for lamp in sorted(lamps, key=lambda lamp: view.to_camera[:2] @ (lamp.x, lamp.y)):
        if lamp.symbol in ("hand", "count") or lamp.colour == _WALK_WHITE:
            hood = np.array([(-0.46, 0.46), (-0.46, -0.46), (0.46, -0.46), (0.46, 0.46)])
            view.wall(hood + (lamp.x, lamp.y), np.array([0.1, 0.25, 0.25, 0.1]), paint, dark)
            continue
        inner = dark * 0.6 + np.array(lamp.colour) * (0.2 if lamp.lit else 0)
        path = ring + (lamp.x, lamp.y)
        view.wall(path, lengths, paint, inner)
        lip = view.project(path, lengths).round().astype(np.int32)
        cv2.polylines(view.picture, [lip], False, (*(paint * 1.1 + 6), 255), 1, cv2.LINE_AA)


def _add_halo(rng: Rng, picture: np.ndarray, light: np.ndarray, night: bool) -> None:
    """Colour with little opacity behind it is added to the scene, as glare is."""
    reduction = 6  # a wide blur is quick on a small picture
    small = cv2.resize(
        light, None, fx=1 / reduction, fy=1 / reduction, interpolation=cv2.INTER_AREA
    )
    spread_px = _SECTION_PX * (rng.uniform(0.2, 0.42) if night else rng.uniform(0.1, 0.2))
    small = cv2.GaussianBlur(small, (0, 0), spread_px / reduction)
    small = cv2.convertScaleAbs(small, alpha=rng.uniform(1.2, 2.4) if night else 0.5)
    opacity = (small.max(axis=-1) * (_HALO_OPACITY / 255)).astype(np.uint8)
    halo = cv2.resize(np.dstack([small, opacity]), picture.shape[1::-1])
    cv2.add(picture, halo, picture)
