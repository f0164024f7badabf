"""Reads a GPS log of any supported format."""

from __future__ import annotations

import io
import warnings
from datetime import UTC, datetime
from pathlib import Path

from ...common.errors import UserError
from ...common.text_tables import MAX_TEXT_BYTES, check_size, read_text
from . import columns, gpmf, nmea
from .fixes import NAN, Fix, Fixes, to_fixes

# In the order in which a video's side-car file is looked for.
LOG_SUFFIXES = (".gpx", ".gps", ".nmea", ".nma", ".fit", ".csv", ".json")
OTHER_LOG_SUFFIXES = (".txt", ".log", ".tsv", ".bin", ".raw", ".gpmd", ".gpmf")
_LAYER_SUFFIXES = (".gpkg", ".shp", ".geojson", ".fgb")
_FIT_UNIT_DEG = 180 / 2**31
_MAX_GPX_BYTES = 128 * 2**20


def read_log(path: Path) -> Fixes:
    check_size(path, MAX_TEXT_BYTES)
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        opening = file.read(65_536)
    if suffix in _LAYER_SUFFIXES:
        fixes = columns.read_point_layer(path)
    elif opening.startswith(b"DEVC"):
        fixes = gpmf.read_dump(path.read_bytes())
    elif suffix == ".gpx":
        fixes = _read_gpx(path)
    elif suffix == ".fit":
        fixes = _read_fit(path)
    elif suffix == ".json":
        fixes = columns.read_json(path)
    elif nmea.SENTENCE.search(opening) or suffix in (".gps", ".nmea", ".nma"):
        fixes = nmea.read_nmea(path.read_bytes())
    elif suffix in (".csv", ".tsv", ".txt", ".log"):
        fixes = columns.read_csv(path)
    else:
        raise UserError(
            f"{path} is not footage or a GPS log that can be read. Use a video, a folder of "
            "geotagged photos, or a GPX, NMEA, FIT, CSV, JSON or GoPro telemetry file."
        )
    if not len(fixes):
        raise UserError(
            f"{path} holds no GPS fix: the receiver had no lock, or the file is not a recorded "
            "track. Choose the log of this drive."
        )
    return fixes


def _read_gpx(path: Path) -> Fixes:
    import gpxpy

    text = read_text(path, _MAX_GPX_BYTES).lstrip()
    if "<!ENTITY" in text:
        raise UserError(f"{path} defines XML entities, which no GPS log needs. Export it again.")
    try:
        tracks = gpxpy.parse(text).tracks
    except (gpxpy.gpx.GPXException, ValueError, OverflowError, RecursionError) as error:
        raise UserError(
            f"{path} is cut off or is not valid GPX ({str(error)[:120]}). Export it again."
        ) from error
    points = [point for track in tracks for segment in track.segments for point in segment.points]
    if points and not any(point.time for point in points):
        raise UserError(
            f"{path} has no readable times, so it cannot be matched to footage. Export the "
            "recorded track with its time stamps, written like 2026-03-31T14:05:09Z."
        )
    return to_fixes(
        (p.longitude, p.latitude, _seconds(p.time), NAN, p.elevation, p.speed)
        + (p.type_of_gpx_fix != "none",)
        for p in points
    )


def _read_fit(path: Path) -> Fixes:
    import fitdecode

    records, clock_s = [], NAN
    try:
        with warnings.catch_warnings(action="ignore"):
            data = io.BytesIO(path.read_bytes())
            for message in fitdecode.FitReader(data, check_crc=fitdecode.CrcCheck.RAISE):
                if not isinstance(message, fitdecode.FitDataMessage):
                    continue
                values = {f.name.removeprefix("enhanced_"): f.value for f in message.fields}
                if message.name == "timestamp_correlation":  # cameras count from switching on
                    clock_s = _seconds(values["timestamp"]) - message.get_raw_value(
                        "system_timestamp"
                    )
                elif message.name == "record" and values.get("position_lat") is not None:
                    records.append(values)
        return to_fixes(
            Fix(
                values["position_long"] * _FIT_UNIT_DEG,
                values["position_lat"] * _FIT_UNIT_DEG,
                stamp + clock_s
                if isinstance(stamp := values["timestamp"], int)
                else _seconds(stamp),
                alt_m=values.get("altitude", NAN),
                speed_ms=values.get("speed", NAN),
            )
            for values in records
        )
    except Exception as error:  # the decoder lets many kinds of error through on damaged data
        raise UserError(f"{path} is cut off or damaged. Copy it from the device again.") from error


def _seconds(moment: object) -> float:
    if not isinstance(moment, datetime):
        return NAN
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
