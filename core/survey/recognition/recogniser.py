"""Everything that is done to one picture."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...base.video.photos import resize
from ...base.work.keys import content_key, key_for
from ...common.catalogue import Catalogue
from ...common.classes import LINE, MARKING, SIGN
from ...common.locations import (
    CROP_MODEL,
    HORIZON_MODEL,
    MARKING_CROP_MODEL,
    MARKING_MODEL,
    SIGN_MODEL,
)
from ..camera.lens import PANORAMA
from ..camera.mount import Camera
from .horizon import HorizonFinder
from .markings import MarkingFinder
from .runtime import device_name
from .signs import SignFinder
from .yolo import Sighting

_SEAM_SHARE = 1 / 16  # of a panorama is repeated, so that a sign on its seam is seen whole
_LONGEST_SIDE_PX = 2720  # more shows only signs that later frames show better
_SMALL_SIGNS_DEG = (-9, 38)  # elevations outside which a sign is near, and so large


@dataclass(frozen=True)
class Models:
    """The user's own, where given."""

    signs: Path | None = None
    markings: Path | None = None
    types: Path | None = None
    catalogue: Catalogue = field(default_factory=Catalogue)

    @property
    def key(self) -> str:
        own = (self.signs or SIGN_MODEL, self.markings or MARKING_MODEL, self.types or CROP_MODEL)
        always = (CROP_MODEL, MARKING_MODEL, MARKING_CROP_MODEL, HORIZON_MODEL)
        files = [content_key(path) for path in (*own, *always)]
        return key_for(files, self.catalogue.country, self.catalogue.additions, device_name())

    def load(self) -> Recogniser:
        """Once for each process, whichever thread asks first."""
        with _loading:
            if self.key not in _loaded:
                _loaded.clear()
                _loaded[self.key] = Recogniser(self)
            return _loaded[self.key]


_loading = threading.Lock()
_loaded: dict[str, Recogniser] = {}


class Recogniser:
    def __init__(self, models: Models) -> None:
        self.signs = SignFinder(models.signs, models.types, models.catalogue)
        self.markings = MarkingFinder(models.markings)
        self.horizon = HorizonFinder()

    def __call__(
        self, picture: np.ndarray, camera: Camera, aim_known: bool
    ) -> Iterator[tuple[str, Sighting]]:
        yield from (
            (SIGN, s) for s in self.find_signs(picture, camera, aim_known, self.signs.faint)
        )
        markings, strokes = self.markings.with_lines(
            picture, camera, self.markings.faint, aim_known
        )
        yield from ((MARKING, sighting) for sighting in markings)
        yield from ((LINE, sighting) for sighting in strokes)

    def find_signs(
        self,
        picture: np.ndarray,
        camera: Camera,
        aim_known: bool,
        threshold: float | None = None,
        shrink: bool = True,
    ) -> list[Sighting]:
        band = _sign_band(camera) if aim_known else (0, len(picture))
        if band[1] <= band[0]:
            return []
        width = picture.shape[1]
        if camera.lens.projection == PANORAMA:
            seam = int(width * _SEAM_SHARE)
            picture = np.concatenate(
                [picture[: band[1] + seam], picture[: band[1] + seam, :seam]], 1
            )
            scale, first_px = min(1, 6000 / width), seam / 2
        else:
            longest = max(picture.shape[:2]) if shrink else 1
            scale, first_px = 1 / np.ceil(longest / _LONGEST_SIDE_PX), 0
        rows = slice(int(band[0] * scale), int(band[1] * scale))
        kept = []
        for sighting in self.signs(resize(picture, scale), rows, threshold):
            sighting.box = sighting.box / scale
            centre = (sighting.box[0] + sighting.box[2]) / 2
            if first_px <= centre < width + first_px:
                sighting.box -= np.array([width, 0, width, 0]) * (sighting.box[0] >= width)
                kept.append(sighting)
        return kept


@lru_cache(maxsize=8)
def _sign_band(camera: Camera) -> tuple[int, int]:
    """The rows in which small signs can be; none for a camera that sees only the road."""
    lens = camera.lens
    rows = np.linspace(0, lens.height, 65)
    grid = np.stack(np.meshgrid(np.linspace(0, lens.width, 17), rows), -1)
    elevations = np.degrees(np.arcsin(camera.directions(grid)[..., 2]))
    inside = ((elevations > _SMALL_SIGNS_DEG[0]) & (elevations < _SMALL_SIGNS_DEG[1])).any(axis=1)
    if elevations.max() < 0 or not inside.any():
        return 0, 0
    return int(rows[inside][0]), int(np.ceil(rows[inside][-1]))
