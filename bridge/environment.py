"""The engine's own Python environment, made on first use. Standard library only."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from ..core.errors import UserError
from ..core.locations import ROOT, cache_folder
from ..core.progress import Progress
from .process import run

ENGINE, TRAIN = "engine", "train"
PYTHON_VARIABLE, WHEELS_VARIABLE = "ROAD_ASSET_MAPPER_PYTHON", "ROAD_ASSET_MAPPER_WHEELS"
_ANNOUNCEMENTS = {
    ENGINE: "Setting up the mapping engine, once: about 300 MB to download and 900 MB on disk",
    TRAIN: "Installing the training tools, once: about 400 MB to download and 1.5 GB on disk on "
    "Windows and macOS, 3 GB and 6 GB on Linux",
}
_PROBES = {
    ENGINE: "import sys; sys.modules['openvino.tools.ovc'] = None; "
    "import av, cv2, openvino, pyogrio, pyproj, scipy, shapely",
    TRAIN: "import onnx, torch, torchvision",
}
_USABLE = "import sys, ssl, venv, ensurepip; sys.exit(sys.version_info < (3, 11))"
_USUAL_OUTPUT_LINES = 150


def folder() -> Path:
    return cache_folder() / "engine"


def python() -> Path:
    return folder() / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def is_ready(part: str) -> bool:
    """A part is ready once its current requirements have been installed to the end."""
    stamp = folder() / f"{part}.installed"
    return (
        python().exists()
        and stamp.exists()
        and stamp.read_bytes() == _requirements(part).read_bytes()
    )


def set_up(
    part: str,
    progress: Progress,
    cancelled: Callable[[], bool] = lambda: False,
    variables: Mapping[str, str] | None = None,
) -> None:
    """Install a part unless it is ready. An interrupted set-up goes on where it stopped."""
    if is_ready(part):
        return
    progress.warn(f"{_ANNOUNCEMENTS.get(part, f'Installing the {part} tools')}, in {folder()}.")
    lines, chosen = 0, {**os.environ, **(variables or {})}
    wheels = chosen.get(WHEELS_VARIABLE)

    def on_line(line: str) -> None:
        nonlocal lines
        lines += 1
        progress.advance(lines / (lines + _USUAL_OUTPUT_LINES / 3))
        if line.startswith(("Collecting", "Installing")):
            progress.info(line[:100])

    def step(failure: str, *command: object) -> None:
        status, errors = run(command, on_line, cancelled, variables=variables)
        if status:
            details = "\n".join(errors.strip().splitlines()[-4:])
            raise UserError(f"The engine could not be set up in {folder()}. {failure}\n{details}")

    if not python().exists() or run([python(), "-I", "-m", "pip", "--version"])[0]:
        failure = "Check that the folder can be written and the disk is not full."
        step(
            failure,
            _base_python(chosen.get(PYTHON_VARIABLE)),
            "-I",
            "-m",
            "venv",
            "--clear",
            folder(),
        )
    started = folder() / f"{part}.started"
    interrupted = started.exists()
    started.touch()
    step(
        f"Check that {wheels} holds every package, for this system and this version of Python."
        if wheels
        else "Its packages could not be downloaded or installed. Check the internet connection, "
        "the proxy in QGIS's network settings and the free disk space, then run again.",
        *(python(), "-I", "-m", "pip", "install", "--no-input", "--disable-pip-version-check"),
        *("--prefer-binary", "--retries", "2", "-r", _requirements(part)),
        *(("--no-index", "--find-links", wheels) if wheels else ()),
        # An interrupted run may have left a package half written, which pip takes for whole.
        *(("--ignore-installed",) if interrupted else ()),
    )
    failure = (
        "Its packages do not load. On Windows, install the Visual C++ runtime. On macOS, remove "
        "the engine and choose a Python from python.org, in the plugin's Engine dialog."
    )
    step(failure, python(), "-I", "-c", _PROBES.get(part, ""))
    shutil.copyfile(_requirements(part), folder() / f"{part}.installed")
    started.unlink()


def remove() -> None:
    """The marks go first, so that a removal that stops half way leaves nothing that seems ready."""
    for mark in folder().glob("*.installed"):
        mark.unlink()
    shutil.rmtree(folder(), ignore_errors=True)


def _requirements(part: str) -> Path:
    return ROOT / "requirements" / f"{part}.txt"


def _base_python(chosen: str | None) -> Path:
    """Inside QGIS, `sys.executable` may be QGIS itself, so look beside its standard library."""
    prefix, program = Path(sys.base_prefix), Path(sys.executable)
    version = "python{}.{}".format(*sys.version_info)
    candidates = [prefix / "python.exe", prefix / "bin" / version, program.with_name(version)]
    names = ("python3", "python3.13", "python3.12", "python3.11", "python", "py")
    candidates += [Path(found) for name in names if (found := shutil.which(name))]
    if sys.platform == "darwin":  # the Python inside QGIS is signed, and refuses pip's modules
        folders = ("/usr/local/bin", "/opt/homebrew/bin")  # not on the PATH of a program's window
        candidates = [Path(place) / name for name in names for place in folders] + candidates
    for candidate in [Path(chosen)] if chosen else candidates:
        if candidate.is_file() and run([candidate, "-I", "-c", _USABLE])[0] == 0:
            return candidate
    raise UserError(
        f"The engine needs Python 3.11 or later with venv, and {chosen or 'none that was found'} "
        f"is {'not ' if chosen else ''}one. Install it (python.org; on Debian or Ubuntu, the "
        "package python3-venv), or choose one under Plugins > Road Asset Mapper > Engine."
    )
