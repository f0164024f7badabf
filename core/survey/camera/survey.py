"""Works out the camera of one drive from the settings and a few pairs of its pictures."""

from __future__ import annotations

import json
from collections.abc import Iterator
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
from ...common.schema import REAR
from ..telemetry.embedded import gopro_settings
from .choose import MOUNT_KEYS, choose_lens, mounted, upright_size, upright_turns
from .lens import PANORAMA, Lens
from .motion import Step, matched_pixels, measure_step, mount_from
from .mount import rotations

_PAIRS = 10
_ENOUGH_M = 150.0
_STRAIGHT_DEG_PER_M = 0.15
_BASELINE_M = 0.45  # short enough to follow the road's texture just ahead of the camera
_Matches = list[tuple[int, int, np.ndarray, np.ndarray, float]]


def survey_mounts(
    drives: list[Table], settings: Settings, work: Work, progress: Progress
) -> list[Settings]:
    """The mount values of each drive."""
    samples = [_first_files(drive) for drive in drives]
    keys = [key_for("mount", settings, _summary(sample)) for sample in samples]
    batches = [([k], (s, settings)) for k, s in zip(keys, samples, strict=True) if not work.has(k)]
    work.compute(_survey, batches, len(batches), progress)
    mounts = []
    for key in keys:
        values, messages = json.loads(work.get(key) or b"[{}, []]")
        mounts.append(values)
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
        values = survey_mount(frames, settings, picture.shape[1::-1], progress)
        # Coarse enough that a slightly different track gives the same values.
        values = {k: round(v, 2) if isinstance(v, float) else v for k, v in values.items()}
        return Outcome([json.dumps([values, messages]).encode()])
    return Outcome([None])


def survey_mount(
    frames: Table, settings: Settings, size: tuple[int, int], progress: Progress
) -> Settings:
    """Mount values for a drive's frames, which are in order of time.

    `doubt_deg` is there if the footage has confirmed the angles, and `by_tag` if each panorama's
    direction tag agrees with it.
    """
    source = frames["source"][0]
    values = {key: settings[key] for key in (*MOUNT_KEYS, "rotate_deg") if key in settings}
    turns = upright_turns(settings)
    chosen = choose_lens(settings, source, *upright_size(*size, settings))
    lens = chosen.lens
    # Tracking is quick and exact, but loses the road where frames are far apart.
    for tracking in (False,) if is_photo(source) else (True, False):
        matches = [
            (i, j, *matched_pixels(turned(a, turns), turned(b, turns), tracking), driven_m)
            for i, j, a, b, driven_m in _picture_pairs(frames)
        ]
        steps = _steps(matches, lens)
        if found := mount_from(steps, lens, settings.get("roll_deg")):
            break
    if "rotate_deg" in found:
        if "rotate_deg" not in settings:
            progress.warn(f"{source} was filmed upside down, and is turned over.")
            return survey_mount(frames, settings | found, size, progress)
        found = {}
    if lens.projection == PANORAMA and _tags_agree(frames, matches, lens, steps):
        found = {"by_tag": True, "doubt_deg": 1.0}
    for key in ("pitch_deg", "yaw_deg"):
        if (
            key in values
            and key in found
            and abs(turn_deg(found[key] - values[key])) > 3 * found["doubt_deg"]
        ):
            progress.warn(
                f"`{key}` was given as {values[key]:g}, but {source} shows {found[key]:.1f}, "
                "which is used."
            )
            del values[key]
    values = {"yaw_deg": 180.0 if frames["camera"][0] == REAR else 0.0} | found | values
    camera = mounted(lens, values)
    if matches:
        how = (
            "by the tags"
            if "by_tag" in found
            else "measured in the footage"
            if found
            else "given or assumed"
        )
        progress.info(
            f"Camera of {Path(source).name}: {lens.projection} lens of {lens.hfov_deg:.0f}° "
            f"({chosen.origin}); pitch {camera.pitch_deg:.1f}°, yaw {camera.yaw_deg:.1f}°, roll "
            f"{camera.roll_deg:.1f}° ({how}); height {camera.height_m:.2f} m."
        )
    if matches and not found and "pitch_deg" not in values and lens.projection != PANORAMA:
        progress.warn(
            f"The camera's tilt could not be measured in {source}, so it is taken from the horizon "
            "in each picture. For exact markings and lines, enter `pitch_deg` as a camera value."
        )
    _warn_of_stabilisation(source, progress)
    return values


def frame_mount(values: Settings, frames: Table, row: int) -> Settings:
    """A drive's mount for one of its frames."""
    yaw_deg = frames["view_deg"][row] - frames["heading"][row]
    if values.get("by_tag") and np.isfinite(yaw_deg):
        return values | {"yaw_deg": float(yaw_deg % 360)}
    return values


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
