"""The pictures against which each record can be checked once the footage is gone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import shapely

from ..camera.choose import from_text, upright_turns
from ..locating.marking_views import outlines_px
from ..locating.records import Assets
from ..progress import Progress
from ..tables import Table, groups
from ..video.clip import turned
from ..video.frames import pictures_of
from ..video.photos import resize, to_jpeg
from .store import CLOSE_UP, FRAME, Picture

_FRAME_PX, _CLOSE_UP_PX = 1920, 384
_FRAME_BYTES = 270_000


def evidence(frames: Table, assets: Assets, progress: Progress) -> Iterator[Picture]:
    """For each record its best frame, a close-up from that, and one from another view."""
    detections = assets.detections
    records = (assets.signs, assets.markings, assets.unlocated)
    best = {
        a: d for table in records for a, d in zip(table["asset_id"], table["det_id"], strict=True)
    }
    wanted: dict[float, list[tuple[int, bool]]] = defaultdict(list)
    clarity = detections["score"] * (detections["y_max"] - detections["y_min"])
    for rows in groups(detections["asset_id"]):
        is_best = detections["det_id"][rows] == best[detections["asset_id"][rows[0]]]
        others = rows[~is_best][np.argsort(-clarity[rows[~is_best]])]
        for row, whole in (
            *((row, True) for row in rows[is_best]),
            *((row, False) for row in others[:1]),
        ):
            wanted[detections["frame_id"][row]].append((row, whole))
    needed = frames.take(np.isin(frames["frame_id"], list(wanted)))
    for frame, picture in progress.each(pictures_of(needed, progress), len(needed)):
        chosen = wanted[needed["frame_id"][frame]]
        seen = detections.take([row for row, _ in chosen])
        picture = turned(picture, upright_turns(from_text(seen["mount"][0])))
        scale, whole_jpeg = min(1, _FRAME_PX / max(picture.shape)), b""
        for index, outline in enumerate(outlines_px(seen)):
            ids = int(seen["asset_id"][index]), int(seen["det_id"][index])
            if chosen[index][1]:
                whole_jpeg = whole_jpeg or _within_size(resize(picture, scale))
                yield Picture(*ids, FRAME, _wkt(outline * scale), whole_jpeg)
            yield Picture(*ids, CLOSE_UP, *_close_up(picture, outline))


def _close_up(picture: np.ndarray, outline: np.ndarray) -> tuple[str, bytes]:
    margin = np.clip(np.ptp(outline, axis=0).max() * 0.35, 12, 60)
    size = np.array(picture.shape[1::-1])
    low = np.clip(outline.min(axis=0) - margin, 0, size - 1).astype(int)
    high = np.maximum(outline.max(axis=0) + margin, low + 1).astype(int)
    part = picture[low[1] : high[1], low[0] : high[0]]
    scale = min(1, _CLOSE_UP_PX / max(part.shape[:2]))
    return _wkt((outline - low) * scale), to_jpeg(resize(part, scale), 88)


def _within_size(picture: np.ndarray) -> bytes:
    for quality in (80, 62, 45):
        if len(jpeg := to_jpeg(picture, quality)) <= _FRAME_BYTES:
            break
    return jpeg


def _wkt(outline: np.ndarray) -> str:
    return str(shapely.to_wkt(shapely.Polygon(outline), rounding_precision=1))
