"""What a camera writes into the video file itself: GPS and its own settings."""

from __future__ import annotations

import json
import subprocess  # nosec B404
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ...base.timestamps import parse_times
from ...base.video.container import open_container
from ...common.errors import UserError
from ...common.programs import find_exiftool
from . import gpmf, nmea
from .fixes import NAN, Fix, Fixes, to_fixes

_LARGEST_BLOCK_BYTES = 16 * 2**20
_EXIFTOOL_TIMEOUT_S = 600
_WITHOUT_RECEIVER = ("HERO12", "Bones", "Session", "HERO7 White", "HERO4", "HERO3")


def read_embedded(path: Path) -> Fixes:
    """The fixes in a video, on its own clock. Empty if it has none."""
    for reader in (_gopro, _camm, _blackvue, _subtitles):
        if len(fixes := reader(path)):
            return fixes
    return to_fixes([])


def read_any(path: Path) -> Fixes:
    return fixes if len(fixes := read_embedded(path)) else read_with_exiftool(path)


@lru_cache(maxsize=16)
def gopro_settings(path: Path) -> dict[bytes, gpmf.Record]:
    return gpmf.settings(_box(path, [b"moov", b"udta", b"GPMF"]))


def why_no_gps(path: Path) -> str:
    settings = gopro_settings(path)
    model = settings[b"MINF"].text() if b"MINF" in settings else ""
    if any(name.lower() in model.lower() for name in _WITHOUT_RECEIVER):
        return f"it was filmed with a GoPro {model}, which has no GPS receiver"
    if model:
        return f"GPS was switched off on the {model}"
    if not find_exiftool():
        return (
            "none was found in it. If it comes from a dashcam with GPS, install ExifTool "
            "(exiftool.org), which reads many more makes. If it is installed, choose it under "
            "Plugins > Road Asset Mapper > Engine"
        )
    return "the camera recorded none, or editing or converting the video removed it"


def read_with_exiftool(path: Path) -> Fixes:
    """The last resort: slow, but it knows over a hundred dashcam formats."""
    program = find_exiftool()
    if not program:
        return to_fixes([])
    options = ["-ee3", "-n", "-j", "-G3", "-api", "LargeFileSupport=1", "-charset", "filename=utf8"]
    try:
        # The name goes through standard input, where Windows cannot mangle its letters.
        output = subprocess.run(  # nosec B603
            [str(program), *options, "-@", "-"],
            input=str(path.absolute()).encode(),
            capture_output=True,
            timeout=_EXIFTOOL_TIMEOUT_S,
            check=False,
        ).stdout
        samples: dict[str, dict[str, Any]] = defaultdict(dict)
        for name, value in json.loads(output or "[{}]")[0].items():
            document, _, tag = name.rpartition(":")
            samples[document][tag] = value
        needed = {"GPSLongitude", "GPSLatitude", "GPSDateTime"}
        fixes = to_fixes(
            Fix(
                float(tags["GPSLongitude"]),
                float(tags["GPSLatitude"]),
                parse_times([str(tags["GPSDateTime"])])[0],
                float(tags.get("SampleTime", NAN)),
                float(tags.get("GPSAltitude", NAN)),
            )
            for document, tags in samples.items()
            if document.startswith("Doc") and needed <= tags.keys()
        )
    except (subprocess.TimeoutExpired, OSError, ValueError) as error:
        raise UserError(f"ExifTool cannot read the GPS in {path}. Give a GPS log.") from error
    return fixes


def _gopro(path: Path) -> Fixes:
    return gpmf.read_payloads(_samples(path, "data", b"DEVC"))


def _subtitles(path: Path) -> Fixes:
    found = [to_fixes([])]
    for start_s, _, data in _samples(path, "subtitle", b""):
        fixes = nmea.read_nmea(data)
        fixes["video_s"] = start_s
        found.append(fixes)
    return np.concatenate(found)


def _samples(path: Path, kind: str, magic: bytes) -> Iterator[tuple[float, float, bytes]]:
    """Start, duration and data of a side stream's samples, read without touching the pictures."""
    with open_container(path) as container, path.open("rb") as file:
        for stream in (s for s in container.streams if s.type == kind and s.time_base):
            entries = list(stream.index_entries)
            starts = [float(entry.timestamp * stream.time_base) for entry in entries]
            ends = [*starts[1:], float((stream.duration or 0) * stream.time_base)]
            for number, entry in enumerate(entries):
                file.seek(max(entry.pos, 0))
                data = file.read(min(max(entry.size, 0), _LARGEST_BLOCK_BYTES // 16))
                if number == 0 and data and not data.startswith(magic):
                    break
                length_s = ends[number] - starts[number]
                yield starts[number], length_s if length_s > 0 else 1.0, data


def _camm(path: Path) -> Fixes:
    with open_container(path) as container:
        entries = [len(s.index_entries) for s in container.streams if s.type == "data"]
    if max(entries, default=0) < 2:
        return to_fixes([])
    from mapillary_tools.camm.camm_parser import extract_camm_info

    try:
        with path.open("rb") as file:
            info = extract_camm_info(file)
    except Exception as error:  # the parser lets many kinds of error through on damaged data
        raise UserError(f"The telemetry in {path} is damaged. Copy the file again.") from error
    points = [*(info.gps or []), *(info.mini_gps or [])] if info else []
    return to_fixes(
        (p.lon, p.lat, NAN, p.time, p.alt, NAN, getattr(p, "gps_fix_type", 3) >= 2) for p in points
    )


def _blackvue(path: Path) -> Fixes:
    return nmea.read_nmea(_box(path, [b"free", b"gps "]))


def _box(path: Path, names: list[bytes]) -> bytes:
    from mapillary_tools.mp4 import simple_mp4_parser as mp4

    try:
        with path.open("rb") as file:
            for header, stream in mp4.parse_path(file, list(names), path.stat().st_size):
                return bytes(stream.read(min(header.maxsize, _LARGEST_BLOCK_BYTES)))
    except (mp4.ParsingError, OSError):
        return b""
    return b""
