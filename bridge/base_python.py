"""The Python from which the engine's environment is made. Standard library only."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from ..core.common.errors import UserError
from ..core.common.programs import find_programs
from .process import Blocked, run

_NAMES = ("python3", "python3.13", "python3.12", "python3.11", "python", "py")
_USABLE = (
    "import sys, ssl, sqlite3, venv, ensurepip;"
    "sys.exit(sys.version_info < (3, 11) or sys.maxsize < 2**32)"
)
# Runs the Python's own start-up files, and notes each folder that they offer DLLs from.
_DLL_FOLDERS = """
import json, site, sys
folders = []
sys.addaudithook(lambda event, path: event == "os.add_dll_directory" and folders.append(path[0]))
site.main()
print(json.dumps(folders, default=str))
"""


def find_base_python(chosen: str | None) -> Path:
    blocked = None
    for candidate in [Path(chosen)] if chosen else _candidates():
        try:
            if candidate.is_file() and run([candidate, "-I", "-c", _USABLE])[0] == 0:
                return candidate
        except Blocked as error:
            blocked = blocked or error
    found = f"{chosen} is not one" if chosen else "none was found"
    raise blocked or UserError(
        f"The engine needs a 64-bit Python 3.11 or later with venv, and {found}. Install it "
        "(python.org; on Debian or Ubuntu, the package python3-venv), or choose one under "
        "Plugins > Road Asset Mapper > Engine."
    )


def dll_folders(python: Path) -> list[str]:
    lines = ["[]"]
    run([python, "-I", "-S", "-c", _DLL_FOLDERS], lines.append)
    return list(json.loads(lines[-1]))


def _candidates() -> Iterator[Path]:
    """Inside QGIS, `sys.executable` may be QGIS itself, so look beside its standard library."""
    prefix = Path(sys.base_prefix)
    versioned = "python{}.{}".format(*sys.version_info)
    own = [prefix / "python.exe", prefix / "bin" / versioned]
    own.append(Path(sys.executable).with_name(versioned))
    if sys.platform == "darwin":  # the Python inside QGIS is signed, and refuses pip's modules
        yield from (path for path in find_programs(*_NAMES) if ".app/" not in path.as_posix())
    yield from own
    yield from find_programs(*_NAMES)
