"""Runs batches on this computer's cores or on a Dask cluster, and keeps what they return."""

from __future__ import annotations

import sqlite3
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2

from ...common.errors import UserError
from ...common.locations import core_count, work_folder
from ...common.progress import SILENT, Progress

_KEPT_DAYS, _KEPT_BYTES = 30, 10 * 2**30
_LARGEST_BATCH = 48


@dataclass
class Outcome:
    """What a batch returns: a result for each of its keys, None where there is none."""

    results: list[bytes | None]
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Work:
    executor: Executor
    workers: int
    database: sqlite3.Connection

    def has(self, key: str) -> bool:
        return bool(self.database.execute("SELECT 1 FROM made WHERE key = ?", (key,)).fetchone())

    def get(self, key: str) -> bytes | None:
        row = self.database.execute("SELECT value FROM made WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def batch_size(self, items: int) -> int:
        """Small enough to keep every worker busy to the end, and to lose little if interrupted."""
        return max(1, min(items // (4 * self.workers), _LARGEST_BATCH))

    def compute(
        self,
        function: Callable[..., Outcome],
        batches: Iterable[tuple[Sequence[str], tuple[Any, ...]]],
        total: int,
        progress: Progress,
    ) -> list[str]:
        """Each batch is its keys and the function's arguments. Returns the problems they met."""
        running: dict[Future[Outcome], Sequence[str]] = {}
        problems: list[str] = []
        done = 0

        def collect() -> None:
            nonlocal done
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                keys, outcome = running.pop(future), future.result()
                pairs = zip(keys, outcome.results, strict=True)
                rows = [(key, time.time(), value) for key, value in pairs if value is not None]
                with self.database:
                    self.database.executemany("REPLACE INTO made VALUES (?, ?, ?)", rows)
                problems.extend(outcome.problems)
                done += len(keys)
                progress.advance(min(done / total, 1))

        for keys, arguments in batches:
            running[self.executor.submit(function, *arguments)] = keys
            if len(running) >= 2 * self.workers:  # so that memory stays flat
                collect()
        while running:
            collect()
        return list(dict.fromkeys(problems))


@contextmanager
def open_work(scheduler: str = "", progress: Progress = SILENT) -> Iterator[Work]:
    """`scheduler` is the address of a Dask scheduler whose workers see the same paths."""
    cv2.setNumThreads(1)  # the batches use the cores already
    path = work_folder() / "results.sqlite"
    with ExitStack() as stack:
        executor, workers = _on_cluster(scheduler, stack) if scheduler else _on_this_computer(stack)
        if scheduler:
            progress.info(f"Using {workers} threads of the Dask cluster at {scheduler}.")
        database = stack.enter_context(closing(_open_results(path)))
        yield Work(executor, workers, database)
        _forget_the_oldest(database)


def _on_this_computer(stack: ExitStack) -> tuple[Executor, int]:
    # Threads suffice: decoding and inference release Python's lock, and the models are shared.
    executor = ThreadPoolExecutor(core_count())
    stack.callback(executor.shutdown, cancel_futures=True)
    return executor, core_count()


def _on_cluster(address: str, stack: ExitStack) -> tuple[Executor, int]:
    try:
        from distributed import Client
    except ImportError as error:
        raise UserError(
            f'A cluster needs Dask. Run: "{sys.executable}" -m pip install distributed'
        ) from error
    try:
        client = stack.enter_context(Client(address, timeout=15, set_as_default=False))
    except (OSError, ValueError) as error:
        raise UserError(
            f"No Dask scheduler answers at {address}. Check the address, such as "
            "tcp://127.0.0.1:8786, and that the scheduler runs."
        ) from error
    if not (threads := sum(client.nthreads().values())):
        raise UserError(f"The Dask cluster at {address} has no workers. Start one, and run again.")
    return client.get_executor(pure=False), threads


def _open_results(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        database = sqlite3.connect(path, timeout=120)
        database.executescript(
            "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS made (key TEXT PRIMARY KEY, time REAL, value BLOB);"
            "CREATE INDEX IF NOT EXISTS made_by_time ON made (time);"
        )
    except sqlite3.DatabaseError as error:
        raise UserError(
            f"{path}, which holds the progress of runs, cannot be used ({error}). Check the free "
            "disk space. If there is enough, delete that file."
        ) from error
    return database


def _forget_the_oldest(database: sqlite3.Connection) -> None:
    query = "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()"
    with database:
        database.execute("DELETE FROM made WHERE time < ?", (time.time() - _KEPT_DAYS * 86_400,))
    while database.execute(query).fetchone()[0] > _KEPT_BYTES:
        with database:
            oldest = "SELECT key FROM made ORDER BY time LIMIT 2000"
            database.execute(f"DELETE FROM made WHERE key IN ({oldest})")  # nosec B608
