"""An audit from its inputs to its verdict."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ...base.roads import Roads
from ...base.tables import GEOMETRY, Table
from ...common import schema
from ...common.errors import UserError
from ...common.text_tables import to_number
from .figures import Audit, Figures, count_error_per_km
from .matching import MATCH, match
from .points import Points


@dataclass(frozen=True)
class Rules:
    radius_m: float = 5.0
    tolerance_deg: float = 45.0
    corridor_m: float = 20.0  # on either side of a sample segment


@dataclass(frozen=True)
class Required:
    """The limits that a contract sets."""

    recall: float | None = None
    precision: float | None = None
    class_accuracy: float | None = None
    legend_rate: float | None = None
    duplicate_rate: float | None = None
    median_error_m: float | None = None
    p95_error_m: float | None = None


@dataclass(frozen=True)
class Check:
    title: str
    required: float
    measured: float | None
    interval: tuple[float, float]
    is_minimum: bool

    def allows(self, value: float) -> bool:
        return value >= self.required if self.is_minimum else value <= self.required

    @property
    def passed(self) -> bool:
        return self.measured is not None and self.allows(self.measured)

    @property
    def certain(self) -> bool:
        """Whether the whole interval is on one side of what is required."""
        return self.allows(self.interval[0]) == self.allows(self.interval[1])


@dataclass(frozen=True)
class Assessment:
    rules: Rules
    audit: Audit
    overall: Figures
    checks: list[Check]
    segment_names: list[str]
    lengths_km: np.ndarray  # of each segment; empty if the length is unknown
    counts: np.ndarray  # for each segment: true assets, records, matches and unlocated

    @property
    def count_error_per_km(self) -> tuple[float, float] | None:
        if not self.lengths_km.sum() > 0:
            return None
        return count_error_per_km(self.counts[:, 1] - self.counts[:, 0], self.lengths_km)


def assess(
    records: Points,
    truths: Points,
    rules: Rules,
    required: Required,
    segments: Roads | None = None,
    unlocated: Points | None = None,
    length_km: float | None = None,
) -> Assessment:
    if not len(truths):
        raise UserError("The ground truth has no features. Choose another layer, or select some.")
    found = match(records, truths, rules.radius_m, rules.tolerance_deg)

    def segment_of(points: Points | None) -> np.ndarray:
        if points is None or segments is None:
            return np.zeros(len(points or ()), int)
        return segments.nearest(points.lon_lat, rules.corridor_m)

    of_records, of_truths = segment_of(records), segment_of(truths)
    # A pair is inside or outside as a whole, so that the edge of a segment makes no errors.
    of_records[found.records] = of_truths[found.truths]
    if (of_truths < 0).all():
        raise UserError(
            f"No true asset lies within {rules.corridor_m:g} m of the sample segments. Check that "
            "they are the segments that were surveyed, and the CRS of both layers."
        )
    audit = Audit(records, truths, found, of_records, of_truths)
    names = segments.names if segments else ["All"]
    counted = (of_truths, of_records, of_truths[found.truths], segment_of(unlocated))
    counts = np.array([np.bincount(at[at >= 0], minlength=len(names)) for at in counted]).T
    lengths_km = segments.lengths_m / 1000 if segments else np.array([length_km or 0.0])
    overall = audit.figures()
    return Assessment(rules, audit, overall, _checks(overall, required), names, lengths_km, counts)


def _checks(figures: Figures, required: Required) -> list[Check]:
    shares = (
        ("Recall", required.recall, figures.recall, True),
        ("Precision", required.precision, figures.precision, True),
        ("Class accuracy", required.class_accuracy, figures.class_accuracy, True),
        ("Legend read rate", required.legend_rate, figures.legend_rate, True),
        ("Duplicate rate", required.duplicate_rate, figures.duplicate_rate, False),
    )
    errors = (
        ("Median location error (m)", required.median_error_m, 0.5),
        ("95th percentile of location error (m)", required.p95_error_m, 0.95),
    )
    checks = [
        Check(title, limit, share.value, share.interval, is_minimum)
        for title, limit, share, is_minimum in shares
        if limit is not None
    ]
    return checks + [
        Check(title, limit, figures.error_m(quantile), figures.error_interval_m(quantile), False)
        for title, limit, quantile in errors
        if limit is not None
    ]


def result_layers(audit: Audit) -> list[Table]:
    """The matched, missed and false layers."""
    records, truths, found = audit.records, audit.truths, audit.matching

    def of_records(rows: np.ndarray) -> dict[str, object]:
        ids = [_number(text) for text in records.texts["asset_id"][rows]]
        names = records.texts["class"][rows]
        return {"asset_id": ids, "record_row": records.rows[rows], "class": names}

    def of_truths(rows: np.ndarray) -> dict[str, object]:
        return {"truth_row": truths.rows[rows], "true_class": truths.texts["class"][rows]}

    pairs = audit.truth_segments[found.truths] >= 0
    a, b = found.records[pairs], found.truths[pairs]
    ends = np.stack([records.lon_lat[a], truths.lon_lat[b]], 1)
    ends[..., 0] = np.unwrap(ends[..., 0], period=360)
    true_classes = truths.texts["class"][b]
    matched = {
        GEOMETRY: shapely.linestrings(ends),
        "class_ok": np.where(true_classes == "", np.nan, records.texts["class"][a] == true_classes),
        "error_m": found.errors_m[pairs].round(3),
        "facing_off": found.turns_deg[pairs].round(1),
    }
    tables = [Table.of(schema.MATCHED, len(a), matched | of_records(a) | of_truths(b))]
    for layout, points, states, segments, fields in (
        (schema.MISSED, truths, found.truth_states, audit.truth_segments, of_truths),
        (schema.FALSE, records, found.record_states, audit.record_segments, of_records),
    ):
        rows = np.flatnonzero((states != MATCH) & (segments >= 0))
        values = {GEOMETRY: shapely.points(points.lon_lat[rows]), "reason": states[rows]}
        tables.append(Table.of(layout, len(rows), values | fields(rows)))
    return tables


def _number(text: str) -> float:
    """Another system's ids need not be numbers; `record_row` identifies those records."""
    try:
        return to_number(text)
    except ValueError:
        return np.nan
