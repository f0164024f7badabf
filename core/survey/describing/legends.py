"""Reads a sign's legend and the plates below it, by a vote of its best views."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from .ocr import Line, read_lines
from .views import View

Reading = tuple[str, float]  # the text, and how sure its weakest line is
_SMALLEST_PX, _SMALLEST_FOR_PLATES_PX = 16, 24
_SURE_ALONE = 0.97
_NUMBER = re.compile(r"(?<![\d.,])(\d+(?:[.,]\d{1,2})?)\s*(km|m|tons?|t|ft|feet|miles?)?", re.I)
_FEET = re.compile(r"(\d{1,2})\s*['’]\s*-?\s*(\d{1,2})?")
# The least and greatest believable value of each kind, and its unit.
_LIMITS = {"weight": (1, 60, "t"), "size": (1.5, 7, "m"), "length": (4, 30, "m")}
_LOST_COMMA = ("35", "55", "75")  # as tonnes, far likelier to be 3.5 than 35
_US_UNITS = {"feet": "ft", "mile": "mi", "miles": "mi"}


def read_legend(views: Sequence[View], kind: str) -> str:
    """Empty where the views do not agree on something that this kind of sign allows."""

    def read(view: View) -> Reading:
        width_px = int(max(128, 96 * view.size_px[0] / view.size_px[1])) * (1 + (kind == "text"))
        text, score = _joined(read_lines(view.part(-0.05, -0.05, 1.05, 1.05), min(width_px, 480)))
        return parse_legend(text, kind), score

    return vote_of_views(
        [v for v in views if max(v.size_px) >= _SMALLEST_PX], read, kind != "text", False
    )


def read_plates(views: Sequence[View]) -> str:
    """A shop's sign behind the post is rarely centred below it in two views."""

    def read(view: View) -> Reading:
        zone = view.part(-0.3, 1, 1.3, 1 + min(view.free_below, 1.4))
        lines = read_lines(zone, 160)
        near = bool(lines) and lines[0].centre[1] * len(zone) < 0.7 * view.size_px[1]
        text, score = _joined([line for line in lines if near and abs(line.centre[0] - 0.5) < 0.17])
        return text if sum(map(str.isalnum, text)) > 2 else "", score

    usable = [v for v in views if v.size_px[1] >= _SMALLEST_FOR_PLATES_PX and v.free_below > 0.25]
    return vote_of_views(usable, read, False, True)


def parse_legend(text: str, kind: str) -> str:
    """What a sign of this kind can say, in one spelling; else empty."""
    if kind == "text":
        return " ".join(text.split()) if sum(map(str.isalnum, text)) > 1 else ""
    if kind == "size" and (feet := _FEET.search(text)):
        believable = 6 <= int(feet[1]) <= 20 and int(feet[2] or 0) < 12
        return f"{int(feet[1])}'{int(feet[2] or 0)}\"" if believable else ""
    numbers = _NUMBER.findall(re.sub(r"(?<=\d)[Oo](?![A-Za-z]{2})", "0", text))
    if len(numbers) != 1:
        return ""
    digits, unit = numbers[0][0].replace(",", "."), numbers[0][1].lower()
    value = float(digits)
    if kind == "speed":
        return f"{value:g}" if unit[:1] not in ("t", "f") and value in range(5, 141, 5) else ""
    if kind == "distance":
        return f"{value:g} {_US_UNITS.get(unit, unit)}" if unit and unit[0] != "t" and value else ""
    lowest, highest, own_unit = _LIMITS[kind]
    doubtful = unit[:1] not in ("", own_unit) or (kind == "weight" and digits in _LOST_COMMA)
    return f"{value:g} {own_unit}" if lowest <= value <= highest and not doubtful else ""


def _joined(lines: list[Line]) -> Reading:
    return " ".join(line.text for line in lines), min((line.score for line in lines), default=0)


def vote_of_views(
    views: Sequence[View], read: Callable[[View], Reading], exact: bool, usually_blank: bool
) -> str:
    """Views are read from the best down, only until two agree."""
    readings: list[Reading] = []
    for view in views:
        text, score = read(view)
        if not text and usually_blank and not readings:
            return ""
        for earlier in readings if text else ():
            alike = SequenceMatcher(None, earlier[0].casefold(), text.casefold()).ratio()
            if alike >= (1 if exact else 0.85):
                return max(earlier, (text, score), key=lambda reading: reading[1])[0]
        readings += [(text, score)] * bool(text)
    alone = len(readings) == 1 and (len(views) == 1 or not usually_blank)
    return readings[0][0] if alone and readings[0][1] >= _SURE_ALONE else ""
