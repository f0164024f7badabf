#!/usr/bin/env python3
"""Development commands. Each first sets up what it needs, outside the checkout.

demo                        map a rendered sample drive
test [PYTEST ARGS]          lint, types, the plugin repository's scanners and tests
test-windows [PYTEST ARGS]  set the engine up in a Windows Python under Wine, and test it there
process ARGS...             qgis_process with this checkout's plugin enabled
qgis ARGS...                QGIS with this checkout's plugin enabled
bare-qgis FOLDER ARGS...    QGIS without the plugin, with its profile and engine in FOLDER
python ARGS...              the engine's Python, with the plugin importable
pyqgis ARGS...              QGIS's Python, with the plugin importable
package FILE.zip            build the plugin zip
docs                        rewrite docs/reference.md and the modeler models
"""

from __future__ import annotations

import os
import runpy
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.dont_write_bytecode = True
runpy.run_path(str(ROOT / "bridge" / "launch.py"))  # makes the checkout importable, by any name

from road_asset_mapper.bridge import engine, environment  # noqa: E402
from road_asset_mapper.core.common.errors import UserError  # noqa: E402
from road_asset_mapper.core.common.files import scratch_folder  # noqa: E402
from road_asset_mapper.scripts.development import checks, plugin_zip, wine  # noqa: E402
from road_asset_mapper.scripts.development.qgis_install import set_up_qgis  # noqa: E402
from road_asset_mapper.scripts.development.workplace import (  # noqa: E402
    LOG,
    PLUGINS,
    WORK,
    run,
    say,
    set_up_engine,
    with_path,
)


def demo() -> None:
    set_up_engine()
    folder = WORK / "demo"
    shutil.rmtree(folder, ignore_errors=True)
    output = folder / "inventory.gpkg"
    with scratch_folder() as scratch:
        inputs = engine.run_job("mapping.sample_drive", {"folder": folder}, scratch, LOG)
        engine.run_job("mapping.survey", {**inputs, "OUTPUT": output}, scratch, LOG)
    say("Open this in QGIS, for example with: python3 scripts/dev.py qgis FILE")
    print(output)


def process(*arguments: str) -> None:
    set_up_engine()
    _, variables = set_up_qgis()
    run(shutil.which("qgis_process", path=variables["PATH"]), *arguments, env=variables)


def window(*arguments: str) -> None:
    set_up_engine()
    _open_qgis(WORK, arguments)


def bare_window(folder: str, *arguments: str) -> None:
    _open_qgis(Path(folder), arguments, ROAD_ASSET_MAPPER_HOME=str(Path(folder) / "home"))


def _open_qgis(profiles: Path, arguments: tuple[str, ...], **further: str) -> None:
    _, variables = set_up_qgis()
    variables |= {"QGIS_CUSTOM_CONFIG_PATH": str(profiles)} | further
    if "QT_QPA_PLATFORM" not in os.environ:
        del variables["QT_QPA_PLATFORM"]
    program = shutil.which("qgis", path=variables["PATH"])
    run(program, "--profiles-path", profiles, *arguments, env=variables)


def python(*arguments: str) -> None:
    training = any(name in word for word in arguments for name in (".models.", "benchmarks"))
    variables = set_up_engine(environment.TRAIN) if training else set_up_engine()
    run(engine.python(), *arguments, env=variables)


def pyqgis(*arguments: str) -> None:
    set_up_engine(environment.TRAIN)
    interpreter, variables = set_up_qgis()
    run(interpreter, *arguments, env=with_path(variables, PLUGINS))


def docs() -> None:
    interpreter, variables = set_up_qgis()
    variables, scripts = with_path(variables, PLUGINS), ROOT / "scripts" / "release"
    page = subprocess.check_output([interpreter, scripts / "reference.py"], env=variables)
    (ROOT / "docs" / "reference.md").write_bytes(page)
    run(interpreter, scripts / "build_models.py", env=variables)


def package(target: str) -> None:
    plugin_zip.write_zip(Path(target))
    print(target)


def main(command: str = "", *arguments: str) -> None:
    counts = {"demo": 0, "docs": 0, "package": 1}
    commands: dict[str, Callable[..., None]] = {
        "demo": demo,
        "test": checks.test,
        "test-windows": wine.test_windows,
        "process": process,
        "qgis": window,
        "bare-qgis": bare_window,
        "python": python,
        "pyqgis": pyqgis,
        "package": package,
        "docs": docs,
    }
    if command not in commands or len(arguments) != counts.get(command, len(arguments)):
        sys.exit(__doc__)
    try:
        commands[command](*arguments)
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
