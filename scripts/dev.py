#!/usr/bin/env python3
"""Development commands. Each first sets up what it needs, outside the checkout.

demo                      map a rendered sample drive
test [PYTEST ARGS]        lint, types, the plugin repository's scanners and tests
process ARGS...           qgis_process with this checkout's plugin enabled
qgis ARGS...              QGIS with this checkout's plugin enabled
bare-qgis FOLDER ARGS...  QGIS without the plugin, with its profile and engine in FOLDER
python ARGS...            the engine's Python, with the plugin importable
pyqgis ARGS...            QGIS's Python, with the plugin importable
package FILE.zip          build the plugin zip
docs                      rewrite docs/reference.md and the modeler models
"""

from __future__ import annotations

import hashlib
import importlib
import json
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NAME = "road_asset_mapper"
sys.dont_write_bytecode = True
runpy.run_path(str(ROOT / "bridge" / "launch.py"))  # makes the checkout importable under NAME
environment = importlib.import_module(f"{NAME}.bridge.environment")
UserError = importlib.import_module(f"{NAME}.core.errors").UserError

HOME: Path = environment.cache_folder() / "dev"
WORK = HOME / hashlib.sha256(bytes(ROOT)).hexdigest()[:10]  # one for each checkout
PROFILE = WORK / "profiles" / "default"
PLUGINS = PROFILE / "python" / "plugins"
QGIS_VERSION = os.environ.get("ROAD_ASSET_MAPPER_QGIS", "3.44")
_IS_RECENT_QGIS = "from qgis.core import Qgis; assert Qgis.versionInt() >= 34000"
_LARGEST_PACKAGE_BYTES = 25_000_000
_PACKAGED = (
    "*.py",
    "metadata.txt",
    "LICENSE",
    "README.md",
    "CHANGELOG.md",
    "models/*/*.onnx",
    "models/*/*.md",
    "docs/*.*",
)
_PACKAGED_FOLDERS = ("bridge", "core", "processing_provider", "requirements", "resources", "ui")


def say(text: object) -> None:
    print(text, file=sys.stderr, flush=True)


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


def engine(*parts: str) -> dict[str, str]:
    """Set up the engine; returns the variables under which its Python finds the plugin."""
    link_plugin()
    progress = environment.Progress(
        lambda event, value: None if event == "progress" else say(value)
    )
    for part in (environment.ENGINE, *parts):
        environment.set_up(part, progress)
    return {**os.environ, "PYTHONPATH": str(PLUGINS), "PYTHONPYCACHEPREFIX": str(HOME / "bytecode")}


def qgis() -> tuple[Path, dict[str, str]]:
    """A Python that has QGIS, and the variables that it and QGIS's programs need."""
    link_plugin()
    variables = {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(WORK)}
    variables.setdefault("QT_QPA_PLATFORM", "offscreen")
    prefix = HOME / f"qgis-{QGIS_VERSION}"
    if not (prefix / "complete").exists():
        if "ROAD_ASSET_MAPPER_QGIS" not in os.environ and (installed := _installed_qgis()):
            return installed, variables
        _install_qgis(prefix)
    base = prefix / "Library" if sys.platform == "win32" else prefix
    python = prefix / ("python.exe" if sys.platform == "win32" else "bin/python")
    shared = base / "python" if sys.platform == "win32" else base / "share" / "qgis" / "python"
    return python, {
        **variables,
        "PATH": os.pathsep.join([str(base / "bin"), str(prefix), os.environ["PATH"]]),
        "PYTHONPATH": os.pathsep.join([str(shared), str(shared / "plugins")]),
        "QGIS_PREFIX_PATH": str(base),
        "PROJ_DATA": str(base / "share" / "proj"),
        "GDAL_DATA": str(base / "share" / "gdal"),
    }


def _installed_qgis() -> Path | None:
    if program := shutil.which("qgis_process"):
        for python in (Path(sys.executable), Path(program).with_name("python3")):
            probe = [str(python), "-c", _IS_RECENT_QGIS]
            if python.exists() and subprocess.run(probe, capture_output=True).returncode == 0:
                return python
    return None


def _install_qgis(prefix: Path) -> None:
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if not conda:
        sys.exit("QGIS 3.40 or later was not found. Install it, or micromamba to install it with.")
    say(f"Installing QGIS {QGIS_VERSION} from conda-forge in {prefix}, once.")
    shutil.rmtree(prefix, ignore_errors=True)
    packages = (f"qgis={QGIS_VERSION}", "python>=3.11,<3.13", "pip")
    run(
        conda,
        "create",
        "-y",
        "-q",
        "-p",
        prefix,
        "--override-channels",
        "-c",
        "conda-forge",
        *packages,
        quiet=True,
    )
    (prefix / "complete").touch()


def demo() -> None:
    engine()
    jobs = importlib.import_module(f"{NAME}.bridge.engine")
    progress = environment.Progress(
        lambda event, value: None if event == "progress" else say(value)
    )
    folder = WORK / "demo"
    shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        inputs = jobs.run_job("mapping.sample_drive", {"folder": folder}, Path(scratch), progress)
        jobs.run_job(
            "mapping.survey",
            {**inputs, "OUTPUT": folder / "inventory.gpkg"},
            Path(scratch),
            progress,
        )
    say("Open this in QGIS, for example with: python3 scripts/dev.py qgis FILE")
    print(folder / "inventory.gpkg")


