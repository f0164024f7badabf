"""Asks the engine to do one job. Standard library only."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..core.common.crash_logs import record_crash
from ..core.common.errors import UserError
from ..core.common.locations import cache_folder
from ..core.common.progress import SILENT, Progress
from .process import run


def folder() -> Path:
    return cache_folder() / "engine"


def python() -> Path:
    return folder() / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def run_job(
    job: str,
    parameters: dict[str, Any],
    scratch: Path,
    progress: Progress = SILENT,
    cancelled: Callable[[], bool] = lambda: False,
    variables: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """The engine keeps its temporary files in `scratch`, so ending it leaves nothing elsewhere."""
    outcome: dict[str, Any] = {}

    def on_line(line: str) -> None:
        event, value = json.loads(line)
        if event in ("result", "error"):
            outcome[event] = value
        elif event == "progress":
            progress.advance(value)
        else:
            progress.listener(event, value)

    status, errors = run(
        [python(), "-I", "-X", "faulthandler", Path(__file__).with_name("launch.py")],
        on_line,
        cancelled,
        json.dumps({"job": job, "parameters": parameters}, default=str).encode() + b"\n",
        {**(variables or {}), **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch))},
    )
    if "result" in outcome:
        return dict(outcome["result"])
    if "error" in outcome:
        raise UserError(outcome["error"]) from RuntimeError(errors)
    where = record_crash(f"The job {job} ended with status {status}.\n\n{errors}")
    raise UserError(
        f"The engine stopped unexpectedly (status {status}). If the computer was not short of "
        "memory, remove the engine under Plugins > Road Asset Mapper > Engine, to have it set up "
        f"again. {where}"
    )
