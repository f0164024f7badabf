"""The figures of an audit, for all of it or for any part."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import bdtr, stdtrit

from ...common.intervals import Share
from .matching import DUPLICATE, MATCH, MERGED, WRONG_FACING, Matching
from .points import Points

_EMPTY = "(empty)"


@dataclass(frozen=True)
class Figures:
    recall: Share
    precision: Share
    class_accuracy: Share
    type_accuracy: Share
    legend_rate: Share
    facing_accuracy: Share
    duplicate_rate: Share
    false_merge_rate: Share
    errors_m: np.ndarray

    @property
    def count_error(self) -> int:
        return self.precision.total - self.recall.total

    @property
    def agreement(self) -> Share:
        """Of two surveys of equal standing: the share of both's records that have a partner."""
        return Share(
            self.recall.hits + self.precision.hits, self.recall.total + self.precision.total
        )

    def error_m(self, quantile: float) -> float | None:
        return float(np.quantile(self.errors_m, quantile)) if len(self.errors_m) else None

    def error_interval_m(self, quantile: float) -> tuple[float, float]:
        """From the order of the errors alone. Too few errors give no upper bound."""
        ranked = np.r_[0, np.sort(self.errors_m), np.inf]
        below = bdtr(np.arange(len(self.errors_m) + 1), len(self.errors_m), quantile)
        low, high = np.searchsorted(below, (0.025, 0.975))
        return ranked[low], ranked[min(high + 1, len(ranked) - 1)]


@dataclass(frozen=True)
class Audit:
    records: Points
    truths: Points
    matching: Matching
    record_segments: np.ndarray  # the sample segment of each; -1 outside them, which is not counted
    truth_segments: np.ndarray

    def figures(
        self, of_records: np.ndarray | bool = True, of_truths: np.ndarray | bool = True
    ) -> Figures:
        found = self.matching
        of_records = of_records & (self.record_segments >= 0)
        of_truths = of_truths & (self.truth_segments >= 0)
        pairs = of_truths[found.truths]
        a, b = found.records[pairs], found.truths[pairs]
        records, truths = found.record_states[of_records], found.truth_states[of_truths]

        def right(name: str) -> Share:
            stated, true = self.records.texts[name], self.truths.texts[name][b]
            judged = (true != "") & (name == "legend" or (stated != "").any())
            return Share(int((stated[a] == true)[judged].sum()), int(judged.sum()))

        def share(states: np.ndarray, state: str) -> Share:
            return Share(int((states == state).sum()), len(states))

        faced = int(np.isfinite(found.turns_deg[pairs]).sum())
        return Figures(
            share(truths, MATCH),
            share(records, MATCH),
            right("class"),
            right("type"),
            right("legend"),
            Share(faced, faced + share(truths, WRONG_FACING).hits),
            share(records, DUPLICATE),
            share(truths, MERGED),
            found.errors_m[pairs],
        )

    def by_group(
        self, of_records: np.ndarray | None, of_truths: np.ndarray | None, most: int = 60
    ) -> dict[str, Figures]:
        """A field of one layer also groups the matched rows of the other."""
        found, one_sided = self.matching, (of_records is None, of_truths is None)
        if of_records is None:
            of_records = np.full(len(self.records), None, object)
            of_records[found.records] = np.asarray(of_truths)[found.truths]
        if of_truths is None:
            of_truths = np.full(len(self.truths), None, object)
            of_truths[found.truths] = of_records[found.records]
        values = np.r_[of_records[self.record_segments >= 0], of_truths[self.truth_segments >= 0]]
        names, counts = np.unique([v for v in values if v is not None], return_counts=True)
        shown = sorted(names[np.argsort(-counts, kind="stable")[:most]].tolist())
        parts = {name or _EMPTY: (of_records == name, of_truths == name) for name in shown}
        if len(names) > most:
            rest = set(names[~np.isin(names, shown)].tolist())
            masks = (np.array([v in rest for v in c], bool) for c in (of_records, of_truths))
            parts[f"({len(rest)} further values)"] = (next(masks), next(masks))
        return {
            name: _without_side(self.figures(*masks), *one_sided) for name, masks in parts.items()
        }


def _without_side(figures: Figures, no_records: bool, no_truths: bool) -> Figures:
    """Unmatched rows of the other layer belong to no group, so its shares would all be 100%."""
    unknown = ("precision", "duplicate_rate") * no_records
    unknown += ("recall", "false_merge_rate", "facing_accuracy") * no_truths
    blanks: dict[str, Any] = dict.fromkeys(unknown, Share(0, 0))
    return replace(figures, **blanks)


def count_error_per_km(errors: np.ndarray, lengths_km: np.ndarray) -> tuple[float, float]:
    """Records less true assets, and half the 95% interval of that ratio over the segments."""
    rate, count = errors.sum() / lengths_km.sum(), len(errors)
    if count < 2:
        return rate, np.nan
    spread = np.std(errors - rate * lengths_km, ddof=1) / np.sqrt(count) / lengths_km.mean()
    return rate, stdtrit(count - 1, 0.975) * spread
