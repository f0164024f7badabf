"""Fetches frames from the footage in the background, and a few ahead of where the user is."""

from __future__ import annotations

import base64
from collections.abc import Callable
from typing import Any

from qgis.core import QgsApplication

from ...bridge.translation import tr
from ..engine_task import EngineTask
from .records import Record

_REMEMBERED = 40
_Key = tuple[str, float, int]


class Footage:
    def __init__(self) -> None:
        self._jpegs: dict[_Key, bytes] = {}
        self._task: EngineTask | None = None
        self._coming: list[_Key] = []
        self._waiting: tuple[list[_Key], Callable[[bytes], None], Callable[[str], None]] | None = (
            None
        )

    def fetch(
        self, frames: list[Record], done: Callable[[bytes], None], failed: Callable[[str], None]
    ) -> None:
        """The first frame is wanted now. The others are likely to be wanted next."""
        self._waiting = [_key(frame) for frame in frames], done, failed
        self._serve()

    def stop_waiting(self) -> None:
        self._waiting = None

    def close(self) -> None:
        self._waiting = None
        self._jpegs.clear()
        self._start([])

    def _serve(self) -> None:
        if not self._waiting:
            return
        keys, done, _ = self._waiting
        if keys[0] in self._jpegs:
            self._waiting = None
            done(self._jpegs[keys[0]])
            if not self._coming and any(key not in self._jpegs for key in keys[:4]):
                self._start([key for key in keys if key not in self._jpegs])
        elif keys[0] not in self._coming:
            self._start(keys[:1])

    def _start(self, keys: list[_Key]) -> None:
        if self._task:
            self._task.abandon()
        self._task, self._coming = None, keys
        if not keys:
            return

        def finish(result: dict[str, Any], problem: str = "") -> None:
            if self._coming is not keys:
                return
            self._task, self._coming = None, []
            for key, text in zip(keys, result.get("jpegs", ())):  # noqa: B905 (Python 3.9)
                if text:
                    self._jpegs[key] = base64.b64decode(text)
            for key in list(self._jpegs)[:-_REMEMBERED]:
                del self._jpegs[key]
            if self._waiting and problem and self._waiting[0][0] in keys:
                failed, self._waiting = self._waiting[2], None
                failed(problem)
            self._serve()

        frames = [{"source": s, "video_s": t, "rotate_deg": r} for s, t, r in keys]
        self._task = EngineTask(
            tr("Reading the footage"),
            "reviewing.frames",
            {"frames": frames},
            finish,
            lambda problem: finish({}, problem),
        )
        QgsApplication.taskManager().addTask(self._task)


def _key(frame: Record) -> _Key:
    time_s, turn_deg = (float(frame.get(name) or 0) for name in ("video_s", "rotate_deg"))
    return str(frame["source"]), max(time_s, 0), int(turn_deg)
