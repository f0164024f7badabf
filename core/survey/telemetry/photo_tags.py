"""What a photo says about itself."""

from __future__ import annotations

import json
import logging
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ...base.video.photos import upright_size
from ...common.errors import UserError
from .fixes import NAN, Fix

_XMP_WITHIN_BYTES = 2**18
_FOCAL_LENGTH_35MM = 0xA405


@dataclass(frozen=True)
class PhotoTags:
    fix: Fix  # the position is NaN if the photo has none
    view_deg: float  # of a panorama's centre


def read_tags(path: Path) -> PhotoTags:
    from mapillary_tools.exif_read import ExifRead

    logging.getLogger("exifread").setLevel(logging.CRITICAL)
    width, height = upright_size(path)
    try:
        exif = ExifRead(path)
        lon, lat = exif.extract_lon_lat() or (NAN, NAN)
        moment = exif.extract_gps_datetime() or _app_time(
            str(exif.tags.get("Image ImageDescription"))
        )
        # The camera's own clock has the fractions of a second that GPS tags often lack.
        clock = exif.extract_exif_datetime()
        moment = moment or clock or exif.extract_capture_time()
        alt_m, direction = exif.extract_altitude(), exif.extract_direction()
    except Exception as error:  # the parser lets many kinds of error through on damaged data
        raise UserError(
            f"The tags of {path} are damaged. Copy it from the camera again."
        ) from error
    utc_s = NAN
    if moment:
        utc_s = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    if direction is None and (pose := _xmp(path, "PoseHeadingDegrees")):
        direction = float(pose) if re.fullmatch(r"-?\d+(\.\d+)?", pose) else None
    view_deg = direction if direction is not None and is_panorama(path, width, height) else NAN
    return PhotoTags(Fix(lon, lat, utc_s, alt_m=NAN if alt_m is None else alt_m), view_deg)


def is_panorama(path: Path, width: int, height: int) -> bool:
    """Tagged as one, or of a shape and size that ordinary photos do not have."""
    if width != 2 * height:
        return False
    return _xmp(path, "ProjectionType") == "equirectangular" or (
        width >= 3000 and not focal_length_35mm(path) > 20
    )


def focal_length_35mm(path: Path) -> float:
    from PIL import ExifTags, Image

    with Image.open(path) as opened:
        value = opened.getexif().get_ifd(ExifTags.IFD.Exif).get(_FOCAL_LENGTH_35MM)
    return float(value) if isinstance(value, int) and value > 0 else NAN


def _xmp(path: Path, name: str) -> str:
    with path.open("rb") as file:
        found = re.search(
            rf'GPano:{name}(?:>|=["\'])([\w.-]+)'.encode(), file.read(_XMP_WITHIN_BYTES)
        )
    return found[1].decode() if found else ""


def _app_time(description: str) -> datetime | None:
    """Mapillary's app writes the time as JSON in the description."""
    try:
        return datetime.strptime(json.loads(description)["MAPCaptureTime"], "%Y_%m_%d_%H_%M_%S_%f")
    except (ValueError, KeyError, TypeError):
        return None