def test(*arguments: str) -> None:
    variables = engine(environment.TRAIN, "dev")
    python, qgis_variables = qgis()
    tools = HOME / f"qgis-tools-{hashlib.sha256(bytes(python)).hexdigest()[:10]}"
    if not (tools / "pytest_qgis").exists():
        run(
            python,
            "-m",
            "pip",
            "install",
            "-q",
            "--upgrade",
            "--target",
            tools,
            "pytest",
            "pytest-qgis",
            env=qgis_variables,
            quiet=True,
        )
    qgis_variables = with_path(qgis_variables, PLUGINS, tools)
    tool = (environment.python(), "-m")
    if not arguments:
        run(*tool, "ruff", "check", "--no-cache", ROOT)
        run(*tool, "ruff", "format", "--check", "--no-cache", ROOT)
        run(
            *tool,
            "mypy",
            "--config-file",
            ROOT / "pyproject.toml",
            "--cache-dir",
            WORK / "mypy",
            "-p",
            NAME,
            cwd=PLUGINS,
        )
        scan_package()
    chosen = [word for word in arguments if word.startswith("tests")]
    options = [word for word in arguments if word not in chosen]
    with tempfile.TemporaryDirectory() as shared:  # rendered once, used by both suites
        for suite, runner, env in (
            ("tests/engine", tool, variables),
            ("tests/qgis", (python, "-m"), qgis_variables),
        ):
            if paths := [path for path in chosen or [suite] if path.startswith(suite)]:
                run(
                    *runner,
                    "pytest",
                    *paths,
                    *options,
                    env={"ROAD_ASSET_TEST_FILES": shared, **env},
                    cwd=ROOT,
                )


def scan_package() -> None:
    """As QGIS's plugin repository does on upload, where any finding blocks the version."""
    with tempfile.TemporaryDirectory() as scratch:
        package(str(archive := Path(scratch) / "plugin.zip"))
        if archive.stat().st_size > _LARGEST_PACKAGE_BYTES:
            sys.exit(f"The plugin's zip has {archive.stat().st_size} bytes, which is too many.")
        shutil.unpack_archive(archive, scratch)
        run(environment.python(), "-m", "bandit", "--quiet", "--recursive", NAME, cwd=Path(scratch))
        scan = [environment.python(), "-m", "detect_secrets", "scan", "--all-files", NAME]
        if found := json.loads(subprocess.check_output(scan, cwd=scratch))["results"]:
            sys.exit(f"detect-secrets objects to {', '.join(found)}.")


def process(*arguments: str) -> None:
    engine()
    variables = qgis()[1]
    run(shutil.which("qgis_process", path=variables["PATH"]), *arguments, env=variables)


def window(*arguments: str) -> None:
    engine()
    _open_qgis(WORK, arguments)


def bare_window(folder: str, *arguments: str) -> None:
    _open_qgis(Path(folder), arguments, ROAD_ASSET_MAPPER_HOME=str(Path(folder) / "home"))


def _open_qgis(profiles: Path, arguments: tuple[str, ...], **further: str) -> None:
    variables = qgis()[1] | {"QGIS_CUSTOM_CONFIG_PATH": str(profiles)} | further
    if "QT_QPA_PLATFORM" not in os.environ:
        del variables["QT_QPA_PLATFORM"]
    program = shutil.which("qgis", path=variables["PATH"])
    run(program, "--profiles-path", profiles, *arguments, env=variables)


def python(*arguments: str) -> None:
    training = any(name in word for word in arguments for name in ("recipe", "benchmarks"))
    run(environment.python(), *arguments, env=engine(*[environment.TRAIN] * training))


def pyqgis(*arguments: str) -> None:
    engine(environment.TRAIN)
    interpreter, variables = qgis()
    run(interpreter, *arguments, env=with_path(variables, PLUGINS))


def docs() -> None:
    python, variables = qgis()
    page = subprocess.check_output(
        [python, ROOT / "scripts" / "release" / "reference.py"], env=with_path(variables, PLUGINS)
    )
    (ROOT / "docs" / "reference.md").write_bytes(page)
    run(python, ROOT / "scripts" / "release" / "build_models.py", env=with_path(variables, PLUGINS))


def package(target: str) -> None:
    patterns = (*_PACKAGED, *(f"{folder}/**/*.*" for folder in _PACKAGED_FOLDERS))
    files = sorted(f for p in patterns for f in ROOT.glob(p) if "__pycache__" not in f.parts)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.write(file, f"{NAME}/{file.relative_to(ROOT).as_posix()}")
    print(target)


def main(command: str = "", *arguments: str) -> None:
    counts = {"demo": (0,), "docs": (0,), "package": (1,)}
    commands = {
        "demo": demo,
        "test": test,
        "process": process,
        "qgis": window,
        "bare-qgis": bare_window,
        "python": python,
        "pyqgis": pyqgis,
        "package": package,
        "docs": docs,
    }
    if command not in commands or len(arguments) not in counts.get(command, (len(arguments),)):
        sys.exit(__doc__)
    try:
        commands[command](*arguments)  # type: ignore[operator]
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
