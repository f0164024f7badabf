"""The shipped marking models on real pictures never trained on, with no camera given.

Usage: dev.py python scripts/benchmarks/markings.py ../shared/data PICTURES

PICTURES is the folder that `models.sources` filled.
"""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import shapely
from road_asset_mapper.core.base.video.photos import pictures_in, read_photo
from road_asset_mapper.core.common.classes import LINE, MARKING, OTHER
from road_asset_mapper.core.survey.camera.choose import choose_lens
from road_asset_mapper.core.survey.camera.mount import Camera, Mount
from road_asset_mapper.core.survey.recognition.boxes import areas, as_boxes, ious, overlap_shares
from road_asset_mapper.core.survey.recognition.recogniser import Models
from road_asset_mapper.core.survey.recognition.strokes import FURTHEST_M, centre_line
from road_asset_mapper.core.survey.recognition.top_down import COLUMNS, PIXEL_M
from road_asset_mapper.core.survey.recognition.yolo import Sighting
from road_asset_mapper.core.training.datasets import Dataset
from road_asset_mapper.core.training.synthesis.labels import Label, Photo
from road_asset_mapper.core.training.synthesis.road_scenes import shape_of
from road_asset_mapper.models.markings.ceymo import ceymo_photos, is_held_out

SMALL_SETS = ("sy32_france", "rdd_windscreen", "rdd_motorbike")
LEAST_IOU = 0.3
LINE_WITHIN_M = 0.3
RECOGNISER = Models().load()


def look(path: Path) -> tuple[Camera, list[Sighting], list[Sighting]]:
    """The camera that was guessed, the markings and the strokes."""
    picture, finder = read_photo(path), RECOGNISER.markings
    lens = choose_lens({}, "", *picture.shape[1::-1]).lens
    camera = RECOGNISER.horizon.aimed(picture, lens, Mount()).camera(lens)
    return camera, *finder.with_lines(picture, camera, finder.threshold, is_measured=False)


def matched(found: Sequence[Sighting], labels: Sequence[Label]) -> Iterator[tuple[Sighting, Label]]:
    """One to one, with the right class, the surest find first."""
    free = list(labels)
    for sighting in sorted(found, key=lambda each: -each.score):
        overlaps = ious(sighting.box[None], as_boxes(free))[0]
        overlaps *= [label.asset_class == sighting.asset_class for label in free]
        if overlaps.max(initial=0) >= LEAST_IOU:
            yield sighting, free.pop(int(overlaps.argmax()))


def row(title: str, labels: str, precision: float, recall: float) -> None:
    f1 = 2 * precision * recall / max(precision + recall, 1e-9)
    print(f"| {title} | {labels} | {precision:.3f} | {recall:.3f} | {f1:.3f} |", flush=True)


def count_boxes(counts: Counter[str], found: Sequence[Sighting], photo: Photo) -> None:
    labels = [label for label in photo.labels if label.asset_class != LINE]
    counts.update(f"{_group(label.asset_class)} labels" for label in labels)
    counts.update(f"{_group(sighting.asset_class)} finds" for sighting in found)
    for sighting, label in matched(found, labels):
        counts[f"{_group(label.asset_class)} hits"] += 1
        counts["right types"] += bool(label.sign_type) and label.sign_type == sighting.sign_type


def box_row(title: str, counts: Counter[str], group: str = "named") -> None:
    labels, finds, hits = (counts[f"{group} {what}"] for what in ("labels", "finds", "hits"))
    row(title, str(labels), hits / max(finds, 1), hits / max(labels, 1))


def _group(asset_class: str) -> str:
    return OTHER if asset_class == OTHER else "named"


def line_overlap(camera: Camera, strokes: Sequence[Sighting], photo: Photo) -> np.ndarray:
    """Length found, and of that on labels; area labelled, and of that found."""
    aside_m = COLUMNS * PIXEL_M[0] / 2
    reach_m = shapely.box(-aside_m, 0, aside_m, FURTHEST_M)
    far_px = camera.road_to_pixels(np.array([0, 2 * FURTHEST_M]))[1]
    below = shapely.box(0, far_px, camera.lens.width, camera.lens.height)
    shapes = [shape_of(label) & below for label in photo.labels if label.asset_class == LINE]
    labelled = (
        shapely.transform(shapely.union_all(shapes), camera.pixels_to_road).buffer(0) & reach_m
    )
    centres = [camera.pixels_to_road(centre_line(np.asarray(s.outline))) for s in strokes]
    found = shapely.MultiLineString(centres)
    on_labels, met = found & labelled.buffer(LINE_WITHIN_M), labelled & found.buffer(LINE_WITHIN_M)
    return np.array([found.length, on_labels.length, labelled.area, met.area])


def ceymo(pictures: Path) -> None:
    counts: Counter[str] = Counter()
    of_lines = []
    for photo in filter(is_held_out, ceymo_photos(pictures)):
        camera, markings, strokes = look(photo.path)
        count_boxes(counts, markings, photo)
        if LINE in photo.complete:
            of_lines.append(line_overlap(camera, strokes, photo))
    box_row("CeyMo: arrows and crossings", counts)
    box_row("CeyMo: words, diamonds, cycles and box junctions", counts, OTHER)
    found_m, on_labels_m, labelled_m2, met_m2 = np.sum(of_lines, axis=0)
    row("CeyMo: lines", f"{len(of_lines)} pictures", on_labels_m / found_m, met_m2 / labelled_m2)
    print(f"{counts['right types']} of {counts['other hits']} such finds have the right type.")


def us_frames(data: Path) -> None:
    counts: Counter[str] = Counter()
    for photo in Dataset(data / "us_dashcam_val", MARKING).photos("val"):
        found = look(photo.path)[1]
        boxes = as_boxes(found)
        for label in photo.labels:
            # This set's outlines are several times the paint's size, so IoU would say little.
            inside = overlap_shares(label.box[None], boxes)[0] > 0.7
            on_it = inside & (areas(boxes) > areas(label.box) / 10)
            names = {found[i].asset_class for i in np.flatnonzero(on_it)}
            if label.asset_class == OTHER:
                counts.update(other=1, other_right=OTHER in names, misnamed=bool(names - {OTHER}))
            else:
                counts.update(named=1, right=label.asset_class in names)
    print(
        "`us_dashcam_val`: {right} of {named} arrows and STOP words found with the right class. Of "
        "{other} other markings, {other_right} are found and {misnamed} misnamed.".format_map(
            counts
        )
    )


def small_sets(data: Path) -> None:
    counts: Counter[str] = Counter()
    for name in SMALL_SETS:
        for photo in Dataset(data / name, MARKING).photos("val"):
            count_boxes(counts, look(photo.path)[1], photo)
    box_row("Three small sets from France, Czechia and China", counts)
    backgrounds = pictures_in(data / "backgrounds/images/val")
    false = sum(len(look(path)[1]) for path in backgrounds)
    print(f"{false} false markings on {len(backgrounds)} roads without any.")


if __name__ == "__main__":
    print("| Set | Labels | Precision | Recall | F1 |")
    ceymo(Path(sys.argv[2]))
    small_sets(Path(sys.argv[1]) / "markings")
    us_frames(Path(sys.argv[1]) / "markings")
