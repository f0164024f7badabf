"""Scores finds against every labelled sign, whatever its class, since an agency needs them all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..common.classes import TRAFFIC_LIGHT
from ..survey.recognition.boxes import as_boxes, ious, longer_sides, overlap_shares
from ..survey.recognition.yolo import Sighting
from .synthesis.labels import IGNORE, Label, Photo

# Lower than the usual 0.5, since sets disagree on whether a box takes in a rim or a backboard.
LEAST_IOU = 0.4
SIZE_STEPS_PX = (0, 16, 24, 32, 48, 96, np.inf)
_MOSTLY_INSIDE = 0.5


@dataclass(frozen=True)
class Figures:
    labels: int
    hits: int
    false_finds: int

    @property
    def recall(self) -> float:
        return self.hits / self.labels if self.labels else np.nan

    @property
    def precision(self) -> float:
        finds = self.hits + self.false_finds
        return self.hits / finds if finds else np.nan

    @property
    def f1(self) -> float:
        return 2 * self.hits / max(self.labels + self.hits + self.false_finds, 1)


@dataclass
class Matches:
    """A right find counts at its label's size, and a false one at its own."""

    label_sizes_px: list[float] = field(default_factory=list)
    hits: list[tuple[float, float]] = field(default_factory=list)  # size and score
    false_finds: list[tuple[float, float]] = field(default_factory=list)

    def figures(self, threshold: float, from_px: float = 0, below_px: float = np.inf) -> Figures:
        def count(finds: list[tuple[float, float]]) -> int:
            return sum(from_px <= size < below_px and score >= threshold for size, score in finds)

        labels = sum(from_px <= size < below_px for size in self.label_sizes_px)
        return Figures(labels, count(self.hits), count(self.false_finds))

    def add(self, finds: list[Sighting], labels: list[Label], ignored: list[Label]) -> None:
        finds = sorted(finds, key=lambda find: -find.score)
        boxes, truths = as_boxes(finds), as_boxes(labels)
        truth_sizes_px = longer_sides(truths)
        self.label_sizes_px += truth_sizes_px.tolist()
        excused = overlap_shares(boxes, as_boxes(ignored)).max(axis=1, initial=0) > _MOSTLY_INSIDE
        free = np.ones(len(labels), bool)
        all_overlaps = ious(boxes, truths)
        for index, find in enumerate(finds):
            overlaps = all_overlaps[index] * free
            if overlaps.max(initial=0) >= LEAST_IOU:
                free[overlaps.argmax()] = False
                self.hits.append((truth_sizes_px[overlaps.argmax()], find.score))
            elif not excused[index]:
                self.false_finds.append((float(longer_sides(find.box)), find.score))


@dataclass
class EverySign:
    signs: Matches = field(default_factory=Matches)
    # Some sets call the signs that they have no name for `ignore`.
    signs_and_ignored: Matches = field(default_factory=Matches)
    traffic_lights: Matches = field(default_factory=Matches)

    def add(self, photo: Photo, finds: Sequence[Sighting]) -> None:
        ignored = [label for label in photo.labels if label.asset_class == IGNORE]
        lights = [label for label in photo.labels if label.asset_class == TRAFFIC_LIGHT]
        signs = [s for s in photo.labels if s.asset_class not in (IGNORE, TRAFFIC_LIGHT)]
        found_signs = [find for find in finds if find.asset_class != TRAFFIC_LIGHT]
        self.signs.add(found_signs, signs, ignored)
        self.signs_and_ignored.add(found_signs, signs + ignored, [])
        if TRAFFIC_LIGHT in photo.complete:
            found_lights = [find for find in finds if find.asset_class == TRAFFIC_LIGHT]
            self.traffic_lights.add(found_lights, lights, ignored)
