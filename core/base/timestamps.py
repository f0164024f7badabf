"""Times as people and devices spell them, as seconds since 1970 in UTC."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from ..common.text_tables import to_number

_NUMERIC_DATE = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2(\d{2}|\d{4})\b")
_YEAR_FIRST = re.compile(r"^(\d{4})[:/._](\d\d)[:/._](\d\d)")


class TimeError(ValueError):
    def __init__(self, index: int, problem: str) -> None:
        super().__init__(f"{problem}. Write times like 2026-03-31T14:05:09Z")
        self.index = index


def parse_times(texts: Sequence[str]) -> list[float]:
    """NaN for an empty text. A time without a zone is taken as UTC.

    Whether the day or the month comes first is decided once, from the whole column.
    """
    dates = [(i, match) for i, text in enumerate(texts) if (match := _NUMERIC_DATE.match(text))]
    day_first = any(int(m[1]) > 12 or m[2] == "." for _, m in dates)
    if not day_first and not any(int(m[3]) > 12 for _, m in dates):
        for index, match in dates:
            if int(match[1]) != int(match[3]):
                raise TimeError(index, f'"{texts[index]}" could be day/month or month/day')
    times = []
    for index, text in enumerate(texts):
        try:
            times.append(_parse(text, day_first) if text else float("nan"))
        except (ValueError, OverflowError) as error:
            raise TimeError(index, f'"{text[:40]}" is not a date with a time of day') from error
    return times


def format_time(utc_s: float) -> str:
    return datetime.fromtimestamp(round(utc_s), UTC).strftime("%Y-%m-%d %H:%M:%S")


def _parse(text: str, day_first: bool) -> float:
    if re.fullmatch(r"[\d.,]+(e\+?\d+)?", text, re.IGNORECASE) and text.count(".") < 2:
        return _from_number(to_number(text))
    if len(text) <= 10:
        raise ValueError
    text = _YEAR_FIRST.sub(r"\1-\2-\3", text)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        from dateutil import parser

        moment = parser.parse(text, dayfirst=day_first, default=datetime(1, 1, 1))
        if moment.year == 1 or ":" not in text:
            raise
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _from_number(number: float) -> float:
    if 30_000 < number < 80_000 and number % 1:  # a spreadsheet's day count
        return round((number - 25_569) * 86_400, 3)
    for per_second in (1, 1e3, 1e6, 1e9):
        if 3e8 < number / per_second < 5e9:
            return number / per_second
    raise ValueError
