"""Works out the camera of one drive from the settings and a few pairs of its pictures."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...base.drives import is_photo
from ...base.geodesy import turn_deg
from ...base.tables import Table
from ...base.video.clip import open_clip, turned
from ...base.video.frames import frame_keys, pictures_of
from ...base.video.photos import read_photo
from ...base.work.keys import key_for
from ...base.work.pool import Outcome, Work
from ...common.camera_settings import Settings
from ...common.errors import UserError
from ...common.progress import Progress
from ..telemetry.embedded import gopro_settings
from .choose import ChosenLens, choose_lens
from .lens import PANORAMA, Lens
from .motion import Step, matched_pixels, measure_step, mount_from
from .mount import Mount, rotations, usual_mount

_PAIRS = 10
_ENOUGH_M = 150.0
_TAG_DOUBT_DEG = 1.0
_CONTRADICTS_SIGMAS = 3
_STRAIGHT_DEG_PER_M = 0.15
_BASELINE_M = 0.45  # short enough to follow the road's texture just ahead of the camera
_Matches = list[tuple[int, int, np.ndarray, np.ndarray, float]]


def survey_mounts(
    drives: list[Table], settings: Settings, work: Work, progress: Progress
) -> list[Mount]:
    samples = [_first_files(drive) for drive in drives]
    keys = [key_for("mount", settings, _summary(sample)) for sample in samples]
    batches = [([k], (s, settings)) for k, s in zip(keys, samples, strict=True) if not work.has(k)]
    work.compute(_survey, batches, len(batches), progress)
    mounts = []
    for key in keys:
        values, messages = json.loads(work.get(key) or b"[{}, []]")
        mounts.append(Mount.of(values))
        for message in messages:
            progress.listener(*message)
    return mounts


def _first_files(frames: Table) -> Table:
    """Enough video to measure on. Chapters added later then leave the earlier results valid."""
    far = np.flatnonzero(frames["dist_m"] > frames["dist_m"][0] + _ENOUGH_M)
    if is_photo(frames["source"][0]) or not len(far):
        return frames
    return frames.take(np.isin(frames["source"], list(set(frames["source"][: far[0] + 1]))))


def _summary(frames: Table) -> list[object]:
    columns = [frames[name].round(2).tolist() for name in ("dist_m", "heading", "view_deg")]
    return [frames["camera"][0], frames["source"][0], frame_keys(frames), columns]


def _survey(frames: Table, settings: Settings) -> Outcome:
    messages: list[object] = []
    for _, picture in pictures_of(frames, Progress()):  # detection reports unreadable pictures
        progress = Progress(lambda *message: messages.append(message))
        mount = survey_mount(frames, settings, picture.shape[1::-1], progress)
        # Coarse enough that a slightly different track gives the same values.
        return Outcome([json.dumps([mount.known(digits=2), messages]).encode()])
    return Outcome([None])


def survey_mount(
    frames: Table, settings: Settings, size: tuple[int, int], progress: Progress
) -> Mount:
    """For a drive's frames, which are in order of time."""
    source, given = frames["source"][0], Mount.of(settings)
    chosen = choose_lens(settings, source, *given.upright_size(*size))
    lens, turns = chosen.lens, given.upright_turns
    # Tracking is quick and exact, but loses the road where frames are far apart.
    for tracking in (False,) if is_photo(source) else (True, False):
        matches = [
            (i, j, *matched_pixels(turned(a, turns), turned(b, turns), tracking), driven_m)
            for i, j, a, b, driven_m in _picture_pairs(frames)
        ]
        steps = _steps(matches, lens)
        if (found := Mount.of(mount_from(steps, lens, given.roll_deg))) != Mount():
            break
    if found.rotate_deg:
        if given.rotate_deg is None:
            progress.warn(f"{source} was filmed upside down, and is turned over.")
            return survey_mount(frames, settings | found.known(), size, progress)
        found = Mount()
    if lens.projection == PANORAMA and _tags_agree(frames, matches, lens, steps):
        found = Mount(by_tag=True, doubt_deg=_TAG_DOUBT_DEG)
    mount = (
        _believable(given, found, source, progress)
        .over(found)
        .over(usual_mount(frames["camera"][0]))
    )
    if matches:
        _report(mount, chosen, source, progress)
    _warn_of_stabilisation(source, progress)
    return mount


def frame_mount(mount: Mount, frames: Table, row: int) -> Mount:
    """A drive's mount for one of its frames."""
    yaw_deg = frames["view_deg"][row] - frames["heading"][row]
    if mount.by_tag and np.isfinite(yaw_deg):
        return replace(mount, yaw_deg=float(yaw_deg % 360))
    return mount


def _believable(given: Mount, found: Mount, source: str, progress: Progress) -> Mount:
    """Without the angles that the footage contradicts."""
    for name in ("pitch_deg", "yaw_deg"):
        typed_deg, shown_deg = getattr(given, name), getattr(found, name)
        if typed_deg is None or shown_deg is None:
            continue
        if abs(turn_deg(shown_deg - typed_deg)) > _CONTRADICTS_SIGMAS * (found.doubt_deg or 0):
            progress.warn(
                f"`{name}` was given as {typed_deg:g}, but {source} shows {shown_deg:.1f}, "
                "which is used."
            )
            given = replace(given, **{name: None})
    return given


