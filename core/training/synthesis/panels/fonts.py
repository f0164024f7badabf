"""Text as ink coverage, in whichever road-like fonts are installed."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..effects import Rng, pick

BUILT_IN = ""
# Debian's fonts-roadgeek: the alphabets of North American and Australian signs.
HIGHWAY_FONTS = ("RG2014B.ttf", "RG2014C.ttf", "RG2014D.ttf", "RG2014E.ttf", "RG2014EM.ttf")
GENERAL_FONTS = (
    "OSP-DIN.ttf RG2014D.ttf RG2014EEM.ttf DejaVuSans.ttf DejaVuSansCondensed-Bold.ttf "
    "LiberationSans-Regular.ttf LiberationSans-Bold.ttf LiberationSansNarrow-Bold.ttf "
    "Roboto-Medium.ttf Roboto-Bold.ttf RobotoCondensed-Medium.ttf "
    "arial.ttf arialbd.ttf bahnschrift.ttf"
).split()
_SIZE_PX = 64
_BASELINE_PX = 88
_UNASSIGNED = "\u0378"  # no font has it, so it shows what a missing letter looks like


@dataclass(frozen=True)
class Typeface:
    file_name: str
    stretch: float = 1.0
    spacing_px: int = 0
    thickening_px: int = 0

    def covers(self, text: str) -> bool:
        return all(_has_letter(self.file_name, letter) for letter in text)

    def render(self, text: str) -> tuple[np.ndarray, int]:
        """Coverage cut to the ink, and how many of its rows lie above the baseline."""
        if not self.covers(text):
            plain = unicodedata.normalize("NFKD", text.replace("ß", "ss"))
            text = plain.encode("ascii", "ignore").decode()
        page = np.zeros((2 * _SIZE_PX, (len(text) + 2) * (2 * _SIZE_PX)), np.uint8)
        x_px = 0
        for letter in text:
            glyph, advance_px = _glyph(self.file_name, letter)
            target = page[:, x_px : x_px + glyph.shape[1]]
            np.maximum(target, glyph, out=target)
            x_px += advance_px + self.spacing_px + self.thickening_px
        page = page[:, : x_px + _SIZE_PX]
        if self.thickening_px:
            page = cv2.dilate(page, np.ones((self.thickening_px + 1,) * 2, np.uint8))
        left, top, width, height = cv2.boundingRect(page)
        return page[top : top + height, left : left + width], _BASELINE_PX - top

    def capital_px(self) -> int:
        return _capital_px(self.file_name) + self.thickening_px


def choose_typeface(rng: Rng, highway: bool = False) -> Typeface:
    """Any typeface, or mostly a North American one."""
    wanted = HIGHWAY_FONTS if highway and rng.random() < 0.8 else GENERAL_FONTS
    file_name = pick(rng, [BUILT_IN, *(name for name in wanted if _load(name))])
    is_light = file_name in (BUILT_IN, "DejaVuSans.ttf", "LiberationSans-Regular.ttf", "arial.ttf")
    thickening_px = rng.integers(1, 5) if is_light else rng.integers(0, 3)
    return Typeface(file_name, rng.uniform(0.85, 1.1), int(rng.integers(5)), int(thickening_px))


@cache
def _load(file_name: str) -> ImageFont.FreeTypeFont | ImageFont.ImageFont | None:
    if file_name == BUILT_IN:
        return ImageFont.load_default(_SIZE_PX)
    try:
        return ImageFont.truetype(file_name, _SIZE_PX)
    except OSError:
        return None


@cache
def _glyph(file_name: str, letter: str) -> tuple[np.ndarray, int]:
    """A letter and its advance. Joining cached letters is far quicker than typesetting."""
    font = _load(file_name)
    sheet = Image.new("L", (_SIZE_PX * 3 // 2, 2 * _SIZE_PX))
    pen = ImageDraw.Draw(sheet)
    pen.text((8, _BASELINE_PX), letter, 255, font, anchor="ls")
    return np.asarray(sheet), round(pen.textlength(letter, font))


@cache
def _has_letter(file_name: str, letter: str) -> bool:
    if letter == " ":
        return True
    glyph = _glyph(file_name, letter)[0]
    return bool(glyph.any()) and not np.array_equal(glyph, _glyph(file_name, _UNASSIGNED)[0])


@cache
def _capital_px(file_name: str) -> int:
    return int(cv2.boundingRect(_glyph(file_name, "H")[0])[3])
