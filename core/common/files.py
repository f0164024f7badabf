"""Writing a file so that it is either whole or not there."""

from __future__ import annotations

import atexit
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from .errors import UserError

_finished_scratch_folders: set[Path] = set()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private temporary folder whose removal never fails the job.

    Windows does not delete an open file, and QGIS closes a GeoPackage some time after its last
    use. What cannot go at once goes after the next job, or when the program ends.
    """
    folder = Path(tempfile.mkdtemp(prefix="road-assets-"))
    try:
        yield folder
    finally:
        _finished_scratch_folders.add(folder)
        _remove_finished_scratch_folders()


@atexit.register
def _remove_finished_scratch_folders() -> None:
    for folder in list(_finished_scratch_folders):
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            _finished_scratch_folders.discard(folder)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a draft path on the local disk; on success the draft takes the target's place."""
    with scratch_folder() as scratch:
        draft = scratch / target.name
        yield draft
        publish(draft, target)


def publish(draft: Path, target: Path) -> None:
    """Put a finished file or folder in place."""
    beside = unused_name(target.with_name(f"{target.stem}.new{target.suffix}"))
    with _explained(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            _copy_content(draft, beside)  # may be slow; the rename that follows is instant
        except OSError:
            _remove(beside)
            raise
    try:
        check_writable(target)
        # Replacing a database under a program that has it open would corrupt the new one.
        if target.exists() and Path(f"{target}-wal").exists():
            raise UserError(f"{target} is open.")
        # SQLite would play an earlier file's journal back into the new one.
        for ending in ("-journal", "-wal", "-shm"):
            Path(f"{target}{ending}").unlink(missing_ok=True)
        if target.is_dir():
            target.rmdir()
        beside.replace(target)
    except (OSError, UserError) as error:
        raise UserError(f"{target} is in use, so the result was saved as {beside}.") from error


def unused_name(path: Path) -> Path:
    names = (path.with_name(f"{path.stem}-{number}{path.suffix}") for number in count(2))
    return next(name for name in chain([path], names) if not name.exists())


def is_same_file(a: Path, b: Path) -> bool:
    """Whatever the spelling, and through links."""
    try:
        return a.samefile(b)
    except (OSError, ValueError):  # one is missing, or is text that is no path
        return False


def check_writable(target: Path) -> None:
    """Fail before a long job, not after it."""
    with _explained(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        # Not `tempfile`: on Windows it takes "access denied" for "name taken", and tries for ever.
        trial = target.with_name(f"{uuid.uuid4().hex[:8]}.tmp")
        trial.touch(exist_ok=False)
        with suppress(OSError):  # a virus scanner may hold it for a moment
            trial.unlink()
        if target.is_dir() and any(target.iterdir()):
            raise UserError(f"{target} is a folder that is not empty. Choose a new name.")
        if target.is_file():
            target.open("ab").close()


def _copy_content(source: Path, target: Path) -> None:
    """A new file takes the access rights of its folder. A moved one would stay private."""
    if source.is_dir():
        target.mkdir()
        for entry in source.iterdir():
            _copy_content(entry, target / entry.name)
    else:
        shutil.copyfile(source, target)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"{target} cannot be written ({error.strerror}). Close it wherever it is open, "
            "or choose another place."
        ) from error
