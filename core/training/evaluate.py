"""Scores a model on a labelled set, through the same code that maps surveys."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import shapely

from ..base.video.photos import read_photo
from ..common.camera_settings import Settings
from ..common.classes import SIGN
from ..common.locations import core_count
from ..common.progress import SILENT, Progress
from ..survey.camera.choose import choose_lens
from ..survey.camera.mount import Mount
from ..survey.recognition.boxes import corners, ious, overlap_shares
from ..survey.recognition.horizon import HorizonFinder
from ..survey.recognition.markings import MarkingFinder
from ..survey.recognition.signs import SignFinder
from ..survey.recognition.yolo import Sighting
from .every_sign import EverySign
from .synthesis.labels import IGNORE, Label, Photo

BACKGROUND = "(nothing)"
IOU_STEPS = np.arange(0.5, 0.96, 0.05)
_LOWEST_SCORE = 0.05
Finder = Callable[[Path], list[Sighting]]


@dataclass(frozen=True)
class Mistake:
    path: Path
    box: np.ndarray
    truth: str
    found: str
    weight: float  # how bad it is


@dataclass
class Tally:
    """One class: each counted detection's score, and whether it hit at each IoU step."""

    labels: int = 0
    scores: list[float] = field(default_factory=list)
    hits: list[np.ndarray] = field(default_factory=list)

    def __add__(self, other: Tally) -> Tally:
        return Tally(self.labels + other.labels, self.scores + other.scores, self.hits + other.hits)

    def at(self, threshold: float) -> tuple[float, float, float]:
        """Precision, recall and F1 at an IoU of 0.5."""
        kept = [
            hit[0] for score, hit in zip(self.scores, self.hits, strict=True) if score >= threshold
        ]
        right = np.nansum(kept)
        counted = np.isfinite(kept).sum()
        return (
            right / max(counted, 1),
            right / max(self.labels, 1),
            2 * right / max(counted + self.labels, 1),
        )

    def curve(self, step: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Recall and precision as the threshold falls."""
        hits = np.array(self.hits).reshape(-1, len(IOU_STEPS))[np.argsort(self.scores)[::-1], step]
        right = np.cumsum(hits[np.isfinite(hits)])
        return right / max(self.labels, 1), right / np.arange(1, len(right) + 1)

    def average_precisions(self) -> np.ndarray:
        values = []
        for step in range(len(IOU_STEPS)):
            recall, precision = self.curve(step)
            envelope = np.maximum.accumulate(precision[::-1])[::-1]
            values.append(np.sum(np.diff(recall, prepend=0) * envelope))
        return np.array(values)


@dataclass
class Evaluation:
    name: str
    threshold: float
    boxes: dict[str, Tally] = field(default_factory=dict)
    masks: dict[str, Tally] = field(default_factory=dict)
    confusion: Counter[tuple[str, str]] = field(default_factory=Counter)  # truth, found
    mistakes: list[Mistake] = field(default_factory=list)
    every_sign: EverySign = field(default_factory=EverySign)

    def overall(self, without: Sequence[str] = ()) -> Tally:
        return sum((t for name, t in self.boxes.items() if name not in without), Tally())


def mean_average_precisions(tallies: dict[str, Tally]) -> np.ndarray:
    values = [tally.average_precisions() for tally in tallies.values() if tally.labels]
    return np.mean(values, axis=0) if values else np.full(len(IOU_STEPS), np.nan)


def finder_for(kind: str, model: Path | None, camera: Settings | None) -> tuple[Finder, float]:
    """A model as a function of a picture file, and its default threshold.

    With no camera at all, the pictures are top-down views already.
    """
    if kind == SIGN:
        signs = SignFinder(model)
        return lambda path: signs(read_photo(path), threshold=_LOWEST_SCORE), signs.threshold
    markings, horizon = MarkingFinder(model), HorizonFinder()

    def find(path: Path) -> list[Sighting]:
        picture = read_photo(path)
        if camera is None:
            return markings(picture, None, _LOWEST_SCORE)
        lens = choose_lens(camera, str(path), *picture.shape[1::-1]).lens
        return markings(
            picture, horizon.aimed(picture, lens, Mount.of(camera)).camera(lens), _LOWEST_SCORE
        )

    return find, markings.threshold


def evaluate(
    name: str,
    find: Finder,
    threshold: float,
    photos: Sequence[Photo],
    smallest_px: float = 0,
    progress: Progress = SILENT,
) -> Evaluation:
    """Only classes that a picture's source labels completely count, for or against."""
    result = Evaluation(name, threshold)
    outlined = any(len(label.points) > 2 for photo in photos for label in photo.labels)
    with ThreadPoolExecutor(core_count()) as pool:
        finds = list(progress.each(pool.map(find, [p.path for p in photos]), len(photos)))
    for photo, found in zip(photos, finds, strict=True):
        found.sort(key=lambda sighting: -sighting.score)
        picture = _Picture(photo, found, smallest_px)
        picture.tally(result.boxes, picture.box_ious)
        if outlined:
            picture.tally(result.masks, _mask_ious(found, photo.labels))
        picture.compare(result)
        result.every_sign.add(photo, found)
    result.mistakes.sort(key=lambda mistake: -mistake.weight)
    return result


class _Picture:
    def __init__(self, photo: Photo, found: list[Sighting], smallest_px: float) -> None:
        self.photo, self.found = photo, found
        truths = np.array([label.box for label in photo.labels]).reshape(-1, 4)
        boxes = np.array([sighting.box for sighting in found]).reshape(-1, 4)
        self.box_ious = ious(boxes, truths)
        self.classes = np.array([label.asset_class for label in photo.labels], object)
        complete = np.array([name in photo.complete for name in self.classes], bool)
        self.counted = complete & ((truths[:, 2:] - truths[:, :2]).max(axis=1) >= smallest_px)
        # A find on something that does not count is neither right nor wrong.
        on_ignored = (overlap_shares(boxes, truths) > 0.5) & (self.classes == IGNORE)
        too_small = (self.box_ious > 0.3) & complete & ~self.counted
        small = (boxes[:, 2:] - boxes[:, :2]).max(axis=1) < smallest_px
        self.excused = (on_ignored | too_small).any(axis=1) | small

    def tally(self, tallies: dict[str, Tally], overlaps: np.ndarray) -> None:
        for name in self.classes[self.counted]:
            tallies.setdefault(name, Tally()).labels += 1
        taken = np.zeros((len(IOU_STEPS), len(self.classes)), bool)
        for index, sighting in enumerate(self.found):
            if sighting.asset_class not in self.photo.complete:
                continue
            hits = np.full(len(IOU_STEPS), np.nan if self.excused[index] else 0.0)
            fitting = overlaps[index] * self.counted * (self.classes == sighting.asset_class)
            for step, needed in enumerate(IOU_STEPS):
                free = fitting * ~taken[step]
                if free.max(initial=0) >= needed:
                    taken[step, free.argmax()], hits[step] = True, 1
            tally = tallies.setdefault(sighting.asset_class, Tally())
            tally.scores.append(sighting.score)
            tally.hits.append(hits)

    def compare(self, result: Evaluation) -> None:
        """Pair finds with labels whatever their class, for the confusion matrix."""
        free = self.classes != IGNORE
        pairs = []
        for index, sighting in enumerate(s for s in self.found if s.score >= result.threshold):
            overlaps = self.box_ious[index] * free
            if overlaps.max(initial=0) >= IOU_STEPS[0]:
                free[at := overlaps.argmax()] = False
                if self.counted[at]:
                    pairs.append(
                        (self.classes[at], sighting.asset_class, sighting.box, sighting.score)
                    )
            elif sighting.asset_class in self.photo.complete and not self.excused[index]:
                pairs.append((BACKGROUND, sighting.asset_class, sighting.box, sighting.score))
        for at in np.flatnonzero(free & self.counted):
            box = self.photo.labels[at].box
            pairs.append((self.classes[at], BACKGROUND, box, min(max(box[2:] - box[:2]) / 50, 1)))
        for truth, found, box, weight in pairs:
            result.confusion[truth, found] += 1
            if truth != found:
                result.mistakes.append(Mistake(self.photo.path, box, truth, found, weight))


def _mask_ious(found: list[Sighting], labels: Sequence[Label]) -> np.ndarray:
    def shapes(pairs: list[tuple[np.ndarray | None, np.ndarray]]) -> np.ndarray:
        rings = (
            corners(box) if points is None or len(points) < 3 else points for points, box in pairs
        )
        return np.array([shapely.Polygon(ring).buffer(0) for ring in rings], object)

    a, b = shapes([(s.outline, s.box) for s in found]), shapes([(t.points, t.box) for t in labels])
    shared = shapely.area(shapely.intersection(a[:, None], b))
    return shared / np.maximum(shapely.area(a)[:, None] + shapely.area(b) - shared, 1e-9)
