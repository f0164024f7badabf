"""Training tiles for the sign detector: real signs at many scales, and pasted faces."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Generic, TypeVar

import cv2
import numpy as np

from ...base.video.photos import resize
from ...common.classes import NO_ASSET
from ...survey.recognition.boxes import areas, as_boxes, longer_sides, overlap_shares
from . import effects
from .effects import Rng, log_uniform, pick
from .face_picker import FacePicker
from .labels import IGNORE, Label, Photo
from .pasting import paste_assembly
from .sign_faces import Face

TILE_PX = 256
_SMALLEST_PX = 10
_SIZE_RANGES_PX = [(12, 32), (16, 64), (16, 64), (24, 100), (24, 100), (60, 210)]
_LEAST_VISIBLE_SHARE = 0.5
_MOST_ENLARGED = 2.5
_NIGHT_LEVEL = 50  # the mean brightness of a tile, out of 255
_PADDING_GREY = 114  # as round real input
_CUT_OFF = "cut off"  # ignored like a doubtful region, but never wiped
_DOUBTS = (IGNORE, _CUT_OFF)
T = TypeVar("T")
Scene = tuple[np.ndarray, list[Label]]


class BalancedPicker(Generic[T]):
    """Picks from a small group more often than its size says, though less than from a large one."""

    def __init__(self, items: Sequence[T], groups: Sequence[object], power: float = 0.45) -> None:
        counts = Counter(groups)
        self.items = items
        self._cumulative = np.cumsum([counts[group] ** -power for group in groups])

    def __call__(self, rng: Rng) -> T:
        return self.items[np.searchsorted(self._cumulative, rng.random() * self._cumulative[-1])]


class SignScenes:
    """Makes square tiles with their boxes."""

    def __init__(self, photos: Sequence[Photo], faces: Sequence[Face]) -> None:
        labelled = [(photo, label) for photo in photos for label in photo.labels]
        signs = [pair for pair in labelled if pair[1].asset_class not in (IGNORE, NO_ASSET)]
        mistakes = [pair for pair in labelled if pair[1].asset_class == NO_ASSET]
        self._signs = BalancedPicker(signs, [(p.path.parent, s.asset_class) for p, s in signs])
        self._mistakes = BalancedPicker(mistakes, [photo.path.parent for photo, _ in mistakes])
        streets = [photo for photo in photos if not photo.is_close_up]
        self._streets = BalancedPicker(streets, [photo.path.parent for photo in streets])
        self._faces = FacePicker(faces)

    def __call__(self, rng: Rng) -> Scene:
        """For a dataset, which has no way to say "ignore": doubtful regions are wiped."""
        tile, labels = self._scene(rng)
        for label in labels:
            if label.asset_class == IGNORE:
                _wipe(tile, label.box)
        return tile, [label for label in labels if label.asset_class not in _DOUBTS]

    def with_doubts(self, rng: Rng) -> tuple[np.ndarray, list[Label], np.ndarray]:
        """Also gives the boxes from which nothing may be learnt."""
        tile, labels = self._scene(rng)
        doubts = as_boxes(label for label in labels if label.asset_class in _DOUBTS)
        return tile, [label for label in labels if label.asset_class not in _DOUBTS], doubts

    def _scene(self, rng: Rng) -> Scene:
        tile, labels = np.empty((TILE_PX, TILE_PX, 3), np.uint8), []
        for x0, y0, x1, y1 in _cells(rng):
            tile[y0:y1, x0:x1], in_cell = self._cell(rng, np.array([x1 - x0, y1 - y0]))
            labels += [label.moved((x0, y0)) for label in in_cell]
        for _ in range(pick(rng, [0, 1, 2, 3, 4])):
            self._paste(rng, tile, labels)
        return effects.degrade(rng, effects.relight(rng, tile, 0.9)), labels

    def _cell(self, rng: Rng, size_px: np.ndarray) -> Scene:
        roll = rng.random()
        if self._signs.items and roll < 0.55:
            photo, label = self._signs(rng)
            wanted_px = min(_random_size(rng), 0.85 * size_px.min())
            scale = min(wanted_px / longer_sides(label.box), _MOST_ENLARGED)
            window, labels = _window(rng, photo, size_px, scale, label.box)
        elif self._mistakes.items and roll < 0.82:
            photo, label = self._mistakes(rng)
            scale = min(log_uniform(rng, 0.6, 1.7), 0.85 * size_px.min() / longer_sides(label.box))
            window, labels = _window(rng, photo, size_px, scale, label.box)
        else:
            window, labels = _window(rng, self._streets(rng), size_px, log_uniform(rng, 0.4, 1.8))
        if (window.shape[1::-1] < size_px).any():
            return self._inset(rng, size_px, window, labels)
        return window, labels

    def _inset(
        self, rng: Rng, size_px: np.ndarray, window: np.ndarray, labels: list[Label]
    ) -> Scene:
        """Set a small window on another photograph, or on the grey that pads real input."""
        cell, behind = _window(rng, self._streets(rng), size_px, log_uniform(rng, 0.8, 1.6))
        if (cell.shape[1::-1] < size_px).any() or rng.random() < 0.1:
            cell, behind = np.full((*size_px[::-1], 3), _PADDING_GREY, np.uint8), []
        x, y = rng.integers(size_px - window.shape[1::-1] + 1)
        place = np.array([[x, y, x + window.shape[1], y + window.shape[0]]])
        cell[y : y + window.shape[0], x : x + window.shape[1]] = window
        return cell, _covered(behind, place) + [label.moved((x, y)) for label in labels]

    def _paste(self, rng: Rng, tile: np.ndarray, labels: list[Label]) -> None:
        """An assembly, clear of the signs that are already there."""
        size_px, centre = _random_size(rng), rng.uniform(0, TILE_PX, 2)
        room = np.r_[centre - size_px / 2, centre + (size_px / 2, 2 * size_px)]
        if overlap_shares(room[None], as_boxes(labels)).any():
            return
        at_night = np.mean(cv2.mean(tile)[:3]) < _NIGHT_LEVEL
        # Things that are no signs are pasted too, or the pasting itself would mean "sign".
        roll = rng.random()
        if roll < 0.08:
            faces = [self._scrap(rng)]
        elif roll < 0.14:
            faces = [self._faces.distractor(rng)]
        else:
            faces = self._faces.assembly(rng, self._faces.sign(rng, at_night), at_night)
        boxes = paste_assembly(rng, tile, faces, centre, size_px)
        pasted = [
            Label(face.asset_class, box.reshape(2, 2))
            for face, box in zip(faces, boxes, strict=True)
            if face.asset_class
        ]
        labels[:] = _covered(labels, boxes) + _visible(pasted, tile)

    def _scrap(self, rng: Rng) -> Face:
        """A rectangle cut from a street."""
        size_px = rng.integers(24, 100, 2)
        window, labels = _window(rng, self._streets(rng), size_px, log_uniform(rng, 0.4, 1))
        if labels:
            return self._faces.distractor(rng)
        return Face("", cv2.cvtColor(window, cv2.COLOR_BGR2BGRA))


def _cells(rng: Rng) -> list[tuple[int, int, int, int]]:
    """One, two or four. Small cells bring more real signs into each tile."""
    x, y = (int(side) for side in rng.uniform(0.35, 0.65, 2) * TILE_PX)
    whole = TILE_PX
    halves = [(0, 0, whole, y), (0, y, whole, whole)]
    quarters = [(0, 0, x, y), (x, 0, whole, y), (0, y, x, whole), (x, y, whole, whole)]
    return pick(rng, [[(0, 0, whole, whole)]] * 2 + [halves, quarters, quarters])


def _random_size(rng: Rng) -> float:
    return log_uniform(rng, *pick(rng, _SIZE_RANGES_PX))


def _window(
    rng: Rng, photo: Photo, size_px: np.ndarray, scale: float, around: np.ndarray | None = None
) -> Scene:
    """A part of the photo that shows the box `around`. It is smaller if the photo is."""
    picture = photo.read()
    whole_px = np.array(picture.shape[1::-1])
    scales = scale * np.array([pick(rng, [1, rng.uniform(0.7, 1.25)]), 1])
    span = np.minimum(np.ceil(size_px / scales).astype(int), whole_px)
    if around is None:  # mostly above the road
        centre = whole_px * (rng.random(), rng.beta(2, 2.6))
    else:
        slack = np.maximum(span - (around[2:] - around[:2]), 0) * 0.48
        centre = (around[:2] + around[2:]) / 2 + rng.uniform(-slack, slack)
    x, y = corner = np.clip(centre - span / 2, 0, whole_px - span).astype(int)
    shown_px = np.clip(np.round(span * scales).astype(int), 1, size_px)
    shown_px = np.where(span < whole_px, size_px, shown_px)
    part = resize(picture[y : y + span[1], x : x + span[0]], min(1, 1.5 * scale))
    window = cv2.resize(part, tuple(shown_px))
    scales = shown_px / span
    labels = [s.moved(-corner * scales, scales) for s in photo.labels if s.asset_class != NO_ASSET]
    if rng.random() < 0.3:
        window = cv2.flip(window, 1)
        labels = [label.moved((shown_px[0], 0), np.array([-1, 1])) for label in labels]
    return window, _visible(labels, window)


def _visible(labels: list[Label], picture: np.ndarray) -> list[Label]:
    """Cut to the picture. What is too small or mostly outside becomes a region to ignore."""
    boxes = as_boxes(labels)
    insides = np.clip(boxes, 0, np.tile(picture.shape[1::-1], 2))
    shares = areas(insides) / np.maximum(areas(boxes), 1)
    kept = []
    for index in np.flatnonzero(shares):
        label = replace(labels[index], points=insides[index].reshape(2, 2))
        is_poor = shares[index] < _LEAST_VISIBLE_SHARE or longer_sides(label.box) < _SMALLEST_PX
        if is_poor and label.asset_class != IGNORE:
            label = Label(_CUT_OFF, label.points)
        kept.append(label)
    return kept


def _covered(labels: list[Label], covers: np.ndarray) -> list[Label]:
    hidden = overlap_shares(as_boxes(labels), covers).max(axis=1, initial=0) > 0.2
    return [
        Label(_CUT_OFF, label.points) if is_hidden else label
        for label, is_hidden in zip(labels, hidden, strict=True)
    ]


def _wipe(tile: np.ndarray, box: np.ndarray) -> None:
    x0, y0, x1, y1 = box.round().astype(int)
    around = tile[max(y0 - 6, 0) : y1 + 6, max(x0 - 6, 0) : x1 + 6]
    tile[y0:y1, x0:x1] = np.median(around[[0, -1]], axis=(0, 1))
