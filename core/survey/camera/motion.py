"""Reads a camera's mount from how the picture moves.

Things stream away from the point that the vehicle heads for, which gives pitch and yaw. The road
is the plane that lies nearest below the camera, which gives roll and height.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from ...base.video.photos import resize
from .lens import PANORAMA, Lens
from .mount import rotations

_WORKING_WIDTH_PX = 800
_FEWEST_POINTS = 20
_INLIER_RAD = 0.003


@dataclass(frozen=True)
class Step:
    """What two pictures show of the move between them, in the first one's camera axes."""

    travel: np.ndarray  # unit direction
    points_m: np.ndarray  # triangulated; NaN where the distance driven is unknown
    turn_rad: np.ndarray  # rotation vector


def matched_pixels(a: np.ndarray, b: np.ndarray, close: bool) -> tuple[np.ndarray, np.ndarray]:
    """The same spots in two pictures: tracked if they are `close`, otherwise recognised."""
    panorama = a.shape[1] == 2 * len(a) and not close
    scale = min(1, _WORKING_WIDTH_PX * (3 if panorama else 1) / a.shape[1])
    # A panorama's top is sky, and its bottom is the vehicle.
    top, bottom = (round(len(a) * share) for share in ((0.3, 0.6) if panorama else (0, 1)))
    a, b = (cv2.cvtColor(resize(p[top:bottom], scale), cv2.COLOR_BGR2GRAY) for p in (a, b))
    first, second = _tracked(a, b) if close else _recognised(a, b)
    moved = np.linalg.norm(first - second, axis=1) > (0.6 if close else 3)  # unlike the bonnet
    return (first[moved] + 0.5) / scale + (0, top), (second[moved] + 0.5) / scale + (0, top)


def measure_step(a: np.ndarray, b: np.ndarray, driven_m: float) -> Step | None:
    """From the rays of matched spots."""
    if len(a) < _FEWEST_POINTS:
        return None
    normals = np.cross(a, b)
    pairs = np.random.default_rng(0).integers(len(a), size=(2, 150))
    guesses = np.cross(normals[pairs[0]], normals[pairs[1]])
    guesses /= np.maximum(np.linalg.norm(guesses, axis=1, keepdims=True), 1e-15)
    start = guesses[
        np.argmin(np.median(np.abs(normals @ guesses.T), axis=0) + (pairs[0] == pairs[1]))
    ]

    def misfit(values: np.ndarray) -> np.ndarray:
        planes = np.cross(values[:3], a)
        planes /= np.maximum(np.linalg.norm(planes, axis=1, keepdims=True), 1e-9)
        off = np.sum(planes * Rotation.from_rotvec(values[3:]).apply(b), axis=1)
        # The pull towards no turn settles the two readings that a flat road alone would allow.
        return np.r_[off, values[3:] * 0.03, np.linalg.norm(values[:3]) - 1]

    values = np.r_[start, 0, 0, 0]
    for tolerance in (0.01, _INLIER_RAD / 3):
        values = least_squares(misfit, values, loss="cauchy", f_scale=tolerance, max_nfev=12).x
    inliers = np.abs(misfit(values)[: len(a)]) < _INLIER_RAD
    if inliers.sum() < max(_FEWEST_POINTS, 0.35 * len(a)):
        return None
    travel, a, b = values[:3], a[inliers], Rotation.from_rotvec(values[3:]).apply(b[inliers])
    normals = np.cross(a, b)
    parallax = np.sum(normals**2, axis=1)
    ranges = np.sum(np.cross(travel, b) * normals, axis=1) / np.maximum(parallax, 1e-12)
    clear = parallax > 0.004**2
    if clear.sum() < _FEWEST_POINTS / 2:
        return None
    sign = 1 if np.median(ranges[clear]) > 0 else -1
    clear &= ranges * sign > 0
    return Step(travel * sign, (a * ranges[:, None] * sign * driven_m)[clear], values[3:])


