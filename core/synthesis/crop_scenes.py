"""Training crops for the sign classifier."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..classes import SIGN_CLASSES
from ..recognition.boxes import overlap_shares
from ..recognition.crops import CROP_PX, NOT_A_SIGN, cut_crop
from ..video.photos import resize
from . import effects
from .effects import Rng, log_uniform, pick
from .labels import Photo
from .sign_faces import Face
from .sign_scenes import FacePicker, draw_post, paste_face, random_look

NOTHING = frozenset({NOT_A_SIGN})


@dataclass(frozen=True)
class Example:
    picture: np.ndarray
    box: np.ndarray
    # The class outputs that would be right. There are several where a source shows only that a
    # thing is none of the classes that it labels.
    answers: frozenset[int]
    sign_type: str = ""

    @staticmethod
    def cut(
        picture: np.ndarray, box: np.ndarray, answers: frozenset[int], name: str = ""
    ) -> Example:
        """Keeps only the neighbourhood of the box, so that thousands fit in memory."""
        margin = (box[2:] - box[:2]) * 0.5 + 2
        low, high = np.maximum(box[:2] - margin, 0).astype(int), (box[2:] + margin).astype(int)
        scale = min(1, 1.3 * CROP_PX / max(box[2:] - box[:2]))
        part = resize(picture[low[1] : high[1], low[0] : high[0]], scale).copy()
        return Example(part, (box - np.tile(low, 2)) * scale, answers, name)


def answer_for(asset_class: str) -> frozenset[int]:
    return frozenset({SIGN_CLASSES.index(asset_class)}) if asset_class else NOTHING


class CropScenes:
    """Makes one crop at a time: a real sign, a pasted face, or something that is no sign."""

    def __init__(
        self, real: Sequence[Example], faces: Sequence[Face], photos: Sequence[Photo], rng: Rng
    ) -> None:
        signs = [example for example in real if NOT_A_SIGN not in example.answers]
        counts = Counter(example.answers for example in signs)
        commonest = max(counts.values(), default=1)
        self._signs = [
            e for e in signs for _ in range(round((commonest / counts[e.answers]) ** 0.4))
        ]
        self._mistakes = [example for example in real if NOT_A_SIGN in example.answers]
        self._scenery = [e for photo in photos for e in _empty_spots(rng, photo)]
        self._faces, self._picker = faces, FacePicker(faces)

    def __call__(self, rng: Rng) -> Example:
        roll = rng.random()
        if roll < 0.27 and self._signs:
            example = pick(rng, self._signs)
        elif roll < 0.47:
            example = pick(rng, self._mistakes if self._mistakes and roll < 0.41 else self._scenery)
        elif roll < 0.5:
            example = self._stack(rng)
        elif roll < 0.555:
            example = self._pasted(rng, self._picker.distractor(rng))
        else:
            face = self._picker.sign(rng) if roll < 0.75 else pick(rng, self._faces)
            example = self._pasted(rng, face)

        picture, box, sign_type = example.picture, example.box, example.sign_type
        size_px = max(box[2:] - box[:2])
        if roll < 0.47 and rng.random() < 0.6:
            scale = min(1, log_uniform(rng, 13, 70) / size_px)
            small = resize(picture, scale)
            box = box * np.tile(np.divide(small.shape[1::-1], picture.shape[1::-1]), 2)
            picture = small
        if roll < 0.47 and not sign_type and rng.random() < 0.25:
            picture = cv2.flip(picture, 1)
            box = np.array([picture.shape[1] - box[2], box[1], picture.shape[1] - box[0], box[3]])
        if roll < 0.47 and rng.random() < 0.4:
            turn = cv2.getRotationMatrix2D(tuple((box[:2] + box[2:]) / 2), rng.normal(0, 5), 1)
            picture = cv2.warpAffine(
                picture, turn, picture.shape[1::-1], borderMode=cv2.BORDER_REFLECT
            )
        picture = effects.degrade(rng, effects.relight(rng, picture, 0.9))
        box = box + rng.normal(0, 0.045, 4) * np.tile(box[2:] - box[:2], 2)
        return Example(cut_crop(picture, box), box, example.answers, sign_type)

    def _stack(self, rng: Rng) -> Example:
        """A box round two or three panels is no sign, though it resembles a traffic light."""
        size_px, count = log_uniform(rng, 12, 40), pick(rng, [2, 2, 3])
        scene = cv2.resize(
            pick(rng, self._scenery).picture, (int(size_px * 2), int(size_px * (count + 2)))
        )
        look = random_look(rng, scene)
        draw_post(rng, scene, size_px, size_px * 1.5, size_px)
        centres = [(size_px, size_px * (1.5 + 1.03 * row)) for row in range(count)]
        boxes = np.array(
            [paste_face(rng, scene, self._picker.sign(rng), c, size_px, look) for c in centres]
        )
        return Example(scene, np.r_[boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)], NOTHING)

    def _pasted(self, rng: Rng, face: Face) -> Example:
        size_px = log_uniform(rng, 13, 90)
        side = int(size_px * 1.8)
        scene = cv2.resize(pick(rng, self._scenery).picture, (side, side))
        look = random_look(rng, scene)
        draw_post(rng, scene, side / 2, side / 2, size_px)
        if rng.random() < 0.25:  # a neighbour on the same post
            y = side / 2 + size_px * pick(rng, [-1.05, 1.05])
            paste_face(rng, scene, self._picker.sign(rng), (side / 2, y), size_px, look)
        box = paste_face(rng, scene, face, (side / 2, side / 2), size_px, look)
        return Example(scene, box, answer_for(face.asset_class), face.sign_type)


def _empty_spots(rng: Rng, photo: Photo) -> list[Example]:
    picture = photo.read()
    size = np.array(picture.shape[1::-1])
    sides = np.array([log_uniform(rng, 14, min(size) / 4) for _ in range(12)])[:, None]
    sides = sides * np.c_[rng.uniform(0.4, 1.1, len(sides)), np.ones(len(sides))]
    corners = rng.uniform(0, (size - sides) * (1, 0.8))
    spots = np.c_[corners, corners + sides]
    taken = np.array([label.box for label in photo.labels]).reshape(-1, 4)
    free = overlap_shares(spots, taken).max(axis=1, initial=0) < 0.2
    return [Example.cut(picture, spot, NOTHING) for spot in spots[free]]
