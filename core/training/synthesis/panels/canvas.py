"""A plate to paint on, and the rectangles by which its layout is given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ..effects import Rng, blend, pick
from ..sign_faces import Colour, Face
from .fonts import Typeface, choose_typeface

GREEN = (70, 115, 10)
BROWN = (30, 60, 110)
ORANGE = (20, 120, 245)
NAVY = (100, 45, 15)
LIME = (50, 240, 200)
_SUBPIXEL_BITS = 4
_TIGHTEST_SQUEEZE = 0.6


@dataclass(frozen=True)
class Area:
    """A rectangle in pixels."""

    left: float
    top: float
    width: float
    height: float

    def part(self, x0: float, y0: float, x1: float, y1: float) -> Area:
        """The part between the given shares of the width and height."""
        left = self.left + x0 * self.width
        top = self.top + y0 * self.height
        return Area(left, top, (x1 - x0) * self.width, (y1 - y0) * self.height)

    def middle(self, width_share: float, height_share: float) -> Area:
        x0 = (1 - width_share) / 2
        y0 = (1 - height_share) / 2
        return self.part(x0, y0, 1 - x0, 1 - y0)

    def shrunk(self, margin_px: float) -> Area:
        return self.middle(1 - 2 * margin_px / self.width, 1 - 2 * margin_px / self.height)

    def fitting(self, aspect: float = 1.0) -> Area:
        """The largest centred part whose width over height is `aspect`."""
        width = min(self.width, self.height * aspect)
        return self.middle(width / self.width, width / aspect / self.height)

    def rows(self, count: int) -> list[Area]:
        return [self.part(0, row / count, 1, (row + 1) / count) for row in range(count)]

    def columns(self, count: int) -> list[Area]:
        return [self.part(index / count, 0, (index + 1) / count, 1) for index in range(count)]

    def split(self, width_px: float, at_left: bool) -> tuple[Area, Area]:
        """A strip off one end, of at most two fifths of the width, and the rest."""
        share = min(width_px / self.width, 0.4)
        if at_left:
            return self.part(0, 0, share, 1), self.part(share, 0, 1, 1)
        return self.part(1 - share, 0, 1, 1), self.part(0, 0, 1 - share, 1)

    def points(self, shares: ArrayLike, mirrored: bool = False) -> np.ndarray:
        places = np.array(shares, float)
        if mirrored:
            places[:, 0] = 1 - places[:, 0]
        return places * (self.width, self.height) + (self.left, self.top)


def fill(picture: np.ndarray, points_px: np.ndarray, colour: Sequence[float]) -> None:
    fixed = np.round((points_px - 0.5) * (1 << _SUBPIXEL_BITS)).astype(np.int32)
    cv2.fillPoly(picture, [fixed], (*map(float, colour), 255), cv2.LINE_AA, _SUBPIXEL_BITS)


def arc(x: float, y: float, rx: float, ry: float, from_deg: float, to_deg: float) -> np.ndarray:
    """Points on an ellipse. Angles run clockwise from the right, as y points down."""
    count = int(abs(to_deg - from_deg) / 10) + 2
    angles = np.radians(np.linspace(from_deg, to_deg, count))
    return np.column_stack([x + rx * np.cos(angles), y + ry * np.sin(angles)])


def rounded_outline(area: Area, radius_px: float) -> np.ndarray:
    radius_px = min(max(radius_px, 0), area.width / 2, area.height / 2)
    centres = area.shrunk(radius_px).points([(1, 1), (0, 1), (0, 0), (1, 0)])
    corners = [
        arc(x, y, radius_px, radius_px, 90 * quarter, 90 * quarter + 90)
        for quarter, (x, y) in enumerate(centres)
    ]
    return np.vstack(corners)


class Canvas:
    """One face in the making, with its typeface and its own batch of each paint."""

    def __init__(self, rng: Rng, aspect: float, highway: bool = False) -> None:
        self.rng = rng
        self.typeface: Typeface = choose_typeface(rng, highway)
        longest_px = float(np.clip(170 * max(aspect, 1 / aspect) ** 0.5, 192, 320))
        self.area = Area(0, 0, longest_px * min(aspect, 1), longest_px / max(aspect, 1))
        self.picture = np.zeros((round(self.area.height), round(self.area.width), 4), np.uint8)
        self._paints: dict[Colour, Colour] = {}

    def polygon(self, points_px: np.ndarray, colour: Colour) -> None:
        fill(self.picture, points_px, self._paint(colour))

    def rectangle(self, area: Area, colour: Colour, radius_px: float = 0) -> None:
        self.polygon(rounded_outline(area, radius_px), colour)

    def ellipse(self, area: Area, colour: Colour) -> None:
        self.polygon(area.points(arc(0.5, 0.5, 0.5, 0.5, 0, 360)), colour)

    def stroke(self, points_px: np.ndarray, colour: Colour, width_px: float) -> None:
        path = [np.round(points_px).astype(np.int32)]
        paint = (*self._paint(colour), 255)
        cv2.polylines(self.picture, path, False, paint, max(round(width_px), 1), cv2.LINE_AA)

    def plate(self, ground: Colour, rim: Colour, area: Area | None = None) -> Area:
        """A plate whose rim is at its edge, set in from it or missing. Returns the room inside."""
        area = area or self.area
        unit_px = (area.width * area.height) ** 0.5 / 100
        radius_px = unit_px * pick(self.rng, [0, 2, 4, 6, 9])
        edge_px = unit_px * pick(self.rng, [0, self.rng.uniform(1.2, 2.5)])
        rim_px = unit_px * self.rng.uniform(1.2, 3)
        self.rectangle(area, ground, radius_px)
        if self.rng.random() < 0.85:
            self.rectangle(area.shrunk(edge_px), rim, radius_px + unit_px)
            self.rectangle(area.shrunk(edge_px + rim_px), ground, radius_px)
        return area.shrunk(edge_px + rim_px + unit_px * self.rng.uniform(1.5, 4))

    def write(
        self, text: str, area: Area, ink: Colour, align: float = 0.5, widest: float = 1.0
    ) -> None:
        """Capitals as tall as the area where they fit. `align` is 0 for left and 1 for right."""
        cover, ascent_px = self.typeface.render(text)
        if not cover.size:
            return
        scale = area.height / self.typeface.capital_px()
        natural_px = cover.shape[1] * scale * self.typeface.stretch
        width_px = min(natural_px * widest, area.width)
        scale *= min(1, width_px / natural_px / _TIGHTEST_SQUEEZE)
        baseline_px = area.top + (area.height + self.typeface.capital_px() * scale) / 2
        left_px = area.left + (area.width - width_px) * align
        place = Area(left_px, baseline_px - ascent_px * scale, width_px, len(cover) * scale)
        self.stamp(cover, place, ink)

    def write_lines(
        self, lines: Sequence[str], area: Area, ink: Colour, align: float = 0.5
    ) -> None:
        height_share = self.rng.uniform(0.58, 0.76)
        for line, row in zip(lines, area.rows(len(lines)), strict=True):
            self.write(line, row.middle(1, height_share), ink, align)

    def stamp(self, cover: np.ndarray, area: Area, ink: Colour) -> None:
        """Ink through a stencil that is stretched over the area."""
        target, cover = self._fitted(cover, area)
        if target.size:
            paint = np.full(target.shape, (*self._paint(ink), 255), np.uint8)
            target[:] = blend(target, paint, cover / 255)

    def inset(self, face: Face, area: Area) -> None:
        aspect = face.picture.shape[1] / face.picture.shape[0]
        target, small = self._fitted(face.picture, area.fitting(aspect))
        target[:] = np.clip(target * (1 - small[..., 3:] / 255) + small + 0.5, 0, 255)

    def face(self, asset_class: str, sign_type: str) -> Face:
        left, top, width, height = cv2.boundingRect(self.picture[..., 3].copy())
        picture = self.picture[top : top + height, left : left + width]
        return Face(asset_class, np.minimum(picture, picture[..., 3:]), sign_type)

    def _fitted(self, source: np.ndarray, area: Area) -> tuple[np.ndarray, np.ndarray]:
        """The canvas under the area, and the source resized and cut to match it."""
        width_px = max(round(area.width), 1)
        height_px = max(round(area.height), 1)
        left_px = max(round(area.left), 0)
        top_px = max(round(area.top), 0)
        target = self.picture[top_px : top_px + height_px, left_px : left_px + width_px]
        source = cv2.resize(source, (width_px, height_px), interpolation=cv2.INTER_AREA)
        return target, source[: target.shape[0], : target.shape[1]]

    def _paint(self, colour: Colour) -> Colour:
        """Each country has its own green and blue, while black and white vary little."""
        if colour not in self._paints:
            chroma = max(colour) - min(colour)
            shifted = np.array(colour) * self.rng.uniform(0.88, 1.1)
            shifted += self.rng.normal(0, 2 + min(chroma, 150) * 0.06, 3)
            self._paints[colour] = tuple(np.clip(shifted, 0, 255).tolist())
        return self._paints[colour]
