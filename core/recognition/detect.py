"""The detection step: runs both models over a table of frames."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..camera.choose import choose_lens, mounted, to_text, upright_turns
from ..camera.lens import PANORAMA
from ..camera.mount import Camera
from ..camera.settings import Settings
from ..camera.survey import frame_mount, survey_mount
from ..classes import MARKING, SIGN
from ..drives import split_drives
from ..errors import UserError
from ..progress import Progress
from ..schema import DETECTIONS
from ..tables import Table
from ..video.clip import turned
from ..video.frames import pictures_of
from ..video.photos import resize
from .markings import MarkingFinder
from .runtime import has_cuda
from .signs import SignFinder
from .yolo import Sighting

_SEAM_SHARE = 1 / 16  # of a panorama is repeated, so that a sign on its seam is seen whole
_LONGEST_SIDE_PX = 2720  # more shows only signs that later frames show better
_SMALL_SIGNS_DEG = (-9, 38)  # elevations outside which a sign is near, and so large


class Recogniser:
    """Everything that is done to one picture."""

    def __init__(self, sign_model: Path | None = None, marking_model: Path | None = None) -> None:
        self._signs, self._markings = SignFinder(sign_model), MarkingFinder(marking_model)

    def __call__(
        self, picture: np.ndarray, camera: Camera, aim_known: bool
    ) -> Iterator[tuple[str, Sighting]]:
        band = _sign_band(camera) if aim_known else (0, len(picture))
        if band[1] > band[0]:
            yield from ((SIGN, s) for s in self._find_signs(picture, camera, band))
        yield from ((MARKING, s) for s in self._markings(picture, camera))

    def _find_signs(
        self, picture: np.ndarray, camera: Camera, band: tuple[int, int]
    ) -> list[Sighting]:
        width = picture.shape[1]
        if camera.lens.projection == PANORAMA:
            seam = int(width * _SEAM_SHARE)
            picture = np.concatenate(
                [picture[: band[1] + seam], picture[: band[1] + seam, :seam]], 1
            )
            scale, first_px = min(1, 6000 / width), seam / 2
        else:
            longest = max(picture.shape[:2])
            scale, first_px = 1 / np.ceil(longest / _LONGEST_SIDE_PX), 0
        rows = slice(int(band[0] * scale), int(band[1] * scale))
        kept = []
        for sighting in self._signs(resize(picture, scale), rows):
            sighting.box = sighting.box / scale
            centre = (sighting.box[0] + sighting.box[2]) / 2
            if first_px <= centre < width + first_px:
                sighting.box -= np.array([width, 0, width, 0]) * (sighting.box[0] >= width)
                kept.append(sighting)
        return kept


def detect(
    frames: Table,
    settings: Settings,
    recogniser: Recogniser,
    progress: Progress = Progress(),
    used: dict[int, Camera] | None = None,
) -> Table:
    """If `used` is given, it receives the camera of each numbered drive."""
    if not len(frames):
        raise UserError("The frames table is empty. Sample frames first, or select some.")
    frames.require("frame_id", "source")
    progress.info(f"Running the models on {'the GPU (CUDA)' if has_cuda() else 'the CPU'}.")
    parts, done, problems = [], 0, []

    def relay(event: str, value: float | str) -> None:
        problems.append(str(value))
        progress.listener(event, value)

    for rows, _ in split_drives(frames):
        drive, mount = frames.take(rows), None
        for row, picture in pictures_of(drive, Progress(relay)):
            if mount is None:
                mount = survey_mount(drive, settings, picture.shape[1::-1], progress)
            picture = turned(picture, upright_turns(mount))
            values = frame_mount(mount, drive, row)
            lens = choose_lens(settings, drive["source"][row], *picture.shape[1::-1]).lens
            camera = mounted(lens, values)
            if used is not None:
                used[int(drive["drive"][0])] = camera
            if found := _detect_in(picture, drive["frame_id"][row], camera, values, recogniser):
                parts.append(Table.from_rows(DETECTIONS, found))
            done += 1
            progress.advance(done / len(frames))
    if not done:
        raise UserError("No frame could be read. " + " ".join(problems[:3]))
    detections = Table.joined(DETECTIONS, parts)
    detections = detections.take(np.argsort(detections["frame_id"], kind="stable"))
    detections["det_id"][:] = np.arange(1, len(detections) + 1)
    signs = int((detections["kind"] == SIGN).sum())
    progress.info(
        f"{signs} sightings of signs and {len(detections) - signs} of markings in {done} frames."
    )
    return detections


def _detect_in(
    picture: np.ndarray,
    frame_id: float,
    camera: Camera,
    mount: Settings,
    recogniser: Recogniser,
) -> list[dict[str, Any]]:
    aim_known = "doubt_deg" in mount or camera.lens.projection == PANORAMA
    return [
        {
            "frame_id": frame_id,
            "kind": kind,
            "class": sighting.asset_class,
            "type": sighting.sign_type,
            "legend": _legend(sighting.sign_type),
            "score": round(sighting.score, 3),
            **dict(zip(("x_min", "y_min", "x_max", "y_max"), sighting.box.round(1), strict=True)),
            "outline": ""
            if sighting.outline is None
            else shapely.to_wkt(shapely.Polygon(sighting.outline), rounding_precision=1),
            "mount": to_text(mount),
        }
        for kind, sighting in recogniser(picture, camera, aim_known)
    ]


def _legend(sign_type: str) -> str:
    value = re.search(r"speed[a-z-]*-(\d+)$", sign_type)
    return value[1] if value else ""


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
