"""The pictures behind rows of a frames table."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...common.errors import UserError
from ...common.progress import Progress
from ..tables import Table, groups
from ..work.keys import footage_key
from .clip import open_clip
from .container import is_video
from .photos import read_photo


def pictures_of(frames: Table, progress: Progress) -> Iterator[tuple[int, np.ndarray]]:
    """Row numbers with their pictures. What cannot be read is reported and left out."""
    for rows in groups(frames["source"]):
        path = Path(frames["source"][rows[0]])
        try:
            if is_video(path):
                yield from _from_video(path, rows, frames["video_s"][rows], progress)
            else:
                picture = read_photo(path)
                yield from ((int(row), picture) for row in rows)
        except UserError as error:
            progress.warn(str(error))


def _from_video(
    path: Path, rows: np.ndarray, times_s: np.ndarray, progress: Progress
) -> Iterator[tuple[int, np.ndarray]]:
    clip = open_clip(path)
    inside = (times_s > -0.1) & (times_s < clip.duration_s + 0.1)
    if not inside.all():
        progress.warn(
            f"{(~inside).sum()} frames have a `video_s` that is missing or outside the "
            f"{clip.duration_s:.1f} s of {path}. Sample the frames again from this video."
        )
    rows, numbers = rows[inside], clip.nearest_frames(times_s[inside])
    waiting = {int(numbers[same[0]]): rows[same] for same in groups(numbers)}
    for number, picture in clip.pictures(numbers):
        yield from ((int(row), picture) for row in waiting.pop(number))
    if waiting:
        progress.warn(
            f"{len(waiting)} frames of {path} are damaged, from {clip.times_s[min(waiting)]:.1f} s "
            "on, so assets may be missing there. Copy the file from the memory card again."
        )


def frame_keys(frames: Table) -> list[tuple[str, float]]:
    """What identifies each row's picture, wherever its file is."""
    files = {source: footage_key(Path(source)) for source in set(frames["source"])}
    times_s = frames["video_s"].round(4).tolist()
    return [
        (files[source], time_s if is_video(source) else 0)
        for source, time_s in zip(frames["source"], times_s, strict=True)
    ]


def in_batches(frames: Table, rows: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """Neighbours stay together, since they share their decoding."""
    rows = rows[np.lexsort((frames["video_s"][rows], frames["source"][rows]))]
    return (rows[start : start + size] for start in range(0, len(rows), size))
