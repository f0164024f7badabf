"""The mix of real and drawn road scenes that both marking models learn from."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from shapely.errors import ShapelyError

from ...core.common.classes import LINE
from ...core.survey.recognition.surfaces import ROAD
from ...core.training.synthesis.effects import Rng, pick
from ...core.training.synthesis.labels import Photo, keep_photos_in_memory
from ...core.training.synthesis.marking_scenes import MarkingScenes
from ...core.training.synthesis.road_photos import from_above
from ...core.training.synthesis.road_scenes import RoadScene
from ...core.training.synthesis.sign_scenes import BalancedPicker
from .pictures import bare_roads, german_streets, labelled_photos

REAL, PAINTED_OVER, DRAWN = "real", "painted over", "drawn"
_SHARES = {REAL: 0.58, PAINTED_OVER: 0.12, DRAWN: 0.3}
# Drawing a scene takes longer than learning from it, so each is used several times.
_FRESH_SHARE = {REAL: 1, PAINTED_OVER: 0.4, DRAWN: 0.25}
_KEPT_SCENES = 600
_BALANCE = 0.4  # rare arrows and small sources come up more often than their numbers say


class MixedScenes:
    def __init__(self, data: Path, pictures: Path) -> None:
        self.photos, roads = labelled_photos(data, pictures), bare_roads(data)
        streets = german_streets(data, pictures)[::3]
        keep_photos_in_memory(len(self.photos) + len(streets))
        self._drawn = MarkingScenes(roads, scenery=streets)
        self._real = BalancedPicker(self.photos, list(map(_group, self.photos)), _BALANCE)
        self._with_road = [photo for photo in self.photos if ROAD in photo.complete]
        self._kept: dict[str, list[RoadScene]] = {kind: [] for kind in _SHARES}

    def __call__(self, rng: Rng) -> RoadScene:
        kind = str(rng.choice(list(_SHARES), p=list(_SHARES.values())))
        kept = self._kept[kind]
        if len(kept) > _KEPT_SCENES / 10 and rng.random() > _FRESH_SHARE[kind]:
            scene = pick(rng, kept)
        else:
            scene = self.fresh(rng, kind)
            if _FRESH_SHARE[kind] < 1:
                kept[:] = [*kept[-_KEPT_SCENES:], scene]
        has_stop = any(label.asset_class == "stop" for label in scene.labels)
        return scene.mirrored() if rng.random() < 0.5 and not has_stop else scene

    def fresh(self, rng: Rng, kind: str) -> RoadScene:
        try:
            if kind == DRAWN:
                return self._drawn.painted(rng)
            if kind == PAINTED_OVER:
                return from_above(rng, pick(rng, self._with_road), add_paint=True)
            return from_above(rng, self._real(rng))
        except (ShapelyError, np.linalg.LinAlgError):  # random shapes are, rarely, degenerate
            return self.fresh(rng, kind)


def _group(photo: Photo) -> tuple[object, ...]:
    """Its source, which surfaces are known in it, and its longest name of a marking."""
    names = [label.asset_class for label in photo.labels if label.asset_class not in (LINE, ROAD)]
    return photo.path.parent, photo.complete & {LINE, ROAD}, max(names, key=len, default="")
