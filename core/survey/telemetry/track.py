"""Builds the track table: every good fix, tied to the picture taken there."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...base.tables import Table
from ...base.video.clip import NoPictures, open_clip
from ...base.video.container import is_video
from ...common.errors import UserError
from ...common.progress import SILENT, Progress
from ...common.schema import FRONT, TRACK
from . import embedded
from .albums import from_photos
from .fixes import Fixes
from .footage import Footage, files_in, find_footage, is_log
from .logs import read_log
from .reading import Reading, to_track
from .recordings import match_log, open_chapters, own_fixes


def import_track(
    footage: Path,
    gps: Path | None = None,
    offset_s: float = 0.0,
    camera: str = FRONT,
    progress: Progress = SILENT,
) -> Table:
    """`offset_s` is added to the camera's clock to get the GPS log's."""
    job = Reading(offset_s, progress)
    found = find_footage(footage.absolute())
    job.problems += [f"{path} must first be exported as MP4 or JPEG." for path in found.unsupported]
    if is_video(footage) and not gps and _holds_only_telemetry(footage):
        progress.warn(f"{footage} holds no readable picture, so only its track is read.")
        found = Footage(logs=[footage])
    log = _read_logs(job, _logs_at(gps)) if gps else None
    drives: list[Table] = []
    waiting = []
    for chapters in progress.each(found.recordings, len(found.recordings)):
        for recording in open_chapters(job, chapters):
            own = None if gps else job.attempt(own_fixes, recording, bool(found.logs))
            if own is not None and len(own):
                drives += job.attempt(match_log, job, [recording], own, recording.paths[0]) or []
            elif gps or own is not None:
                waiting.append(recording)
    if waiting:
        if log is None:
            log = job.attempt(_read_logs, job, found.logs)
        if log is not None:
            drives += job.attempt(match_log, job, waiting, log, gps or footage) or []
    for album in found.albums:
        drives += job.attempt(from_photos, job, album, log, gps) or []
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


def _read_logs(job: Reading, paths: Sequence[Path]) -> Fixes:
    if len(paths) == 1:
        return read_log(paths[0])
    logs = [log for path in paths if (log := job.attempt(read_log, path)) is not None]
    if not logs:
        raise UserError("\n".join(job.problems[:20]))
    joined = np.concatenate(logs)
    joined["video_s"] = np.nan  # each belongs to another video
    return joined


def _from_log(job: Reading, path: Path) -> list[Table]:
    fixes = embedded.read_any(path) if is_video(path) else read_log(path)
    clock = "video_s" if np.isfinite(fixes["video_s"]).any() else "utc_s"
    fixes = fixes[job.cleaned(fixes, fixes[clock], path)]
    times_s = fixes[clock] - (fixes[clock][0] if clock == "utc_s" else 0)
    return [to_track(fixes, str(path), times_s, times_s)]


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


def _summarise(job: Reading, track: Table) -> None:
    for problem in job.problems:
        job.progress.warn(f"Left out: {problem}")
    dropped = ", ".join(f"{count} {reason}" for reason, count in job.dropped.items() if count)
    job.progress.info(
        f"Read {len(track)} good fixes from {len(set(track['source']))} file(s) in "
        f"{int(track['drive'].max())} drive(s). Fixes dropped: {dropped or 'none'}. "
        f"Files left out: {len(job.problems)}."
    )
