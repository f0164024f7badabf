"""Finds road markings, and gives their outlines in the source picture's pixels."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

import numpy as np
import shapely

from ...common.classes import MARKING
from ...common.locations import MARKING_CROP_MODEL, MARKING_MODEL
from ..camera.lens import PANORAMA
from ..camera.mount import Camera
from .boxes import corners, keep_best
from .crops import CropClassifier, agreed_class, marking_box
from .top_down import TopDownView
from .yolo import TOP_DOWN, Sighting, YoloModel

THRESHOLD = 0.65
_PLAIN_THRESHOLD = 0.25
_PROPOSAL_THRESHOLD = 0.06


class MarkingFinder:
    def __init__(
        self, segmenter: Path | None = None, classifier: Path = MARKING_CROP_MODEL
    ) -> None:
        self.model = YoloModel(segmenter or MARKING_MODEL, MARKING)
        confirmed = self.model.network.metadata.get("confirm") == "crops"
        self._classifier = CropClassifier(classifier) if confirmed else None
        self.threshold = THRESHOLD if confirmed else _PLAIN_THRESHOLD

    def __call__(
        self, picture: np.ndarray, camera: Camera | None, threshold: float | None = None
    ) -> list[Sighting]:
        """Without a camera, the picture is taken to be what the model expects already."""
        threshold = self.threshold if threshold is None else threshold
        if self.model.view != TOP_DOWN:
            return _outlined(self.model.find_in_frame(picture, threshold))
        if camera is None:
            return self._from_above(picture, threshold)
        found = []
        for view in top_down_views(camera):
            for sighting in self._from_above(view.warp(picture), threshold):
                # Straight edges bend in a fisheye picture, so long ones get more points.
                ring = shapely.segmentize(shapely.linearrings(sighting.outline), 24)
                outline = view.to_source(shapely.get_coordinates(ring)[:-1])
                outline = outline[np.isfinite(outline).all(axis=1)]
                lens = camera.lens
                if lens.projection == PANORAMA:
                    outline[:, 0] = np.unwrap(outline[:, 0], period=lens.width)
                else:
                    outline = np.clip(outline, 0, (lens.width, lens.height))
                if len(outline) >= 3 and np.ptp(outline, axis=0).min() >= 1:
                    box = np.r_[outline.min(axis=0), outline.max(axis=0)]
                    found.append(Sighting(sighting.asset_class, sighting.score, box, outline))
        return found

    def _from_above(self, view: np.ndarray, threshold: float) -> list[Sighting]:
        if not self._classifier:
            return _outlined(self.model.find(view, threshold))
        sightings = self.model.find(view, _PROPOSAL_THRESHOLD)
        for sighting in sightings:
            if sighting.asset_class not in self._classifier.classes:  # a user's own
                sighting.score = min(sighting.score * THRESHOLD / _PLAIN_THRESHOLD, 1)
                continue
            opinion = self._classifier(view, marking_box(sighting.box))
            sighting.asset_class, _ = agreed_class(opinion, sighting.asset_class, sighting.score)
            sighting.score = float(sighting.score**0.35 * opinion.is_asset)
        return _outlined([sighting for sighting in sightings if sighting.score >= threshold])


@lru_cache(maxsize=8)
def top_down_views(camera: Camera) -> list[TopDownView]:
    return TopDownView.all_for(camera)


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
