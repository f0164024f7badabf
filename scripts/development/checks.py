"""Lint, types and the two test suites."""

from __future__ import annotations

import hashlib
import shutil
from pathlib import Path

from ...bridge import engine, environment
from ...core.common.files import scratch_folder
from ...core.common.locations import ROOT
from . import workplace
from .plugin_zip import scan_zip
from .qgis_install import set_up_qgis
from .workplace import HOME, NAME, PLUGINS, WORK, run

_SETTINGS = ROOT / "pyproject.toml"


def test(*arguments: str) -> None:
    """With arguments, only pytest runs. Those that start with `tests` choose the files."""
    variables = workplace.set_up_engine(environment.TRAIN, workplace.DEV_TOOLS)
    if not arguments:
        _check_the_source()
    chosen = [word for word in arguments if word.startswith("tests")]
    options = [word for word in arguments if word not in chosen]
    chosen = chosen or ["tests/engine", "tests/qgis"]
    with scratch_folder() as scratch:
        shared = {"ROAD_ASSET_TEST_FILES": str(scratch)}  # rendered once, used by both suites
        if paths := [path for path in chosen if path.startswith("tests/engine")]:
            variables = shared | variables | {"ROAD_ASSET_TEST_PYTHON39": _python_39()}
            run(engine.python(), "-m", "pytest", *paths, *options, env=variables, cwd=ROOT)
        if paths := [path for path in chosen if path.startswith("tests/qgis")]:
            python, variables = _qgis_with_pytest()
            # pytest-qgis writes a QGIS profile into pytest's root folder.
            options += ["--rootdir", str(scratch), "--config-file", str(_SETTINGS)]
            run(python, "-m", "pytest", *paths, *options, env=shared | variables, cwd=ROOT)


def _check_the_source() -> None:
    tool = (engine.python(), "-m")
    run(*tool, "ruff", "check", "--no-cache", ROOT)
    run(*tool, "ruff", "format", "--check", "--no-cache", ROOT)
    options = ("--config-file", _SETTINGS, "--cache-dir", WORK / "mypy")
    run(*tool, "mypy", *options, "-p", NAME, cwd=PLUGINS)
    scan_zip()


def _python_39() -> str:
    """QGIS 3.40 has it on macOS. Empty if it cannot be had."""
    if not workplace.find_conda():
        return shutil.which("python3.9") or ""
    workplace.install_from_conda(prefix := HOME / "python-3.9", "python=3.9")
    return str(workplace.python_in(prefix))


def _qgis_with_pytest() -> tuple[Path, dict[str, str]]:
    python, variables = set_up_qgis()
    tools = HOME / f"qgis-tools-{hashlib.sha256(bytes(python)).hexdigest()[:10]}"
    if not (tools / "pytest_qgis").exists():
        install = (python, "-m", "pip", "install", "-q", "--upgrade", "--target", tools)
        run(*install, "pytest", "pytest-qgis", env=variables, quiet=True)
    return python, workplace.with_path(variables, PLUGINS, tools)
