"""Finds signs at full resolution, then names each crop."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..catalogue import Catalogue
from ..classes import SIGN, SIGN_CLASSES
from ..locations import CROP_MODEL, SIGN_MODEL
from ..video.photos import resize
from .boxes import ious, keep_best, overlap_shares
from .crops import NOT_A_SIGN, SignClassifier
from .yolo import FULL_RESOLUTION, Sighting, YoloModel

THRESHOLD = 0.5
_PLAIN_THRESHOLD = 0.25  # Ultralytics' own default, for a detector that has the last word
_PROPOSAL_THRESHOLD = 0.04
_PYRAMID_STEP = 4
_LARGEST_LEARNT_PX = 220


class SignFinder:
    def __init__(
        self,
        detector: Path | None = None,
        classifier: Path = CROP_MODEL,
        catalogue: Catalogue | None = None,
    ) -> None:
        self.model = YoloModel(detector or SIGN_MODEL, SIGN)
        self.classifier = SignClassifier(classifier, catalogue or Catalogue())
        # The classifier knows nothing of a user's own signs, so it never overrules their model.
        self._second_opinion = self.model.network.metadata.get("confirm") == "crops"
        self.threshold = THRESHOLD if self._second_opinion else _PLAIN_THRESHOLD

    def __call__(
        self, picture: np.ndarray, rows: slice = slice(None), threshold: float | None = None
    ) -> list[Sighting]:
        """`rows` is the band of the picture where small signs can be."""
        threshold = self.threshold if threshold is None else threshold
        floor = _PROPOSAL_THRESHOLD if self._second_opinion else threshold
        sightings = self.propose(picture, rows, floor)
        for sighting in sightings:
            self._name(picture, sighting)
        return _without_repeats([s for s in sightings if s.score >= threshold])

    def propose(self, picture: np.ndarray, rows: slice, threshold: float) -> list[Sighting]:
        if self.model.view != FULL_RESOLUTION:
            return self.model.find_in_frame(picture, threshold)
        top, bottom, _ = rows.indices(len(picture))
        sightings = self.model.find(picture[top:bottom], threshold) if bottom > top else []
        for sighting in sightings:
            sighting.box += (0, top, 0, top)
        level = picture
        while min(level.shape[:2]) > _LARGEST_LEARNT_PX:
            largest_px = _LARGEST_LEARNT_PX * len(picture) / len(level)
            sightings = [s for s in sightings if max(s.box[2:] - s.box[:2]) <= largest_px]
            level = resize(level, 1 / _PYRAMID_STEP)
            scale = np.tile(np.divide(picture.shape[1::-1], level.shape[1::-1]), 2)
            for sighting in self.model.find(level, threshold):
                # Each level draws the best boxes round signs of the sizes that it learnt.
                if max(sighting.box[2:] - sighting.box[:2]) >= 24:
                    sighting.box *= scale
                    sightings.append(sighting)
        return sightings

    def _name(self, picture: np.ndarray, sighting: Sighting) -> None:
        if sighting.asset_class not in SIGN_CLASSES:
            return
        classes, types = self.classifier(picture, sighting.box)
        if self._second_opinion:
            votes = classes[:NOT_A_SIGN].copy()
            votes[SIGN_CLASSES.index(sighting.asset_class)] *= 1 + 3 * sighting.score
            sighting.asset_class = SIGN_CLASSES[votes.argmax()]
            sighting.class_share = float(votes.max() / votes.sum())
            sighting.score = float(sighting.score**0.35 * (1 - classes[NOT_A_SIGN]))
        if sighting.asset_class != "traffic_light":
            sighting.sign_type, sighting.type_score = self.classifier.type_of(
                types, sighting.asset_class
            )


def _without_repeats(sightings: list[Sighting]) -> list[Sighting]:
    boxes = np.array([s.box for s in sightings]).reshape(-1, 4)
    scores = np.array([s.score for s in sightings])
    # A stack of panels can look like one tall sign, and a lamp like a small round one.
    clashes = (overlap_shares(boxes, boxes) > 0.75) | (ious(boxes, boxes) > 0.45)
    return [sightings[i] for i in keep_best(scores, clashes)]
