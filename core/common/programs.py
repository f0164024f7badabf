"""Finds other programs on this computer.

The PATH is not enough. QGIS's launcher replaces it on Windows, and on macOS a program with a window
does not get the shell's.
"""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .errors import UserError

EXIFTOOL_VARIABLE = "ROAD_ASSET_MAPPER_EXIFTOOL"
# Where installers, Chocolatey, Scoop and WinGet put programs: a variable, and folders below it.
_WINDOWS_FOLDERS = (
    ("LOCALAPPDATA", "Programs/ExifTool*"),
    ("LOCALAPPDATA", "Programs/Python/Python3*"),
    ("LOCALAPPDATA", "Python/pythoncore-3*"),
    ("LOCALAPPDATA", "Microsoft/WinGet/Links"),
    ("PROGRAMFILES", "ExifTool*"),
    ("PROGRAMFILES", "Python3*"),
    ("PROGRAMDATA", "chocolatey/bin"),
    ("USERPROFILE", "scoop/shims"),
)
_UNIX_FOLDERS = ("/usr/local/bin", "/opt/homebrew/bin", "/opt/local/bin")


def find_exiftool() -> Path | None:
    if chosen := os.environ.get(EXIFTOOL_VARIABLE):
        if not Path(chosen).is_file():
            raise UserError(
                f"ExifTool is no longer at {chosen}. Choose it again, or leave it empty, under "
                "Plugins > Road Asset Mapper > Engine."
            )
        return Path(chosen)
    # The Windows download has the second name until the user renames it.
    return next(find_programs("exiftool", "exiftool(-k)"), None)


def find_programs(*names: str) -> Iterator[Path]:
    """Every program with one of the names: first those on the PATH, then in the usual places."""
    folders = [*os.environ.get("PATH", "").split(os.pathsep), *_usual_folders()]
    for folder in dict.fromkeys(filter(None, folders)):
        for name in names:
            program = Path(folder) / (f"{name}.exe" if sys.platform == "win32" else name)
            if shutil.which(str(program)):
                yield program


def _usual_folders() -> list[str]:
    folders = _path_in_registry() if sys.platform == "win32" else list(_UNIX_FOLDERS)
    for variable, pattern in _WINDOWS_FOLDERS:
        if base := os.environ.get(variable):
            folders += map(str, sorted(Path(base).glob(pattern), reverse=True))
    return folders


def _path_in_registry() -> list[str]:
    """The PATH that the user's other programs have."""
    folders: list[str] = []
    if sys.platform == "win32":
        import winreg

        for hive, name in (
            (winreg.HKEY_CURRENT_USER, "Environment"),
            (
                winreg.HKEY_LOCAL_MACHINE,
                r"SYSTEM\CurrentControlSet\Control\Session Manager\Environment",
            ),
        ):
            with suppress(OSError), winreg.OpenKey(hive, name) as key:
                path = winreg.ExpandEnvironmentStrings(winreg.QueryValueEx(key, "Path")[0])
                folders += [folder.strip('"') for folder in path.split(";")]
    return folders
