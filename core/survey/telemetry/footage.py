"""Finds the recordings in a file or a folder tree."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from ...base.video.container import is_video
from ...base.video.photos import PICTURE_SUFFIXES
from ...common.errors import UserError
from .logs import LOG_SUFFIXES, OTHER_LOG_SUFFIXES

# GH02 0085 is the second chapter of recording 85. Older cameras call the first one GOPR.
_CHAPTER = re.compile(r"G(?:[HXP](\d\d)|OPR)(\d{4})", re.IGNORECASE)
_UNSUPPORTED = (".360", ".insv", ".insp", ".heic")


@dataclass
class Footage:
    recordings: list[list[Path]] = field(default_factory=list)  # each as its chapters, in order
    albums: list[list[Path]] = field(default_factory=list)  # the photos of each folder
    logs: list[Path] = field(default_factory=list)
    unsupported: list[Path] = field(default_factory=list)


def find_footage(path: Path) -> Footage:
    if not path.exists():
        raise UserError(f"{path} does not exist. Check the path, and that the card is inserted.")
    files = files_in(path) if path.is_dir() else [path]
    recordings: dict[tuple[Path, str], list[tuple[int, Path]]] = defaultdict(list)
    albums: dict[Path, list[Path]] = defaultdict(list)
    logs = []
    for file in files:
        if is_video(file):
            chapter = _CHAPTER.fullmatch(file.stem)
            name, number = (chapter[2], int(chapter[1] or 0)) if chapter else (file.name, 0)
            recordings[file.parent, name].append((number, file))
        elif file.suffix.lower() in PICTURE_SUFFIXES:
            albums[file.parent].append(file)
        elif file == path or is_log(file):
            logs.append(file)
    if not (recordings or albums or logs):
        raise UserError(f"{path} holds no videos, photos or GPS logs. Choose the card's folder.")
    return Footage(
        [[file for _, file in sorted(chapters)] for _, chapters in sorted(recordings.items())],
        list(albums.values()),
        logs,
        [file for file in files if file.suffix.lower() in _UNSUPPORTED and file != path],
    )


def files_in(folder: Path) -> list[Path]:
    """In natural order, without hidden files such as the "._" twins that macOS leaves on cards."""
    visible = (
        file
        for file in folder.rglob("*")
        if file.is_file() and not any(p[0] in ".$" for p in file.relative_to(folder).parts)
    )
    return sorted(visible, key=lambda f: re.sub(r"\d+", lambda m: m[0].zfill(20), str(f).lower()))


def logs_that_may_be_read(footage: Path, gps: Path | None) -> list[Path]:
    """Those that lie in a chosen folder, or beside a chosen video."""
    folders = [path for path in (footage, gps) if path and path.is_dir()]
    in_folders = [file for folder in folders for file in files_in(folder) if is_log(file)]
    return in_folders + (side_cars(footage) if footage.is_file() else [])


def is_log(file: Path) -> bool:
    return file.suffix.lower() in LOG_SUFFIXES + OTHER_LOG_SUFFIXES


def side_cars(video: Path) -> list[Path]:
    """Logs that carry the video's name. BlackVue drops the camera's letter from it."""
    stems = {video.stem, video.name, re.sub(r"(?<=_[A-Z])[FR]$", "", video.stem)}
    return [
        file
        for suffix in LOG_SUFFIXES
        for stem in sorted(stems)
        for file in {video.with_name(stem + suffix), video.with_name(stem + suffix.upper())}
        if file.is_file()
    ]
