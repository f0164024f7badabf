"""Places what the frames showed beside the route of one drive."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
import shapely

from ...base.geodesy import Plane, right_and_ahead
from ...base.tables import GEOMETRY, Table
from ...common.classes import KERB_PAINTS
from ...common.schema import DETECTIONS
from ...survey.camera.mount import Camera
from ...survey.locating.found import Found
from ...survey.locating.marking_views import outlines_px
from ...survey.locating.one_drive import locate_signs
from ...survey.locating.passes import error_radius_m
from ...survey.locating.poses import Poses
from ...survey.recognition.close_ups import to_wkt
from ...survey.storing.cameras import Record, camera_from, correction_from, rig_from
from .cues import METER
from .kerbs import UNKNOWN

_METER_TOP_M = (1.05, 2.2)  # a bollard is lower, and a pole is higher
_LOOKED_AT_M, _KERBSIDE_M, _NEXT_VIEW_M = 10.0, 4.0, 8.0
_KERB_JUMP_M, _KERB_GAP_M = 0.8, 16.0


@dataclass(frozen=True)
class Finding:
    """Something beside the route. Without a cue, it says only that a frame shows that side."""

    xy_m: np.ndarray
    heading_deg: float  # of travel, in the plane
    on_right: bool  # of the vehicle, which a GPS error cannot change
    cue: str = ""
    score: float = 0.0
    what: str = ""
    shown_in: dict[str, Any] = field(default_factory=dict)


@dataclass
class DriveFindings:
    findings: list[Finding] = field(default_factory=list)
    kerbs: list[dict[str, Any]] = field(default_factory=list)
    meters: list[dict[str, Any]] = field(default_factory=list)


class Drive:
    def __init__(self, frames: Table, poses: Poses, record: Record, plane: Plane) -> None:
        self._frames, self._poses, self._record, self._plane = frames, poses, record, plane
        self._road = poses.at(np.arange(len(frames)), record["lag_s"])

    def place(self, seen: dict[int, dict[str, Any]]) -> DriveFindings:
        """`seen` holds what `cues.look` returned, by row."""
        result = DriveFindings([view for row in seen for view in self._views(row)])
        self._place_boxes(seen, result)
        for on_right in (False, True):
            readings = [
                (r, k) for r in seen for k in seen[r]["kerbs"] if (k["right_m"] > 0) == on_right
            ]
            for run in self._kerb_runs(readings):
                self._place_kerb(run, on_right, result)
        return result

    def _camera(self, row: int) -> Camera:
        return camera_from(self._record, self._frames, row)

    def _in_world(self, row: int, right_m: float, ahead_m: float) -> np.ndarray:
        below_lens, to_world = self._camera(row).placed(self._road[row, :2], self._road[row, 2])
        return below_lens + to_world @ (right_m, ahead_m)

    def _shown_in(self, row: int, outline: np.ndarray | None = None) -> dict[str, Any]:
        return {name: self._frames[name][row] for name in ("source", "video_s")} | {
            "rotate_deg": self._record["mount"].get("rotate_deg", 0),
            "outline": "" if outline is None else to_wkt(outline),
        }

    def _views(self, row: int) -> Iterator[Finding]:
        camera = self._camera(row)
        ahead_m = -_LOOKED_AT_M if camera.looks_back else _LOOKED_AT_M
        for right_m in (-_KERBSIDE_M, _KERBSIDE_M):
            if camera.lens.shows(camera.project(np.array([right_m, ahead_m, 2.2]))):
                spot = self._in_world(row, 0, ahead_m)
                yield Finding(spot, self._road[row, 2], right_m > 0, shown_in=self._shown_in(row))

    def _place_boxes(self, seen: dict[int, dict[str, Any]], result: DriveFindings) -> None:
        looked_m = self._poses.dist_m[list(seen)]
        for meters in (False, True):
            boxes = [
                (r, b) for r in seen for b in seen[r]["boxes"] if (b["class"] == METER) == meters
            ]
            if not boxes:
                continue
            rows, detections = (
                np.array([r for r, _ in boxes]),
                Table.from_rows(DETECTIONS, [b for _, b in boxes]),
            )
            rig, outlines = (
                rig_from(self._record, self._frames, self._poses, rows),
                outlines_px(detections),
            )
            for item in locate_signs(detections, rig, correction_from(self._record)):
                best = item.rows[detections["score"][item.rows].argmax()]
                score, shown_in = (
                    detections["score"][best],
                    self._shown_in(rows[best], outlines[best]),
                )
                if "vehicle" in item.reason or (meters and not _is_meter(item)):
                    continue
                if meters:
                    item.cep_m = self._record["gps_cep_m"]
                    point = shapely.Point(self._plane.to_degrees(item.xy_m[None])[0])
                    values = {
                        "top_m": round(_top_m(item), 2),
                        "error_m": round(error_radius_m(item), 2),
                    }
                    values |= {GEOMETRY: point, "score": round(score, 3), "views": len(item.rows)}
                    result.meters.append(values | shown_in)
                # A glimpse counts for less where the frames around it show nothing.
                around = (abs(looked_m - self._poses.dist_m[rows[best]]) <= _NEXT_VIEW_M).sum()
                score *= min(1, len(item.rows) / min(around, 3))
                cue = "meter" if meters else "sign"
                result.findings.append(
                    self.beside(item.xy_m, rows[best], cue, score, item.asset_class, shown_in)
                )

    def beside(self, xy_m: np.ndarray, seen_from: int, *details: Any) -> Finding:
        start, end = np.searchsorted(
            self._poses.dist_m, self._poses.dist_m[seen_from] + np.array([-60, 60])
        )
        row = start + np.hypot(*(self._road[start : end + 1, :2] - xy_m).T).argmin()
        heading_deg = self._road[row, 2]
        right_m, _ = right_and_ahead(xy_m - self._road[row, :2], heading_deg)
        return Finding(xy_m, heading_deg, bool(right_m > 0), *details)

    def _kerb_runs(
        self, readings: list[tuple[int, dict[str, Any]]]
    ) -> Iterator[list[tuple[int, dict[str, Any]]]]:
        """Unbroken stretches of one colour. Paint that only one frame shows is unknown."""
        rows, offsets_m = np.array([(r, k["right_m"]) for r, k in readings]).reshape(-1, 2).T
        breaks = np.diff(self._poses.dist_m[rows.astype(int)]) > _KERB_GAP_M
        pieces = np.r_[0, np.cumsum(breaks | (abs(np.diff(offsets_m)) > _KERB_JUMP_M))]
        looks = [(piece, k["colour"]) for piece, (_, k) in zip(pieces, readings, strict=False)]
        for at in range(1, len(looks) - 1):
            if looks[at - 1] == looks[at + 1]:
                looks[at] = looks[at - 1]
        for (_, colour), indices in groupby(range(len(looks)), looks.__getitem__):
            run = [readings[index] for index in indices]
            colour = UNKNOWN if colour in KERB_PAINTS and len(run) < 2 else colour
            yield [(row, kerb | {"colour": colour}) for row, kerb in run]

    def _place_kerb(
        self, run: list[tuple[int, dict[str, Any]]], on_right: bool, result: DriveFindings
    ) -> None:
        colour = run[0][1]["colour"]
        for row, kerb in run if colour != UNKNOWN else ():
            spot, shown_in = (
                self._in_world(row, kerb["right_m"], kerb["ahead_m"]),
                self._shown_in(row, np.array(kerb["outline"])),
            )
            score = kerb["share"] * (colour in KERB_PAINTS)
            result.findings.append(
                Finding(spot, self._road[row, 2], on_right, "kerb", score, colour, shown_in)
            )
        reaches_m = np.r_[-2, np.zeros(len(run)), 2]
        padded = zip([run[0], *run, run[-1]], reaches_m, strict=True)
        xy_m = np.array([self._in_world(r, k["right_m"], k["ahead_m"] + m) for (r, k), m in padded])
        row, kerb = max(run, key=lambda reading: reading[1]["share"])
        values = {GEOMETRY: self._plane.line(xy_m), "colour": colour, "views": len(run)}
        values["score"] = round(float(np.mean([k["share"] for _, k in run])), 3)
        values["length_m"] = round(shapely.LineString(xy_m).length, 1)
        result.kerbs.append(values | self._shown_in(row, np.array(kerb["outline"])))


def _top_m(item: Found) -> float:
    return float(item.values["height_m"] + item.values["panel_h_m"] / 2)


def _is_meter(item: Found) -> bool:
    """Several views agree on its place, and it is as tall as a meter."""
    return (
        not item.reason and item.spread_m < 2 and _METER_TOP_M[0] <= _top_m(item) <= _METER_TOP_M[1]
    )
