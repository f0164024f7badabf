"""What to review next, and what the review says so far."""

from __future__ import annotations

import hashlib
import heapq
import json
from collections import Counter
from dataclasses import dataclass

from ..intervals import Share
from ..inventory.file import Inventory
from ..schema import AWAITING_A_VERDICT, KIND_OF_LAYER, UNREAD, Review

CONFIDENT_SCORE = 0.8
SAMPLE_SIZE = 100
_IDS_AT_ONCE = 200
_RARE_SHARE = 0.005
# Why a record is in the queue, the most urgent first.
UNLOCATED, CHANGED, LOW_SCORE, UNREAD_LEGEND, RARE_TYPE, SAMPLE, REST = REASONS = (
    "unlocated",
    "changed or not seen",
    "low score",
    "unread legend",
    "rare type",
    "random sample",
    "confident",
)
_RECORDS = """
SELECT asset_id, score, review, status, type, legend_by, 0 FROM signs UNION ALL
SELECT asset_id, score, review, status, NULL, NULL, 0 FROM markings UNION ALL
SELECT asset_id, score, review, status, NULL, NULL, 0 FROM lines UNION ALL
SELECT asset_id, score, review, NULL, NULL, NULL, 1 FROM unlocated
"""


@dataclass(frozen=True)
class Queue:
    reasons: dict[int, str]  # by asset id, in order of urgency; reviewed records are among them
    sample: list[int]  # of the confident records
    confident: int


def build_queue(inventory: Inventory, seed: int = 0) -> Queue:
    """The same for the same inventory and seed, however far the review has come."""
    records = [row for row in inventory.query(_RECORDS) if row[0] is not None]
    # The sample is of the records as they were mapped, whatever has become of them since.
    placed = {row["asset_id"] for row in _removed(inventory, "unlocated")}
    scores = {row[0]: row[1] for row in records if row[2] != Review.ADDED and not row[6]}
    for row in (row for layer in KIND_OF_LAYER for row in _removed(inventory, layer)):
        if row.get("review") != Review.ADDED:
            scores[row["asset_id"]] = row.get("score")
    confident = [n for n, s in scores.items() if (s or 0) >= CONFIDENT_SCORE and n not in placed]
    sample = heapq.nsmallest(
        SAMPLE_SIZE, confident, lambda n: hashlib.blake2s(b"%d %d" % (seed, n)).digest()
    )
    drawn = {asset_id: place for place, asset_id in enumerate(sample)}
    types = Counter(row[4] for row in records if row[4])
    rare_below = min(_RARE_SHARE * sum(types.values()) + 1, 10)
    keyed = []
    for asset_id, score, _, status, sign_type, legend_by, unlocated in records:
        applies = (
            unlocated,
            status in AWAITING_A_VERDICT,
            (score or 0) < CONFIDENT_SCORE,
            legend_by == UNREAD,
            sign_type and (sign_type == "unknown" or types[sign_type] < rare_below),
            asset_id in drawn,
            True,
        )
        rank = next(index for index, value in enumerate(applies) if value)
        order = {UNLOCATED: -(score or 0), LOW_SCORE: score or 0, SAMPLE: drawn.get(asset_id)}
        keyed.append((rank, order.get(REASONS[rank], 0), asset_id))
    reasons = {asset_id: REASONS[rank] for rank, _, asset_id in sorted(keyed)}
    return Queue(reasons, sample, len(confident))


def first_waiting(inventory: Inventory, asset_ids: list[int]) -> int | None:
    """The first that is unreviewed, or that has a change which nobody has judged."""
    for start in range(0, len(asset_ids), _IDS_AT_ONCE):
        states = _states(inventory, part := asset_ids[start : start + _IDS_AT_ONCE])
        for asset_id in filter(states.__contains__, part):
            review, status = states[asset_id]
            is_open = status in AWAITING_A_VERDICT and review != Review.REJECTED
            if is_open or review == Review.UNREVIEWED:
                return asset_id
    return None


def _states(inventory: Inventory, asset_ids: list[int]) -> dict[int, tuple[str, str | None]]:
    """The `review` and `status` of each of these that is still a record."""
    query = f"SELECT asset_id, review, status FROM ({_RECORDS}) WHERE asset_id IN "  # nosec B608
    rows = inventory.query(query + f"({','.join('?' * len(asset_ids))})", *asset_ids)
    return {asset_id: (review or Review.UNREVIEWED, status) for asset_id, review, status in rows}


def estimated_precision(inventory: Inventory, queue: Queue) -> Share:
    """Of the confident records. One that was merged away was a duplicate, and counts as false."""
    known = {asset_id: state[0] for asset_id, state in _states(inventory, queue.sample).items()}
    decided = [r for n in queue.sample if (r := known.get(n, Review.REJECTED)) != Review.UNREVIEWED]
    return Share(sum(review != Review.REJECTED for review in decided), len(decided))


def _removed(inventory: Inventory, layer: str) -> list[dict]:
    query = (
        "SELECT before FROM review_log WHERE layer = ? AND after IS NULL AND undoes IS NULL AND "
        "row IS NOT NULL AND "
        "decision NOT IN (SELECT undoes FROM review_log WHERE undoes IS NOT NULL)"
    )
    return [json.loads(text) for (text,) in inventory.query(query, layer)]
