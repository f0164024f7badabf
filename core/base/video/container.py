"""Opens a video file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.codec.hwaccel import HWAccel

from ...common.errors import UserError

VIDEO_SUFFIXES = {".mp4", ".mov", ".m4v", ".ts", ".mts", ".m2ts", ".avi", ".mkv", ".webm"}
DAMAGED = "Copy it from the memory card again; a clip cut off by a power loss has to be repaired."


def is_video(path: Path | str) -> bool:
    return Path(path).suffix.lower() in VIDEO_SUFFIXES


@contextmanager
def open_container(path: Path, hardware: HWAccel | None = None) -> Iterator[Any]:
    if not path.is_file():
        raise UserError(f"{path} does not exist. Put the footage back there, or import it again.")
    try:
        # A playlist that calls itself a video must not make FFmpeg open anything else.
        formats = {"format_whitelist": "mov,mpegts,avi,matroska", "protocol_whitelist": "file"}
        with av.open(path.absolute(), options=formats, hwaccel=hardware) as container:
            yield container
    except av.FFmpegError as error:
        raise UserError(f"{path} is truncated, damaged or not a video. {DAMAGED}") from error
