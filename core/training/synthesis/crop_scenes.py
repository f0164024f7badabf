"""Training crops for the sign classifier."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...base.video.photos import resize
from ...common.classes import ANY_SIGN, NO_ASSET, SIGN_CLASSES, TRAFFIC_LIGHT
from ...survey.recognition.boxes import as_boxes, longer_sides, overlap_shares
from ...survey.recognition.crops import CROP_PX, cut_crop
from . import effects
from .effects import Rng, log_uniform, pick
from .face_picker import FacePicker
from .labels import Photo
from .pasting import paste_assembly
from .sign_faces import Face
from .sign_scenes import BalancedPicker

SIGN_OUTPUTS = (*SIGN_CLASSES, NO_ASSET)
_SPOTS_PER_PHOTO = 3
_BOX_JITTER = 0.045  # of its sides


@dataclass(frozen=True)
class Example:
    picture: np.ndarray
    box: np.ndarray
    answers: frozenset[int]  # the class outputs that would be right
    sign_type: str = ""

    @staticmethod
    def cut(
        picture: np.ndarray, box: np.ndarray, answers: frozenset[int], name: str = ""
    ) -> Example:
        """Keeps only the neighbourhood of the box, so that thousands fit in memory."""
        margin = (box[2:] - box[:2]) * 0.5 + 2
        low, high = np.maximum(box[:2] - margin, 0).astype(int), (box[2:] + margin).astype(int)
        scale = min(1, 1.3 * CROP_PX / np.sqrt(np.prod(box[2:] - box[:2]) + 1))
        part = resize(picture[low[1] : high[1], low[0] : high[0]], scale).copy()
        return Example(part, (box - np.tile(low, 2)) * scale, answers, name)


def answer_for(asset_class: str) -> frozenset[int]:
    names = [asset_class or NO_ASSET]
    if asset_class == ANY_SIGN:
        names = [name for name in SIGN_CLASSES if name != TRAFFIC_LIGHT]
    return frozenset(map(SIGN_OUTPUTS.index, names))


NOTHING = answer_for(NO_ASSET)


class CropScenes:
    """Makes one crop at a time: a real sign, a pasted face, or something that is no sign."""

    def __init__(
        self, real: Sequence[Example], faces: Sequence[Face], photos: Sequence[Photo], rng: Rng
    ) -> None:
        signs = [example for example in real if example.answers != NOTHING]
        self._signs = BalancedPicker(signs, [(e.answers, e.sign_type) for e in signs], 0.3)
        self._mistakes = [example for example in real if example.answers == NOTHING]
        self._scenery = [e for photo in photos for e in _empty_spots(rng, photo)]
        self._picker = FacePicker(faces)
        self._by_type = BalancedPicker(faces, [face.sign_type for face in faces], 0.6)
        weights: dict[Callable[[Rng], Example], float] = {
            lambda rng: _varied(rng, self._signs(rng)): 30 if signs else 0,
            lambda rng: _varied(rng, pick(rng, self._mistakes)): 25 if self._mistakes else 0,
            lambda rng: _varied(rng, pick(rng, self._scenery)): 2 if self._mistakes else 15,
            lambda rng: self._pasted(rng, self._by_type(rng)): 23,
            lambda rng: self._pasted(rng, self._picker.sign(rng, rng.random() < 0.1)): 13,
            lambda rng: self._pasted(rng, self._picker.distractor(rng)): 2,
            self._several_panels: 2.5,
            self._piece_of_a_panel: 2.5,
        }
        self._makers = list(weights)
        self._shares = np.array(list(weights.values())) / sum(weights.values())

    def __call__(self, rng: Rng) -> Example:
        example = self._makers[rng.choice(len(self._makers), p=self._shares)](rng)
        picture = effects.degrade(rng, effects.relight(rng, example.picture, 0.9))
        sides_px = np.tile(example.box[2:] - example.box[:2], 2)
        box = example.box + rng.normal(0, _BOX_JITTER, 4) * sides_px
        return replace(example, picture=cut_crop(picture, box), box=box)

    def _pasted(self, rng: Rng, face: Face) -> Example:
        faces = [face, self._picker.sign(rng)] if rng.random() < 0.25 else [face]
        scene, boxes = self._scene(rng, faces, 1.8)
        return Example(scene, boxes[0], answer_for(face.asset_class), face.sign_type)

    def _several_panels(self, rng: Rng) -> Example:
        """A box round two or three panels is no sign, though it may resemble a traffic light."""
        faces = [self._picker.sign(rng) for _ in range(pick(rng, [2, 2, 3]))]
        scene, boxes = self._scene(rng, faces, 6)
        whole = np.r_[boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)]
        return Example(scene, np.clip(whole, 0, len(scene)), NOTHING)

    def _piece_of_a_panel(self, rng: Rng) -> Example:
        scene, (box,) = self._scene(rng, [self._picker.sign(rng)], 1.5, 90)
        sides_px = box[2:] - box[:2]
        piece_px = sides_px * rng.permutation([rng.uniform(0.2, 0.35), rng.uniform(0.3, 0.9)])
        corner = box[:2] + rng.uniform(0, 1, 2) * (sides_px - piece_px)
        return Example(scene, np.r_[corner, corner + piece_px], NOTHING)

    def _scene(
        self, rng: Rng, faces: list[Face], room: float, least_px: float = 13
    ) -> tuple[np.ndarray, np.ndarray]:
        """`room` is the scene's side, in sizes of the first face."""
        sides = faces[0].picture.shape[:2]
        size_px = log_uniform(rng, least_px, 90) * (max(sides) / min(sides)) ** 0.4
        size_px = min(size_px, 240 / room)
        side_px = int(size_px * room)
        scene = cv2.resize(pick(rng, self._scenery).picture, (side_px, side_px))
        return scene, paste_assembly(rng, scene, faces, np.full(2, side_px / 2), size_px)


def _varied(rng: Rng, example: Example) -> Example:
    """From further away, mirrored or tilted."""
    picture, box = example.picture, example.box
    if rng.random() < 0.5:
        small = resize(picture, min(1, log_uniform(rng, 16, 80) / longer_sides(box)))
        box = box * np.tile(np.divide(small.shape[1::-1], picture.shape[1::-1]), 2)
        picture = small
    if not example.sign_type and rng.random() < 0.4:
        picture = cv2.flip(picture, 1)
        box = np.array([picture.shape[1] - box[2], box[1], picture.shape[1] - box[0], box[3]])
    if rng.random() < 0.4:
        turn = cv2.getRotationMatrix2D(tuple((box[:2] + box[2:]) / 2), rng.normal(0, 4), 1)
        picture = cv2.warpAffine(picture, turn, picture.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
    return replace(example, picture=picture, box=box)


def _empty_spots(rng: Rng, photo: Photo) -> list[Example]:
    picture = photo.read()
    size = np.array(picture.shape[1::-1])
    sides = np.array([log_uniform(rng, 14, min(size) / 4) for _ in range(_SPOTS_PER_PHOTO)])
    sides = sides[:, None] * np.c_[rng.uniform(0.4, 1.1, len(sides)), np.ones(len(sides))]
    corners = rng.uniform(0, (size - sides) * (1, 0.8))
    spots = np.c_[corners, corners + sides]
    free = overlap_shares(spots, as_boxes(photo.labels)).max(axis=1, initial=0) < 0.2
    return [Example.cut(picture, spot, NOTHING) for spot in spots[free]]
