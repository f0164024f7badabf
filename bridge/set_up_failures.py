"""What to tell the user when setting up fails. Standard library only."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable

from .process import POLICY_ADVICE

_CHOOSE_PYTHON = "Under Plugins > Road Asset Mapper > Engine, remove the engine and choose"
# pip has one exit status for every failure, so only its words tell them apart.
_NO_VERSION = re.compile(r"No matching distribution found for ([\w.-]+)")
_NOT_BUILT = re.compile(r"subprocess-exited-with-error|ResolutionImpossible|Failed to build")
_DISK_FULL = re.compile(r"Errno 28|WinError 112")
_NOT_WRITTEN = re.compile(r"Errno 13\b|WinError (5|32|206)\b|Long Path")


def of_pip(errors: str, wheels: str | None, index_answers: Callable[[], bool]) -> str:
    missing = _NO_VERSION.search(errors)
    package = f"the package {missing[1]}" if missing else "one of its packages"
    if _DISK_FULL.search(errors):
        return "The disk is full. Free some space, in the temporary folder too, and run again."
    if _NOT_WRITTEN.search(errors):
        return (
            "A file could not be written there. Close other QGIS windows and run again, or name "
            "another folder, with a short path, in the environment variable ROAD_ASSET_MAPPER_HOME."
        )
    if wheels:
        return f"{wheels} lacks {package}, for this system and this version of Python."
    # pip says "no matching distribution" for a server that it cannot reach, too.
    if (missing or _NOT_BUILT.search(errors)) and index_answers():
        return (
            f"There is no build of {package} for this computer and this version of Python. "
            f"{_CHOOSE_PYTHON} another Python, such as 3.12 from python.org."
        )
    return (
        "Its packages could not be downloaded. Check the internet connection and the proxy in "
        "QGIS's network settings, then run again."
    )


def of_trial() -> str:
    installed = "Its packages are installed, but a trial run failed."
    if sys.platform == "darwin":
        return f"{installed} {_CHOOSE_PYTHON} a Python from python.org."
    return f"{installed} If the lines below say that a file is blocked: {POLICY_ADVICE}"