def _report(mount: Mount, chosen: ChosenLens, source: str, progress: Progress) -> None:
    lens, camera = chosen.lens, mount.camera(chosen.lens)
    how = "measured in the footage" if mount.is_measured else "given or assumed"
    progress.info(
        f"Camera of {Path(source).name}: {lens.projection} lens of {lens.hfov_deg:.0f}° "
        f"({chosen.origin}); pitch {camera.pitch_deg:.1f}°, yaw {camera.yaw_deg:.1f}°, roll "
        f"{camera.roll_deg:.1f}° ({'by the tags' if mount.by_tag else how}); "
        f"height {camera.height_m:.2f} m."
    )
    if mount.pitch_deg is None and lens.projection != PANORAMA:
        progress.warn(
            f"The camera's tilt could not be measured in {source}, so it is taken from the horizon "
            "in each picture. For exact markings and lines, enter `pitch_deg` as a camera value."
        )


def _steps(matches: _Matches, lens: Lens) -> list[Step]:
    steps = (measure_step(lens.rays(a), lens.rays(b), driven_m) for _, _, a, b, driven_m in matches)
    return [step for step in steps if step]


def _tags_agree(frames: Table, matches: _Matches, lens: Lens, steps: list[Step]) -> bool:
    """Whether the direction tags explain the panoramas better than one fixed mount does."""
    if not np.isfinite(frames["view_deg"] + frames["heading"]).all():
        return False
    off_by_tag = []
    for i, j, a, b, driven_m in matches:
        heading = frames["heading"][i] + turn_deg(frames["heading"][j] - frames["heading"][i]) / 2
        first, second = rotations((frames["view_deg"][[i, j]] - heading)[:, None] * (0, 1, 0))
        step = measure_step(lens.rays(a) @ first.T, lens.rays(b) @ second.T, driven_m)
        off_by_tag.append(abs(np.arctan2(*step.travel[:2])) if step else np.pi)
    if not off_by_tag or np.median(off_by_tag) > np.radians(12):
        return False
    if len(steps) < max(2, len(matches) / 2):
        return True
    travels = np.array([step.travel[0] + 1j * step.travel[2] for step in steps])
    return bool(np.mean(off_by_tag) < np.abs(np.angle(travels / travels.sum())).mean())


def _picture_pairs(frames: Table) -> Iterator[tuple[int, int, np.ndarray, np.ndarray, float]]:
    """Pairs a short way apart, on the straightest spots all along the drive."""
    steps_m = np.diff(frames["dist_m"])
    bends = np.nan_to_num(np.abs(turn_deg(np.diff(frames["heading"]))) / np.maximum(steps_m, 0.1))
    if is_photo(frames["source"][0]):
        usable = (steps_m > 0.5) & (steps_m < 30)  # without positions, photos may be unrelated
        costs = bends
    else:
        speeds = steps_m / np.maximum(np.diff(frames["video_s"]), 1e-3)
        usable = (frames["source"][1:] == frames["source"][:-1]) & ~(speeds < 0.5)
        after_key = np.array([_frames_after_key(frames, i) for i in range(len(bends))])
        costs = np.floor(bends / _STRAIGHT_DEG_PER_M) * _STRAIGHT_DEG_PER_M + after_key / 100
    candidates = np.flatnonzero(usable)
    for part in np.array_split(candidates, min(_PAIRS, len(candidates)) or 1):
        if not len(part):
            continue
        i = int(part[costs[part].argmin()])
        try:
            if is_photo(frames["source"][i]):
                a, b = (read_photo(Path(source)) for source in frames["source"][i : i + 2])
                driven_m = steps_m[i]
            else:
                clip = open_clip(Path(frames["source"][i]))
                pause_s = _BASELINE_M / speeds[i] if np.isfinite(speeds[i]) else 0.05
                start, end = clip.nearest_frames(frames["video_s"][i] + np.array([0, pause_s]))
                end = min(max(end, start + 1), len(clip.times_s) - 1)
                shown = dict(clip.pictures(np.array([start, end])))
                a, b = shown[start], shown[end]
                driven_m = speeds[i] * (clip.times_s[end] - clip.times_s[start])
        except (UserError, KeyError):  # detection reports unreadable pictures
            continue
        if a.shape == b.shape and a is not b:
            yield i, i + 1, a, b, driven_m


def _frames_after_key(frames: Table, row: int) -> int:
    try:
        clip = open_clip(Path(frames["source"][row]))
    except UserError:
        return 0
    number = int(clip.nearest_frames(frames["video_s"][row]))
    return int(number - clip.keys[np.searchsorted(clip.keys, number, "right") - 1])


def _warn_of_stabilisation(source: str, progress: Progress) -> None:
    keys = {} if is_photo(source) else gopro_settings(Path(source))
    if b"EISE" in keys and keys[b"EISE"].text() == "Y":
        progress.warn(
            f"{source} was filmed with stabilisation, which swings the picture in bends and makes "
            "positions there less exact. Switch HyperSmooth off for surveys."
        )
