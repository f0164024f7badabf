"""Keeps the traceback of each crash, for whoever is asked to help."""

from __future__ import annotations

import platform
from datetime import datetime
from pathlib import Path

from .locations import cache_folder, plugin_version

_KEPT_LOGS = 20


def record_crash(traceback: str) -> str:
    """Writes a log file. Returns the sentence that tells the user where it is."""
    path = _folder() / f"crash-{datetime.now():%Y%m%d-%H%M%S-%f}.log"
    header = f"Road Asset Mapper {plugin_version()}, Python {platform.python_version()}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{header}\n\n{traceback}", encoding="utf-8", errors="backslashreplace")
        for old in crash_logs()[_KEPT_LOGS:]:
            old.unlink(missing_ok=True)
    except OSError as error:
        return f"The details could not be saved in {path.parent} ({error.strerror})."
    return f"The details are in {path}"


def crash_logs() -> list[Path]:
    """The newest first."""
    return sorted(_folder().glob("crash-*.log"), reverse=True)


def _folder() -> Path:
    return cache_folder() / "logs"
