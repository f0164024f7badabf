"""Finds road markings and lines, and gives their outlines in the source picture's pixels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import shapely
from scipy.special import expit, logit, softmax

from ...common.classes import MARKING, OTHER
from ...common.locations import MARKING_CROP_MODEL, MARKING_MODEL
from ..camera.lens import PANORAMA
from ..camera.mount import Camera
from .boxes import corners
from .crops import CropClassifier, agreed_class, marking_box
from .repeats import distinct
from .strokes import centre_line, strokes_in
from .surfaces import Surfaces
from .top_down import TopDownView
from .yolo import TOP_DOWN, Sighting, YoloModel

THRESHOLD = 0.6
_PLAIN_THRESHOLD = 0.25
_PROPOSAL_THRESHOLD = 0.05
_FAINT_SHARE = 0.4  # of the threshold: enough to count where other frames show a marking
# The score is a logistic function of the log odds that segmenter and classifier give. The weights
# are a rounded logistic regression on held-out pictures. New models need new ones.
_WEIGHTS, _OFFSET = (0.8, 0.5), -0.3
_ON_THE_ROAD = 0.4  # the mean chance along its outline; held-out markings all have more
_WIDER_VIEW = 1.5  # times as far and as wide, for a lens and a height that are only guessed
_SUREST = 0.999
_LIKELY_TYPE = 0.6
_EDGE_STEP_PX = 24  # straight edges bend in a fisheye picture, so long ones get more points
_PAINT_MARGIN_PX = 6


class MarkingFinder:
    def __init__(
        self, segmenter: Path | None = None, classifier: Path = MARKING_CROP_MODEL
    ) -> None:
        self.model = YoloModel(segmenter or MARKING_MODEL, MARKING)
        confirmed = self.model.network.metadata.get("confirm") == "crops"
        self._classifier = CropClassifier(classifier) if confirmed else None
        self.threshold = THRESHOLD if confirmed else _PLAIN_THRESHOLD
        self.faint = self.threshold * _FAINT_SHARE

    def __call__(
        self, picture: np.ndarray, camera: Camera | None, threshold: float | None = None
    ) -> list[Sighting]:
        """For a single picture. Without a camera, it is taken to be what the model expects."""
        threshold = self.threshold if threshold is None else threshold
        if self.model.view != TOP_DOWN:
            return distinct(self.model.find_in_frame(picture, threshold))
        if camera is None:
            return self._from_above(picture, threshold)[0]
        return self.with_lines(picture, camera, threshold, is_measured=False)[0]

    def with_lines(
        self, picture: np.ndarray, camera: Camera, threshold: float, is_measured: bool
    ) -> tuple[list[Sighting], list[Sighting]]:
        """The markings and the strokes."""
        markings, strokes = [], []
        if self.model.view != TOP_DOWN:
            markings = self(picture, camera, threshold)
        for view in top_down_views(camera):
            above, surfaces = view.warp(picture), None
            found: list[Sighting] = []
            if self.model.view == TOP_DOWN:
                found, surfaces = self._from_above(above, threshold)
            markings += _in_source(found, view)
            if surfaces := surfaces or self._shipped.segment(above, 1)[1]:
                sure = [marking for marking in found if marking.score >= self.threshold]
                strokes += _in_source(_clear_of(sure, strokes_in(above, surfaces, view)), view)
        if self.model.view == TOP_DOWN and not is_measured:
            for view in top_down_views(replace(camera, height_m=camera.height_m / _WIDER_VIEW)):
                markings += _in_source(self._from_above(view.warp(picture), threshold)[0], view)
            markings = distinct(markings)
        return markings, strokes

    @cached_property
    def _shipped(self) -> YoloModel:
        """It finds the lines beside a user's model."""
        return YoloModel(MARKING_MODEL, MARKING)

    def _from_above(
        self, view: np.ndarray, threshold: float
    ) -> tuple[list[Sighting], Surfaces | None]:
        if not self._classifier:
            return distinct(self.model.find(view, threshold)), None
        sightings, surfaces = self.model.segment(view, _PROPOSAL_THRESHOLD)
        sightings = [s for s in sightings if surfaces is None or _is_on_the_road(s, surfaces)]
        for sighting in sightings:
            if sighting.asset_class not in self._classifier.classes:  # a user's own
                sighting.score = min(sighting.score * THRESHOLD / _PLAIN_THRESHOLD, 1)
                continue
            opinion = self._classifier(view, marking_box(sighting.box))
            sighting.asset_class, _ = agreed_class(opinion, sighting.asset_class, sighting.score)
            sighting.score = joint_score(sighting.score, opinion.is_asset)
            chances = softmax(opinion.type_logits)
            if sighting.asset_class == OTHER and chances.max() >= _LIKELY_TYPE:
                sighting.sign_type = self._classifier.types[chances.argmax()]
                sighting.type_score = float(chances.max())
        return distinct([s for s in sightings if s.score >= threshold]), surfaces


def joint_score(of_segmenter: float, of_classifier: float) -> float:
    log_odds = logit(np.clip([of_segmenter, of_classifier], 1 - _SUREST, _SUREST))
    return float(expit(log_odds @ _WEIGHTS + _OFFSET))


@lru_cache(maxsize=8)
def top_down_views(camera: Camera) -> list[TopDownView]:
    return TopDownView.all_for(camera)


def _is_on_the_road(sighting: Sighting, surfaces: Surfaces) -> bool:
    points = corners(sighting.box) if sighting.outline is None else sighting.outline
    chances = surfaces.road_at(np.r_[points, [points.mean(axis=0)]])
    return bool(np.nan_to_num(chances, nan=1).mean() >= _ON_THE_ROAD)


def _clear_of(markings: list[Sighting], strokes: Iterable[Sighting]) -> list[Sighting]:
    """An arrow's shaft and a crossing's stripes and borders are no lines."""
    hulls = [shapely.multipoints(marking.outline).convex_hull for marking in markings]
    paint = shapely.union_all(hulls).buffer(_PAINT_MARGIN_PX, 1)
    return [
        stroke
        for stroke in strokes
        if shapely.contains_xy(paint, centre_line(np.asarray(stroke.outline))).mean() <= 0.5
    ]


def _in_source(sightings: list[Sighting], view: TopDownView) -> list[Sighting]:
    return [moved for sighting in sightings for moved in _moved_to_source(sighting, view)]


def _moved_to_source(sighting: Sighting, view: TopDownView) -> Iterator[Sighting]:
    """Unless nothing is left of it there."""
    lens, outline = view.camera.lens, sighting.outline
    if not sighting.paint:
        ring = shapely.segmentize(shapely.linearrings(outline), _EDGE_STEP_PX)
        outline = shapely.get_coordinates(ring)[:-1]
    outline = view.to_source(np.asarray(outline))
    is_shown = np.isfinite(outline).all(axis=1)
    outline = outline[is_shown]
    if lens.projection == PANORAMA:
        outline[:, 0] = np.unwrap(outline[:, 0], period=lens.width)
    elif not sighting.paint:  # a stroke's two sides must stay opposite each other
        outline = np.clip(outline, 0, (lens.width, lens.height))
    is_whole = is_shown.all() if sighting.paint else len(outline) >= 3
    if is_whole and np.ptp(outline, axis=0).min() >= 1:
        yield replace(
            sighting, box=np.r_[outline.min(axis=0), outline.max(axis=0)], outline=outline
        )
