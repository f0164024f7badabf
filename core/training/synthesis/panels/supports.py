"""Posts, arms, wires and gantries, drawn into a scene before the faces that they hold."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ..effects import Rng, pick

KINDS = ("post", "two_posts", "mast_arm", "span_wire", "gantry", "bracket", "nothing")
_SHARES_IF_NARROW = (0.56, 0.04, 0.15, 0.08, 0.03, 0.07, 0.07)
_SHARES_IF_WIDE = (0.24, 0.28, 0.17, 0.04, 0.15, 0.06, 0.06)
_WIDE_ASPECT = 1.25
_SUBPIXEL_BITS = 3


class _Steel:
    """Tubes of one finish, placed about the box of what they hold."""

    def __init__(self, rng: Rng, scene: np.ndarray, box: np.ndarray, look: np.ndarray) -> None:
        self.rng = rng
        self.left, self.top, self.right, self.bottom = box
        self.width_px = self.right - self.left
        self.height_px = self.bottom - self.top
        self.x_px = (self.left + self.right) / 2
        self.y_px = (self.top + self.bottom) / 2
        # A stack is no thicker in the post than its top sign alone.
        self.size_px = min((self.width_px * self.height_px) ** 0.5, self.width_px * 1.5)
        self._scene = scene
        self._clearance_px = self.size_px * rng.uniform(2, 6)
        self._lean = rng.normal(0, 0.02)
        galvanised = (rng.uniform(90, 210),) * 3
        paint = pick(rng, [galvanised] * 6 + [(35, 35, 35), (40, 60, 35), (55, 80, 105)])
        self._colour = (look @ (*paint, 255))[:3]

    def tube(self, points_px: ArrayLike, width_px: float) -> None:
        points = np.array(points_px, float)
        self._line(points, width_px, self._colour * 0.75)
        if width_px >= 3:  # the lit side of a round tube
            self._line(points - width_px * 0.15, width_px * 0.4, self._colour * 1.15)

    def pole(self, x_px: float, top_px: float, width_px: float) -> None:
        length_px = self.bottom - top_px + self._clearance_px
        self.tube([(x_px, top_px), (x_px + self._lean * length_px, top_px + length_px)], width_px)

    def _line(self, points_px: np.ndarray, width_px: float, colour: np.ndarray) -> None:
        fixed = np.round(points_px * (1 << _SUBPIXEL_BITS)).astype(np.int32)
        paint = np.clip(colour, 0, 255).tolist()
        thickness = max(round(width_px), 1)
        cv2.polylines(self._scene, [fixed], False, paint, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def draw_support(
    rng: Rng, scene: np.ndarray, box: ArrayLike, look: np.ndarray, kind: str | None = None
) -> str:
    """Draw, in place, what holds the signs in `box` (x0, y0, x1, y1), and return its kind.

    `look` is the scene's colour matrix. Without a `kind`, one that suits the box is chosen.
    """
    steel = _Steel(rng, scene, np.array(box, float), look)
    if kind is None:
        is_wide = steel.width_px > _WIDE_ASPECT * steel.height_px
        kind = str(rng.choice(KINDS, p=_SHARES_IF_WIDE if is_wide else _SHARES_IF_NARROW))
    if kind not in KINDS:
        raise ValueError(f"Unknown support {kind!r}; choose from {', '.join(KINDS)}.")
    builders = {
        "post": _post,
        "two_posts": _two_posts,
        "mast_arm": _mast_arm,
        "span_wire": _span_wire,
        "gantry": _gantry,
        "bracket": _bracket,
    }
    if kind != "nothing":
        builders[kind](steel)
    return kind


def _post(steel: _Steel) -> None:
    rng = steel.rng
    if rng.random() < 0.3:  # a lamp post or a utility pole, which goes on upwards
        top_px = steel.top - steel.size_px * rng.uniform(1, 5)
        steel.pole(steel.x_px, top_px, steel.size_px * rng.uniform(0.12, 0.28))
    else:
        steel.pole(steel.x_px, steel.top + 1, steel.size_px * rng.uniform(0.05, 0.12))


def _two_posts(steel: _Steel) -> None:
    offset_px = steel.width_px * steel.rng.uniform(0.25, 0.5)
    width_px = steel.size_px * steel.rng.uniform(0.035, 0.08)
    for side in (-1, 1):
        steel.pole(steel.x_px + side * offset_px, steel.top + width_px, width_px)


def _mast_arm(steel: _Steel) -> None:
    rng = steel.rng
    side = pick(rng, [-1, 1])
    width_px = steel.size_px * rng.uniform(0.08, 0.18)
    pole_x_px = steel.x_px + side * (steel.width_px / 2 + steel.size_px * rng.uniform(0.8, 5))
    tip_x_px = steel.x_px - side * steel.width_px * rng.uniform(0.3, 1.2)
    y_px = pick(rng, [steel.y_px, steel.y_px, steel.top - width_px])
    drop_px = steel.size_px * pick(rng, [0.05, rng.uniform(0.3, 1.2)])
    shares = np.linspace(0, 1, 12)
    xs_px = tip_x_px + (pole_x_px - tip_x_px) * shares
    steel.tube(np.column_stack([xs_px, y_px + drop_px * shares**4]), width_px)
    steel.tube([(steel.x_px, y_px), (steel.x_px, steel.y_px)], width_px * 0.6)
    pole_top_px = y_px + drop_px - steel.size_px * rng.uniform(0.3, 2)
    steel.pole(pole_x_px, pole_top_px, width_px * 1.5)
    if pole_top_px < y_px and rng.random() < 0.4:  # a stay
        steel.tube([(pole_x_px, pole_top_px), (steel.x_px, y_px)], width_px * 0.2)


def _span_wire(steel: _Steel) -> None:
    rng = steel.rng
    offsets_px = np.linspace(-1, 1, 15) * (steel.width_px + steel.size_px * rng.uniform(4, 10))
    rise_px = offsets_px**2 / offsets_px[-1] * rng.uniform(0.03, 0.15)
    rise_px += offsets_px * rng.normal(0, 0.08)
    hook_px = steel.top - steel.size_px * rng.uniform(0.05, 0.35)
    for y_px in pick(rng, [[hook_px], [hook_px, steel.bottom]]):
        steel.tube(np.column_stack([steel.x_px + offsets_px, y_px - rise_px]), steel.size_px / 50)
    steel.tube([(steel.x_px, hook_px), (steel.x_px, steel.y_px)], steel.size_px * 0.06)


def _gantry(steel: _Steel) -> None:
    rng = steel.rng
    depth_px = max(min(steel.height_px, steel.size_px) * rng.uniform(0.3, 0.6), 2)
    left_px = steel.left - steel.size_px * rng.uniform(0.3, 3)
    right_px = steel.right + steel.size_px * rng.uniform(0.3, 3)
    top_px = steel.y_px - depth_px / 2
    for y_px in (top_px, top_px + depth_px):
        steel.tube([(left_px, y_px), (right_px, y_px)], depth_px * 0.12)
    xs_px = np.linspace(left_px, right_px, int((right_px - left_px) / depth_px) + 2)
    ys_px = top_px + depth_px * (np.arange(len(xs_px)) % 2)
    steel.tube(np.column_stack([xs_px, ys_px]), depth_px * 0.06)
    for x_px in pick(rng, [[left_px, right_px], [left_px], [right_px]]):
        steel.pole(x_px, top_px, depth_px * 0.3)


def _bracket(steel: _Steel) -> None:
    rng = steel.rng
    reach_px = steel.width_px / 2 + steel.size_px * rng.uniform(0.1, 0.5)
    wall_x_px = steel.x_px + pick(rng, [-1, 1]) * reach_px
    width_px = steel.size_px * rng.uniform(0.04, 0.08)
    for share in (0.2, 0.8):
        y_px = steel.top + steel.height_px * share
        steel.tube([(steel.x_px, y_px), (wall_x_px, y_px)], width_px)
    if rng.random() < 0.5:
        steel.pole(wall_x_px, steel.top - steel.size_px * rng.uniform(0, 2), width_px * 2.5)
    else:
        steel.tube([(wall_x_px, steel.top), (wall_x_px, steel.bottom)], width_px)
