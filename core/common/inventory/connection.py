"""Opens an inventory's database, and says what is wrong where that fails."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..errors import UserError
from ..schema import is_standing
from .geometry import add_spatial_functions

_SQLITE_MARK = b"SQLite format 3\0"
_WAIT_S = 5.0  # for another program's write to end
_BUSY, _LOCKED = 5, 6  # SQLite's result codes


class NotAnInventory(UserError):
    """As opposed to an inventory that is locked, damaged or too new."""

    def __init__(self, path: Path) -> None:
        problem = "is not an inventory" if path.exists() else "does not exist"
        super().__init__(f"{path} {problem}. Choose a file made by Map survey.")


class Unusable(UserError):
    """Locked, read-only, or on a full disk."""


@contextmanager
def connected(path: Path, creating: bool = False) -> Iterator[sqlite3.Connection]:
    """Nothing is in a transaction unless the caller begins one.

    A reader asks for write access too. Only then can SQLite roll back what a killed process left
    half written. On a read-only file, it falls back to reading by itself.
    """
    if not creating and not path.is_file():
        raise NotAnInventory(path)
    # A URI with an empty host keeps network paths (//server/share) working.
    address = "file://" + path.absolute().as_uri().removeprefix("file:").replace("///", "/", 1)
    address += "?mode=rwc" if creating else "?mode=rw"
    try:
        with closing(sqlite3.connect(address, _WAIT_S, isolation_level=None, uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            add_spatial_functions(database)
            database.create_function("is_standing", 2, is_standing)
            yield database
    except sqlite3.OperationalError as error:
        raise Unusable(
            f"{path} cannot be used just now ({error}). Nothing in it was changed. Save or discard "
            "any edits to it in other programs, and check that it can be written and that the disk "
            "is not full."
        ) from error
    except sqlite3.IntegrityError as error:
        raise UserError(
            f"A rule that was added to {path} refuses the change ({error}). Nothing was changed. "
            "Give that field a default value, or remove its constraint."
        ) from error
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:  # a fault in our SQL, not in the file
            raise
        if not _is_sqlite(path):
            raise NotAnInventory(path) from error
        raise UserError(
            f"{path} is damaged ({error}). It was left as it is. Go back to a copy of it."
        ) from error


def copy_database(source: sqlite3.Connection, target: Path) -> None:
    """Whole or not at all, and with whatever another program has not yet folded into the file."""

    def give_up_if_locked(status: int, remaining: int, total: int) -> None:
        if status in (_BUSY, _LOCKED):
            raise sqlite3.OperationalError("database is locked")

    is_new = not target.exists()
    with connected(target, creating=True) as duplicate:
        source.backup(duplicate, progress=give_up_if_locked)
        if is_new:
            duplicate.execute("PRAGMA journal_mode = DELETE")


def _is_sqlite(path: Path) -> bool:
    # Only after our own connection has failed: on Unix, closing a file drops the process's locks.
    with path.open("rb") as file:
        return file.read(len(_SQLITE_MARK)) == _SQLITE_MARK
