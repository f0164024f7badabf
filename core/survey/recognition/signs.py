"""Finds signs in two stages: a detector proposes nearly everything, and a classifier decides."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from ...base.video.photos import resize
from ...common.catalogue import Catalogue
from ...common.classes import ANY_SIGN, SIGN, SIGN_CLASSES, TRAFFIC_LIGHT
from ...common.locations import CROP_MODEL, SIGN_MODEL
from .boxes import as_boxes, ious, keep_best, longer_sides, overlap_shares
from .crops import CropClassifier, TypeClassifier, agreed_class
from .yolo import FULL_RESOLUTION, Sighting, YoloModel

THRESHOLD = 0.5
_PLAIN_THRESHOLD = 0.25  # Ultralytics' own default, for a detector that has the last word
_PROPOSAL_THRESHOLD = 0.08
_FAINT_SHARE = 0.3  # of the threshold: enough to count where other frames show a sign
_PYRAMID_STEP = 4
_LARGEST_LEARNT_PX = 220
_SMALLEST_IN_A_SHRUNK_COPY_PX = 24  # smaller ones are boxed better in the larger copy
# The score is a logistic function of the log odds that detector and classifier give. The
# weights are a rounded logistic regression on `world_val` and `us_val`. New models need new ones.
_DETECTOR_WEIGHT, _CLASSIFIER_WEIGHT, _OFFSET = 0.7, 0.5, -0.7
_SUREST = 0.999
_SAME_BOX_IOU, _INSIDE_SHARE = 0.45, 0.75


class SignFinder:
    def __init__(
        self,
        detector: Path | None = None,
        own_types: Path | None = None,
        catalogue: Catalogue | None = None,
        second_stage: Path = CROP_MODEL,
    ) -> None:
        self.model = YoloModel(detector or SIGN_MODEL, SIGN)
        self.types = TypeClassifier(own_types or second_stage, catalogue or Catalogue())
        self._has_own_types = own_types is not None
        confirmed = self.model.network.metadata.get("confirm") == "crops"
        self._second_stage = CropClassifier(second_stage) if confirmed else None
        self.threshold = THRESHOLD if confirmed else _PLAIN_THRESHOLD
        self.faint = self.threshold * _FAINT_SHARE

    def __call__(
        self, picture: np.ndarray, rows: slice = slice(None), threshold: float | None = None
    ) -> list[Sighting]:
        """`rows` is the band of the picture where small signs can be."""
        threshold = self.threshold if threshold is None else threshold
        floor = _PROPOSAL_THRESHOLD if self._second_stage else threshold
        sightings = propose(self.model, picture, rows, floor)
        for sighting in sightings:
            self._name(picture, sighting, threshold)
        return without_repeats([s for s in sightings if s.score >= threshold])

    def _name(self, picture: np.ndarray, sighting: Sighting, threshold: float) -> None:
        # The classifiers know nothing of a user's own classes, so they never overrule those.
        if sighting.asset_class not in (ANY_SIGN, *SIGN_CLASSES):
            sighting.score = min(sighting.score * self.threshold / _PLAIN_THRESHOLD, 1)
            return
        type_chances = None
        if self._second_stage:
            opinion = self._second_stage(picture, sighting.box)
            sighting.asset_class, sighting.class_share = agreed_class(
                opinion, sighting.asset_class, sighting.score
            )
            sighting.score = joint_score(sighting.score, opinion.is_asset)
            if not self._has_own_types:
                type_chances = self.types.chances(opinion.type_logits)
        if sighting.asset_class != TRAFFIC_LIGHT and sighting.score >= threshold:
            if type_chances is None:
                type_chances = self.types(picture, sighting.box)
            sighting.sign_type, sighting.type_score = self.types.type_of(
                type_chances, sighting.asset_class
            )


def joint_score(of_detector: float, of_classifier: float) -> float:
    log_odds = logit(np.clip([of_detector, of_classifier], 1 - _SUREST, _SUREST))
    return float(expit(log_odds @ (_DETECTOR_WEIGHT, _CLASSIFIER_WEIGHT) + _OFFSET))


def propose(model: YoloModel, picture: np.ndarray, rows: slice, threshold: float) -> list[Sighting]:
    """Smaller copies of the picture catch the signs that are larger than any that were learnt."""
    if model.view != FULL_RESOLUTION:
        return model.find_in_frame(picture, threshold)
    top, bottom, _ = rows.indices(len(picture))
    sightings = model.find(picture[top:bottom], threshold) if bottom > top else []
    for sighting in sightings:
        sighting.box += (0, top, 0, top)
    level = picture
    while min(level.shape[:2]) > _LARGEST_LEARNT_PX:
        largest_px = _LARGEST_LEARNT_PX * len(picture) / len(level)
        sightings = [s for s in sightings if longer_sides(s.box) <= largest_px]
        level = resize(level, 1 / _PYRAMID_STEP)
        scale = np.tile(np.divide(picture.shape[1::-1], level.shape[1::-1]), 2)
        for sighting in model.find(level, threshold):
            if longer_sides(sighting.box) >= _SMALLEST_IN_A_SHRUNK_COPY_PX:
                sighting.box *= scale
                sightings.append(sighting)
    return sightings


def without_repeats(sightings: list[Sighting]) -> list[Sighting]:
    boxes, scores = as_boxes(sightings), np.array([s.score for s in sightings])
    # A stack of panels can look like one tall sign, and a lamp like a small round one.
    clashes = (overlap_shares(boxes, boxes) > _INSIDE_SHARE) | (ious(boxes, boxes) > _SAME_BOX_IOU)
    return [sightings[i] for i in keep_best(scores, clashes)]
