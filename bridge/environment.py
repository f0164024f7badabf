"""Makes the engine's own Python environment, on first use. Standard library only."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..core.common.errors import UserError
from ..core.common.files import scratch_folder
from ..core.common.locations import ROOT, WORK_VARIABLE
from ..core.common.progress import Progress
from . import set_up_failures
from .base_python import dll_folders, find_base_python
from .engine import folder, python, run_job
from .process import Blocked, run

ENGINE, TRAIN, CLUSTER = "engine", "train", "cluster"
PYTHON_VARIABLE, WHEELS_VARIABLE = "ROAD_ASSET_MAPPER_PYTHON", "ROAD_ASSET_MAPPER_WHEELS"
_ANNOUNCEMENTS = {
    ENGINE: "Setting up the mapping engine, once: about 300 MB to download and 900 MB on disk",
    TRAIN: "Installing the training tools, once: about 400 MB to download and 1.5 GB on disk on "
    "Windows and macOS, 3 GB and 6 GB on Linux",
}
_TRIAL_JOBS = {ENGINE: "trials.map_a_short_drive", TRAIN: "trials.take_a_training_step"}
_USUAL_PIP_LINES = 50  # the progress bar is half way after this many
_INSTALLING_SHARE = 0.85  # of the time; the trial job takes the rest


def is_ready(part: str) -> bool:
    """A part is ready once its current requirements have been installed and have passed a trial."""
    mark = folder() / f"{part}.installed"
    return _has_python() and mark.exists() and mark.read_bytes() == _requirements(part).read_bytes()


def set_up(
    part: str,
    progress: Progress,
    cancelled: Callable[[], bool] = lambda: False,
    variables: Mapping[str, str] | None = None,
) -> None:
    """Install a part unless it is ready. An interrupted set-up goes on where it stopped."""
    if is_ready(part):
        return
    if (folder() / f"{ENGINE}.installed").exists() and not _has_python():
        progress.warn("The engine's Python has gone, as it does when QGIS is upgraded.")
    progress.warn(f"{_ANNOUNCEMENTS.get(part, f'Installing the {part} tools')}, in {folder()}.")
    steps = _Steps(cancelled, dict(variables or {}))
    steps.make_environment()
    steps.install(part, progress.part(0, _INSTALLING_SHARE))
    if part in _TRIAL_JOBS:
        progress.info("Checking that it works.")
        steps.try_out(_TRIAL_JOBS[part], progress.part(_INSTALLING_SHARE, 1))
    shutil.copyfile(_requirements(part), folder() / f"{part}.installed")
    (folder() / f"{part}.started").unlink()


def remove() -> None:
    """The marks go first, so that a removal that stops half way leaves nothing that seems ready."""
    for mark in folder().glob("*.installed"):
        mark.unlink()
    shutil.rmtree(folder(), ignore_errors=True)


@dataclass(frozen=True)
class _Steps:
    cancelled: Callable[[], bool]
    variables: dict[str, str]

    def make_environment(self) -> None:
        if not _has_python() or self._pip("--version")[0]:
            base = find_base_python(self._chosen(PYTHON_VARIABLE))
            self._write([base, "-I", "-m", "venv", "--clear", "--without-pip", folder()])
            _add_windows_start()
            self._write([python(), "-I", "-m", "ensurepip"])
        else:
            _add_windows_start()

    def install(self, part: str, progress: Progress) -> None:
        line_count = 0

        def on_line(line: str) -> None:
            nonlocal line_count
            line_count += 1
            progress.advance(line_count / (line_count + _USUAL_PIP_LINES))
            if line.startswith(("Collecting", "Installing")):
                progress.info(line[:100])

        options: list[object] = ["--prefer-binary", "--retries", "2", "-r", _requirements(part)]
        if wheels := self._chosen(WHEELS_VARIABLE):
            options += ["--no-index", "--find-links", wheels]
        started = folder() / f"{part}.started"
        # An interrupted run may have left a package half written, which pip takes for whole.
        if started.exists():
            options.append("--ignore-installed")
        started.touch()
        status, errors = self._pip("install", *options, on_line=on_line)
        if status:
            raise _failure(set_up_failures.of_pip(errors, wheels, self._index_answers), errors)

    def try_out(self, job: str, progress: Progress) -> None:
        with scratch_folder() as scratch:
            try:
                variables = {**self.variables, WORK_VARIABLE: str(scratch)}
                values = {"folder": scratch}
                run_job(job, values, scratch, progress.muted(), self.cancelled, variables)
            except Blocked:
                raise
            except UserError as error:
                raise _failure(set_up_failures.of_trial(), str(error)) from error

    def _index_answers(self) -> bool:
        options = ("--dry-run", "--ignore-installed", "--no-cache-dir", "--retries", "0")
        return self._pip("install", *options, "pip")[0] == 0

    def _chosen(self, variable: str) -> str | None:
        return self.variables.get(variable) or os.environ.get(variable)

    def _write(self, command: list[object]) -> None:
        status, errors = run(command, cancelled=self.cancelled, variables=self.variables)
        if status:
            raise _failure("Check that the folder can be written and the disk is not full.", errors)

    def _pip(
        self, *arguments: object, on_line: Callable[[str], None] = lambda line: None
    ) -> tuple[int, str]:
        command = [python(), "-I", "-m", "pip", "--no-input", "--disable-pip-version-check"]
        return run([*command, *arguments], on_line, self.cancelled, variables=self.variables)


def _failure(advice: str, errors: str) -> UserError:
    last_lines = "\n".join(errors.strip().splitlines()[-4:])
    return UserError(f"The engine could not be set up in {folder()}. {advice}\n{last_lines}")


def _has_python() -> bool:
    """On Windows the environment's python.exe is only a launcher, which outlives the real one."""
    base = _base_python()
    return python().exists() and base is not None and base.is_file()


def _base_python() -> Path | None:
    settings = folder() / "pyvenv.cfg"
    for line in settings.read_text(encoding="utf-8").splitlines() if settings.exists() else []:
        key, _, value = line.partition(" = ")
        if key == "executable":
            return Path(value)
    return None


def _add_windows_start() -> None:
    if sys.platform == "win32" and (base := _base_python()):
        packages, module = folder() / "Lib" / "site-packages", "road_asset_mapper_start"
        shutil.copyfile(Path(__file__).with_name("windows_start.py"), packages / f"{module}.py")
        # In ASCII, since Python reads a .pth file in the computer's own code page.
        line = f"import {module}; {module}.load_dlls({dll_folders(base)!a})\n"
        (packages / f"{module}.pth").write_text(line, encoding="ascii")


def _requirements(part: str) -> Path:
    return ROOT / "requirements" / f"{part}.txt"
