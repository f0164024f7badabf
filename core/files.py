"""Writing a file so that it is either whole or not there. Standard library only."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import UserError


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a draft path on the local disk; on success the draft takes the target's place."""
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch) / target.name
        yield draft
        publish(draft, target)


def publish(draft: Path, target: Path) -> None:
    """Move a finished file or folder into place."""
    beside = target.with_name(f"{target.stem}.new{target.suffix}")
    while beside.exists():
        beside = beside.with_name(f"{beside.stem}.new{beside.suffix}")
    with _explained(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            shutil.move(draft, beside)  # may be a slow copy to another disk; the rename is instant
        except OSError:
            if beside.is_file():
                beside.unlink()
            raise
    try:
        check_writable(target)
        # Replacing a database under a program that has it open would corrupt the new one.
        if Path(f"{target}-wal").exists():
            raise UserError(f"{target} is open.")
        if target.is_dir():
            target.rmdir()
        beside.replace(target)
    except (OSError, UserError) as error:
        raise UserError(f"{target} is in use, so the result was saved as {beside}.") from error


def check_writable(target: Path) -> None:
    """Fail before a long job, not after it."""
    with _explained(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=target.parent).close()
        if target.is_dir() and any(target.iterdir()):
            raise UserError(f"{target} is a folder that is not empty. Choose a new name.")
        if target.is_file():
            target.open("ab").close()


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"{target} cannot be written ({error.strerror}). Close it wherever it is open, "
            "or choose another place."
        ) from error
