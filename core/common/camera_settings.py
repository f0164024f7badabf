"""What a user says about a camera: a preset, typed values or a JSON file."""

from __future__ import annotations

import difflib
import json
import math
import re
from functools import cache
from pathlib import Path
from typing import Any

from .errors import UserError
from .locations import RESOURCES
from .progress import SILENT, Progress
from .text_tables import column_key, read_text, to_number

Settings = dict[str, Any]

# Each number's lowest and highest believable value, and what it means.
NUMBERS = {
    "hfov_deg": (10, 360, "Horizontal field of view, degrees"),
    "fx": (20, 50_000, "Focal length across, pixels"),
    "fy": (20, 50_000, "Focal length down, pixels"),
    "cx": (1, 50_000, "Optical centre across, pixels"),
    "cy": (1, 50_000, "Optical centre down, pixels"),
    "width": (16, 50_000, "Picture width that `fx` refers to, if not the footage's"),
    "height": (16, 50_000, "Picture height that `fy` refers to, if not the footage's"),
    "height_m": (0.2, 6, "Lens above the road, metres"),
    "pitch_deg": (-90, 60, "Tilt, degrees; up is positive"),
    "yaw_deg": (-360, 360, "Clockwise from the direction of travel; 180 at the rear"),
    "roll_deg": (-45, 45, "Degrees; right side down is positive"),
    "forward_m": (-20, 20, "Lens ahead of the GPS antenna, metres"),
    "right_m": (-5, 5, "Lens to the right of the GPS antenna, metres"),
    "rotate_deg": (-270, 270, "Clockwise turn that makes the picture upright: 0, 90, 180 or 270"),
    "gps_cep_m": (0, 50, "The receiver's rated accuracy (CEP), metres; 2 if not given"),
}
OTHERS = {
    "lens": "A preset's name, or the path of a Gyroflow lens profile",
    "projection": "`pinhole`, `fisheye` or `panorama`",
    "distortion": "List of coefficients in OpenCV's order for that projection",
}
_MAX_BYTES = 4 * 2**20
_PAIR = re.compile(r"\s*(\w+)\s*[=:]\s*(.+?)\s*(?:[;,]?\s*(?=\b[A-Za-z_]{2,}\s*[=:])|[;,]?\s*$)")


@cache
def presets() -> dict[str, Settings]:
    return dict(json.loads((RESOURCES / "lenses.json").read_text(encoding="utf-8")))


def parse_camera(text: str | None, progress: Progress = SILENT) -> Settings:
    """From a preset's name, `key=value` pairs, JSON, or the path of a JSON file."""
    text = (text or "").strip().strip('"')
    if not text:
        return {}
    origin, folder = "the camera settings", Path()
    values: Any
    if _preset(text):
        values = {"lens": text}
    elif text.startswith("{"):
        values = _from_json(text, origin)
    elif not text.lower().endswith(".json") or "=" in text.partition("/")[0].partition("\\")[0]:
        values = dict(_PAIR.findall(text)) if "=" in text else None
        if not values:
            raise UserError(
                f'"{text[:80]}" is not a camera. Choose a .json file, type values such as '
                f"hfov_deg=90; height_m=1.3, or name a preset: {'; '.join(presets())}."
            )
    else:
        origin, folder = text, Path(text).parent
        values = _from_json(read_text(Path(text), _MAX_BYTES), origin)
    if "fisheye_params" in values:
        return _checked(_from_gyroflow(values, origin), origin, progress)
    values = {column_key(key): value for key, value in values.items() if value not in (None, "")}
    if lens := values.pop("lens", None):
        values = _lens_values(lens, folder) | values
    return _checked(values, origin, progress)


def _preset(name: str) -> Settings | None:
    matching = [lens for key, lens in presets().items() if column_key(key) == column_key(name)]
    return {"projection": "fisheye", **matching[0]} if matching else None


