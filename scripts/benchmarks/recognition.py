"""The shipped sign models on real pictures that they were never trained on, at default thresholds.

Usage: dev.py python scripts/benchmarks/recognition.py ../shared/data
"""

import sys
from functools import cache
from pathlib import Path

from road_asset_mapper.core.common.classes import SIGN, TRAFFIC_LIGHT
from road_asset_mapper.core.training.datasets import Dataset
from road_asset_mapper.core.training.evaluate import (
    Tally,
    evaluate,
    finder_for,
)

TRAINING_SOURCES = ("gtsdb_de", "sy32_fr", "kaggle_road_signs")
SMALLEST_PX = 24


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


if __name__ == "__main__":
    signs(Path(sys.argv[1]) / "signs")
