"""An engine job in the background, for the dock and the menu."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsTask
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QTimer

from ..bridge.engine import run_job
from ..bridge.process import Cancelled
from ..bridge.set_up import engine_variables, ensure_engine
from ..core.common.errors import UserError
from ..core.common.files import scratch_folder
from ..core.common.progress import Progress

# QGIS loses a task's Python half unless Python holds on to it.
_running: set[EngineTask] = set()


class EngineTask(QgsTask):
    """Without a job, it only sets the engine up."""

    def __init__(
        self,
        title: str,
        job: str,
        values: dict[str, Any],
        done: Callable[[dict[str, Any]], None],
        failed: Callable[[str], None],
    ) -> None:
        super().__init__(title, QgsTask.Flag.CanCancel | QgsTask.Flag.Silent)
        self._job, self._values, self._done, self._failed = job, values, done, failed
        self._result: dict[str, Any] = {}
        self._error = ""
        _running.add(self)

    def abandon(self) -> None:
        if not sip.isdeleted(self):
            self.cancel()

    def run(self) -> bool:
        progress = Progress(
            lambda e, value: self.setProgress(100 * value) if e == "progress" else None
        )
        try:
            ensure_engine(progress, self.isCanceled)
            if not self._job:
                return True
            with scratch_folder() as scratch:
                self._result = run_job(
                    self._job, self._values, scratch, progress, self.isCanceled, engine_variables()
                )
        except UserError as error:
            self._error = str(error)
        except Cancelled:
            return False
        return not self._error

    def finished(self, succeeded: bool) -> None:
        _running.discard(self)
        if self.isCanceled():
            return
        if succeeded:
            QTimer.singleShot(0, lambda: self._done(self._result))  # it may open a modal dialog
        else:
            self._failed(self._error)
