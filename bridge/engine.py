"""Asks the engine to do one job. Standard library only."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..core.errors import UserError
from ..core.progress import Progress
from . import environment
from .process import run


def run_job(
    job: str,
    parameters: dict[str, Any],
    scratch: Path,
    progress: Progress = Progress(),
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
        [environment.python(), "-I", Path(__file__).with_name("launch.py")],
        on_line,
        cancelled,
        json.dumps({"job": job, "parameters": parameters}, default=str).encode() + b"\n",
        {**(variables or {}), **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch))},
    )
    if "result" in outcome:
        return dict(outcome["result"])
    last_words = "".join(errors.strip().splitlines()[-1:])
    error = UserError(
        outcome.get("error")
        or f"The engine stopped unexpectedly (status {status}). If the computer was not short of "
        f"memory, delete {environment.folder()} to have it set up again. {last_words}"
    )
    raise error from RuntimeError(errors)
