"""Builds the files that cameras and loggers write."""

import io
import shutil
import struct
from datetime import UTC, datetime
from fractions import Fraction
from functools import reduce

import av
import numpy as np
from mapillary_tools import geo
from mapillary_tools.camm import camm_builder, camm_parser
from mapillary_tools.mp4 import mp4_sample_parser, simple_mp4_builder
from road_asset_mapper.core.common.progress import Progress

START_S = 1_780_000_000
LON, LAT = 11.0, 45.0
METRES_PER_DEGREE = 111_132


class Log(list):
    """Collects what a job says."""

    @property
    def progress(self):
        return Progress(lambda event, value: event == "progress" or self.append(value))

    def __contains__(self, text):
        return any(text in line for line in self)


def northward(time_s, speed_ms=10):
    return LAT + time_s * speed_ms / METRES_PER_DEGREE


def write_video(
    path,
    seconds=4,
    start_s=START_S,
    times_s=None,
    codec="libx264",
    pixels="yuv420p",
    size=(128, 96),
):
    """Each frame shows its own number in binary along the top."""
    path.parent.mkdir(parents=True, exist_ok=True)
    times_s = np.arange(0, seconds, 0.1) if times_s is None else times_s
    with av.open(str(path), "w") as container:
        if start_s:
            container.metadata["creation_time"] = datetime.fromtimestamp(start_s, UTC).isoformat()
        options = {"g": "10", "bf": "2", "x265-params": "log-level=none"}
        stream = container.add_stream(codec, 10, options=options)
        coder = stream.codec_context
        (coder.width, coder.height), coder.pix_fmt = size, pixels
        coder.time_base = Fraction(1, 1000)
        for number, time_s in enumerate(times_s):
            picture = np.zeros((size[1], size[0], 3), np.uint8)
            picture[:16, :128] = np.repeat(255 * (number >> np.arange(8) & 1), 16)[:, None]
            frame = av.VideoFrame.from_ndarray(picture, format="bgr24")
            frame.pts, frame.time_base = round(time_s * 1000), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def frame_number(picture):
    return int((picture[8, 8:128:16, 1] > 127) @ (1 << np.arange(8)))


def flag_rotation(path, matrix):
    """Set the track's display matrix, as a camera does that is mounted on its side."""
    data = bytearray(path.read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)


def write_gpx(path, times_s, start_s=START_S, zone="Z", zone_h=0):
    def point(time_s):
        stamp = datetime.fromtimestamp(start_s + time_s + 3600 * zone_h, UTC).isoformat()[:-6]
        return (
            f'<trkpt lat="{northward(time_s):.8f}" lon="{LON}"><time>{stamp}{zone}</time></trkpt>'
        )

    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        '<?xml version="1.0"?><gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">'
        f"<trk><trkseg>{''.join(map(point, times_s))}</trkseg></trk></gpx>"
    )
    return path


def nmea(times_s, camera_clock=False):
    lines = []
    for time_s in times_s:
        moment, minutes = (
            datetime.fromtimestamp(START_S + time_s, UTC),
            (northward(time_s) - 45) * 60,
        )
        body = (
            f"GPRMC,{moment:%H%M%S}.00,A,45{minutes:08.5f},N,01100.00000,E,19.4,0.0,"
            f"{moment:%d%m%y},,,A"
        )
        prefix = f"[{(START_S + 10_800 + time_s) * 1000}]" if camera_clock else ""
        lines.append(f"{prefix}${body}*{reduce(int.__xor__, body.encode()):02X}\r\n")
    return "".join(lines).encode()


def record(key, kind, body, size=1):
    if len(body) // size > 65_535 or kind == b"\0":
        size = 4
    return struct.pack(">4scBH", key, kind, size, len(body) // size) + body + bytes(-len(body) % 4)


def gopro_payload(real_times_s, streams=("GPS5",), lock=3):
    """One payload of fixes. GPS5 is put 0.001 degrees east, to tell which stream was read."""
    first = datetime.fromtimestamp(START_S + real_times_s[0], UTC)
    parts = []
    for name in streams:
        lon = round((LON + 0.001 * (name == "GPS5")) * 1e7)
        places = [(round(northward(t) * 1e7), lon, 50_000, 10_000, 1000) for t in real_times_s]
        scales = [10**7, 10**7, 1000, 1000, 100]
        if name == "GPS5":
            head = record(b"GPSF", b"L", struct.pack(">I", lock), 4)
            head += record(b"GPSU", b"U", f"{first:%y%m%d%H%M%S.%f}"[:16].encode(), 16)
            body = record(b"GPS5", b"l", b"".join(struct.pack(">5i", *p) for p in places), 20)
        else:
            head, scales = record(b"TYPE", b"c", b"lllllllSS", 9), [*scales, 1, 1000, 100, 1]
            stamps = (
                divmod(round((START_S - 946_684_800 + t) * 1000), 86_400_000) for t in real_times_s
            )
            rows = (
                struct.pack(">7i2H", *p, *s, 150, lock) for p, s in zip(places, stamps, strict=True)
            )
            body = record(b"GPS9", b"?", b"".join(rows), 32)
        scale = record(b"SCAL", b"l", struct.pack(f">{len(scales)}i", *scales), 4)
        parts.append(record(b"STRM", b"\0", head + scale + body))
    return record(b"DEVC", b"\0", b"".join(parts))


def _rebuild(path, generator):
    with io.BytesIO(path.read_bytes()) as source, path.open("wb") as target:
        shutil.copyfileobj(simple_mp4_builder.transform_mp4(source, generator), target)


def add_gopro(path, payloads=(), settings=b"", payload_ms=1000):
    def generator(_, moov):
        if settings:
            moov[:] = [box for box in moov if box["type"] != b"udta"]
            moov.append({"type": b"udta", "data": [{"type": b"GPMF", "data": settings}]})
        if payloads:
            samples = [
                mp4_sample_parser.RawSample(1, 0, len(p), payload_ms, 0, True) for p in payloads
            ]
            moov.append(camm_builder.create_camm_trak(samples, 1000))
        return iter([io.BytesIO(payload) for payload in payloads])

    _rebuild(path, generator)
    path.write_bytes(path.read_bytes().replace(b"camm", b"gpmd"))
    return path


def write_gopro(path, first_s=0, seconds=4, rate=1, **options):
    """`rate` is real seconds per second of video."""
    payloads = [
        gopro_payload(first_s + (second + np.arange(10 * rate) / 10 / rate) * rate, **options)
        for second in range(seconds)
    ]
    return add_gopro(write_video(path, seconds), payloads)


def add_camm(path, times_s):
    points = [geo.Point(t, northward(t), LON, 50, None) for t in times_s]
    _rebuild(path, camm_builder.camm_sample_generator2(camm_parser.CAMMInfo(mini_gps=points)))
    return path


def add_blackvue(path, times_s):
    def box(name, body):
        return struct.pack(">I4s", len(body) + 8, name) + body

    data = path.read_bytes().replace(b"\0\0\0\x08free", b"\0\0\0\x08skip", 1)
    path.write_bytes(data + box(b"free", box(b"gps ", nmea(times_s, camera_clock=True))))
    return path
