"""Turns a drive's detections into rays in the world, under a correctable camera model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ...base.tables import Table, groups
from ...common.camera_settings import Settings
from ..camera.choose import ChosenLens, choose_lens
from ..camera.lens import PANORAMA
from ..camera.mount import Camera, Mount, rotations, usual_mount
from .poses import Poses


class Correction(NamedTuple):
    """What the sightings say is wrong with the camera as it was given or first measured."""

    pitch_deg: float = 0.0
    yaw_deg: float = 0.0
    roll_deg: float = 0.0
    log_focal: float = 0.0
    log_height: float = 0.0
    lag_s: float = 0.0  # add to the video's clock to get the GPS's
    # The antenna's lead on the rear axle. In a bend it moves at an angle to the vehicle's axis.
    lever_m: float = 0.0
    padding_px: float = 0.0  # by which boxes are larger than their signs


@dataclass(frozen=True)
class Rig:
    """For each detection, its frame and the camera that took it."""

    poses: Poses
    frames: np.ndarray  # row in `poses`
    cameras: list[Camera]
    which: np.ndarray  # into `cameras`
    lens: ChosenLens  # the commonest
    mount: Mount

    @staticmethod
    def of(
        poses: Poses, frames: Table, rows: np.ndarray, mounts: np.ndarray, given: Settings
    ) -> Rig:
        @cache
        def lens_for(source: str, width: float, height: float) -> ChosenLens:
            return choose_lens(given, source, int(width), int(height))

        numbers: dict[Camera, int] = {}

        @cache
        def camera_number(text: str, source: str, width: float, height: float) -> int:
            mount = _mount(text, given, frames["camera"][0])
            size = mount.upright_size(int(width), int(height))
            return numbers.setdefault(mount.camera(lens_for(source, *size).lens), len(numbers))

        columns = [frames[name][rows].tolist() for name in ("source", "width", "height")]
        which = np.array(list(map(camera_number, mounts, *columns)), int)
        first = int(np.argmax(which == np.bincount(which).argmax()))
        lens = replace(
            lens_for(*(column[first] for column in columns)), lens=list(numbers)[which[first]].lens
        )
        mount = _mount(mounts[first], given, frames["camera"][0])
        return Rig(poses, rows, list(numbers), which, lens, mount)

    def take(self, rows: np.ndarray) -> Rig:
        return replace(self, frames=self.frames[rows], which=self.which[rows])

    def seen_from(self, frames: np.ndarray, camera_number: int) -> Rig:
        """For any frames of the drive, whether or not they have a detection."""
        return replace(self, frames=frames, which=np.full(len(frames), camera_number))

    def project(self, point_m: np.ndarray, correction: Correction) -> tuple[np.ndarray, np.ndarray]:
        """Where a point of the world is in each picture, and its offset from the lens."""
        look = self.look(np.zeros((len(self.frames), 1, 2)), correction)
        offsets_m = point_m - look.origins_m
        in_vehicle = np.einsum("nji,nj->ni", look.axes, offsets_m)
        pixels = np.empty((len(offsets_m), 2))
        for rows in groups(self.which):
            camera = self.camera(self.which[rows[0]], correction)
            pixels[rows] = camera.lens.pixels(in_vehicle[rows] @ camera.rotation)
        return pixels, offsets_m

    def panorama_aims(self, frames: Table, given: Settings) -> list[Rig]:
        """The rigs to try when nothing has shown which way a panorama's centre faces."""
        known = Mount.of(given).yaw_deg is not None or self.mount.is_measured
        if self.lens.lens.projection != PANORAMA or known:
            return []
        camera = self.cameras[0]
        fixed = [
            replace(self, cameras=[replace(camera, yaw_deg=yaw)], which=self.which * 0)
            for yaw in range(0, 360, 15)
        ]
        yaws = (frames["view_deg"] - frames["heading"])[self.frames]
        if not np.isfinite(yaws).all():
            return fixed
        yaws, which = np.unique(yaws, return_inverse=True)
        return [
            *fixed,
            replace(self, cameras=[replace(camera, yaw_deg=y) for y in yaws], which=which),
        ]

    def camera(self, number: int, correction: Correction) -> Camera:
        camera = self.cameras[number]
        return replace(
            camera,
            lens=camera.lens.zoomed(float(np.exp(correction.log_focal)))
            if correction.log_focal
            else camera.lens,
            height_m=camera.height_m * float(np.exp(correction.log_height)),
            pitch_deg=camera.pitch_deg + correction.pitch_deg,
            yaw_deg=camera.yaw_deg + correction.yaw_deg,
            roll_deg=camera.roll_deg + correction.roll_deg,
        )

    def look(self, pixels: np.ndarray, correction: Correction) -> Look:
        """`pixels` holds the same number of points for each detection."""
        directions = np.empty((*pixels.shape[:2], 3))
        offsets = np.empty((len(pixels), 3))
        for rows in groups(self.which):
            camera = self.camera(self.which[rows[0]], correction)
            directions[rows] = camera.directions(pixels[rows])
            offsets[rows] = camera.right_m, camera.forward_m, camera.height_m
        x, y, heading, level, slope, curvature = self.poses.at(self.frames, correction.lag_s).T
        heading = heading - np.degrees(np.arctan(correction.lever_m * curvature))
        # The vehicle's axes follow from those of a camera that looks along it.
        turned = rotations(np.c_[np.degrees(np.arctan(slope)), heading, np.zeros(len(x))])
        axes = turned[..., [0, 2, 1]] * (1, 1, -1)
        origins = np.c_[x, y, level] + np.einsum("nij,nj->ni", axes, offsets)
        return Look(directions, axes, origins, offsets[:, 2], heading, curvature)

    def on_edge(self, pixels: np.ndarray, margin_px: float) -> np.ndarray:
        """Which of each detection's points lie at or beyond the picture's edge."""
        touching = np.zeros(pixels.shape[:2], bool)
        for rows in groups(self.which):
            lens = self.cameras[self.which[rows[0]]].lens
            if lens.projection != PANORAMA:
                touching[rows] = ~lens.shows(pixels[rows], margin_px)
        return touching

    def road_to_pixels(self, road_m: np.ndarray, correction: Correction) -> np.ndarray:
        pixels = np.empty_like(road_m)
        for rows in groups(self.which):
            pixels[rows] = self.camera(self.which[rows[0]], correction).road_to_pixels(road_m[rows])
        return pixels

    @property
    def focal_px(self) -> np.ndarray:
        return np.array([camera.lens.fy for camera in self.cameras])[self.which]


@dataclass(frozen=True)
class Look:
    directions: np.ndarray  # (detections, points, 3) in vehicle axes
    axes: np.ndarray  # from vehicle axes to the world's
    origins_m: np.ndarray  # the lens in the world
    heights_m: np.ndarray
    heading_deg: np.ndarray
    curvature: np.ndarray


def _mount(text: str, given: Settings, camera: str) -> Mount:
    """What detection measured, under what the user gives. Measured angles outrank given ones."""
    found = Mount.from_text(text)
    angles = (
        Mount(pitch_deg=found.pitch_deg, yaw_deg=found.yaw_deg) if found.is_measured else Mount()
    )
    return angles.over(Mount.of(given)).over(found).over(usual_mount(camera))