def mount_from(steps: Sequence[Step], lens: Lens, roll_deg: float | None) -> dict[str, float]:
    """Whichever of pitch, yaw, roll, height and an upside-down turn the steps agree on."""
    if len(steps) < 2:
        return {}
    travels = np.array([step.travel for step in steps])
    travel = np.median(travels, axis=0)
    agreeing = travels @ travel > np.cos(np.radians(6)) * np.linalg.norm(travel)
    if agreeing.sum() < max(2, len(steps) / 2):
        return {}
    travel = np.median(travels[agreeing], axis=0)
    found = _angles(travel, roll_deg or 0.0)
    aim = rotations(np.array([*found.values()]))
    scatter = np.arccos(np.minimum(travels @ travel / np.linalg.norm(travel), 1))
    found["doubt_deg"] = max(0.5, float(np.degrees(np.median(scatter))))
    clouds = [step.points_m for step, agrees in zip(steps, agreeing, strict=True) if agrees]
    points = np.concatenate(clouds) @ aim.T
    if not np.isfinite(points).all() or lens.projection == PANORAMA:
        return found
    # Nothing can be seen under the road, but trees and houses tower over it.
    below, above = (np.mean(sign * points[:, 2] > 3.5) for sign in (-1, 1))
    road = _road_plane(points)
    road_on_top = not road and _road_plane(points * (-1, 1, -1))
    upside_down = below > (3 * above if road_on_top else max(8 * above, 0.08))
    if upside_down and abs(found["pitch_deg"]) < 20:
        return {"rotate_deg": 180}
    if road:
        # The road's sideways tilt is a roll about the direction of travel, not the lens axis.
        tilt = Rotation.from_rotvec([0, road[1], 0]).as_matrix()
        axes = tilt @ aim
        roll = (
            roll_deg if roll_deg is not None else np.degrees(np.arctan2(-axes[2, 0], -axes[2, 1]))
        )
        found |= _angles(travel, float(roll)) | {"height_m": road[0]}
    return found


def _angles(travel: np.ndarray, roll_deg: float) -> dict[str, float]:
    cos, sin = np.cos(np.radians(roll_deg)), np.sin(np.radians(roll_deg))
    x, y, z = travel[0] * cos - travel[1] * sin, travel[0] * sin + travel[1] * cos, travel[2]
    # Looking straight to the side, the direction of travel says nothing about pitch.
    pitch = np.arctan2(y * np.sign(z), abs(z)) if np.hypot(y, z) > 0.4 else 0.0
    yaw = np.arctan2(-x, y * np.sin(pitch) + z * np.cos(pitch))
    return {
        "pitch_deg": float(np.degrees(pitch)),
        "yaw_deg": float((np.degrees(yaw) + 90) % 360 - 90),
        "roll_deg": roll_deg,
    }


def _road_plane(points: np.ndarray) -> tuple[float, float] | None:
    """Height and sideways tilt (radians) of the plane that most points near the lane lie on."""
    near = (np.abs(points[:, 0]) < 3.2) & (np.abs(points[:, 1]) < 14) & (points[:, 2] < -0.3)
    x, drop = points[near, 0], -points[near, 2]
    if len(x) < 3 * _FEWEST_POINTS:
        return None
    tilts, heights = np.radians(np.arange(-8, 8.1, 0.5)), np.geomspace(0.5, 4, 90)
    levelled = drop + x * np.tan(tilts)[:, None]
    support = np.exp(-0.5 * ((levelled[:, None] / heights[:, None] - 1) / 0.04) ** 2).sum(axis=2)
    tilt, height = np.unravel_index(support.argmax(), support.shape)
    on_road = np.abs(levelled[tilt] / heights[height] - 1) < 0.08
    if on_road.mean() < 0.3 or x[on_road].std() < 0.4:
        return None
    slope, height_m = np.polyfit(x[on_road], drop[on_road], 1)
    return float(height_m), float(np.arctan(-slope))


def _tracked(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # The strongest corner of each cell: bare asphalt has only weak ones, and matters most.
    cell = 20
    rows, columns = a.shape[0] // cell, a.shape[1] // cell
    strength = cv2.cornerMinEigenVal(a, 5)[: rows * cell, : columns * cell]
    cells = strength.reshape(rows, cell, columns, cell).swapaxes(1, 2).reshape(rows, columns, -1)
    y, x = np.divmod(cells.argmax(axis=2), cell)
    corners = np.stack([x + np.arange(columns) * cell, y + np.arange(rows)[:, None] * cell], -1)
    first = corners[cells.max(axis=2) > 2e-5].astype(np.float32)
    if not len(first):
        return first, first
    second, found, _ = cv2.calcOpticalFlowPyrLK(a, b, first, first.copy(), None, None, (15, 15), 4)
    back, again, _ = cv2.calcOpticalFlowPyrLK(b, a, second, first.copy(), None, None, (15, 15), 4)
    good = (found & again).ravel().astype(bool) & (np.linalg.norm(back - first, axis=1) < 0.7)
    return first[good], second[good]


def _recognised(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sift = cv2.SIFT.create(2 * a.shape[1])
    (spots_a, looks_a), (spots_b, looks_b) = (sift.detectAndCompute(grey, None) for grey in (a, b))
    if min(len(spots_a), len(spots_b)) < 2:
        return np.empty((0, 2)), np.empty((0, 2))
    matches = cv2.BFMatcher().knnMatch(looks_a, looks_b, k=2)
    clear = [best for best, second in matches if best.distance < 0.75 * second.distance]
    pixels = np.array([[spots_a[m.queryIdx].pt, spots_b[m.trainIdx].pt] for m in clear])
    return pixels.reshape(-1, 2, 2)[:, 0], pixels.reshape(-1, 2, 2)[:, 1]
