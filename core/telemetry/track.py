"""Builds the track table: every good fix, tied to the picture taken there."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
import shapely

from ..errors import UserError
from ..geodesy import distances_m, turn_deg
from ..progress import Progress
from ..schema import FRONT, TRACK
from ..tables import GEOMETRY, Table
from ..video.clip import NoPictures, is_video, open_clip
from . import align, embedded
from .clean import good_rows
from .fixes import Fixes, lon_lat, to_fixes
from .footage import Footage, files_in, find_footage, is_log, side_cars
from .logs import read_log
from .photo_tags import read_tags

T = TypeVar("T")
_TIME_LAPSE_RATE = 1.6
_NEW_DRIVE_AFTER_S = 120


@dataclass
class _Recording:
    """One or more chapters on one clock, which starts at the first chapter's first frame."""

    paths: list[Path]
    starts_s: np.ndarray  # of each chapter, then the end of the last
    created_utc_s: float


@dataclass
class _Import:
    offset_s: float
    progress: Progress
    dropped: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)

    def attempt(self, step: Callable[..., T], *arguments: object) -> T | None:
        """One bad file must not cost the rest of the card."""
        try:
            return step(*arguments)
        except UserError as error:
            self.problems.append(str(error))
            return None

    def cleaned(self, fixes: Fixes, times_s: np.ndarray, path: Path) -> np.ndarray:
        rows = good_rows(fixes, times_s, self.dropped)
        if not len(rows):
            raise UserError(
                f"{path} has no usable GPS position: the receiver had no lock in any of its "
                f"{len(fixes)} fixes. Give a GPS log from another device; next time, wait under "
                "open sky for the camera's GPS symbol before driving off."
            )
        return rows


def import_track(
    footage: Path,
    gps: Path | None = None,
    offset_s: float = 0.0,
    camera: str = FRONT,
    progress: Progress = Progress(),
) -> Table:
    """`offset_s` is added to the camera's clock to get the GPS log's."""
    job = _Import(offset_s, progress)
    found = find_footage(footage.absolute())
    if is_video(footage) and not gps and _holds_only_telemetry(footage):
        progress.warn(f"{footage} holds no readable picture, so only its track is read.")
        found = Footage(logs=[footage])
    log = _read_logs(job, _logs_at(gps)) if gps else None
    drives: list[Table] = []
    waiting = []
    for chapters in progress.each(found.recordings, len(found.recordings)):
        for recording in _open_chapters(job, chapters):
            own = None if gps else job.attempt(_own_fixes, recording, bool(found.logs))
            if own is not None and len(own):
                drives += job.attempt(_match, job, [recording], own, recording.paths[0]) or []
            elif gps or own is not None:
                waiting.append(recording)
    if waiting:
        if log is None:
            log = job.attempt(_read_logs, job, found.logs)
        if log is not None:
            drives += job.attempt(_match, job, waiting, log, gps or footage) or []
    for album in found.albums:
        drives += job.attempt(_from_photos, job, album, log, gps) or []
    if not (found.recordings or found.albums):
        for path in found.logs:
            drives += job.attempt(_from_log, job, path) or []
    if not drives:
        raise UserError("\n".join(job.problems[:20]))
    track = _numbered(drives)
    track["camera"][:] = camera
    _summarise(job, track)
    return track


def _holds_only_telemetry(path: Path) -> bool:
    try:
        open_clip(path)
    except NoPictures:
        if len(embedded.read_any(path)):
            return True
        raise
    return False


def _logs_at(path: Path) -> list[Path]:
    logs = [file for file in files_in(path) if is_log(file)] if path.is_dir() else [path]
    if not logs:
        raise UserError(f"{path} holds no GPS log. Choose the log itself, or the folder of logs.")
    return logs


def _read_logs(job: _Import, paths: Sequence[Path]) -> Fixes:
    if len(paths) == 1:
        return read_log(paths[0])
    logs = [log for path in paths if (log := job.attempt(read_log, path)) is not None]
    if not logs:
        raise UserError("\n".join(job.problems[:20]))
    joined = np.concatenate(logs)
    joined["video_s"] = np.nan  # each belongs to another video
    return joined


