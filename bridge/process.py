"""Child processes that are cut off from QGIS's Python and end on request. Standard library only."""

from __future__ import annotations

import os
import queue
import signal
import subprocess  # nosec B404
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

# These point at QGIS's own libraries and data, which the engine's versions cannot use.
_QGIS_VARIABLES = ("PYTHON", "PROJ_", "GDAL_", "GEOTIFF_", "QT_", "LD_LIBRARY_PATH", "DYLD_")
_NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0


class Cancelled(Exception):
    pass


def run(
    command: Sequence[object],
    on_line: Callable[[str], None] = lambda line: None,
    cancelled: Callable[[], bool] = lambda: False,
    request: bytes = b"",
    variables: Mapping[str, str] | None = None,
) -> tuple[int, str]:
    """Returns the exit status and the end of standard error. Raises Cancelled."""
    environment = {k: v for k, v in os.environ.items() if not k.upper().startswith(_QGIS_VARIABLES)}
    lines: queue.Queue[bytes] = queue.Queue()
    with tempfile.TemporaryFile() as errors, tempfile.TemporaryFile() as given:
        given.write(request)
        given.seek(0)
        child = subprocess.Popen(  # nosec B603
            [str(word) for word in command],
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=errors,
            env={**environment, **(variables or {})},
            start_new_session=True,
            creationflags=_NO_WINDOW,
        )

        def relay() -> None:
            if child.stdout:
                with child.stdout as output:
                    for line in output:
                        lines.put(line)
            lines.put(b"")

        threading.Thread(target=relay, daemon=True).start()
        try:
            while not cancelled():
                try:
                    line = lines.get(timeout=0.1)
                except queue.Empty:
                    if child.poll() is None:
                        continue
                    _end_tree(child)  # a grandchild still holds the pipe open
                    continue
                if not line:
                    status = child.wait()
                    errors.seek(max(errors.seek(0, os.SEEK_END) - 4000, 0))
                    return status, errors.read().decode(errors="replace")
                on_line(line.decode(errors="replace").rstrip())
            raise Cancelled
        finally:
            _end_tree(child)
            child.wait()


def _end_tree(child: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    elif child.poll() is None:
        command = ["taskkill", "/T", "/F", "/PID", str(child.pid)]
        subprocess.run(command, capture_output=True, creationflags=_NO_WINDOW)  # nosec B603
