"""Records a drive through a made-up world: videos, a GPS log, and the truth."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import av
import cv2
import numpy as np
import shapely

from ...base.geodesy import Plane
from ...base.tables import GEOMETRY, Table
from ...common.progress import SILENT, Progress
from ...common.schema import LINES, MARKINGS, SIGNS, TRACK
from ...survey.camera.lens import Lens
from ...survey.camera.mount import Camera
from ...survey.telemetry.export import write_gpx
from ..synthesis.effects import add_noise
from .painter import Painter
from .world import World, drive_along, gps_error_m

_NOD_DEG = 0.15


def front_camera(width_px: int = 1280) -> Camera:
    return Camera(Lens.from_hfov(90, width_px, width_px * 9 // 16), height_m=1.3, pitch_deg=-2)


def rear_camera(width_px: int = 1280) -> Camera:
    lens = Lens.from_hfov(90, width_px, width_px * 9 // 16)
    return Camera(lens, height_m=1.4, pitch_deg=-39, yaw_deg=180)


_BLIND_M = 6.0  # at the ends of a drive


@dataclass(frozen=True)
class Encoding:
    fps: int = 15
    key_every_s: float = 0.5
    codec: str = "libx264"
    megabits: float | None = None  # otherwise constant quality
    noise: float = 0.0
    held_for: int = (
        1  # frames that show one picture under fresh noise, to render high rates quickly
    )


_USUAL_ENCODING = Encoding()


@dataclass(frozen=True)
class Drive:
    """One pass. Passes with another seed differ in speed and in GPS error."""

    world: World
    seed: int = 0
    origin: tuple[float, float] = (11.35, 44.45)  # longitude, latitude
    start_utc_s: float = 1_780_000_000.0
    gps_seed: int = 0

    @cached_property
    def plane(self) -> Plane:
        return Plane(np.array([self.origin]))

    @cached_property
    def _schedule(self) -> tuple[np.ndarray, np.ndarray]:
        return drive_along(np.random.default_rng([self.seed, 1]), self.world.length_m)

    @property
    def duration_s(self) -> float:
        return float(self._schedule[0][-1])

    def pose_at(self, times_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        along_m = np.interp(times_s, *self._schedule)
        return self.world.place(along_m), self.world.heading_at(along_m)

    def gps_error_at(self, times_s: np.ndarray, cep_m: float) -> np.ndarray:
        return gps_error_m(np.random.default_rng([self.seed, 2, self.gps_seed]), times_s, cep_m)

    def track(self, cep_m: float = 0.0, rate_hz: float = 10.0, late_s: float = 0.0) -> Table:
        """The receiver's fixes. With `late_s`, each is stamped that much after it was true."""
        times_s = np.arange(0, self.duration_s, 1 / rate_hz)
        xy_m = self.pose_at(times_s)[0] + self.gps_error_at(times_s, cep_m)
        values: dict[str, object] = {
            "utc": self.start_utc_s + times_s + late_s,
            "video_s": times_s + late_s,
        }
        values |= {GEOMETRY: shapely.points(self.plane.to_degrees(xy_m)), "alt_m": 50.0}
        return Table.of(TRACK, len(times_s), values)

    def write_log(
        self, path: Path, cep_m: float = 0.0, rate_hz: float = 10.0, late_s: float = 0.0
    ) -> Path:
        write_gpx(self.track(cep_m, rate_hz, late_s), path)
        return path

    def film(
        self,
        path: Path,
        camera: Camera,
        encoding: Encoding = _USUAL_ENCODING,
        progress: Progress = SILENT,
    ) -> Path:
        painter, rng = Painter(self.world, camera), np.random.default_rng(self.seed)
        size = (camera.lens.width, camera.lens.height)
        times_s = np.arange(0, self.duration_s, 1 / encoding.fps)
        with av.open(str(path), "w") as container:
            started = datetime.fromtimestamp(self.start_utc_s, UTC)
            container.metadata["creation_time"] = started.isoformat()
            stream = container.add_stream(encoding.codec, encoding.fps, options=_options(encoding))
            assert isinstance(stream, av.VideoStream)  # nosec B101
            stream.codec_context.width, stream.codec_context.height = size
            poses = zip(times_s, *self.pose_at(times_s), strict=True)
            for number, (time_s, xy_m, heading) in progress.each(enumerate(poses), len(times_s)):
                nod_px = (
                    camera.lens.fy
                    * np.radians(_NOD_DEG)
                    * (np.sin(7 * time_s) + np.sin(2.3 * time_s))
                )
                shift = np.array([[1, 0, 0], [0, 1, nod_px]])
                if number % encoding.held_for == 0:
                    clean = painter(xy_m, heading)
                    clean = cv2.warpAffine(clean, shift, size, borderMode=cv2.BORDER_REPLICATE)
                picture = add_noise(rng, clean, encoding.noise) if encoding.noise else clean
                frame = av.VideoFrame.from_ndarray(picture, format="bgr24")
                frame.pts, frame.time_base = number, Fraction(1, encoding.fps)
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        return path

    def true_signs(self) -> Table:
        panels = self.world.panels
        xy_m = np.array([panel.centre_m[:2] for panel in panels]).reshape(-1, 2)
        values = {
            GEOMETRY: shapely.points(self.plane.to_degrees(xy_m)),
            "class": [panel.face.asset_class for panel in panels],
            "type": [panel.face.sign_type for panel in panels],
            "facing": ([panel.facing_deg for panel in panels] + self.plane.north_deg(xy_m)) % 360,
            "height_m": [panel.centre_m[2] for panel in panels],
        }
        return Table.of(SIGNS, len(panels), values)

    def true_markings(self) -> Table:
        rings = ((m, shapely.get_coordinates(m.outline.exterior)) for m in self.world.markings)
        rows = [{GEOMETRY: self.plane.polygon(ring), "class": m.asset_class} for m, ring in rings]
        return Table.from_rows(MARKINGS, rows)

    def true_lines(self) -> Table:
        """As far as both a front and a rear camera see them."""
        rows = []
        for line in self.world.lines:
            part = replace(
                line,
                from_m=max(line.from_m, _BLIND_M),
                to_m=min(line.to_m, self.world.length_m - _BLIND_M),
            )
            if part.from_m <= part.to_m:
                look = {"class": line.asset_class, "pattern": line.pattern, "colour": line.colour}
                rows.append({GEOMETRY: self.plane.line(self.world.course(part)), **look})
        return Table.from_rows(LINES, rows)


def _options(encoding: Encoding) -> dict[str, str]:
    group = max(round(encoding.fps * encoding.key_every_s), 1)
    options = {
        "preset": "superfast",
        "g": str(group),
        "keyint_min": str(group),
        "sc_threshold": "0",
    }
    if encoding.codec == "libx265":
        options = {
            "preset": "ultrafast",
            "x265-params": f"log-level=none:keyint={group}:open-gop=0",
        }
    return options | ({"b": f"{encoding.megabits}M"} if encoding.megabits else {"crf": "21"})
