"""Training crops for the marking classifier: markings, and the segmenter's mistakes."""

from __future__ import annotations

from collections.abc import Iterable

import cv2
import numpy as np

from ...core.common.classes import MARKING_CLASSES, NO_ASSET, NUMBER, WORD
from ...core.survey.recognition.boxes import as_boxes, ious, overlap_shares
from ...core.survey.recognition.crops import cut_crop, marking_box
from ...core.survey.recognition.yolo import YoloModel
from ...core.training.synthesis import effects
from ...core.training.synthesis.crop_scenes import Example
from ...core.training.synthesis.effects import Rng, pick
from ...core.training.synthesis.labels import IGNORE
from ...core.training.synthesis.road_scenes import RoadScene, mirrored_class
from ...core.training.synthesis.sign_scenes import BalancedPicker

MARKING_OUTPUTS = (*MARKING_CLASSES, NO_ASSET)
_LOWEST_SCORE = 0.02
_MISTAKE_SHARE = 0.33


class MarkingCrops:
    def __init__(self, scenes: Iterable[tuple[str, RoadScene]], segmenter: YoloModel) -> None:
        """Each scene comes with the name of its kind, so that real and drawn ones are balanced."""
        markings, groups, self._mistakes = [], [], []
        for kind, scene in scenes:
            found, taken = (
                as_boxes(segmenter.find(scene.view, _LOWEST_SCORE)),
                as_boxes(scene.labels),
            )
            for label, overlaps in zip(scene.labels, ious(taken, found), strict=True):
                if label.asset_class != IGNORE:
                    # The segmenter's own box, where it has one, is what the classifier will get.
                    box = found[overlaps.argmax()] if overlaps.max(initial=0) > 0.5 else label.box
                    markings.append(_cut(scene, box, label.asset_class, label.sign_type))
                    groups.append((kind, label.asset_class))
            is_free = overlap_shares(found, taken).max(axis=1, initial=0) < 0.2
            self._mistakes += [_cut(scene, box, NO_ASSET) for box in found[is_free]]
        self._markings = BalancedPicker(markings, groups, 0.35)

    def __call__(self, rng: Rng) -> Example:
        is_mistake = rng.random() < _MISTAKE_SHARE
        example = pick(rng, self._mistakes) if is_mistake else self._markings(rng)
        picture, box, (answer,) = example.picture, example.box, example.answers
        name, size = MARKING_OUTPUTS[answer], np.tile(picture.shape[1::-1], 2)
        if rng.random() < 0.25:  # as the oncoming traffic's lane shows it
            picture, box = cv2.flip(picture, -1), size - np.roll(box, 2)
        if rng.random() < 0.5 and name != "stop" and example.sign_type not in (WORD, NUMBER):
            picture, name = cv2.flip(picture, 1), mirrored_class(name)
            box = np.array([size[0] - box[2], box[1], size[0] - box[0], box[3]])
        if rng.random() < 0.5:  # as a bend shows it
            slant = np.array([[1, rng.normal(0, 0.2)], [rng.normal(0, 0.06), 1]])
            centre = (box[:2] + box[2:]) / 2
            warp = np.c_[slant, centre - slant @ centre]
            picture = cv2.warpAffine(
                picture, warp, size[:2].tolist(), borderMode=cv2.BORDER_REPLICATE
            )
        box = box + rng.normal(0, 0.05, 4) * np.tile(box[2:] - box[:2], 2)
        picture = cut_crop(effects.relight(rng, picture, 0.7), box)
        return Example(picture, box, frozenset({MARKING_OUTPUTS.index(name)}), example.sign_type)


def _cut(scene: RoadScene, box: np.ndarray, name: str, kind: str = "") -> Example:
    return Example.cut(scene.view, marking_box(box), frozenset({MARKING_OUTPUTS.index(name)}), kind)
