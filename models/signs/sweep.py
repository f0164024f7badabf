"""Finds the signs that no detector proposed, by showing whole pictures with their labels drawn in.

A page 0007.png is answered in 0007.txt: for each sign without a box, a line with its left, top,
right and bottom in the page's pixels.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np

from ...core.base.video.photos import resize, upright_size
from ...core.common.classes import NO_ASSET
from ...core.survey.recognition.boxes import as_boxes, ious, longer_sides
from ...core.survey.recognition.yolo import YoloModel
from ...core.training.synthesis.labels import IGNORE, Photo

_PAGE_PX = (1232, 936)
_PANORAMA_ASPECT = 3  # wider pictures are cut into strips, two to a page
_GREEN = (0, 255, 0)
_SNAP_IOU, _SNAP_SCORE, _SNAP_SIZE_PX = 0.5, 0.01, 56


@dataclass(frozen=True)
class Piece:
    """A picture, or a strip of it, on a page."""

    set: str
    file: str
    scale: float
    first_column: int  # of the scaled picture
    left: int
    top: int
    width: int
    height: int


def draw_pages(sets: Mapping[str, Sequence[Photo]], folder: Path) -> int:
    """Returns how many there are."""
    folder.mkdir(parents=True)
    pages: list[list[dict]] = []
    for name, photos in sets.items():
        by_file = {photo.path.name: photo for photo in photos}
        for pieces in _packed(name, photos):
            page = np.zeros((*_PAGE_PX[::-1], 3), np.uint8)
            for piece in pieces:
                part = _with_labels(by_file[piece.file], piece.scale)[:, piece.first_column :]
                target = page[piece.top : piece.top + piece.height]
                target = target[:, piece.left : piece.left + piece.width]
                height, width = np.minimum(target.shape[:2], part.shape[:2])
                target[:height, :width] = part[:height, :width]
            used_rows = max(piece.top + piece.height for piece in pieces)
            cv2.imwrite(str(folder / f"{len(pages):04d}.png"), page[:used_rows])
            pages.append(list(map(asdict, pieces)))
    (folder / "pages.json").write_text(json.dumps(pages))
    return len(pages)


def read_answers(folder: Path) -> Iterator[tuple[Piece, np.ndarray]]:
    """Each box, in the pixels of its piece's picture."""
    pages = json.loads((folder / "pages.json").read_text())
    for file in sorted(folder.glob("*.txt")):
        for line in filter(str.strip, file.read_text().splitlines()):
            box = np.array(line.split(), float)
            x, y = (box[:2] + box[2:]) / 2
            for piece in (Piece(**values) for values in pages[int(file.stem)]):
                if 0 <= x - piece.left < piece.width and 0 <= y - piece.top < piece.height:
                    corner = (piece.left - piece.first_column, piece.top)
                    yield piece, (box - np.tile(corner, 2)) / piece.scale


def snapped(model: YoloModel, picture: np.ndarray, box: np.ndarray) -> np.ndarray:
    """A box read off a page is a few pixels out. The detector, if it sees the sign, helps."""
    side_px = longer_sides(box)
    corner = np.maximum(box[:2] - side_px, 0).astype(int)
    far = (box[2:] + side_px).astype(int)
    scale = min(_SNAP_SIZE_PX / side_px, 2)
    part = resize(picture[corner[1] : far[1], corner[0] : far[0]], scale)
    found = as_boxes(model.find(part, _SNAP_SCORE)) / scale + np.tile(corner, 2)
    overlaps = ious(box[None], found)[0]
    if overlaps.max(initial=0) < _SNAP_IOU:
        return box
    return (box + found[overlaps.argmax()]) / 2


def _packed(name: str, photos: Sequence[Photo]) -> Iterator[list[Piece]]:
    """Row by row, as many as fit."""
    page_width, page_height = _PAGE_PX
    pieces: list[Piece] = []
    left = top = bottom = 0
    for photo in sorted(photos, key=lambda photo: upright_size(photo.path)[::-1]):
        width, height = upright_size(photo.path)
        scale = min(1, page_width / width, page_height / height)
        if width > _PANORAMA_ASPECT * height:
            scale = page_height / 2 / height
        width, height = int(width * scale), int(height * scale)
        for first_column in range(0, width, page_width):
            piece_width = min(page_width, width - first_column)
            if left + piece_width > page_width:
                left, top = 0, bottom
            if top + height > page_height:
                yield pieces
                pieces = []
                left = top = bottom = 0
            place = (first_column, left, top, piece_width, height)
            pieces.append(Piece(name, photo.path.name, scale, *place))
            left, bottom = left + piece_width, max(bottom, top + height)
    yield pieces


def _with_labels(photo: Photo, scale: float) -> np.ndarray:
    picture = cv2.resize(photo.read(), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    for label in photo.labels:
        if label.asset_class not in (NO_ASSET, IGNORE):
            low, high = (label.points * scale).round().astype(int).tolist()
            cv2.rectangle(picture, low, high, _GREEN, 2)
    return picture
