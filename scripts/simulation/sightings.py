"""Detections worked out from a made-up world, to test locating without pictures or models."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from ...core.base.tables import Table
from ...core.common.classes import MARKING, SIGN
from ...core.common.schema import DETECTIONS, FRAMES
from ...core.survey.camera.mount import Camera
from ...core.survey.recognition.top_down import FAR_M
from ...core.survey.sampling import sample_frames
from ...core.training.rendering.drive import Drive
from .strokes import simulate_strokes

_SMALLEST_PX = 14
_BOX_NOISE_PX, _NOD_DEG = 0.6, 0.2


def simulate_detections(
    drive: Drive, frames: Table, camera: Camera, missed_share: float = 0.1, with_lines: bool = False
) -> Table:
    """What a detector with a pixel or so of noise would report. `video_s` is the true time."""
    rng, lens, world = np.random.default_rng(drive.seed), camera.lens, drive.world
    signs_m = np.array([panel.centre_m[:2] for panel in world.panels]).reshape(-1, 2)
    markings_m = np.array([m.outline.centroid.coords[0] for m in world.markings]).reshape(-1, 2)
    rows: list[dict[str, Any]] = []
    for frame_id, xy_m, heading in zip(
        frames["frame_id"], *drive.pose_at(frames["video_s"]), strict=True
    ):
        origin_m, to_world = camera.placed(xy_m, heading)
        nod_px = np.array([0, lens.fy * np.radians(rng.normal(0, _NOD_DEG))])
        seen = []
        for index in np.flatnonzero(np.hypot(*(signs_m - origin_m).T) < 60):
            panel = world.panels[index]
            corners_m = panel.corners_m()
            corners_m[:, :2] = (corners_m[:, :2] - origin_m) @ to_world
            pixels = camera.project(corners_m) + nod_px
            if (
                panel.faces(origin_m)
                and lens.shows(pixels).all()
                and np.ptp(pixels[:, 1]) > _SMALLEST_PX
            ):
                middles = (pixels + np.roll(pixels, 1, axis=0)) / 2  # most faces have no corners
                seen.append(
                    (SIGN, panel.face.asset_class, middles + rng.normal(0, _BOX_NOISE_PX, (4, 2)))
                )
        for index in np.flatnonzero(np.hypot(*(markings_m - origin_m).T) < FAR_M - 4):
            marking = world.markings[index]
            ring_m = shapely.get_coordinates(marking.outline.exterior.segmentize(0.05))
            pixels = camera.road_to_pixels((ring_m - origin_m) @ to_world) + nod_px
            if (shown := lens.shows(pixels)).mean() > 0.6:
                ring = shapely.simplify(shapely.linearrings(pixels[shown]), 0.5)
                pixels = shapely.get_coordinates(ring) + rng.normal(0, _BOX_NOISE_PX, 2)
                seen.append((MARKING, marking.asset_class, pixels))
        for kind, name, pixels in seen:
            if rng.random() >= missed_share:
                (x0, y0), (x1, y1) = pixels.min(axis=0), pixels.max(axis=0)
                rows.append(
                    {"frame_id": frame_id, "kind": kind, "class": name, "score": 0.9}
                    | {"x_min": x0, "y_min": y0, "x_max": x1, "y_max": y1}
                    | {"outline": shapely.Polygon(pixels).wkt if kind == MARKING else ""}
                )
        if with_lines:
            strokes = simulate_strokes(world, camera, xy_m, heading, nod_px)
            rows += [s | {"frame_id": frame_id} for s in strokes if rng.random() >= missed_share]
    return Table.from_rows(DETECTIONS, rows)


def simulate_survey(
    drives: Sequence[Drive],
    camera: Camera,
    cep_m: float = 0.0,
    rate_hz: float = 10.0,
    late_s: float = 0.0,
    with_lines: bool = False,
) -> tuple[Table, Table]:
    """The frames and detections of one or more passes."""
    samples: list[Table] = []
    detections = []
    for number, drive in enumerate(drives):
        frames = sample_frames(drive.track(cep_m, rate_hz, late_s))
        frames["frame_id"][:] += sum(map(len, samples))
        frames["source"][:] = f"pass {number + 1}"
        frames["width"][:], frames["height"][:] = camera.lens.width, camera.lens.height
        samples.append(frames)
        detections.append(simulate_detections(drive, frames, camera, with_lines=with_lines))
    return Table.joined(FRAMES, samples), Table.joined(DETECTIONS, detections)
