"""Ties GPS fixes to the clock of a video."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...base.tables import Table
from ...base.video.clip import open_clip
from ...common.errors import UserError
from . import align, embedded
from .fixes import TIME_LAPSE_RATE, Fixes
from .footage import side_cars
from .logs import read_log
from .reading import Reading, to_track


@dataclass
class Recording:
    """One or more chapters on one clock, which starts at the first chapter's first frame."""

    paths: list[Path]
    starts_s: np.ndarray  # of each chapter, then the end of the last
    created_utc_s: float


def open_chapters(job: Reading, chapters: list[Path]) -> list[Recording]:
    """Chapters after an unreadable one start a recording whose clock time is unknown."""
    recordings: list[Recording] = []
    previous = None
    for path in chapters:
        clip = job.attempt(open_clip, path)
        if clip and previous:
            last = recordings[-1]
            last.paths.append(path)
            last.starts_s = np.r_[last.starts_s, last.starts_s[-1] + clip.duration_s]
        elif clip:
            created_s = clip.created_utc_s if path == chapters[0] else np.nan
            recordings.append(Recording([path], np.array([0, clip.duration_s]), created_s))
        previous = clip
    return recordings


def own_fixes(recording: Recording, other_logs: bool) -> Fixes:
    """From inside the chapters, or from their side-car files. Empty if other logs may serve."""
    parts = []
    for path, start_s in zip(recording.paths, recording.starts_s, strict=False):
        fixes, beside = embedded.read_embedded(path), side_cars(path)
        if beside and not fixes["locked"].any():
            fixes = read_log(beside[0])
        elif not len(fixes):
            fixes = embedded.read_with_exiftool(path)
            if len(fixes) and np.isnan(fixes["video_s"]).all():
                fixes["video_s"] = _video_times(fixes["utc_s"], path)
        fixes["video_s"] += start_s
        parts.append(fixes)
    fixes = np.concatenate(parts)
    if not len(fixes) and not other_logs:
        path = recording.paths[0]
        raise UserError(
            f"{path} has no GPS: {embedded.why_no_gps(path)}. Give a GPS log of the drive, "
            f"or put one named {path.stem}.gpx beside the video."
        )
    return fixes


def _video_times(utc_s: np.ndarray, path: Path) -> np.ndarray:
    """Dashcams log up to the end of a clip, but start late when they have no lock yet."""
    late_s = open_clip(path).duration_s - np.ptp(utc_s) - 1
    return utc_s - utc_s.min() + (late_s if late_s > 2 else 0)


def match_log(job: Reading, recordings: list[Recording], log: Fixes, origin: Path) -> list[Table]:
    """Lay a log along the recordings that it serves."""
    on_video_clock = np.isfinite(log["video_s"]).any() and len(recordings) == 1
    if on_video_clock:
        rate = _real_seconds_per_video_second(log)
        times_s = log["utc_s"] if rate > TIME_LAPSE_RATE else log["video_s"]
        rows = job.cleaned(log, times_s, origin)
        shift_s = job.offset_s / rate
        fixes, times_s = log[rows], times_s[rows] - (times_s[rows[0]] if rate > 1 else job.offset_s)
        return [_tied(job, recordings[0], fixes, fixes["video_s"] - shift_s, times_s, origin)]

    log = log[job.cleaned(log, log["utc_s"], origin)]
    spans_s = np.array([r.created_utc_s + r.starts_s[[0, -1]] for r in recordings]) + job.offset_s
    clocked = np.isfinite(spans_s[:, 0])
    if clocked.any():
        names = (str(recordings[int(clocked.argmax())].paths[0]), str(origin))
        spans_s += align.zone_shift_s(log["utc_s"], spans_s[clocked], names, job.progress)
    tables = [
        job.attempt(_from_shared_log, job, recording, log, start_s, origin, len(recordings) == 1)
        for recording, start_s in zip(recordings, spans_s[:, 0], strict=True)
    ]
    return [table for table in tables if table is not None]


def _from_shared_log(
    job: Reading, recording: Recording, log: Fixes, start_s: float, origin: Path, alone: bool
) -> Table:
    path, length_s = recording.paths[0], recording.starts_s[-1]
    if _real_seconds_per_video_second(embedded.read_embedded(path)) > TIME_LAPSE_RATE:
        raise UserError(
            f"{path} is a time-lapse, whose speed varies, so it cannot be matched to a separate "
            "log. Leave the GPS log empty to use the camera's own GPS."
        )
    if np.isnan(start_s):
        same_length = abs(np.ptp(log["utc_s"]) - length_s) <= 2
        if not alone or not (same_length or job.offset_s):
            raise UserError(
                f"{path} has no creation time, so it cannot be matched to {origin}. Map it on its "
                "own, and enter as the time offset how many seconds after the log it began."
            )
        start_s = log["utc_s"][0] + job.offset_s
        job.progress.warn(
            f"{path} has no creation time. It was taken to begin {job.offset_s:g} s after the log."
        )
    span_s = np.array([[start_s, start_s + length_s]])
    if not align.covered_s(log["utc_s"], span_s)[0]:
        raise UserError(align.no_overlap_message(log["utc_s"], span_s, (str(path), str(origin))))
    video_s = log["utc_s"] - start_s
    return _tied(job, recording, log, video_s, video_s, origin)


def _real_seconds_per_video_second(fixes: Fixes) -> float:
    usable = fixes[(fixes["locked"] > 0) & np.isfinite(fixes["utc_s"] + fixes["video_s"])]
    apart = max(len(usable) // 8, 1)
    real_s, video_s = (
        usable[name][apart:] - usable[name][:-apart] for name in ("utc_s", "video_s")
    )
    rates = real_s[video_s > 0] / video_s[video_s > 0]
    rate = float(np.quantile(rates, 0.7)) if len(rates) > 8 else 1.0
    return rate if rate > TIME_LAPSE_RATE else 1.0


def _tied(
    job: Reading,
    recording: Recording,
    fixes: Fixes,
    video_s: np.ndarray,
    drive_s: np.ndarray,
    origin: Path,
) -> Table:
    """The fixes within a recording, and the one on either side that its ends lie between."""
    length_s = recording.starts_s[-1]
    near = np.flatnonzero((video_s >= -10) & (video_s <= length_s + 10))
    inside = np.flatnonzero((video_s >= 0) & (video_s <= length_s))
    if not len(inside):
        raise UserError(
            f"No fix from {origin} falls within {recording.paths[0]}. Check the log and the "
            "time offset."
        )
    first, last = inside[0] - (video_s[inside[0]] > 0.1), inside[-1]
    rows = near[(near >= first) & (near <= last + (video_s[last] < length_s - 0.2))]
    for start_s, end_s in ((0, video_s[rows[0]]), (video_s[rows[-1]], length_s)):
        if end_s - start_s > 3:
            job.progress.warn(
                f"Not covered: {recording.paths[0]} has no GPS position from {start_s:.0f} s "
                f"to {end_s:.0f} s."
            )
    if np.isnan(fixes["utc_s"]).all():
        fixes["utc_s"] = recording.created_utc_s + video_s
    chapters = np.searchsorted(recording.starts_s[1:-1], video_s[rows], "right")
    sources = np.array([str(path) for path in recording.paths], object)[chapters]
    return to_track(
        fixes[rows], sources, video_s[rows] - recording.starts_s[chapters], drive_s[rows]
    )