def _open_chapters(job: _Import, chapters: list[Path]) -> list[_Recording]:
    """Chapters after an unreadable one start a recording whose clock time is unknown."""
    recordings: list[_Recording] = []
    previous = None
    for path in chapters:
        clip = job.attempt(open_clip, path)
        if clip and previous:
            last = recordings[-1]
            last.paths.append(path)
            last.starts_s = np.r_[last.starts_s, last.starts_s[-1] + clip.duration_s]
        elif clip:
            created_s = clip.created_utc_s if path == chapters[0] else np.nan
            recordings.append(_Recording([path], np.array([0, clip.duration_s]), created_s))
        previous = clip
    return recordings


def _own_fixes(recording: _Recording, other_logs: bool) -> Fixes:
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


def _match(job: _Import, recordings: list[_Recording], log: Fixes, origin: Path) -> list[Table]:
    """Lay a log along the recordings that it serves."""
    on_video_clock = np.isfinite(log["video_s"]).any() and len(recordings) == 1
    if on_video_clock:
        rate = _real_seconds_per_video_second(log)
        times_s = log["utc_s"] if rate > _TIME_LAPSE_RATE else log["video_s"]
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
    job: _Import, recording: _Recording, log: Fixes, start_s: float, origin: Path, alone: bool
) -> Table:
    path, length_s = recording.paths[0], recording.starts_s[-1]
    if _real_seconds_per_video_second(embedded.read_embedded(path)) > _TIME_LAPSE_RATE:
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
    rate = float(np.quantile(rates, 0.7)) if len(rates) > 40 else 1.0
    return rate if rate > _TIME_LAPSE_RATE else 1.0


