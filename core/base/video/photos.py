"""Reading and writing still pictures. Pictures are upright BGR arrays."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from ...common.errors import UserError

PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp"}


def read_photo(path: Path) -> np.ndarray:
    if not path.is_file():
        raise UserError(f"{path} does not exist. Put the photo back there, or import it again.")
    # Going through bytes keeps non-Latin paths working on Windows.
    data = np.fromfile(path, np.uint8)
    picture = cv2.imdecode(data, cv2.IMREAD_COLOR) if len(data) else None
    if picture is None:
        raise UserError(f"{path} is damaged or is not a picture. Copy it from the camera again.")
    return picture


def upright_size(path: Path) -> tuple[int, int]:
    """Width and height, without decoding the picture."""
    from PIL import ExifTags, Image

    try:
        with Image.open(path) as opened:
            sideways = opened.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
            return opened.size[::-1] if sideways else opened.size
    except (OSError, Image.DecompressionBombError) as error:
        raise UserError(f"{path} is missing or damaged. Copy it from the camera again.") from error


def to_jpeg(picture: np.ndarray, quality: int = 90) -> bytes:
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def from_jpeg(jpeg: bytes) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))


def resize(picture: np.ndarray, scale: float) -> np.ndarray:
    if scale == 1:
        return picture
    size = [max(1, round(side * scale)) for side in picture.shape[1::-1]]
    # Area averaging is slow at uneven ratios, and halving first avoids aliasing just as well.
    while picture.shape[1] >= 2 * size[0] and min(picture.shape[:2]) > 1:
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2))
    return cv2.resize(picture, size)


def pictures_in(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if p.suffix.lower() in PICTURE_SUFFIXES)
