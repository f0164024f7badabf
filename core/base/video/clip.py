"""A video file: when its frames are shown, and the pictures at chosen times."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import av
import numpy as np

from ...common.errors import UserError
from ..tables import groups
from ..timestamps import TimeError, parse_times
from .container import DAMAGED, open_container
from .hardware import acceleration

_UNSET_CLOCK_S = 86_400 * 366


class NoPictures(UserError):
    """The file opens, so its telemetry may still be readable."""


@dataclass(frozen=True)
class Clip:
    path: Path
    width: int  # of the upright picture
    height: int
    quarter_turns: int  # anticlockwise, from the rotation flag
    times_s: np.ndarray  # of every frame, from the first
    keys: np.ndarray  # which of those are key frames
    first_pts: int
    created_utc_s: float  # NaN where the file has no clock

    @property
    def pixels_per_s(self) -> float:
        return self.width * self.height * len(self.times_s) / max(self.duration_s, 1e-3)

    @property
    def duration_s(self) -> float:
        return float(self.times_s[-1] * len(self.times_s) / max(len(self.times_s) - 1, 1))

    def nearest_frames(self, times_s: np.ndarray) -> np.ndarray:
        return nearest(self.times_s, times_s)

    def pictures(self, frames: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Frame numbers with upright BGR pictures, in any order. Damaged frames are left out."""
        frames = np.unique(frames)
        starts = np.maximum(np.searchsorted(self.keys, frames, "right") - 1, 0)
        with open_container(self.path, acceleration(self.path)) as container:
            stream = container.streams.video[0]
            stream.codec_context.thread_count = 1  # each core decodes a stretch of its own
            for other in container.streams:
                if other is not stream:
                    other.discard = av.stream.Discard.all
            for rows in groups(starts):
                start, wanted = starts[rows[0]], set(frames[rows].tolist())
                # In an open group of pictures, the frames round a key frame need the one before.
                for key in self.keys[max(start - 1, 0) : start + 1][::-1]:
                    with suppress(av.FFmpegError):
                        if wanted:
                            yield from self._decode(container, stream, key, wanted)

    def _decode(
        self, container: Any, stream: Any, key: int, wanted: set[int]
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Decode from one key frame just as far as the last wanted frame; ticks those off."""
        tick_s = float(stream.time_base)

        def number(pts: int | None) -> int:
            return int(nearest(self.times_s, np.array((pts or 0) - self.first_pts) * tick_s))

        # Outside MP4, seeking may land after the time asked for, so aim early.
        early_s = 0.0 if _is_mp4(container) else 1.0
        start = self.first_pts + round((self.times_s[key] - early_s) / tick_s)
        container.seek(start + 1, stream=stream)
        codec, last = stream.codec_context, max(wanted)
        unsent, started = set(wanted), False
        for packet in _packets(container, stream):
            at = number(packet.dts if packet.pts is None else packet.pts)
            started = started or (packet.is_keyframe and at >= key - 1) or _is_mp4(container)
            if not started and packet.size:
                continue
            codec.skip_frame = "DEFAULT" if at in unsent else "NONREF"
            unsent.discard(at)
            decoded = codec.decode(packet)
            finished = not unsent or number(packet.dts) > last + 16
            if finished and packet.size:
                decoded += codec.decode(None)
            for frame in decoded:
                if (shown := number(frame.pts)) in wanted and not frame.is_corrupt:
                    wanted.remove(shown)
                    yield shown, turned(frame.to_ndarray(format="bgr24"), self.quarter_turns)
            if finished:
                return


def turned(picture: np.ndarray, quarter_turns: int) -> np.ndarray:
    """Turned anticlockwise."""
    return np.ascontiguousarray(np.rot90(picture, quarter_turns))


def nearest(ascending: np.ndarray, values: np.ndarray) -> np.ndarray:
    after = np.minimum(np.searchsorted(ascending, values), len(ascending) - 1)
    before = np.maximum(after - 1, 0)
    return np.where(values - ascending[before] <= ascending[after] - values, before, after)


def open_clip(path: Path) -> Clip:
    return _open_clip(path, path.stat().st_mtime_ns if path.exists() else 0)


@lru_cache(maxsize=8)
def _open_clip(path: Path, _changed_ns: int) -> Clip:
    with open_container(path) as container:
        if not container.streams.video or not container.streams.video[0].codec_context:
            raise NoPictures(f"{path} holds no pictures. {DAMAGED}")
        stream = container.streams.video[0]
        entries = stream.index_entries if _is_mp4(container) else []
        index = np.array([(e.timestamp, e.is_keyframe, e.pos + e.size) for e in entries], np.int64)
        if len(index) and index[:, 2].max() > path.stat().st_size:
            raise UserError(f"{path} is truncated: the end of the recording is missing. {DAMAGED}")
        first = next((f for p in _packets(container, stream) for f in p.decode()), None)
        if first is None:
            raise NoPictures(f"{path} holds no readable picture. {DAMAGED}")
        first_pts = first.pts or 0
        stamps, key_stamps = _time_table(container, stream, index, first_pts)
        if not len(stamps):
            raise NoPictures(f"{path} holds no readable picture. {DAMAGED}")
        quarter_turns = round(first.rotation / 90) % 4
        width, height = (first.width, first.height)[:: -1 if quarter_turns % 2 else 1]
        return Clip(
            path,
            width,
            height,
            quarter_turns,
            (stamps - first_pts) * float(stream.time_base),
            np.union1d([0], nearest(stamps, key_stamps)),
            first_pts,
            _creation_time({**stream.metadata, **container.metadata}),
        )


def _time_table(
    container: Any, stream: Any, index: np.ndarray, first_pts: int
) -> tuple[np.ndarray, np.ndarray]:
    """Presentation times of all frames, and of the key frames."""
    steps = np.diff(index[:, 0]) if len(index) > 1 else None
    if steps is not None and (not stream.codec_context.has_b_frames or np.ptp(steps) <= 1):
        # An MP4 lists its frames, so the file need not be read through.
        shown = np.array([not entry.is_discard for entry in stream.index_entries])
        if shown.all():
            stamps = index[:, 0] - index[0, 0] + first_pts
            return stamps, stamps[index[:, 1] > 0]
    with open_container(Path(container.name)) as again:
        packets = (p for p in _packets(again, again.streams.video[0]) if p.size)
        listed = [((p.dts or 0) if p.pts is None else p.pts, p.is_keyframe) for p in packets]
    table = np.array(listed, np.int64).reshape(-1, 2)
    return np.unique(table[table[:, 0] >= first_pts, 0]), table[table[:, 1] > 0, 0]


def _packets(container: Any, stream: Any) -> Iterator[Any]:
    # PyAV fails at the end of a transport stream in which further streams turned up on the way.
    with suppress(IndexError):
        yield from container.demux(stream)


def _creation_time(metadata: dict[str, str]) -> float:
    tags = {key.lower(): value for key, value in metadata.items()}
    try:
        created = parse_times([tags.get("creation_time", "")])[0]
    except TimeError:
        return np.nan
    return created if created > _UNSET_CLOCK_S else np.nan


def _is_mp4(container: Any) -> bool:
    return "mp4" in container.format.name
