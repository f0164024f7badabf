#!/usr/bin/env python3
"""Installs the product in each way that a user can, away from the checkout, and uses it.

Usage: python3 scripts/release/check_installs.py WORK_FOLDER [3.40] [3.44] [wheel] [git] [offline]

A version number installs the zip into an empty profile of that QGIS, from conda-forge, and needs
xvfb-run. `offline` sets the engine up from a folder of wheels. `git` installs the last commit.
Each leaves its files, and a screenshot if it has a window, in the work folder. Linux only.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[1]
ROOT, DEV = SCRIPTS.parent, (sys.executable, SCRIPTS / "dev.py")


def run(*command: object, folder: Path, **variables: object) -> str:
    environment = {k: str(v) for k, v in {**os.environ, **variables}.items() if k != "PYTHONPATH"}
    words = list(map(str, command))
    return subprocess.run(
        words, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def from_zip(version: str, folder: Path) -> None:
    run(*DEV, "package", folder / "plugin.zip", folder=folder)
    with (
        zipfile.ZipFile(folder / "plugin.zip") as old,
        zipfile.ZipFile(folder / "upgrade.zip", "w") as new,
    ):
        for name in old.namelist():
            data = old.read(name)
            new.writestr(
                name,
                re.sub(rb"\nversion=.*", b"\nversion=99.0", data)
                if name.endswith("metadata.txt")
                else data,
            )
    code = ("--nologo", "--noversioncheck", "--code", Path(__file__).with_name("in_qgis.py"))
    screen = ("xvfb-run", "-a", "-s", "-screen 0 1600x1000x24")
    run(
        *screen,
        *DEV,
        "bare-qgis",
        folder,
        *code,
        folder=folder,
        ROAD_ASSET_MAPPER_QGIS=version,
        CHECK_FOLDER=folder,
    )


def with_pip(way: str, folder: Path) -> None:
    run(sys.executable, "-m", "venv", "environment", folder=folder)
    pip, command = (folder / "environment" / "bin" / name for name in ("pip", "road-asset-mapper"))
    if way == "wheel":
        run("git", "clone", "-q", ROOT, "clone", folder=folder)
        run(pip, "wheel", "-q", "--no-deps", "./clone", folder=folder)
        shutil.rmtree(folder / "clone")
    run(pip, "install", "-q", next(folder.glob("*.whl"), f"git+{ROOT.as_uri()}"), folder=folder)
    sample = Path(run(*DEV, "demo", folder=folder).strip()).parent
    inputs = (sample / "front.mp4", "--gps", sample / "drive.gpx", "--output", "roads.gpkg")
    print(run(command, "map", *inputs, folder=folder, ROAD_ASSET_MAPPER_HOME=folder / "home"))
    statuses = [
        subprocess.run([command, *words], cwd=folder, capture_output=True).returncode
        for words in (["map", "--help"], ["map", "absent.mp4", "-o", "x.gpkg"], ["map"])
    ]
    if statuses != [0, 1, 2]:
        sys.exit(f"The exit codes for help, bad input and wrong usage are {statuses}.")


def offline(_: str, folder: Path) -> None:
    requirements = ROOT / "requirements" / "engine.txt"
    run(
        sys.executable,
        "-m",
        "pip",
        "download",
        "-q",
        "-d",
        "wheels",
        "-r",
        requirements,
        folder=folder,
    )
    unconnected = ("unshare", "--user", "--map-root-user", "--net")
    places = {
        "ROAD_ASSET_MAPPER_HOME": folder / "home",
        "ROAD_ASSET_MAPPER_WHEELS": folder / "wheels",
    }
    print(run(*unconnected, *DEV, "demo", folder=folder, **places))


if __name__ == "__main__":
    checks = {
        "3.40": from_zip,
        "3.44": from_zip,
        "wheel": with_pip,
        "git": with_pip,
        "offline": offline,
    }
    for check in sys.argv[2:] or checks:
        shutil.rmtree(own := Path(sys.argv[1]).resolve() / check, ignore_errors=True)
        own.mkdir(parents=True)
        print(f"Checking: {check}", flush=True)
        checks[check](check, own)
    print("Every install works.")
