"""Child processes that are cut off from QGIS's Python and end on request. Standard library only."""

from __future__ import annotations

import os
import queue
import subprocess  # nosec B404
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import IO

from ..core.common.errors import UserError
from .process_tree import ProcessTree

# These point at QGIS's own libraries and data, which the engine's versions cannot use.
_QGIS_VARIABLES = ("PYTHON", "PROJ_", "GDAL_", "GEOTIFF_", "QT_", "LD_LIBRARY_PATH", "DYLD_")
_NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0
_KEPT_ERROR_BYTES = 64_000  # enough for the traceback of every thread
# Windows' codes for: access denied, a virus, a policy rule, group policy, Application Control.
_BLOCKED_CODES = (5, 225, 786, 1260, 4551)
POLICY_ADVICE = (
    "Ask your IT department to allow the programs and DLLs in the engine's folder, or to name an "
    "allowed folder in the environment variable ROAD_ASSET_MAPPER_HOME."
)


class Cancelled(Exception):
    pass


class Blocked(UserError):
    """The computer's security settings forbid a program."""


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
        child = _start(command, given, errors, {**environment, **(variables or {})})
        tree = ProcessTree(child)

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
                    tree.end()  # a grandchild still holds the pipe open
                    continue
                if not line:
                    status = child.wait()
                    errors.seek(max(errors.seek(0, os.SEEK_END) - _KEPT_ERROR_BYTES, 0))
                    return status, errors.read().decode(errors="replace")
                on_line(line.decode(errors="replace").rstrip())
            raise Cancelled
        finally:
            tree.end()
            child.wait()


def _start(
    command: Sequence[object], given: IO[bytes], errors: IO[bytes], environment: Mapping[str, str]
) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(  # nosec B603
            [str(word) for word in command],
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=environment,
            start_new_session=True,
            creationflags=_NO_WINDOW,
        )
    except OSError as error:
        if isinstance(error, PermissionError) or getattr(error, "winerror", 0) in _BLOCKED_CODES:
            raise Blocked(
                f"This computer's security policy does not let {command[0]} run "
                f"({error.strerror}). {POLICY_ADVICE}"
            ) from error
        raise UserError(
            f"{command[0]} cannot be started ({error.strerror}). Under Plugins > Road Asset Mapper "
            "> Engine, remove the engine and check the chosen Python."
        ) from error
