"""The folders, outside the checkout, in which the development commands work."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from ...bridge import environment
from ...core.common.locations import ROOT, cache_folder
from ...core.common.progress import Progress

NAME = "road_asset_mapper"
HOME = cache_folder() / "dev"
WORK = HOME / hashlib.sha256(bytes(ROOT)).hexdigest()[:10]  # one for each checkout
PROFILE = WORK / "profiles" / "default"
PLUGINS = PROFILE / "python" / "plugins"
DEV_TOOLS = "dev"  # a part of the engine's environment


def say(text: object) -> None:
    print(text, file=sys.stderr, flush=True)


LOG = Progress(lambda event, value: None if event == "progress" else say(value))


def run(
    *command: object,
    env: dict[str, str] | None = None,
    quiet: bool = False,
    cwd: Path | None = None,
) -> None:
    words = [str(word) for word in command]
    status = subprocess.call(words, env=env, stdout=sys.stderr if quiet else None, cwd=cwd)
    if status and quiet:
        say(f"This failed: {' '.join(words)}")
    if status:
        sys.exit(status)


def with_path(variables: dict[str, str], *folders: Path) -> dict[str, str]:
    paths = [*map(str, folders), variables.get("PYTHONPATH", "")]
    return {**variables, "PYTHONPATH": os.pathsep.join(filter(None, paths))}


def link_plugin() -> None:
    """A QGIS profile in which this checkout is the enabled plugin."""
    PLUGINS.mkdir(parents=True, exist_ok=True)
    if not (PLUGINS / NAME).exists():
        if sys.platform == "win32":  # a junction needs no special rights
            run("cmd", "/c", "mklink", "/J", PLUGINS / NAME, ROOT, quiet=True)
        else:
            (PLUGINS / NAME).symlink_to(ROOT)
    for name in ("QGIS3.ini", "QGIS4.ini"):
        if not (settings := PROFILE / "QGIS" / name).exists():
            settings.parent.mkdir(exist_ok=True)
            settings.write_text(f"[PythonPlugins]\n{NAME}=true\nprocessing=true\n")


def set_up_engine(*parts: str) -> dict[str, str]:
    """Returns the variables under which the engine's Python finds the plugin."""
    link_plugin()
    for part in (environment.ENGINE, *parts):
        environment.set_up(part, LOG)
    return {**os.environ, "PYTHONPATH": str(PLUGINS), "PYTHONPYCACHEPREFIX": str(HOME / "bytecode")}


def find_conda() -> str | None:
    return next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)


def install_from_conda(prefix: Path, *packages: str, **variables: str) -> None:
    """Leaves a file `complete` in the prefix, and does nothing if that is there."""
    if (prefix / "complete").exists():
        return
    if not (conda := find_conda()):
        sys.exit(f"This needs {packages[0]}. Install micromamba, mamba or conda to get it with.")
    say(f"Installing {packages[0]} from conda-forge in {prefix}, once.")
    shutil.rmtree(prefix, ignore_errors=True)
    options = ("-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge")
    run(conda, "create", *options, *packages, env={**os.environ, **variables}, quiet=True)
    (prefix / "complete").touch()


def python_in(prefix: Path) -> Path:
    return prefix / ("python.exe" if sys.platform == "win32" else "bin/python")
