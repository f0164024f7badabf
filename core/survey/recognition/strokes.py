"""The unbroken pieces of line that one view from above shows: a dash, or part of a long line."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from ...common.classes import DASHED, DOUBLE, EDGE_LINE, LANE_LINE, SOLID, STOP_LINE
from .line_paint import cross_section
from .surfaces import CELL_PX, Surfaces
from .top_down import PIXEL_M, TopDownView
from .yolo import LinePaint, Sighting

STATIONS = 6  # points along a stroke. Its outline runs up one side and back down the other.
FURTHEST_M = 18.0  # beyond this, a nod of the car moves paint by more than a dash's length
_LIKELY = 0.5
_SHORTEST_M, _SHORTEST_STOP_LINE_M = 0.7, 1.8
_LONGEST_DASH_M = 7.5  # motorways have 6 m
_PAST_THE_END_M = 0.8
_BESIDE_M = 2.0  # past a strip of asphalt outside an edge line, but within a further lane
_HALF_WIDTH_M = 0.15


def strokes_in(picture: np.ndarray, surfaces: Surfaces, view: TopDownView) -> Iterator[Sighting]:
    """`picture` is the view. The outlines are in its pixels."""
    for points_px, score in _ridges(surfaces.line_along):
        is_near = view.shows(points_px) & (view.to_road(points_px)[:, 1] < FURTHEST_M)
        if _length_m(near_px := points_px[is_near]) >= _SHORTEST_M:
            section = cross_section(picture, near_px)
            pattern = DOUBLE if section.is_double else _pattern(points_px, surfaces, view)
            paint = LinePaint(pattern, section.colour, section.screening)
            name = EDGE_LINE if _is_at_the_edge(near_px, surfaces, view) else LANE_LINE
            yield _sighting(name, score, near_px, paint, across_px=(_HALF_WIDTH_M / PIXEL_M[0], 0))
    turned = picture.transpose(1, 0, 2)
    for turned_px, score in _ridges(surfaces.line_across.T):
        points_px = turned_px[:, ::-1]
        is_near = view.shows(points_px) & (view.to_road(points_px)[:, 1] < FURTHEST_M)
        if _length_m(points_px[is_near]) >= _SHORTEST_STOP_LINE_M:
            section = cross_section(turned, turned_px[is_near])
            paint = LinePaint(SOLID, section.colour, section.screening)
            across_px = (0, 1.5 * _HALF_WIDTH_M / PIXEL_M[1])
            yield _sighting(STOP_LINE, score, points_px[is_near], paint, across_px)


def centre_line(outlines: np.ndarray) -> np.ndarray:
    """Of strokes' outlines (..., 2 * STATIONS, 2)."""
    return (outlines[..., :STATIONS, :] + outlines[..., : STATIONS - 1 : -1, :]) / 2


def _ridges(chances: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """Each ridge that runs down the rows: a point for every row, and its mean chance."""
    padded = np.pad(chances, ((0, 0), (1, 1)))
    left, right = padded[:, :-2], padded[:, 2:]
    is_peak = (chances > _LIKELY) & (chances >= left) & (chances > right)
    # Widened, so that the peaks of a slanting line touch from row to row.
    numbers = cv2.connectedComponents(cv2.dilate(is_peak.astype(np.uint8), np.ones((1, 3))))[1]
    shifts = (right - left) / np.maximum(left + chances + right, 1e-6)
    rows, columns = np.nonzero(is_peak)
    for number in np.unique(numbers[is_peak]):
        own = numbers[rows, columns] == number
        own_rows, of_row, counts = np.unique(rows[own], return_inverse=True, return_counts=True)
        centres = np.bincount(of_row, (columns + shifts[is_peak])[own]) / counts
        points_px = (np.c_[centres, own_rows] + 0.5) * CELL_PX
        yield points_px, float(chances[is_peak][own].mean())


def _length_m(points_px: np.ndarray) -> float:
    return float(np.hypot(*np.ptp(points_px, axis=0) * PIXEL_M)) if len(points_px) else 0.0


def _pattern(points_px: np.ndarray, surfaces: Surfaces, view: TopDownView) -> str:
    """A short stroke is a dash only if bare road shows at both its ends."""
    length_m = _length_m(points_px)
    if length_m > _LONGEST_DASH_M:
        return SOLID
    step_px = (points_px[-1] - points_px[0]) * _PAST_THE_END_M / length_m
    beyond_px = np.array([points_px[0] - step_px, points_px[-1] + step_px])
    is_bare = view.shows(beyond_px) & (surfaces.road_at(beyond_px) > _LIKELY)
    return DASHED if is_bare.all() else ""


def _is_at_the_edge(points_px: np.ndarray, surfaces: Surfaces, view: TopDownView) -> bool:
    outwards = np.sign(view.to_road(points_px[-1])[0])
    beside_px = points_px + (outwards * _BESIDE_M / PIXEL_M[0], 0)
    chances = surfaces.road_at(beside_px[view.shows(beside_px)])
    return bool(len(chances)) and chances.mean() < _LIKELY


def _sighting(
    name: str, score: float, points_px: np.ndarray, paint: LinePaint, across_px: tuple[float, float]
) -> Sighting:
    steps = np.linspace(0, 1, len(points_px))
    degree = min(len(points_px) // 8 + 1, 3)  # a dash is straight
    curve = np.polynomial.polynomial.polyfit(steps, points_px, degree)
    centre_px = np.polynomial.polynomial.polyval(np.linspace(0, 1, STATIONS), curve).T
    outline = np.r_[centre_px - across_px, (centre_px + across_px)[::-1]]
    box = np.r_[outline.min(axis=0), outline.max(axis=0)]
    return Sighting(name, score, box, outline, paint=paint)
