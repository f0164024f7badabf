"""NMEA sentences: plain logs, BlackVue's prefixed ones, and dashcam subtitles."""

from __future__ import annotations

import math
import re
from datetime import UTC, datetime

import pynmea2

from .fixes import NAN, Fix, Fixes, to_fixes

SENTENCE = re.compile(rb"(?:\[(\d{13})\])?\$?(G[A-Z](?:RMC|GGA),[ -)+-~]{0,100}(?:\*\w\w)?)")
_KNOT_MS = 1852 / 3600


def read_nmea(data: bytes) -> Fixes:
    """BlackVue's prefix is the camera's clock, whose first value is the start of the video."""
    rows, altitudes = [], {}
    start = re.search(rb"\[(\d{13})\]", data)
    clock_s = NAN  # video time minus UTC, from the first fix: later prefixes only add jitter
    for match in SENTENCE.finditer(data):
        try:
            sentence = pynmea2.parse("$" + match[2].decode())
            if sentence.sentence_type == "GGA":
                altitudes[sentence.timestamp] = float(sentence.altitude or NAN)
            elif sentence.is_valid and sentence.lat and sentence.lon:
                utc_s = datetime.combine(sentence.datestamp, sentence.timestamp, UTC).timestamp()
                if start and match[1] and math.isnan(clock_s):
                    clock_s = (int(match[1]) - int(start[1])) / 1000 - utc_s
                speed_ms = NAN if sentence.spd_over_grnd is None else sentence.spd_over_grnd
                fix = Fix(sentence.longitude, sentence.latitude, utc_s, utc_s + clock_s)
                rows.append((sentence.timestamp, fix._replace(speed_ms=speed_ms * _KNOT_MS)))
            else:
                rows.append((None, Fix(NAN, NAN, locked=0)))
        except (ValueError, TypeError, AttributeError):  # a garbled sentence
            if b"RMC" in match[2]:
                rows.append((None, Fix(NAN, NAN, locked=0)))
    return to_fixes(fix._replace(alt_m=altitudes.get(time, NAN)) for time, fix in rows)
