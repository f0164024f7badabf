"""The log of decisions. Each is one transaction, with every row as it was before and after.

Standard library only. The log is only ever added to: an undo is a decision too.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..inventory import editing, store
from ..inventory.editing import Row

UNDO = "undo"
_UTC = timezone.utc  # noqa: UP017 (QGIS may run Python 3.9)


class Decision:
    def __init__(self, database: sqlite3.Connection, who: str, action: str) -> None:
        self.database, self.undoes = database, 0
        self._entry = {
            "decision": editing.highest(database, "decision", "review_log") + 1,
            "utc": datetime.now(_UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "who": who,
            "action": action,
        }

    def rows(self, table: str, key: str, value: Any) -> list[Row]:
        return editing.find_rows(self.database, table, key, value)

    def change(self, table: str, row: Row, values: Row) -> None:
        if after := {name: value for name, value in values.items() if row[name] != value}:
            editing.set_fields(self.database, table, "fid", row["fid"], after)
            self._log(table, row, {name: row[name] for name in after}, after)
            row.update(after)

    def add(self, table: str, values: Row) -> Row:
        row = self.rows(table, "fid", editing.insert_row(self.database, table, values))[0]
        self._log(table, row, None, _filled(row))
        return row

    def remove(self, table: str, row: Row) -> None:
        editing.delete_rows(self.database, table, "fid", row["fid"])
        self._log(table, row, _filled(row), None)

    def _log(self, table: str, row: Row, before: Row | None, after: Row | None) -> None:
        entry = {"layer": table, "row": row["fid"], "asset_id": row.get("asset_id")}
        states = {"before": _to_json(before), "after": _to_json(after)}
        undoes = {"undoes": self.undoes or None}
        editing.insert_row(self.database, "review_log", self._entry | entry | states | undoes)


@contextmanager
def deciding(path: Path, who: str, action: str) -> Iterator[Decision]:
    """When the block ends, the decision is on the disk; if it fails, nothing has changed."""
    store.read_settings(path, "format_version")
    try:
        with store.connect(path, writing=True) as database:
            editing.allow_edits(database)
            database.execute("PRAGMA synchronous = FULL")
            database.execute("BEGIN IMMEDIATE")
            yield Decision(database, who, action)
    except sqlite3.OperationalError as error:
        raise UserError(
            f"The decision was not saved in {path} ({error}). Check that the file can be written, "
            "and that no other program is writing to it."
        ) from error


def undo(path: Path, who: str) -> tuple[str, int]:
    """Take back the latest decision that still stands. Returns its action and first asset."""
    with deciding(path, who, UNDO) as decision:
        latest = decision.database.execute(
            "SELECT decision FROM review_log WHERE undoes IS NULL AND decision NOT IN "
            "(SELECT undoes FROM review_log WHERE undoes IS NOT NULL) ORDER BY fid DESC LIMIT 1"
        ).fetchone()
        if not latest:
            raise UserError("There is no decision to undo.")
        decision.undoes = latest[0]
        entries = decision.rows("review_log", "decision", latest[0])
        for entry in reversed(entries):
            _take_back(decision, entry)
    return entries[0]["action"], entries[0]["asset_id"]


def _take_back(decision: Decision, entry: Row) -> None:
    table, before, after = entry["layer"], _from_json(entry["before"]), _from_json(entry["after"])
    if after is None:
        decision.add(table, before)
        return
    rows = decision.rows(table, "fid", entry["row"])
    if not rows or any(rows[0].get(name) != value for name, value in after.items()):
        if table == "supports":  # they follow their panels, also when a survey is run again
            return
        raise UserError(
            f"Asset {entry['asset_id']} has been changed by other means since that decision, so "
            "it was not undone. Correct the asset instead."
        )
    if before is None:
        decision.remove(table, rows[0])
    else:
        decision.change(table, rows[0], before)


def _filled(row: Row) -> Row:
    return {name: value for name, value in row.items() if value is not None and name != "jpeg"}


def _to_json(state: Row | None) -> str | None:
    """Bytes, as in a user's own attachment field, are written as {"hex": ...}."""
    if state is None:
        return None
    return json.dumps(state, ensure_ascii=False, default=lambda data: {"hex": data.hex()})


def _from_json(text: str | None) -> Any:
    state = json.loads(text or "null")
    return state and {
        name: bytes.fromhex(value["hex"]) if isinstance(value, dict) else value
        for name, value in state.items()
    }
