"""The log of decisions. Each is one transaction, with every row as it was before and after.

The log is only ever added to: an undo is a decision too.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..inventory import history
from ..inventory.file import Inventory, Row
from ..inventory.opening import writing
from ..schema import BEST_VIEW

UNDO = "undo"
_UTC = timezone.utc  # noqa: UP017 (QGIS may run Python 3.9)
_LATEST_STANDING = """
SELECT decision FROM review_log WHERE undoes IS NULL AND row IS NOT NULL AND decision NOT IN
(SELECT undoes FROM review_log WHERE undoes IS NOT NULL) ORDER BY fid DESC LIMIT 1"""
# A later mapping rewrites these, which must not stand in the way of an undo.
_KEPT_BY_SURVEYS = ("supports", "detections", "pictures", "observations")
_SET_BY_SURVEYS = ("views", "passes", "score", "error_m", "as_mapped", *BEST_VIEW, *history.DERIVED)


class Decision:
    def __init__(self, inventory: Inventory, who: str, action: str) -> None:
        self.inventory, self.undoes = inventory, 0
        self._entry = {
            "decision": inventory.highest("decision") + 1,
            "utc": datetime.now(_UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "who": who,
            "action": action,
        }

    def change(self, table: str, row: Row, values: Row) -> None:
        if after := {name: value for name, value in values.items() if row[name] != value}:
            self.inventory.update(table, after, fid=row["fid"])
            (stored,) = self.inventory.rows(table, fid=row["fid"])
            after = {name: stored[name] for name in after}
            self._log(table, row, {name: row[name] for name in after}, after)
            row.update(after)

    def add(self, table: str, values: Row) -> Row:
        (row,) = self.inventory.rows(table, fid=self.inventory.insert(table, values))
        self._log(table, row, None, _filled(row))
        return row

    def remove(self, table: str, row: Row) -> None:
        self.inventory.delete(table, fid=row["fid"])
        self._log(table, row, _filled(row), None)

    def _log(self, table: str, row: Row, before: Row | None, after: Row | None) -> None:
        entry = {"layer": table, "row": row["fid"], "asset_id": row.get("asset_id")}
        states = {"before": _to_json(before), "after": _to_json(after)}
        undoes = {"undoes": self.undoes or None}
        self.inventory.insert("review_log", self._entry | entry | states | undoes)


@contextmanager
def deciding(path: Path, who: str, action: str) -> Iterator[Decision]:
    """When the block ends, the decision is on the disk; if it fails, nothing has changed."""
    with writing(path) as inventory:
        yield Decision(inventory, who, action)


def undo(path: Path, who: str) -> tuple[str, int]:
    """Take back the latest decision that still stands. Returns its action and first asset."""
    with deciding(path, who, UNDO) as decision:
        inventory = decision.inventory
        if not (latest := inventory.query(_LATEST_STANDING)):
            raise UserError("There is no decision to undo.")
        ((decision.undoes,),) = latest
        entries = inventory.rows("review_log", decision=decision.undoes)
        for entry in reversed(entries):
            _take_back(decision, entry)
        for entry in entries:
            if entry["layer"] == "observations":
                history.refresh_one(inventory, entry["asset_id"])
    return entries[0]["action"], entries[0]["asset_id"]


def _take_back(decision: Decision, entry: Row) -> None:
    table, before, after = entry["layer"], _from_json(entry["before"]), _from_json(entry["after"])
    fields = decision.inventory.field_names(table)  # a user may have deleted one since
    before = before and {name: value for name, value in before.items() if name in fields}
    if after is None:
        decision.add(table, before)
        return
    rows = decision.inventory.rows(table, fid=entry["row"])
    differing = {n for row in rows for n, value in after.items() if row.get(n, value) != value}
    if table in _KEPT_BY_SURVEYS and (differing or not rows):
        return
    if not rows or differing - set(_SET_BY_SURVEYS):
        raise UserError(
            f"Asset {entry['asset_id']} has been changed by other means since that decision, so "
            "it was not undone. Correct the asset instead."
        )
    if before is None:
        decision.remove(table, rows[0])
    else:
        decision.change(table, rows[0], {n: v for n, v in before.items() if n not in differing})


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
