"""Pairs the records of two mappings of the same footage by their boxes in the pictures.

This holds whatever has happened to a record since, and however far a corrected clock moves it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from ..base.drives import is_photo
from ..base.tables import Table, groups
from ..base.video.clip import nearest
from ..common.schema import BOX
from ..survey.recognition.boxes import ious

_SAME_BOX_IOU = 0.35
_SAME_FRAME_S = 0.05
_FURTHEST_S = 1.0  # from an earlier sighting, for which a box is predicted
_LEAST_SHARE = 1 / 3  # of a new record's sightings that have to be the old record's


class Sightings:
    """Detections, with the file and the time of their frames."""

    def __init__(self, detections: Table, frames: Table, sources: np.ndarray) -> None:
        order = np.argsort(frames["frame_id"])
        rows = order[nearest(frames["frame_id"][order], detections["frame_id"])]
        known = frames["frame_id"][rows] == detections["frame_id"]
        known &= np.isfinite(detections["asset_id"]) & (sources[rows] != "")
        self.detections, rows = detections.take(known), rows[known]
        self.sources = sources[rows]
        in_photo = np.array(list(map(is_photo, self.sources)), bool)
        self.times_s = np.where(in_photo, 0, frames["video_s"][rows])
        self.boxes = np.stack([self.detections[name] for name in BOX], -1)

    def by_source(self) -> dict[str, np.ndarray]:
        """In order of time."""
        by_time = (rows[np.argsort(self.times_s[rows])] for rows in groups(self.sources))
        return {self.sources[rows[0]]: rows for rows in by_time}


def pair_by_sightings(old: Sightings, new: Sightings) -> list[tuple[int, int]]:
    """New id and old id, the surest first. Several new records may be one old one."""
    best_iou, owner = np.full(len(new.boxes), _SAME_BOX_IOU), np.zeros(len(new.boxes), int)
    new_rows = new.by_source()
    for source, in_source in old.by_source().items():
        for own in groups(old.detections["asset_id"][in_source]):
            track = in_source[own]
            for row, box in _predicted(old, track, new, new_rows.get(source, track[:0])):
                iou = ious(box[None], new.boxes[[row]])[0, 0]
                if (
                    iou > best_iou[row]
                    and new.detections["kind"][row] == old.detections["kind"][track[0]]
                ):
                    best_iou[row], owner[row] = iou, old.detections["asset_id"][track[0]]
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    repeated = np.isin(new.sources, list(set(old.sources)))
    for new_id, old_id in zip(new.detections["asset_id"][repeated], owner[repeated], strict=True):
        votes[int(new_id)][int(old_id)] += 1
    pairs = []
    for new_id, counts in votes.items():
        total = counts.total()
        del counts[0]  # sightings that were nobody's
        for old_id, count in counts.most_common(1):
            if count >= _LEAST_SHARE * total:
                pairs.append((count, new_id, old_id))
    return [(new_id, old_id) for _, new_id, old_id in sorted(pairs, reverse=True)]


def _predicted(
    old: Sightings, track: np.ndarray, new: Sightings, candidates: np.ndarray
) -> Iterator[tuple[int, np.ndarray]]:
    """Where the old track's box would be at the time of each new sighting near it."""
    times_s = old.times_s[track]
    reach_s = _FURTHEST_S if np.ptp(times_s) > 0 else _SAME_FRAME_S
    span = np.searchsorted(new.times_s[candidates], times_s[[0, -1]] + (-reach_s, reach_s))
    for row in candidates[slice(*span)]:
        time_s = new.times_s[row]
        first, *others = np.argsort(abs(times_s - time_s))
        if abs(times_s[first] - time_s) <= _SAME_FRAME_S / 10 or not np.ptp(times_s):
            yield row, old.boxes[track[first]]
        elif abs(times_s[first] - time_s) <= reach_s:
            second = next(index for index in others if times_s[index] != times_s[first])
            share = (time_s - times_s[first]) / (times_s[second] - times_s[first])
            yield row, _between(old.boxes[track[first]], old.boxes[track[second]], share)


def _between(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    """At a steady speed, a box's edges and the number 1 change evenly if divided by its height."""
    scaled = [np.r_[box, 1] / (box[3] - box[1]) for box in (first, second)]
    *edges, inverse_height = scaled[0] + share * (scaled[1] - scaled[0])
    return np.array(edges) / max(inverse_height, 1e-6)
