"""The pictures against which each record can be checked once the footage is gone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ...base.tables import Table, groups
from ...base.video.clip import turned
from ...base.video.frames import frame_keys, in_batches, pictures_of
from ...base.video.photos import from_jpeg, resize, to_jpeg
from ...base.work.keys import key_for
from ...base.work.pool import Outcome, Work
from ...common.classes import LINE
from ...common.inventory.file import CLOSE_UP, FRAME, Picture
from ...common.progress import Progress
from ..camera.mount import Mount
from ..locating.marking_views import outlines_px
from ..locating.records import Assets
from ..recognition.close_ups import close_up, to_wkt
from ..recognition.detect import CloseUpKey, stored_close_up

_FRAME_PX, _FRAME_BYTES = 1920, 240_000
_CLOSE_UPS, _CLOSE_UP_BYTES = 8, 70_000
_LINE_SIGHTING_EVERY_M = 20.0


def worth_storing(assets: Assets, frames: Table) -> np.ndarray:
    """Which detections. A line is in every frame, so it keeps one now and then."""
    detections = assets.detections
    frame_rows = np.searchsorted(frames["frame_id"], detections["frame_id"])
    stretches = frames["dist_m"][frame_rows] // _LINE_SIGHTING_EVERY_M
    keys = np.c_[np.nan_to_num(detections["asset_id"]), frames["drive"][frame_rows], stretches]
    is_first = np.isin(np.arange(len(keys)), np.unique(keys, axis=0, return_index=True)[1])
    is_chosen = (detections["kind"] != LINE) | is_first | _is_best(assets)
    return is_chosen & np.isfinite(detections["asset_id"])


def _is_best(assets: Assets) -> np.ndarray:
    best_ids = np.concatenate([table["det_id"] for table in assets.records])
    return np.isin(assets.detections["det_id"], best_ids)


def evidence(
    frames: Table, assets: Assets, close_ups: Sequence[CloseUpKey], work: Work, progress: Progress
) -> Iterator[Picture]:
    """For each record its best frame, and close-ups from the best view down."""
    detections = assets.detections
    is_best = _is_best(assets)
    ids, firsts = np.unique(detections["frame_id"][is_best], return_index=True)
    turns = [Mount.from_text(text).upright_turns for text in detections["mount"][is_best][firsts]]
    needed = frames.take(np.searchsorted(frames["frame_id"], ids))
    wholes = _whole_frames(needed, np.array(turns, int), work, progress)
    clarity = detections["score"] * (detections["y_max"] - detections["y_min"])
    for rows in groups(detections["asset_id"]):
        rows, stored = rows[np.lexsort((-clarity[rows], ~is_best[rows]))], 0
        asset_id, best = int(detections["asset_id"][rows[0]]), detections.take(rows[:1])
        at = int(np.searchsorted(ids, best["frame_id"][0]))
        if jpeg := work.get(wholes[at]):
            outline = outlines_px(best)[0] * frame_scale(needed["width"][at], needed["height"][at])
            yield Picture(asset_id, int(best["det_id"][0]), FRAME, to_wkt(outline), jpeg)
            if best["kind"][0] == LINE:
                shown = close_up(from_jpeg(jpeg), outline, is_sign=False)
                yield Picture(asset_id, int(best["det_id"][0]), CLOSE_UP, *shown)
        for row in rows[: 0 if best["kind"][0] == LINE else _CLOSE_UPS]:
            shown = stored_close_up(work, close_ups[row])
            yield Picture(asset_id, int(detections["det_id"][row]), CLOSE_UP, *shown)
            if (stored := stored + len(shown[1])) > _CLOSE_UP_BYTES:
                break


def frame_scale(width: float, height: float) -> float:
    return min(1, _FRAME_PX / max(width, height))


def frame_jpeg(picture: np.ndarray) -> bytes:
    picture = resize(picture, frame_scale(*picture.shape[:2]))
    for quality in (75, 55, 35):
        if len(jpeg := to_jpeg(picture, quality)) <= _FRAME_BYTES:
            break
    return jpeg


def _whole_frames(frames: Table, turns: np.ndarray, work: Work, progress: Progress) -> list[str]:
    """The key under which each frame's JPEG is kept."""
    keys = [key_for("frame", *pair) for pair in zip(frame_keys(frames), turns, strict=True)]
    undone = np.flatnonzero([not work.has(key) for key in keys])
    batches = (
        ([keys[row] for row in rows], (frames.take(rows), turns[rows]))
        for rows in in_batches(frames, undone, work.batch_size(len(undone)))
    )
    for problem in work.compute(_encode, batches, len(undone), progress):
        progress.warn(problem)
    return keys


def _encode(frames: Table, turns: np.ndarray) -> Outcome:
    outcome = Outcome([None] * len(frames))
    for row, picture in pictures_of(frames, Progress.into(outcome.problems)):
        outcome.results[row] = frame_jpeg(turned(picture, turns[row]))
    return outcome
