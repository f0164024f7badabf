"""GPS logs that are tables: CSV, JSON exports of GoPro tools, and point layers."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...base.tables import as_texts, positions, read_layer
from ...base.timestamps import TimeError, parse_times
from ...common.errors import UserError
from ...common.text_tables import column_key, find_table, read_text, to_number
from .fixes import NAN, Fixes, to_fixes

_NAMES = {
    "lat": r"(gps_?|position_)?lat(itude)?(_deg(rees)?|_dd)?",
    "lon": r"(gps_?|position_)?(lon|long|lng|longitude)(_deg(rees)?|_dd)?",
    "alt": r"(gps_?)?(alt|altitude|ele|elevation)(_m)?",
    "speed": r"(gps_)?(2d|2d_speed|speed)_(m_s|ms|mps)|spd",
    "lock": r"(gps_?)?fix(_deg)?",
    "video_ms": r"cts|milliseconds",
    "video_s": r"video_s",
    "time": r"(gps_?|utc_?)?(date_?time|time_?stamp|time)(_utc|_s|_ms)?|utc|when",
    "date": r"(gps_?|utc_?)?date(_utc)?",
}
_EXTRACTOR_COLUMNS = ("cts", "date", "lat", "lon", "alt", "spd", "spd_3d", "fix")
_NO_VALUE = {"", "nan", "na", "n/a", "#n/a", "null", "-"}  # rows of other sensors, or without lock
_DEEPEST_JSON = 8


def read_csv(path: Path) -> Fixes:
    table = find_table(path, lambda cells: {"lat", "lon"} <= _roles(cells).keys())
    if table is None:
        table = list(_EXTRACTOR_COLUMNS), _headerless_export(path)
    header, rows = table
    rows = [(line, row) for line, row in rows if row != header]  # files that were pasted together
    for line, row in rows:
        if any(row[len(header) :]) and tuple(header) != _EXTRACTOR_COLUMNS:
            raise UserError(
                f"Line {line} of {path} has more values than the header has columns. "
                "If its numbers have decimal commas, separate the columns with semicolons."
            )
    columns = {
        role: [row[i] if i < len(row) else "" for _, row in rows]
        for role, i in _roles(header).items()
    }
    return _to_fixes(path, columns, [f"Line {line}" for line, _ in rows])


def read_json(path: Path) -> Fixes:
    try:
        samples = _samples(json.loads(read_text(path)), _DEEPEST_JSON)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is cut off or is not valid JSON. Export it again.") from error
    if not samples:
        raise UserError(f"{path} holds no list of GPS positions. Export the GPS5 or GPS9 stream.")
    names = list(dict.fromkeys(name for sample in samples[:1000] for name in sample))
    columns = {
        role: ["" if (value := sample.get(names[i])) is None else str(value) for sample in samples]
        for role, i in _roles(names).items()
    }
    return _to_fixes(path, columns, [f"Sample {i + 1}" for i in range(len(samples))])


def read_point_layer(path: Path) -> Fixes:
    stored, geometries = read_layer(path)
    names = list(stored)
    columns = {role: as_texts(stored[names[i]]) for role, i in _roles(names).items()}
    if not {"time", "date"} & columns.keys():  # any field that holds times, whatever its name
        for column in stored.values():
            if any(re.match(r"\d{4}-\d\d-\d\d[T ]\d", text) for text in as_texts(column[:20])):
                columns["time"] = as_texts(column)
    points = positions(geometries)
    if np.isfinite(points).any():
        columns |= {"lon": as_texts(points[:, 0]), "lat": as_texts(points[:, 1])}
    return _to_fixes(path, columns, [f"Feature {i + 1}" for i in range(len(points))])


def _roles(names: Sequence[str]) -> dict[str, int]:
    keys = [column_key(name) for name in names]
    found = {
        role: [i for i, key in enumerate(keys) if re.fullmatch(pattern, key)]
        for role, pattern in _NAMES.items()
    }
    return {role: columns[0] for role, columns in found.items() if columns}


def _headerless_export(path: Path) -> list[tuple[int, list[str]]]:
    """Telemetry Extractor's layout, which is recognisable without its header."""
    rows = [(n, row) for n, row in enumerate(csv.reader(read_text(path).splitlines()), 1) if row]
    if not rows or len(rows[0][1]) < 7 or not re.match(r"\d{4}-.*Z$", rows[0][1][1]):
        raise UserError(
            f"{path} has no header row that names a latitude and a longitude column. "
            "Name the columns `lat`, `lon` and `time`."
        )
    return rows


