"""Chooses the frames to look at, by distance driven."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from ..base.drives import is_photo, split_drives
from ..base.geodesy import Plane
from ..base.tables import GEOMETRY, Table, groups
from ..base.trajectory import Trajectory, stretches
from ..base.video.clip import open_clip
from ..base.video.container import is_video
from ..base.video.photos import upright_size
from ..common.errors import UserError
from ..common.progress import SILENT, Progress
from ..common.schema import FRAMES

# Close enough for five views of a sign, and for a rear camera to see most of an arrow at once.
DEFAULT_SPACING_M = 3.0
# Above 1080p at 48 fps, reaching a frame between two key frames costs more than looking at it.
_HEAVY_PIXELS_PER_S, _HEAVY_SPACING_M = 1e8, 6.5


@dataclass(frozen=True)
class Spacing:
    """By default, every 3 to 8 m, on key frames where one is near: they decode fastest."""

    metres: float | None = None  # exact frames at this distance
    seconds: float | None = None  # or at this interval


AUTOMATIC = Spacing()


def sample_frames(track: Table, spacing: Spacing = AUTOMATIC, progress: Progress = SILENT) -> Table:
    if not len(track):
        raise UserError("The track is empty. Import the telemetry first, or select some of it.")
    track.require(GEOMETRY)
    if np.isnan(track["drive_s"]).any() and np.isnan(track["utc"]).any():
        track.require("video_s")
    parts, steps_m = [], []
    drives = split_drives(track)
    for rows, times_s in progress.each(drives, len(drives)):
        times_s, first = np.unique(times_s, return_index=True)
        sampled = _sample_drive(track.take(rows[first]), times_s, spacing, progress)
        parts += sampled
        steps_m += [np.diff(part["dist_m"]) for part in sampled]
    frames = Table.joined(FRAMES, parts)
    if not len(frames):
        raise UserError(
            f"The vehicle does not move in {track['source'][0] or 'the track'}: it was parked, or "
            "the GPS was stuck. Choose footage of a drive."
        )
    frames["frame_id"][:] = np.arange(1, len(frames) + 1)
    stats = spacing_statistics(np.concatenate(steps_m), spacing.metres)
    progress.info(f"Sampled {len(frames)} frames. {stats}")
    return frames


@dataclass(frozen=True)
class SpacingStatistics:
    mean_m: float
    sd_m: float
    short: int  # under half the target
    long: int  # over one and a half times the target
    within_20_percent: float

    def __str__(self) -> str:
        return (
            f"Spacing: mean {self.mean_m:.2f} m, SD {self.sd_m:.2f} m, "
            f"CV {self.sd_m / max(self.mean_m, 1e-9):.1%}, {self.short} short, {self.long} long, "
            f"{self.within_20_percent:.1%} within 20%."
        )


def spacing_statistics(steps_m: np.ndarray, target_m: float | None) -> SpacingStatistics:
    steps_m = steps_m if len(steps_m) else np.zeros(1)
    ratios = steps_m / max(target_m or steps_m.mean(), 1e-9)
    short, long, within = (ratios < 0.5).sum(), (ratios > 1.5).sum(), abs(ratios - 1) <= 0.2
    return SpacingStatistics(steps_m.mean(), steps_m.std(), short, long, within.mean())


def _sample_drive(
    track: Table, times_s: np.ndarray, spacing: Spacing, progress: Progress
) -> list[Table]:
    plane = Plane(track.lon_lat)
    xy_m = plane.to_metres(track.lon_lat)
    photos = is_photo(track["source"][0])
    parts, driven_m = [], 0.0
    # Each photo has a position of its own, so a gap between two hides nothing.
    for part in [slice(0, len(track))] if photos else stretches(times_s, xy_m):
        if part.start:
            gap_m = float(np.hypot(*(xy_m[part.start] - xy_m[part.start - 1])))
            driven_m += gap_m
            _report_gap(track.take([part.start - 1, part.start]), gap_m, progress)
        fixes, fix_s = track.take(np.arange(len(track))[part]), times_s[part]
        path = Trajectory.through(fix_s, xy_m[part])
        if not path.dist_m[-1]:
            continue
        frames = (_photo_frames if photos else _video_frames)(fixes, fix_s, path, spacing)
        at_s = frames["drive_s"]
        points_m = path.position_at(at_s)
        frames[GEOMETRY][:] = shapely.points(plane.to_degrees(points_m))
        frames["heading"][:] = (path.heading_at(at_s) + plane.north_deg(points_m)) % 360
        frames["dist_m"][:] = driven_m + path.distance_at(at_s)
        for name in ("camera", "drive"):
            frames[name][:] = track[name][0]
        for name in ("utc", "alt_m"):
            if (known := np.isfinite(fixes[name])).any():
                frames[name][:] = np.interp(at_s, fix_s[known], fixes[name][known])
        driven_m += path.dist_m[-1]
        parts.append(frames)
    if not parts:
        progress.warn(f"Nothing to map in {track['source'][0]}: the vehicle does not move.")
    return parts


def _report_gap(ends: Table, gap_m: float, progress: Progress) -> None:
    (lon0, lat0), (lon1, lat1) = ends.lon_lat
    progress.warn(
        f"Not covered: {gap_m:.0f} m without GPS in {ends['source'][0]}, from "
        f"{ends['video_s'][0]:.0f} s ({lat0:.5f}, {lon0:.5f}) to {ends['video_s'][1]:.0f} s "
        f"({lat1:.5f}, {lon1:.5f})."
    )


def _wanted_times(
    path: Trajectory, spacing: Spacing, anchors_s: np.ndarray, usual_m: float
) -> np.ndarray:
    """Evenly spaced times; by default, anchors that are far enough apart and even steps between."""
    if spacing.seconds:
        return np.arange(path.times_s[0], path.times_s[-1], spacing.seconds)
    moving = np.r_[np.diff(path.dist_m) > 0, False] | np.r_[False, np.diff(path.dist_m) > 0]

    def times_at(dist_m: np.ndarray) -> np.ndarray:
        return np.interp(dist_m, path.dist_m[moving], path.times_s[moving])

    if spacing.metres:
        return times_at(np.arange(0, path.dist_m[-1], spacing.metres))
    anchors_s = np.r_[path.times_s[0], anchors_s, path.times_s[-1]]
    wanted, last_m = [anchors_s[:1]], 0.0
    for time_s, at_m in zip(anchors_s, path.distance_at(anchors_s), strict=True):
        if at_m - last_m >= 0.7 * DEFAULT_SPACING_M:
            steps = int(np.ceil((at_m - last_m) / usual_m - 0.25))
            wanted += [times_at(np.linspace(last_m, at_m, steps + 1)[1:-1]), np.array([time_s])]
            last_m = at_m
    return np.concatenate(wanted)


def _video_frames(fixes: Table, fix_s: np.ndarray, path: Trajectory, spacing: Spacing) -> Table:
    clocks = []
    for rows in groups(fixes["source"]):
        source, own_s = fixes["source"][rows[0]], fixes["video_s"][rows]
        clip = open_clip(Path(source)) if is_video(source) else None
        real_s = fix_s[rows]
        own_s = np.where(np.isnan(own_s), real_s - real_s[0], own_s)
        # Before its first fix and after its last, a chapter runs at its average rate.
        rate = np.ptp(real_s) / np.ptp(own_s) if np.ptp(own_s) else 1.0
        own_s = np.r_[own_s[0] - 20, own_s, own_s[-1] + 20]
        clocks.append(
            (source, clip, own_s, np.r_[real_s[0] - 20 * rate, real_s, real_s[-1] + 20 * rate])
        )
    keys_s = np.sort(
        np.concatenate(
            [np.interp(c.times_s[c.keys], own, real) if c else [] for _, c, own, real in clocks]
        )
    )
    heavy = any(clip and clip.pixels_per_s > _HEAVY_PIXELS_PER_S for _, clip, _, _ in clocks)
    anchors_s = keys_s[(keys_s > fix_s[0]) & (keys_s < fix_s[-1])]
    usual_m = _HEAVY_SPACING_M if heavy else DEFAULT_SPACING_M
    waiting_s = _wanted_times(path, spacing, anchors_s, usual_m)
    parts = []
    for source, clip, own_s, real_s in clocks:
        video_s = np.interp(waiting_s, real_s, own_s, left=np.nan, right=np.nan)
        mine = (video_s > -0.02) & (video_s < clip.duration_s) if clip else np.isfinite(video_s)
        video_s, waiting_s = video_s[mine], waiting_s[~mine]
        values: dict[str, object] = {"source": source}
        if clip:
            video_s = clip.times_s[np.unique(clip.nearest_frames(video_s))]
            values |= {"width": clip.width, "height": clip.height}
        values |= {"video_s": video_s, "drive_s": np.interp(video_s, own_s, real_s)}
        parts.append(Table.of(FRAMES, len(video_s), values))
    frames = Table.joined(FRAMES, parts)
    return frames.take(np.argsort(frames["drive_s"]))


def _photo_frames(fixes: Table, fix_s: np.ndarray, path: Trajectory, spacing: Spacing) -> Table:
    """Photos are thinned only when a spacing is asked for."""
    step = spacing.seconds or spacing.metres or 0
    rows, last = [], -np.inf
    for row, at in enumerate(fix_s if spacing.seconds else path.distance_at(fix_s)):
        if at - last >= 0.9 * step:
            rows.append(row)
            last = at
    sizes = np.array([upright_size(Path(source)) for source in fixes["source"][rows]])
    values = {name: fixes[name][rows] for name in ("source", "video_s", "view_deg")}
    values |= {"drive_s": fix_s[rows], "width": sizes[:, 0], "height": sizes[:, 1]}
    return Table.of(FRAMES, len(rows), values)