def _lens_values(lens: Any, folder: Path) -> Settings:
    if isinstance(lens, dict):
        return _from_gyroflow(lens, "the camera settings")
    path = folder / str(lens)
    return _preset(str(lens)) or _from_gyroflow(
        _from_json(read_text(path, _MAX_BYTES), str(path)), str(path)
    )


def _from_json(text: str, origin: str) -> Settings:
    try:
        values = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"Invalid JSON in {origin} ({error}). Correct it there.") from error
    if not isinstance(values, dict):
        raise UserError(f'Write {origin} as one JSON object, such as {{"height_m": 1.3}}.')
    return values


def _from_gyroflow(profile: Settings, origin: str) -> Settings:
    try:
        size, fit = profile["calib_dimension"], profile["fisheye_params"]
        (fx, _, cx), (_, fy, cy), _ = fit["camera_matrix"]
        lens = {"projection": "fisheye", "width": size["w"], "height": size["h"], "fx": fx}
        lens |= {"fy": fy, "cx": cx, "cy": cy, "distortion": fit["distortion_coeffs"][:4]}
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(f"{origin} is not a Gyroflow lens profile. Choose one.") from error
    stretch, model = profile.get("digital_lens"), profile.get("distortion_model")
    if stretch not in (None, "gopro_superview") or model not in (None, "opencv_fisheye"):
        raise UserError(
            f"{origin} describes a {stretch or model} lens, which is not supported. "
            "Film in the Wide or Linear mode, and use that profile."
        )
    if stretch:
        # Profiles differ in whether the centre refers to the picture before or after the stretch.
        lens |= {"superview": True, "cx": cx if cx > 0.44 * size["w"] else cx + size["w"] / 8}
        lens["width"] = round(size["h"] * 16 / 9)
    return lens


def _checked(values: Settings, origin: str, progress: Progress) -> Settings:
    settings: Settings = {}
    ignored = []
    for key, value in values.items():
        if key in NUMBERS:
            settings[key] = _number(key, value, origin)
        elif key in OTHERS or key == "superview":
            settings[key] = value
        elif meant := difflib.get_close_matches(key, NUMBERS, 1, 0.8) or [
            name for name in NUMBERS if name in (f"{key}_deg", f"{key}_m")
        ]:
            raise UserError(f"`{key}` in {origin} is not a camera setting. Write `{meant[0]}`.")
        else:
            ignored.append(key)
    if ignored and not settings:
        raise UserError(f"No camera setting was found in {origin}. Use {', '.join(NUMBERS)}.")
    if ignored:
        progress.warn(f"Not camera settings, and ignored in {origin}: {', '.join(ignored)}.")
    coefficients = settings.get("distortion", [])
    for wrong, remedy in (
        (settings.get("rotate_deg", 0) % 90, "`rotate_deg` must be 0, 90, 180 or 270."),
        (
            settings.get("projection", "pinhole") not in ("pinhole", "fisheye", "panorama"),
            f"`projection` must be {OTHERS['projection']}.",
        ),
        (
            settings.get("projection") == "pinhole" and settings.get("hfov_deg", 0) > 165,
            "A pinhole lens cannot be that wide: use `fisheye`.",
        ),
        (
            not isinstance(coefficients, list)
            or not all(isinstance(c, (int, float)) and math.isfinite(c) for c in coefficients),
            "`distortion` must be a list of numbers.",
        ),
        (settings.keys() & {"fy", "cx", "cy"} and "fx" not in settings, "Give `fx` as well."),
    ):
        if wrong:
            raise UserError(f"A value in {origin} cannot be used. {remedy}")
    return settings


def _number(key: str, value: Any, origin: str) -> float:
    low, high, meaning = NUMBERS[key]
    try:
        number = to_number(str(value))
    except ValueError:
        number = math.nan
    if not low <= number <= high:
        hint = " For the lens above the road, write `height_m`." if key == "height" else ""
        raise UserError(
            f"`{key}` in {origin} is {str(value)[:40]}. Make it a number from {low} to {high} "
            f"({meaning}).{hint}"
        )
    return number