def _tied(
    job: _Import,
    recording: _Recording,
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
    chapters = np.searchsorted(recording.starts_s[1:-1], video_s[rows], "right")
    sources = np.array([str(path) for path in recording.paths], object)[chapters]
    return _table(fixes[rows], sources, video_s[rows] - recording.starts_s[chapters], drive_s[rows])


def _from_log(job: _Import, path: Path) -> list[Table]:
    fixes = embedded.read_any(path) if is_video(path) else read_log(path)
    clock = "video_s" if np.isfinite(fixes["video_s"]).any() else "utc_s"
    fixes = fixes[job.cleaned(fixes, fixes[clock], path)]
    times_s = fixes[clock] - (fixes[clock][0] if clock == "utc_s" else 0)
    return [_table(fixes, str(path), times_s, times_s)]


def _from_photos(
    job: _Import, album: list[Path], log: Fixes | None, gps: Path | None
) -> list[Table]:
    tagged = [(path, tags) for path in album if (tags := job.attempt(read_tags, path))]
    fixes, folder = to_fixes(tags.fix for _, tags in tagged), album[0].parent
    if log is not None and gps and np.isfinite(fixes["utc_s"]).any():
        _place_by_log(job, fixes, log[job.cleaned(log, log["utc_s"], gps)], (str(folder), str(gps)))
    placed = np.flatnonzero(np.isfinite(fixes["lon"] + fixes["lat"]))
    if not len(placed):
        raise UserError(
            f"The photos in {folder} have no GPS position. Give a GPS log of the drive, or "
            "switch on location tagging in the camera."
        )
    if missing := [tagged[i][0].name for i in np.setdiff1d(np.arange(len(tagged)), placed)]:
        job.problems.append(f"Photos in {folder} without a position: {', '.join(missing[:30])}.")
    times_s = fixes["utc_s"][placed]
    if np.isnan(times_s).any():
        job.progress.warn(f"Some photos in {folder} have no time, so their names give the order.")
        times_s = np.arange(len(placed)) * 2.0
    order = np.argsort(times_s, kind="stable")
    placed, times_s = placed[order], times_s[order]
    # Photos that share a second are spread over it, in the order of their names.
    _, firsts, counts = np.unique(times_s, return_index=True, return_counts=True)
    ranks = np.arange(len(times_s)) - np.repeat(firsts, counts)
    times_s = times_s - times_s[0] + ranks / np.repeat(counts, counts)
    good = job.cleaned(fixes[placed], times_s, folder)
    placed, times_s = placed[good], times_s[good]
    table = _table(fixes[placed], [str(tagged[i][0]) for i in placed], times_s, times_s)
    table["view_deg"][:] = [tagged[i][1].view_deg for i in placed]
    breaks = np.flatnonzero(np.diff(times_s) > _NEW_DRIVE_AFTER_S) + 1
    return [table.take(rows) for rows in np.split(np.arange(len(table)), breaks)]


def _place_by_log(job: _Import, photos: Fixes, log: Fixes, names: tuple[str, str]) -> None:
    photos["utc_s"] += job.offset_s
    spans_s = photos["utc_s"][:, None] + (-0.5, 0.5)
    shift_s = align.zone_shift_s(
        log["utc_s"], spans_s[np.isfinite(spans_s[:, 0])], names, job.progress
    )
    photos["utc_s"] += shift_s
    covered = align.covered_s(log["utc_s"], spans_s + shift_s) > 0
    for name, values in (
        ("lon", np.unwrap(log["lon"], period=360)),
        ("lat", log["lat"]),
        ("alt_m", log["alt_m"]),
    ):
        photos[name][covered] = np.interp(photos["utc_s"][covered], log["utc_s"], values)
    photos["lon"] = turn_deg(photos["lon"])


def _table(fixes: Fixes, sources: object, video_s: np.ndarray, drive_s: np.ndarray) -> Table:
    points, speeds = lon_lat(fixes), fixes["speed_ms"]
    if len(fixes) > 1:
        along_m = np.r_[0, np.cumsum(distances_m(points[:-1], points[1:]))]
        speeds = np.where(np.isnan(speeds), np.gradient(along_m, drive_s), speeds)
    utc_s = np.where((fixes["utc_s"] > 0) & (fixes["utc_s"] < 5e9), fixes["utc_s"], np.nan)
    values = {"source": sources, "video_s": video_s, "drive_s": drive_s, "utc": utc_s}
    values |= {"alt_m": fixes["alt_m"], "speed_ms": speeds, GEOMETRY: shapely.points(points)}
    return Table.of(TRACK, len(fixes), values)


def _numbered(drives: list[Table]) -> Table:
    """Number the drives. A dashcam's clips that follow one another are one drive."""
    open_ends: list[Table] = []
    count = 0
    for drive in sorted(drives, key=lambda d: np.nan_to_num(d["utc"][0])):
        for index, earlier in enumerate(open_ends):
            pause_s = drive["utc"][0] - earlier["utc"][-1]
            if -2.5 < pause_s < 5 and _camera_mark(earlier) == _camera_mark(drive):
                drive["drive"][:] = earlier["drive"][0]
                drive["drive_s"][:] += earlier["drive_s"][-1] + pause_s - drive["drive_s"][0]
                open_ends[index] = drive
                break
        else:
            count += 1
            drive["drive"][:] = count
            open_ends = [*open_ends[-7:], drive]
    track = Table.joined(TRACK, drives)
    return track.take(np.lexsort((track["drive_s"], track["drive"])))


def _camera_mark(drive: Table) -> tuple[Path, str]:
    """A dashcam's front and rear clips differ in folder, or in the letter that ends their names."""
    path = Path(drive["source"][0])
    return path.parent, path.stem[-1] if path.stem[-1].isalpha() else ""


def _summarise(job: _Import, track: Table) -> None:
    for problem in job.problems:
        job.progress.warn(f"Left out: {problem}")
    dropped = ", ".join(f"{count} {reason}" for reason, count in job.dropped.items() if count)
    job.progress.info(
        f"Read {len(track)} good fixes from {len(set(track['source']))} file(s) in "
        f"{int(track['drive'].max())} drive(s). Fixes dropped: {dropped or 'none'}. "
        f"Files left out: {len(job.problems)}."
    )
