"""Chooses a camera: the user's word first, then the footage's, then a plain guess."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.polynomial.polynomial import polyval

from ...base.drives import is_photo
from ...common.camera_settings import Settings, presets
from ..telemetry.embedded import gopro_settings
from ..telemetry.gpmf import Record
from ..telemetry.photo_tags import focal_length_35mm, is_panorama
from .lens import FISHEYE, PANORAMA, PINHOLE, Lens

GUESSED_HFOV_DEG = 85.0
_FILM_DIAGONAL_MM = 43.27
_WIDEST_PINHOLE_DEG = 130


@dataclass(frozen=True)
class ChosenLens:
    lens: Lens
    origin: str
    doubt: float  # standard deviation of the focal length, as a share of it
    is_guessed: bool = False


def choose_lens(settings: Settings, source: str, width: int, height: int) -> ChosenLens:
    if "fx" in settings:
        return ChosenLens(_from_numbers(settings, width, height), "as given", 0.0)
    own = _from_footage(Path(source), width, height) if Path(source).is_file() else None
    hfov_deg = settings.get("hfov_deg")
    projection = settings.get("projection")
    if projection == PANORAMA or hfov_deg == 360:
        return ChosenLens(Lens.from_hfov(360, width, height, PANORAMA), "as given", 0.0)
    if hfov_deg is None and own:
        return own
    if hfov_deg is None:
        lens = Lens.from_hfov(GUESSED_HFOV_DEG, max(width, height), min(width, height))
        return ChosenLens(lens.resized(width, height), "guessed", 0.25, is_guessed=True)
    if not projection:
        curved = hfov_deg > _WIDEST_PINHOLE_DEG or (own and own.lens.projection == FISHEYE)
        projection = FISHEYE if curved and hfov_deg > 100 else PINHOLE
    return ChosenLens(Lens.from_hfov(hfov_deg, width, height, projection), "as given", 0.0)


def _from_numbers(settings: Settings, width: int, height: int) -> Lens:
    own_width = settings.get("width", width)
    own_height = settings.get("height", height * own_width / width)
    projection = settings.get("projection", PINHOLE)
    coefficients = tuple(settings.get("distortion", ()))
    if projection == PINHOLE:
        coefficients = coefficients[:2] + coefficients[4:5]  # the radial ones
    lens = Lens(
        projection,
        round(own_width),
        round(own_height),
        settings["fx"],
        settings.get("fy") or settings["fx"],
        settings.get("cx", own_width / 2),
        settings.get("cy", own_height / 2),
        coefficients,
        bool(settings.get("superview")),
    )
    return lens.resized(width, height)


def _from_footage(path: Path, width: int, height: int) -> ChosenLens | None:
    if not is_photo(str(path)):
        return _from_gopro(gopro_settings(path), width, height)
    if is_panorama(path, width, height):
        return ChosenLens(Lens.from_hfov(360, width, height, PANORAMA), "a panorama", 0.0)
    focal_mm = focal_length_35mm(path)
    if np.isnan(focal_mm):
        return None
    # The equivalent focal length refers to the whole 4:3 sensor, also where a photo is cut wider.
    focal_px = float(focal_mm / _FILM_DIAGONAL_MM * max(width, height) * 1.25)
    if focal_mm <= 17:  # an action camera's wide mode
        wide = {"projection": FISHEYE, **presets()["GoPro Wide, HERO9 and later"]}
        return ChosenLens(_from_numbers(wide, width, height), "from the photos' tags", 0.1)
    lens = Lens(PINHOLE, width, height, focal_px, focal_px, width / 2, height / 2)
    return ChosenLens(lens, "from the photos' tags", 0.04)


def _from_gopro(keys: dict[bytes, Record], width: int, height: int) -> ChosenLens | None:
    if b"VFOV" not in keys and b"ZFOV" not in keys:
        return None
    mode = keys[b"VFOV"].text()[:1] if b"VFOV" in keys else "W"
    name = {"L": "GoPro Linear", "S": "GoPro SuperView", "H": "GoPro SuperView"}.get(
        mode, "GoPro Wide, HERO9 and later"
    )
    lens = _from_numbers({"projection": FISHEYE, **presets()[name]}, width, height)
    half_diagonal = np.hypot(width, height) / 2
    numbers = {key: record.numbers() for key, record in keys.items() if record.type == ord("f")}
    if not lens.superview and len(numbers.get(b"POLY", ())) > 1 and len(numbers.get(b"ZMPL", ())):
        radii = np.linspace(0.02, 1, 50)
        angles = polyval(radii * numbers[b"ZMPL"][0], numbers[b"POLY"])
        if (np.diff(angles) > 0).all() and 0.3 < angles[-1] < 1.8:
            powers = angles[:, None] ** [1, 3, 5, 7, 9]
            focal, *rest = np.linalg.lstsq(powers, radii * half_diagonal)[0].tolist()
            lens = replace(lens, fx=focal, fy=focal, distortion=tuple(k / focal for k in rest))
            return ChosenLens(lens, "from the GoPro's lens data", 0.01)
    if (
        not lens.superview
        and len(field := numbers.get(b"ZFOV", np.empty(0)))
        and 30 < field[0] < 180
    ):
        half = np.radians(field[0]) / 2
        if mode == "L":
            lens = replace(lens, projection=PINHOLE, distortion=())
        corner = lens.pixels(np.array([np.sin(half), 0, np.cos(half)]))[0] - lens.cx
        if np.isfinite(corner):
            zoomed = lens.zoomed(float(half_diagonal / corner))
            return ChosenLens(zoomed, "from the GoPro's field of view", 0.03)
    return ChosenLens(lens, f"the preset {name}", 0.2 if mode == "H" else 0.08)