def _samples(node: Any, depth: int) -> list[dict[str, Any]]:
    """The first list of positions in an export, with GPS9 before GPS5."""
    if isinstance(node, list) and node and all(isinstance(item, dict) for item in node):
        return node if {"lat", "lon"} <= _roles(list(node[0])).keys() else []
    if not isinstance(node, dict) or depth == 0:
        return []
    for key in sorted(node, key=lambda name: name != "GPS9"):
        if key in ("GPS5", "GPS9") and isinstance(node[key], dict):
            return [_flattened(sample) for sample in node[key].get("samples") or []]
        if found := _samples(node[key], depth - 1):
            return found
    return []


def _flattened(sample: Any) -> dict[str, Any]:
    if not isinstance(sample, dict) or not isinstance(sample.get("value"), list):
        return {}
    names = ("lat", "lon", "alt", "spd", "spd_3d", "days", "secs", "dop", "fix")
    sticky = sample["sticky"] if isinstance(sample.get("sticky"), dict) else {}
    return {**sticky, **sample, **dict(zip(names, sample["value"], strict=False))}


def _to_fixes(path: Path, columns: Mapping[str, list[str]], places: list[str]) -> Fixes:
    if not {"lat", "lon"} <= columns.keys():
        raise UserError(f"{path} has no positions. It needs points, or `lat` and `lon` fields.")
    if not columns.keys() & {"time", "date", "video_ms", "video_s"}:
        raise UserError(f"{path} has no time column. Name the column with the times `time`.")
    pairs = zip(columns["lat"], columns["lon"], strict=True)
    rows = [i for i, pair in enumerate(pairs) if _NO_VALUE.isdisjoint(map(str.lower, pair))]

    def cells(role: str) -> list[str]:
        return [columns[role][i] for i in rows] if role in columns else [""] * len(rows)

    def numbers(role: str) -> np.ndarray:
        values = []
        for row, text in zip(rows, cells(role), strict=True):
            try:
                values.append(_degrees(text) if role in ("lat", "lon") else to_number(text))
            except ValueError as error:
                if text and role not in ("alt", "speed"):
                    raise UserError(
                        f'{places[row]} of {path}: "{text[:40]}" is not a number. '
                        "Correct it or delete that row."
                    ) from error
                values.append(NAN)
        return np.array(values, float)

    stamps = [
        f"{day} {time}" if day and re.match(r"\d\d?:", time) else time or day
        for day, time in zip(cells("date"), cells("time"), strict=True)
    ]
    try:
        utc_s = parse_times(stamps)
    except TimeError as error:
        raise UserError(f"{places[rows[error.index]]} of {path}: {error}.") from error
    locked, lock = [], True
    for text in cells("lock"):  # exports give the lock only where it changes
        lock = text.lower() not in ("0", "0.0", "none", "no", "false") if text else lock
        locked.append(lock)
    video_s = numbers("video_s") if "video_s" in columns else numbers("video_ms") / 1000
    lon, lat = numbers("lon"), numbers("lat")
    if len(lat) and np.median(np.abs(lat)) > 90:
        raise UserError(
            f"The latitudes in {path} are not degrees (the first is {lat[0]:g}). "
            "Check that the columns are not swapped, and export as WGS 84."
        )
    return to_fixes(
        zip(lon, lat, utc_s, video_s, numbers("alt"), numbers("speed"), locked, strict=True)
    )


def _degrees(text: str) -> float:
    sign = -1 if text[-1] in "SW" else 1
    return sign * to_number(text.rstrip("NSEW° "))
