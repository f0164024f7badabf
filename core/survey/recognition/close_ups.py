"""The small picture of one sighting, from which it is read and reviewed."""

from __future__ import annotations

import base64

import cv2
import numpy as np
import shapely

from ...base.video.photos import from_jpeg, resize, to_jpeg

_LONGEST_PX, _THUMBNAIL_PX = 384, 64
_BELOW_SIGN = 1.5  # heights of the sign, to take in its plates and some of its post


def close_up(picture: np.ndarray, outline: np.ndarray, is_sign: bool) -> tuple[str, bytes]:
    """The outline in the close-up's own pixels, and the JPEG."""
    extent = np.ptp(outline, axis=0)
    margin = np.clip(extent.max() * 0.35, 12, 60)
    below = max(margin, extent[1] * _BELOW_SIGN * is_sign)
    size = np.array(picture.shape[1::-1])
    low = np.clip(outline.min(axis=0) - margin, 0, size - 1).astype(int)
    high = np.maximum(outline.max(axis=0) + (margin, below), low + 1).astype(int)
    part = picture[low[1] : high[1], low[0] : high[0]]
    scale = min(1, _LONGEST_PX / max(part.shape[:2]))
    return to_wkt((outline - low) * scale), to_jpeg(resize(part, scale), 88)


def to_wkt(outline: np.ndarray) -> str:
    return str(shapely.to_wkt(shapely.Polygon(outline), rounding_precision=1))


def thumbnail(outline_wkt: str, jpeg: bytes) -> str:
    """The middle of a close-up, small enough to be a field of its record."""
    picture = from_jpeg(jpeg)
    low, high = np.reshape(shapely.from_wkt(outline_wkt).bounds, (2, 2))
    margin = (high - low).max() * 0.15 + 2
    (x0, y0), (x1, y1) = np.maximum([low - margin, high + margin], 0).astype(int)
    part = picture[min(y0, len(picture) - 1) : y1 + 1, min(x0, picture.shape[1] - 1) : x1 + 1]
    small = resize(part, min(1, _THUMBNAIL_PX / np.sqrt(part.shape[0] * part.shape[1])))
    options = [cv2.IMWRITE_JPEG_QUALITY, 70, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return base64.b64encode(cv2.imencode(".jpg", small, options)[1]).decode()
