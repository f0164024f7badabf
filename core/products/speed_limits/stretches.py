"""Turns speed signs into stretches of the driven route."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from ...base.geodesy import Plane, right_and_ahead, turn_deg
from ...base.roads import driven_stretches
from ...base.tables import GEOMETRY, Table
from ...common.schema import FRONT, SPEED_LIMITS, UNKNOWN_TYPE, UNREAD, Status
from .repeats import each_way_once

_BESIDE_M, _MOST_OBLIQUE_DEG = 12.0, 45.0
_TURN_DEG, _TURN_WITHIN_M = 60.0, 35.0
_REPEATED_WITHIN_M = 8.0
_REMINDERS = ("rappel", "reminder")
_UNKNOWN = {"state": "unknown"}


def speed_limits(frames: Table, signs: Table, unit: str, longest_m: float) -> Table:
    """A limit holds until the next sign, a turn at a junction, or `longest_m`."""
    if (frames["camera"] == FRONT).any():  # a second camera drove the same route
        frames = frames.take(frames["camera"] == FRONT)
    plane = Plane(frames.lon_lat)
    placed = np.isfinite(signs.lon_lat[:, 0] + signs["facing"])
    effects = {row: e for row in np.flatnonzero(placed).tolist() if (e := _effect(signs.row(row)))}
    signs, all_xy_m = signs.take(list(effects)), plane.to_metres(frames.lon_lat)
    signs_m, ordered, stretches = plane.to_metres(signs.lon_lat), list(effects.values()), []
    for rows in driven_stretches(frames):
        xy_m, heading = all_xy_m[rows], np.unwrap(frames["heading"][rows], period=360)
        along_m = np.r_[0, np.cumsum(np.hypot(*np.diff(xy_m, axis=0).T))]
        if len(rows) < 2:
            continue
        passed = _passed(xy_m, along_m, heading, signs_m, signs["facing"])
        events = [(at_m, "sign", ordered[index]) for at_m, index in passed]
        events += [(at_m, "turn", _UNKNOWN) for at_m in _turns_m(along_m, heading)]
        for start_m, end_m, values in _spans(events, along_m[-1], longest_m):
            at_m = np.r_[start_m, along_m[(along_m > start_m) & (along_m < end_m)], end_m]
            line_m = np.stack([np.interp(at_m, along_m, axis) for axis in xy_m.T], -1)
            values |= {"drive": frames["drive"][rows[0]], "unit": unit * ("limit" in values)}
            stretches.append((line_m, values))
    # Where drives overlap, one that passed the sign knows more than one that turned in after it.
    ranks = [(values["state"] == _UNKNOWN["state"], -values["drive"]) for _, values in stretches]
    listed = []
    for index, line_m in each_way_once([line_m for line_m, _ in stretches], ranks):
        length_m = round(float(np.hypot(*np.diff(line_m, axis=0).T).sum()), 1)
        listed.append(stretches[index][1] | {GEOMETRY: plane.line(line_m), "length_m": length_m})
    return Table.from_rows(SPEED_LIMITS, listed)


def _effect(sign: dict[str, Any]) -> dict[str, Any] | None:
    own = {"asset_id": sign["asset_id"], "zone": "zone" in sign["type"]}
    if sign["status"] == Status.CHANGED:
        is_about_speed = sign["rule_key"] in ("maxspeed", "city_limit") or "speed" in sign["change"]
        return own | {"state": "disputed"} if is_about_speed else None
    if sign["rule_key"] == "city_limit" or sign["rule_value"] == "implicit":
        return own | {"state": "ended", "zone": False}  # the law's own limit applies from here
    is_limit = sign["rule_key"] == "maxspeed" or "speed-limit-zone" in sign["type"]
    if is_limit and sign["legend"].isdigit():
        qualified = sign["plate"] and sign["plate"].casefold() not in _REMINDERS
        return own | {
            "state": "conditional" if qualified else "signed",
            "limit": int(sign["legend"]),
        }
    unread = sign["legend_by"] == UNREAD and sign["type"] == UNKNOWN_TYPE
    return own | {"state": UNREAD} if is_limit or unread else None


def _passed(
    xy_m: np.ndarray,
    along_m: np.ndarray,
    heading_deg: np.ndarray,
    signs_m: np.ndarray,
    facing_deg: np.ndarray,
) -> Iterator[tuple[float, int]]:
    """Each time that the vehicle passes a sign that faces it."""
    for index, near in enumerate(KDTree(xy_m).query_ball_point(signs_m, _BESIDE_M + 4)):
        rows = np.sort(near).astype(int)
        for run in np.split(rows, np.flatnonzero(np.diff(along_m[rows]) > 40) + 1) if near else ():
            row = run[np.hypot(*(xy_m[run] - signs_m[index]).T).argmin()]
            way = np.gradient(xy_m[max(row - 1, 0) : row + 2], axis=0)[0]
            course_deg = np.degrees(np.arctan2(*way))
            right_m, ahead_m = right_and_ahead(signs_m[index] - xy_m[row], course_deg)
            faces = abs(turn_deg(facing_deg[index] + 180 - heading_deg[row])) <= _MOST_OBLIQUE_DEG
            if faces and abs(right_m) <= _BESIDE_M and along_m[row] + ahead_m < along_m[-1]:
                yield max(along_m[row] + ahead_m, 0.0), index


def _turns_m(along_m: np.ndarray, heading_deg: np.ndarray) -> list[float]:
    reach = np.array([[-0.5], [0.5]]) * _TURN_WITHIN_M
    turns = np.abs(np.diff(np.interp(along_m + reach, along_m, heading_deg), axis=0)[0])
    sharp = np.flatnonzero(turns > _TURN_DEG)
    runs = np.split(sharp, np.flatnonzero(np.diff(sharp) > 1) + 1)
    return [float(along_m[run].mean()) for run in runs if len(run)]


def _spans(
    events: list[tuple[float, str, dict[str, Any]]], length_m: float, longest_m: float
) -> Iterator[tuple[float, float, dict[str, Any]]]:
    start_m, current = 0.0, dict[str, Any](_UNKNOWN)
    for at_m, cause, effect in [*sorted(events, key=lambda e: e[0]), (length_m, "end", _UNKNOWN)]:
        if current != _UNKNOWN and at_m - start_m > longest_m:
            yield start_m, start_m + longest_m, current | {"ends_by": "distance"}
            start_m, current = start_m + longest_m, dict(_UNKNOWN)
        if cause == "turn" and (current == _UNKNOWN or current["zone"]):
            continue
        if cause == "sign" and current != _UNKNOWN and at_m - start_m < _REPEATED_WITHIN_M:
            # One on each side of the road, or several on a post: the one that says most counts.
            current = max(current, effect, key=lambda e: (e["state"] == "signed", "limit" in e))
            continue
        if at_m > start_m:
            yield start_m, at_m, current | {"ends_by": cause}
        start_m, current = at_m, effect
