"""GoPro's telemetry format.

The libraries for it read neither raw dumps nor lens keys, and decode every motion sensor on
the way to the GPS, so this walks the records itself.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from .fixes import NAN, TIME_LAPSE_RATE, Fix, Fixes, to_fixes

_NUMBER_TYPES = dict(zip(b"bBsSlLjJfd", "i1 u1 i2 u2 i4 u4 i8 u8 f4 f8".split(), strict=True))
_YEAR_2000_S = 946_684_800
_PAYLOAD_S = 1.001
_USELESS_DOP = 50


@dataclass(frozen=True)
class Record:
    key: bytes
    type: int
    body: bytes

    def children(self) -> Iterator[Record]:
        return records(self.body if self.type == 0 else b"")

    def numbers(self) -> np.ndarray:
        dtype = np.dtype(">" + _NUMBER_TYPES.get(self.type, "u1"))
        return np.frombuffer(self.body, dtype, len(self.body) // dtype.itemsize).astype(float)

    def text(self) -> str:
        return self.body.decode("latin-1").strip("\0 ")


def records(data: bytes) -> Iterator[Record]:
    """The records of one level. One that runs past the end is left out."""
    at = 0
    while at + 8 <= len(data):
        key, kind, size, repeat = struct.unpack_from(">4sBBH", data, at)
        end = at + 8 + size * repeat
        if end > len(data) or not key.strip().isalnum():
            return
        yield Record(key, kind, data[at + 8 : end])
        at = end + -end % 4


def settings(header: bytes) -> dict[bytes, Record]:
    """The camera's settings from the header block. The first of a repeated key counts."""
    found: dict[bytes, Record] = {}
    for record in records(header):
        for entry in (record, *record.children()):
            found.setdefault(entry.key, entry)
    return found


def read_payloads(payloads: Iterable[tuple[float, float, bytes]]) -> Fixes:
    """Fixes from (start, duration, data) of each payload. GPS9 wins where there are both."""
    found: dict[bytes, list[Fixes]] = {b"GPS9": [], b"GPS5": []}
    for start_s, duration_s, data in payloads:
        streams = [s for device in records(data) for s in device.children() if s.key == b"STRM"]
        for stream in streams:
            entries = {record.key: record for record in stream.children()}
            for key in found.keys() & entries.keys():
                try:
                    fixes = _decode(key, entries, duration_s)
                except (KeyError, ValueError, IndexError):  # a damaged payload counts as no lock
                    fixes = to_fixes([Fix(NAN, NAN, locked=0)])
                fixes["video_s"] = start_s + duration_s * np.arange(len(fixes)) / len(fixes)
                found[key].append(fixes)
    return np.concatenate(found[b"GPS9"] or _in_real_time(found[b"GPS5"]) or [to_fixes([])])


def _in_real_time(payloads: list[Fixes]) -> list[Fixes]:
    """GPS5 has one time for each payload, and in a time-lapse a payload spans many seconds."""
    payloads = [fixes for fixes in payloads if len(fixes)]
    real_s, video_s = (np.diff([p[name][0] for p in payloads]) for name in ("utc_s", "video_s"))
    if np.sum(real_s > TIME_LAPSE_RATE * video_s) > max(len(real_s) / 4, 2):
        for fixes, span_s in zip(payloads, [*real_s, real_s[-1]], strict=True):
            fixes["utc_s"] = fixes["utc_s"][0] + span_s * np.arange(len(fixes)) / len(fixes)
    return payloads


def read_dump(data: bytes) -> Fixes:
    """A raw dump has lost the video's time table, so its payloads are taken as a second each."""
    devices = [b"DEVC" + part for part in data.split(b"DEVC")[1:]]
    with_gps = [device for device in devices if b"GPS5" in device or b"GPS9" in device]
    fixes = read_payloads((i * _PAYLOAD_S, _PAYLOAD_S, d) for i, d in enumerate(with_gps))
    if len(fixes) < 2 * len(with_gps):  # time-lapse: a payload for each frame
        fixes["video_s"] = NAN
    return fixes


def _decode(key: bytes, entries: dict[bytes, Record], duration_s: float) -> Fixes:
    scale = entries[b"SCAL"].numbers()
    if not scale.all():
        raise ValueError
    if key == b"GPS9":
        layout = ",".join(">" + _NUMBER_TYPES[code] for code in entries[b"TYPE"].body.strip(b"\0"))
        rows = np.array(np.frombuffer(entries[key].body, layout).tolist()).reshape(-1, 9) / scale
        utc_s = _YEAR_2000_S + rows[:, 5] * 86_400 + rows[:, 6]
        locked = (rows[:, 8] >= 2) & (rows[:, 7] < _USELESS_DOP)
    else:
        rows = entries[key].numbers().reshape(-1, 5) / scale
        utc_s = _stamp(entries) + duration_s * np.arange(len(rows)) / max(len(rows), 1)
        lock = entries[b"GPSF"].numbers()[0] if b"GPSF" in entries else 3
        dop = entries[b"GPSP"].numbers()[0] / 100 if b"GPSP" in entries else 0
        locked = np.full(len(rows), lock >= 2 and dop < _USELESS_DOP)
    columns = (rows[:, 1], rows[:, 0], utc_s, utc_s * NAN, rows[:, 2], rows[:, 3], locked)
    return to_fixes(np.stack(columns, axis=1).tolist())


def _stamp(entries: dict[bytes, Record]) -> float:
    try:
        moment = datetime.strptime(entries[b"GPSU"].text(), "%y%m%d%H%M%S.%f")
    except (KeyError, ValueError):
        return NAN
    return moment.replace(tzinfo=UTC).timestamp()
