"""Copied into the engine's environment on Windows, where it runs at each start of its Python.

Python does not look for DLLs on the PATH. The Python of QGIS's installer keeps those of its
standard library (SQLite, OpenSSL) in QGIS's `bin` folder, and names that folder in a start-up file
which a venv does not run.
"""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

_MODULES_WITH_DLLS = ("_bz2", "_ctypes", "_hashlib", "_lzma", "_sqlite3", "_ssl", "pyexpat", "zlib")


def load_dlls(base_folders: Iterable[str]) -> None:
    if sys.platform == "win32":
        # The folders are offered only for a moment: QGIS's own GDAL, TBB and older C++ runtime
        # lie there too, and the engine's packages must not get those.
        with ExitStack() as offered:
            for folder in base_folders:
                with suppress(OSError):
                    offered.enter_context(os.add_dll_directory(folder))
            for name in _MODULES_WITH_DLLS:
                with suppress(ImportError):  # reported by whatever needs the module
                    importlib.import_module(name)
        # The package msvc-runtime puts msvcp140.dll here, which takes no administrator.
        os.add_dll_directory(str(Path(sys.prefix) / "Scripts"))
