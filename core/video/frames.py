"""The pictures behind rows of a frames table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..errors import UserError
from ..progress import Progress
from ..tables import Table, groups
from .clip import is_video, open_clip
from .photos import read_photo

T = TypeVar("T")


def pictures_of(frames: Table, progress: Progress) -> Iterator[tuple[int, np.ndarray]]:
    """Row numbers with their pictures. What cannot be read is reported and left out."""
    return _one_ahead(_read(frames, progress))


def _read(frames: Table, progress: Progress) -> Iterator[tuple[int, np.ndarray]]:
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


def _one_ahead(items: Iterable[T]) -> Iterator[T]:
    """Make the next item while the caller works on this one."""
    source = iter(items)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, source, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, source, None)
            yield item
