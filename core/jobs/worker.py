"""Runs one job for QGIS. The request comes on standard input; events leave as JSON lines."""

from __future__ import annotations

import errno
import importlib
import json
import os
import signal
import sys
import threading
import time
import traceback
from typing import Any

from ..common.crash_logs import record_crash
from ..common.errors import UserError
from ..common.progress import Progress

_SMALLEST_STEP = 0.002


def main() -> None:
    # Libraries print too, so the events get the real standard output to themselves.
    events = os.fdopen(os.dup(1), "w", encoding="utf-8", buffering=1)
    os.dup2(2, 1)
    request = json.loads(sys.stdin.buffer.readline())
    if sys.platform != "win32":  # there, the system ends the engine together with QGIS
        threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    last_share = -1.0

    def send(event: str, value: Any) -> None:
        nonlocal last_share
        if event == "progress":
            if value - last_share < _SMALLEST_STEP:
                return
            last_share = value
        events.write(json.dumps([event, value], default=str) + "\n")

    try:
        module, name = request["job"].split(".")
        job = getattr(importlib.import_module(f".{module}", __package__), name)
        send("result", job(request["parameters"], Progress(send)) or {})
    except Exception as error:
        send("error", explain(error))


def explain(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Close other programs, or map less at a time."
    # SQLite and GDAL report this in words only.
    if getattr(error, "errno", 0) == errno.ENOSPC or "disk is full" in str(error):
        return (
            "The disk is full. Free some space, in the temporary folder too, and run again: "
            "mapping goes on where it stopped."
        )
    if isinstance(error, OSError) and error.filename:
        return (
            f"{error.filename} cannot be used ({error.strerror}). Check the file and its access "
            "rights."
        )
    place = traceback.extract_tb(error.__traceback__)[-1]
    where = record_crash("".join(traceback.format_exception(error)))
    return (
        f"Road Asset Mapper met a fault of its own ({type(error).__name__} in {place.name}: "
        f"{error}). Please report it, with the kind of input that you used. {where}"
    )


def _end_with(parent: int) -> None:
    """Do not outlive a QGIS that was killed."""
    while os.getppid() == parent:
        time.sleep(0.5)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
