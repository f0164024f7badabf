"""Compares a map with the truth of a rendered drive."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ...core.base.geodesy import Plane
from ...core.base.tables import GEOMETRY, Table
from ...core.products.audit.matching import match
from ...core.products.audit.points import Points

_ROAD_REACH_M = 20.0


@dataclass(frozen=True)
class Score:
    """Records are matched one to one, by class, within a radius. Scores of drives add up."""

    truths: int = 0
    records: int = 0
    errors_m: tuple[float, ...] = ()
    stated_m: tuple[float, ...] = ()  # each match's own `error_m`
    facing_errors_deg: tuple[float, ...] = ()

    def __add__(self, other: Score) -> Score:
        return Score(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def recall(self) -> float:
        return len(self.errors_m) / max(self.truths, 1)

    @property
    def precision(self) -> float:
        return len(self.errors_m) / max(self.records, 1)

    @property
    def within_stated(self) -> float:
        return float(np.mean(np.less_equal(self.errors_m, self.stated_m)))


def score(found: Table, truth: Table, radius_m: float = 3.0) -> Score:
    """By the matcher of Assess accuracy, one class at a time."""
    result = Score(len(truth), len(found))
    for name in sorted(set(found["class"]) & set(truth["class"])):
        records, truths = (table.take(table["class"] == name) for table in (found, truth))
        pairs = match(_as_points(records), _as_points(truths), radius_m, tolerance_deg=180)
        turns_deg = pairs.turns_deg[np.isfinite(pairs.turns_deg)]
        stated_m = records["error_m"][pairs.records]
        result += Score(0, 0, tuple(pairs.errors_m), tuple(stated_m), tuple(turns_deg))
    return result


def _as_points(table: Table) -> Points:
    facings_deg = table.columns.get("facing", np.full(len(table), np.nan))
    texts = dict.fromkeys(("class", "type", "legend"), table["class"])
    return Points(np.arange(len(table)), table.lon_lat, facings_deg, texts, {})


@dataclass(frozen=True)
class LineScore:
    shares_found: np.ndarray  # of each true line: within reach of a record with its look
    share_real: float  # of the mapped length: within reach of any true line


def score_lines(found: Table, truth: Table, within_m: float = 0.3) -> LineScore:
    """What is mapped beyond the ends of the true road does not count."""
    plane = Plane(truth.lon_lat)
    mapped, true = (shapely.transform(table[GEOMETRY], plane.to_metres) for table in (found, truth))
    shares = []
    for row, line in enumerate(true):
        is_alike = (found["pattern"] == truth["pattern"][row]) & (
            found["colour"] == truth["colour"][row]
        )
        reach = shapely.union_all(shapely.buffer(mapped[is_alike], within_m))
        shares.append(line.intersection(reach).length / line.length)
    mapped = shapely.intersection(mapped, _between_the_ends(true))
    real = shapely.union_all(shapely.buffer(true, within_m))
    real_m = shapely.length(shapely.intersection(mapped, real)).sum()
    return LineScore(np.array(shares), real_m / max(shapely.length(mapped).sum(), 1e-9))


def _between_the_ends(lines_m: np.ndarray) -> shapely.Geometry:
    """The road and its verges, cut off square where the longest line ends."""
    return max(lines_m, key=shapely.length).buffer(_ROAD_REACH_M, cap_style="flat")
