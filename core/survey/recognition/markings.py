"""Finds road markings and lines, and gives their outlines in the source picture's pixels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import shapely
from scipy.special import expit, logit, softmax

from ...common.classes import LINE, MARKING, OTHER
from ...common.locations import MARKING_CROP_MODEL, MARKING_MODEL
from ..camera.lens import PANORAMA
from ..camera.mount import Camera
from .boxes import corners, keep_best
from .crops import CropClassifier, agreed_class, marking_box
from .strokes import centre_line, strokes_in
from .surfaces import Surfaces
from .top_down import TopDownView
from .yolo import TOP_DOWN, Sighting, YoloModel

THRESHOLD = 0.5
_PLAIN_THRESHOLD = 0.25
_PROPOSAL_THRESHOLD = 0.05
_FAINT_SHARE = 0.4  # of the threshold: enough to count where other frames show a marking
# The score is a logistic function of the log odds from the segmenter, from the classifier, and
# that it lies on the road. The weights are a rounded logistic regression on held-out pictures.
_WEIGHTS, _OFFSET = (0.7, 0.5, 0.3), -0.7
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
        """Without a camera, the picture is taken to be what the model expects already."""
        threshold = self.threshold if threshold is None else threshold
        if self.model.view != TOP_DOWN:
            return _outlined(self.model.find_in_frame(picture, threshold))
        if camera is None:
            return self._from_above(picture, threshold)[0]
        return [
            moved
            for view in top_down_views(camera)
            for sighting in self._from_above(view.warp(picture), threshold)[0]
            for moved in _in_source(sighting, view)
        ]

    def with_lines(
        self, picture: np.ndarray, camera: Camera, threshold: float
    ) -> Iterator[tuple[str, Sighting]]:
        """Each with its kind."""
        if self.model.view != TOP_DOWN:
            yield from ((MARKING, sighting) for sighting in self(picture, camera, threshold))
        for view in top_down_views(camera):
            above, surfaces = view.warp(picture), None
            markings: list[Sighting] = []
            if self.model.view == TOP_DOWN:
                markings, surfaces = self._from_above(above, threshold)
            surfaces = surfaces or self._shipped.segment(above, 1)[1]
            sure = [marking for marking in markings if marking.score >= self.threshold]
            strokes = _clear_of(sure, list(strokes_in(above, surfaces, view))) if surfaces else []
            for kind, sightings in ((MARKING, markings), (LINE, strokes)):
                yield from ((kind, moved) for s in sightings for moved in _in_source(s, view))

    @cached_property
    def _shipped(self) -> YoloModel:
        """It finds the lines beside a user's model."""
        return YoloModel(MARKING_MODEL, MARKING)

    def _from_above(
        self, view: np.ndarray, threshold: float
    ) -> tuple[list[Sighting], Surfaces | None]:
        if not self._classifier:
            return _outlined(self.model.find(view, threshold)), None
        sightings, surfaces = self.model.segment(view, _PROPOSAL_THRESHOLD)
        for sighting in sightings:
            if sighting.asset_class not in self._classifier.classes:  # a user's own
                sighting.score = min(sighting.score * THRESHOLD / _PLAIN_THRESHOLD, 1)
                continue
            opinion = self._classifier(view, marking_box(sighting.box))
            sighting.asset_class, _ = agreed_class(opinion, sighting.asset_class, sighting.score)
            sighting.score = joint_score(
                sighting.score, opinion.is_asset, _on_road(sighting, surfaces)
            )
            chances = softmax(opinion.type_logits)
            if sighting.asset_class == OTHER and chances.max() >= _LIKELY_TYPE:
                sighting.sign_type = self._classifier.types[chances.argmax()]
                sighting.type_score = float(chances.max())
        return _outlined([s for s in sightings if s.score >= threshold]), surfaces


def joint_score(of_segmenter: float, of_classifier: float, on_road: float) -> float:
    log_odds = logit(np.clip([of_segmenter, of_classifier, on_road], 1 - _SUREST, _SUREST))
    return float(expit(log_odds @ _WEIGHTS + _OFFSET))


@lru_cache(maxsize=8)
def top_down_views(camera: Camera) -> list[TopDownView]:
    return TopDownView.all_for(camera)


def _on_road(sighting: Sighting, surfaces: Surfaces | None) -> float:
    """Being on the road is usual and says little. Not being there says much."""
    usual = 0.9
    if surfaces is None or sighting.outline is None:
        return usual
    points = np.r_[sighting.outline, [sighting.outline.mean(axis=0)]]
    return min(float(np.nan_to_num(surfaces.road_at(points), nan=usual).mean()), usual)


def _clear_of(markings: list[Sighting], strokes: list[Sighting]) -> list[Sighting]:
    """An arrow's shaft and a crossing's stripes and borders are no lines."""
    hulls = [shapely.multipoints(marking.outline).convex_hull for marking in markings]
    paint = shapely.union_all(hulls).buffer(_PAINT_MARGIN_PX, 1)
    return [
        stroke
        for stroke in strokes
        if shapely.contains_xy(paint, centre_line(np.asarray(stroke.outline))).mean() <= 0.5
    ]


def _in_source(sighting: Sighting, view: TopDownView) -> Iterator[Sighting]:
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


def _outlined(sightings: list[Sighting]) -> list[Sighting]:
    """Each with an outline, and without those that are a part of a better one."""
    for sighting in sightings:
        if sighting.outline is None:
            sighting.outline = corners(sighting.box)
    hulls = shapely.convex_hull(
        np.array([shapely.multipoints(s.outline) for s in sightings], object)
    )
    shared, areas = shapely.area(shapely.intersection(hulls[:, None], hulls)), shapely.area(hulls)
    clashes = shared > 0.6 * np.minimum(areas[:, None], areas)
    return [sightings[i] for i in keep_best(np.array([s.score for s in sightings]), clashes)]
