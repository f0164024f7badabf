"""Training crops for the marking classifier, cut from synthesized top-down scenes."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ...common.classes import MARKING_CLASSES, NO_ASSET
from ...survey.recognition.boxes import overlap_shares
from ...survey.recognition.crops import cut_crop, marking_box
from ...survey.recognition.yolo import YoloModel
from . import effects
from .crop_scenes import Example
from .effects import Rng, pick
from .labels import Photo

MARKING_OUTPUTS = (*MARKING_CLASSES, NO_ASSET)
NOT_A_MARKING = MARKING_OUTPUTS.index(NO_ASSET)
_SEARCHED_FOR_MISTAKES = 5000
_MIRRORED = {
    name: name.replace("left", "?").replace("right", "left").replace("?", "right")
    for name in MARKING_CLASSES
    if name not in ("stop", "other")
}


class MarkingCrops:
    def __init__(self, scenes: Sequence[Photo], segmenter: YoloModel) -> None:
        self._markings, self._mistakes = [], []
        for number, scene in enumerate(reversed(scenes)):  # the latest scenes first
            view = scene.read()
            for label in scene.labels:
                answer = frozenset({MARKING_CLASSES.index(label.asset_class)})
                self._markings.append(Example.cut(view, marking_box(label.box), answer))
            if number < _SEARCHED_FOR_MISTAKES:
                taken = np.array([label.box for label in scene.labels]).reshape(-1, 4)
                self._mistakes += [
                    Example.cut(view, marking_box(found.box), frozenset({NOT_A_MARKING}))
                    for found in segmenter.find(view, 0.05)
                    if overlap_shares(found.box[None], taken).max(initial=0) < 0.2
                ]

    def __call__(self, rng: Rng) -> Example:
        example = pick(rng, self._mistakes if rng.random() < 0.3 else self._markings)
        picture, box, (answer,) = example.picture, example.box, example.answers
        size = np.tile(picture.shape[1::-1], 2)
        if rng.random() < 0.3:  # as the oncoming traffic's lane shows it
            picture, box = cv2.flip(picture, -1), size - np.roll(box, 2)
        if rng.random() < 0.5 and (answer == NOT_A_MARKING or MARKING_CLASSES[answer] in _MIRRORED):
            picture, box = (
                cv2.flip(picture, 1),
                np.array([size[0] - box[2], box[1], size[0] - box[0], box[3]]),
            )
            if answer != NOT_A_MARKING:
                answer = MARKING_CLASSES.index(_MIRRORED[MARKING_CLASSES[answer]])
        if rng.random() < 0.5:  # as a bend shows it
            slant = np.array([[1, rng.normal(0, 0.25)], [rng.normal(0, 0.07), 1]])
            centre = (box[:2] + box[2:]) / 2
            warp = np.c_[slant, centre - slant @ centre]
            picture = cv2.warpAffine(
                picture, warp, size[:2].tolist(), borderMode=cv2.BORDER_REPLICATE
            )
        box = box + rng.normal(0, 0.06, 4) * np.tile(box[2:] - box[:2], 2)
        picture = cut_crop(effects.relight(rng, picture, 0.5), box)
        return Example(picture, box, frozenset({answer}))
