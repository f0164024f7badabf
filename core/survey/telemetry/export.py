"""Writes a track as GPX or CSV, and frames as geotagged JPEGs."""

from __future__ import annotations

import csv
import io
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...base.drives import split_drives
from ...base.geodesy import Plane
from ...base.tables import GEOMETRY, Table
from ...base.trajectory import stretches
from ...base.video.frames import in_batches, pictures_of
from ...base.video.photos import to_jpeg
from ...common.errors import UserError
from ...common.locations import core_count
from ...common.progress import SILENT, Progress


def write_gpx(track: Table, path: Path) -> None:
    """A track for each drive, and a segment for each unbroken stretch."""
    from gpxpy import gpx

    document, lon_lat = gpx.GPX(), track.lon_lat
    document.creator = "Road Asset Mapper"
    for rows, times_s in split_drives(track):
        document.tracks.append(gpx.GPXTrack(Path(track["source"][rows[0]]).name))
        for part in stretches(times_s, Plane(lon_lat[rows]).to_metres(lon_lat[rows])):
            points = [
                gpx.GPXTrackPoint(
                    round(lon_lat[row, 1].item(), 9),
                    round(lon_lat[row, 0].item(), 9),
                    _known(track["alt_m"][row]),
                    _moment(track["utc"][row]),
                )
                for row in rows[part]
            ]
            document.tracks[-1].segments.append(gpx.GPXTrackSegment(points))
    path.write_text(document.to_xml(), encoding="utf-8")


def write_csv(track: Table, path: Path) -> None:
    numbers = ("video_s", "alt_m", "speed_ms")
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(["utc", "lat", "lon", *numbers, "source"])
        for row, (lon, lat) in enumerate(track.lon_lat):
            moment, source = _moment(track["utc"][row]), track["source"][row]
            writer.writerow(
                [moment and moment.isoformat(timespec="milliseconds"), f"{lat:.8f}", f"{lon:.8f}"]
                + [_known(track[name][row].round(3)) for name in numbers]
                + [
                    "'" + source if source.startswith(tuple("=+-@\t\r")) else source
                ]  # not a formula
            )


def write_jpegs(frames: Table, folder: Path, progress: Progress = SILENT) -> None:
    frames.require(GEOMETRY, "frame_id", "source")
    folder.mkdir(parents=True, exist_ok=True)
    size = min(len(frames) // (4 * core_count()) + 1, 48)
    batches = [frames.take(rows) for rows in in_batches(frames, np.arange(len(frames)), size)]
    problems: list[str] = []
    with ThreadPoolExecutor(core_count()) as pool:
        counts = pool.map(partial(_write_some, folder, Progress.into(problems)), batches)
        written = sum(progress.each(counts, len(batches)))
    for problem in dict.fromkeys(problems):
        progress.warn(problem)
    if not written:
        raise UserError("No frame could be read. Check that the footage is still in its place.")
    progress.info(f"Wrote {written} geotagged photos.")


def _write_some(folder: Path, progress: Progress, frames: Table) -> int:
    import piexif

    lon_lat, written = frames.lon_lat, 0
    for row, picture in pictures_of(frames, progress):
        tagged, tags = io.BytesIO(), piexif.dump(_exif(frames.row(row), *lon_lat[row]))
        piexif.insert(tags, to_jpeg(picture, 92), tagged)
        name = f"{frames['frame_id'][row]:06.0f}_{Path(frames['source'][row]).stem}.jpg"
        (folder / name).write_bytes(tagged.getvalue())
        written += 1
    return written


def _exif(frame: dict[str, Any], lon: float, lat: float) -> dict[str, Any]:
    from piexif import GPSIFD, ExifIFD

    def ratio(value: float) -> tuple[int, int]:
        return Fraction(abs(value)).limit_denominator(100_000).as_integer_ratio()

    def sexagesimal(value: float) -> tuple[tuple[int, int], ...]:
        minutes, seconds = divmod(abs(value) * 3600, 60)
        return tuple(ratio(part) for part in (*divmod(minutes, 60), seconds))

    gps: dict[int, Any] = {
        GPSIFD.GPSLatitudeRef: "N" if lat >= 0 else "S",
        GPSIFD.GPSLatitude: sexagesimal(lat),
        GPSIFD.GPSLongitudeRef: "E" if lon >= 0 else "W",
        GPSIFD.GPSLongitude: sexagesimal(lon),
    }
    exif = {}
    if np.isfinite(frame["alt_m"]):
        gps |= {
            GPSIFD.GPSAltitudeRef: int(frame["alt_m"] < 0),
            GPSIFD.GPSAltitude: ratio(frame["alt_m"]),
        }
    if np.isfinite(frame["heading"]):
        view_deg = (frame["heading"] + 180 * (frame["camera"] == "rear")) % 360
        gps |= {GPSIFD.GPSImgDirectionRef: "T", GPSIFD.GPSImgDirection: ratio(view_deg)}
    if moment := _moment(frame["utc"]):
        exif = {
            ExifIFD.DateTimeOriginal: moment.strftime("%Y:%m:%d %H:%M:%S"),
            ExifIFD.SubSecTimeOriginal: moment.strftime("%f")[:3],
            ExifIFD.OffsetTimeOriginal: "+00:00",
        }
    return {"GPS": gps, "Exif": exif}


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _moment(utc_s: float) -> datetime | None:
    return None if np.isnan(utc_s) else datetime.fromtimestamp(round(utc_s, 3), UTC)
