"""The shipped models on real pictures that they were never trained on, at default thresholds.

Usage: dev.py python scripts/benchmarks/recognition.py ../shared/data
"""

import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from road_asset_mapper.core.base.video.photos import pictures_in
from road_asset_mapper.core.common.camera_settings import parse_camera
from road_asset_mapper.core.common.classes import MARKING, SIGN, TRAFFIC_LIGHT
from road_asset_mapper.core.common.progress import Progress
from road_asset_mapper.core.survey.recognition.boxes import areas, overlap_shares
from road_asset_mapper.core.training.datasets import Dataset
from road_asset_mapper.core.training.evaluate import (
    Tally,
    evaluate,
    finder_for,
    mean_average_precisions,
)
from road_asset_mapper.core.training.synthesize import synthesize

TRAINING_SOURCES = ("gtsdb_de", "sy32_fr", "kaggle_road_signs")
SMALLEST_PX = 24
# These sets come without a camera. The views are those that their descriptions give.
SMALL_SETS = {
    "sy32_france": "hfov_deg=55; height_m=1.6",
    "rdd_windscreen": "hfov_deg=70",
    "rdd_motorbike": "hfov_deg=60; pitch_deg=-35",
}
BACKGROUND_CAMERAS = {"dnit": "hfov_deg=60; height_m=2.2; pitch_deg=-20"}


def row(title: str, tally: Tally, threshold: float) -> None:
    print(
        f"| {title} | {tally.labels} | "
        + " | ".join(f"{v:.3f}" for v in tally.at(threshold))
        + " |"
    )


def signs(data: Path) -> None:
    find, threshold = finder_for(SIGN, None, None)
    find = cache(find)
    names = (*TRAINING_SOURCES, "world_val", "us_val")
    photos = {name: Dataset(data / name, SIGN).photos("val") for name in names}
    results = {name: evaluate(name, find, threshold, photos[name], SMALLEST_PX) for name in names}
    print("| Every sign, any class | Labels | Precision | Recall | F1 |")
    for title, matches in (
        ("`world_val`", results["world_val"].every_sign.signs_and_ignored),
        ("`us_val`", results["us_val"].every_sign.signs),
        ("`us_val`, traffic lights", results["us_val"].every_sign.traffic_lights),
    ):
        of_set = matches.figures(threshold, SMALLEST_PX)
        shares = f"{of_set.precision:.3f} | {of_set.recall:.3f} | {of_set.f1:.3f}"
        print(f"| {title} | {of_set.labels} | {shares} |")
    print("| With the right class | Labels | Precision | Recall | F1 |")
    for name in (*TRAINING_SOURCES, "world_val"):
        row(f"`{name}`", results[name].overall(), threshold)
    together = sum((results[name].overall() for name in TRAINING_SOURCES), Tally())
    row("The first three together", together, threshold)
    lights = (results[name].boxes.get(TRAFFIC_LIGHT, Tally()) for name in TRAINING_SOURCES)
    row("Their traffic lights alone", sum(lights, Tally()), threshold)
    all_sizes = evaluate("", find, threshold, photos["gtsdb_de"])
    row("`gtsdb_de`, all sizes", all_sizes.overall(), threshold)


def markings(data: Path) -> None:
    find, threshold = finder_for(
        MARKING, None, parse_camera(str(data / "us_dashcam_val/camera.json"))
    )
    counts: Counter[str] = Counter()
    for photo in Dataset(data / "us_dashcam_val", MARKING).photos("val"):
        found = [s for s in find(photo.path) if s.score >= threshold]
        boxes = np.array([s.box for s in found]).reshape(-1, 4)
        for label in photo.labels:
            # This set's outlines are several times the paint's size, so IoU would say little.
            inside = overlap_shares(label.box[None], boxes)[0] > 0.7
            on_it = inside & (areas(boxes) > areas(label.box) / 10)
            names = {found[i].asset_class for i in np.flatnonzero(on_it)}
            if label.asset_class == "other":
                counts.update(other=1, misnamed=bool(names - {"other"}))
            else:
                counts.update(nine=1, right=label.asset_class in names)
    print(
        "`us_dashcam_val`: {right} of {nine} found with the right class; ".format_map(counts),
        end="",
    )
    print("{misnamed} of {other} other markings given one of the nine classes.".format_map(counts))
    backgrounds, false = pictures_in(data / "backgrounds/images/val"), 0
    for path in backgrounds:
        find, _ = finder_for(MARKING, None, parse_camera(BACKGROUND_CAMERAS.get(path.name[:4])))
        false += sum(sighting.score >= threshold for sighting in find(path))
    print(f"{false} false markings on {len(backgrounds)} backgrounds.")
    for name, camera in SMALL_SETS.items():
        find, _ = finder_for(MARKING, None, parse_camera(camera))
        row(
            f"`{name}`",
            evaluate(name, find, threshold, Dataset(data / name, MARKING).photos("val")).overall(),
            threshold,
        )
    with tempfile.TemporaryDirectory() as folder:
        synthesize(
            MARKING, data / "backgrounds/images/val", None, None, Path(folder), 200, 999, Progress()
        )
        result = evaluate(
            "",
            finder_for(MARKING, None, None)[0],
            threshold,
            Dataset(Path(folder), MARKING).photos("train"),
        )
    print(
        "Synthesized scenes on `val` backgrounds: mask mAP50 "
        f"{mean_average_precisions(result.masks)[0]:.3f}."
    )


if __name__ == "__main__":
    for name in sys.argv[2:] or ("signs", "markings"):
        {"signs": signs, "markings": markings}[name](Path(sys.argv[1]) / name)
