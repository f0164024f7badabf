"""Pools the findings on each side of each segment into one score."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...base.geodesy import Plane
from ...base.roads import Roads
from ...base.tables import GEOMETRY, Table
from ...common.schema import PARKING
from .findings import Finding

_BESIDE_M = 16.0


@dataclass(frozen=True)
class Rule:
    sign: float = 1.0
    meter: float = 0.6
    kerb: float = 0.4
    threshold: float = 0.15

    def combine(self, scores: Mapping[str, float]) -> tuple[float, str]:
        """The highest weighted cue, and which that is."""
        weighted = [(getattr(self, cue) * score, cue) for cue, score in scores.items()]
        score, cue = max(weighted, key=lambda pair: pair[0], default=(0.0, ""))
        return score, cue if score else ""


def pool(
    segments: Roads, findings: Sequence[Finding], plane: Plane, rule: Rule, not_run: list[str]
) -> Table:
    xy_m = np.array([finding.xy_m for finding in findings]).reshape(-1, 2)
    travel_deg = np.array([finding.heading_deg for finding in findings]) + plane.north_deg(xy_m)
    place = segments.place(plane.to_degrees(xy_m), travel_deg, _BESIDE_M)
    along = np.cos(np.radians(travel_deg - place.bearing_deg))
    sides = defaultdict(list)
    for index in np.flatnonzero(abs(along) > 0.7).tolist():  # not the mouths of side roads
        on_right = findings[index].on_right == (along[index] > 0)
        sides[place.roads[index], "right" if on_right else "left"].append(findings[index])
    rows = [
        {GEOMETRY: line, "segment_id": index + 1, "road_id": segments.names[index], "side": side}
        | {"length_m": round(segments.lengths_m[index], 1), "not_run": ", ".join(not_run)}
        | _verdict(sides[index, side], rule, not_run)
        for index, line in enumerate(segments.lines)
        for side in ("left", "right")
    ]
    return Table.from_rows(PARKING, rows)


def _verdict(findings: list[Finding], rule: Rule, not_run: list[str]) -> dict[str, object]:
    views = [finding for finding in findings if not finding.cue]
    best = {f.cue: f for f in sorted(findings, key=lambda finding: finding.score) if f.cue}
    scores = {cue: 0.0 for cue in ("sign", "meter") if views and cue not in not_run}
    scores |= {cue: round(finding.score, 3) for cue, finding in best.items()}
    score, cue = rule.combine(scores)
    # A bare kerb, seen by a camera that shows no signs, cannot say that there are none.
    if not views and score < rule.threshold:
        return {"state": "not_seen", "views": 0, **scores}
    frames = {(f.shown_in.get("source"), f.shown_in.get("video_s")) for f in views or findings}
    values: dict[str, object] = {
        "state": "evidence" if score >= rule.threshold else "no_evidence",
        "cue": cue,
    }
    values |= {"score": round(score, 3), "views": len(frames), "finding": cue and best[cue].what}
    return {**values, **scores, **(best[cue] if cue else views[len(views) // 4]).shown_in}
