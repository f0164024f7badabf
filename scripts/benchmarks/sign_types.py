"""Types, speed limits, own types and condition screening, on real crops never trained on.

Usage: dev.py python scripts/benchmarks/sign_types.py ../shared/data/signs [types] [own] [fading]

`own` downloads SigLIP 2.
"""

import csv
import io
import sys
import zipfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from road_asset_mapper.core.common.catalogue import Catalogue, legend_of_type
from road_asset_mapper.core.common.classes import SIGN
from road_asset_mapper.core.common.locations import CROP_MODEL
from road_asset_mapper.core.common.progress import Progress
from road_asset_mapper.core.survey.describing import own_types
from road_asset_mapper.core.survey.describing.condition import face_condition
from road_asset_mapper.core.survey.describing.meaning import read_sign
from road_asset_mapper.core.survey.describing.views import View
from road_asset_mapper.core.survey.recognition.boxes import corners
from road_asset_mapper.core.survey.recognition.crops import CropClassifier, TypeClassifier
from road_asset_mapper.core.training.datasets import Dataset
from road_asset_mapper.core.training.synthesis.crop_scenes import Example

RARE_BELOW = 30  # real crops in training


@dataclass(frozen=True)
class Crop:
    picture: np.ndarray
    box: np.ndarray
    name: str

    @property
    def size_px(self) -> float:
        return float(max(self.box[2:] - self.box[:2]))

    def view(self, gain: float | np.ndarray = 1, faded: float = 0) -> View:
        picture = self.picture * (1 - faded) + np.quantile(self.picture, 0.95) * faded
        data = cv2.imencode(".png", np.clip(picture * gain, 0, 255).astype(np.uint8))[1]
        return View(data.tobytes(), corners(self.box))


def german(data: Path, split: str) -> list[Crop]:
    """The recognition benchmark's crops, and the signs in the detection benchmark's frames."""
    types = {row["class_name"]: row["type"] for row in csv.DictReader((data / "types.csv").open())}
    crops = []
    with zipfile.ZipFile(data / "crops" / "gtsrb_crops.zip") as archive:
        for row in csv.DictReader(io.StringIO(archive.read("index.csv").decode())):
            if row["split"] == split:
                picture = cv2.imdecode(np.frombuffer(archive.read(row["file"]), np.uint8), 1)
                box = np.array([float(row[key]) for key in ("x1", "y1", "x2", "y2")])
                crops.append(Crop(np.asarray(picture), box, types[row["class_name"]]))
    for photo in Dataset(data / "gtsdb_de", SIGN).photos(split, types) if split == "val" else ():
        cut = (Example.cut(photo.read(), s.box, frozenset(), s.sign_type) for s in photo.labels)
        crops += [
            Crop(example.picture, example.box, example.sign_type)
            for example in cut
            if example.sign_type
        ]
    return crops


def elsewhere(data: Path) -> list[Crop]:
    """Signs of `world_val`, a source never trained on. Their types are model-labelled."""
    listed = Path(__file__).with_name("world_types.csv").read_text().splitlines()
    types = {(row["picture"], int(row["label"])): row["type"] for row in csv.DictReader(listed)}
    return [
        Crop(photo.read(), label.box, types[photo.path.stem, index])
        for photo in Dataset(data / "world_val", SIGN).photos("val")
        for index, label in enumerate(photo.labels)
        if (photo.path.stem, index) in types
    ]


def types(data: Path) -> None:
    classifier, trained = (
        TypeClassifier(CROP_MODEL, Catalogue()),
        Counter(c.name for c in german(data, "train")),
    )
    own, second_stage = german(data, "val"), CropClassifier(CROP_MODEL)
    crops, named, chances = own + elsewhere(data), [], []
    for crop in crops:
        of_classes = second_stage(crop.picture, crop.box).classes
        known = {"class": max(of_classes, key=of_classes.__getitem__), "type": ""}
        found = read_sign(known, [crop.view()], classifier, Catalogue())
        named.append(found.get("type", ""))
        chances.append(found.get("type_score") or np.nan)
    true, said, sure = np.array([crop.name for crop in crops]), np.array(named), np.array(chances)
    sizes, is_own = np.array([crop.size_px for crop in crops]), np.arange(len(crops)) < len(own)
    limits, usual = np.char.startswith(true, "regulatory--maximum-speed"), is_own & (sizes >= 24)
    print("| Crops | Count | Top-1 | Macro F1 | Unknown |")
    for title, part in (
        ("German, 24 px and more", usual),
        ("Rare types", usual & np.array([trained[name] < RARE_BELOW for name in true])),
        ("With text", usual & (np.char.find(true, "speed") + (true == "regulatory--stop") >= 0)),
        ("Under 30 px", is_own & (sizes < 30)),
        ("`world_val`, 24 px and more", ~is_own & (sizes >= 24)),
    ):
        a, b = true[part], said[part]
        f1 = np.mean(
            [2 * ((a == n) & (b == n)).sum() / ((a == n).sum() + (b == n).sum()) for n in set(a)]
        )
        print(
            f"| {title} | {len(a)} | {(a == b).mean():.3f} | {f1:.3f} | "
            f"{(b == 'unknown').mean():.3f} |"
        )
    read = np.array(list(map(legend_of_type, said)))[limits & usual]
    right = read == np.array(list(map(legend_of_type, true)))[limits & usual]
    print(
        f"Speed limits: {right.sum()} of {len(read)} right, {(~right & (read != '')).sum()} wrong."
    )
    for low, high in ((0.8, 0.95), (0.95, 1.01)):
        part = (sure >= low) & (sure < high)
        print(
            f"Scores of {sure[part].mean():.2f} on average: {(true == said)[part].mean():.2f} of "
            f"{part.sum()} right."
        )


def own(data: Path) -> None:
    """Each type in turn is the new one, with ten examples; the other signs are the inventory."""
    embedder, rng = own_types.Embedder(Progress()), np.random.default_rng(0)
    signs, stock = (
        [c for c in german(data, split) if c.size_px >= 24] for split in ("val", "train")
    )
    true, chosen = np.array([crop.name for crop in signs]), {}
    for name in sorted(set(true)):
        if len(known := [crop for crop in stock if crop.name == name]) >= 10:
            chosen[name] = [known[i] for i in rng.choice(len(known), 10, replace=False)]

    def embedded(crops: list[Crop]) -> np.ndarray:
        return embedder.pictures([crop.view().part(-0.1, -0.1, 1.1, 1.1) for crop in crops])

    vectors, examples = embedded(signs), {name: embedded(crops) for name, crops in chosen.items()}
    alone = np.concatenate(
        [own_types.likeness(vectors, {n: v}) for n, v in examples.items()], axis=1
    )
    found, wanted = alone >= own_types.LEAST_LIKENESS, true[:, None] == np.array(list(examples))
    hits = (found & wanted).sum()
    print(f"One new type at a time, {len(examples)} types, {len(signs)} signs: ", end="")
    print(f"recall {hits / wanted.sum():.3f}, precision {hits / found.sum():.3f}.")
    best = own_types.likeness(vectors, examples).argmax(axis=1)
    print(
        f"All at once: {wanted[np.arange(len(signs)), best].sum() / wanted.sum():.3f} named right."
    )


def fading(data: Path) -> None:
    crops = [c for c in german(data, "val") if c.size_px >= 24 and "end-of" not in c.name]

    def scores(**change: float) -> np.ndarray:
        return np.array([face_condition(crop.view(**change))[0] for crop in crops])

    steps = np.array([scores(faded=share) for share in (0, 0.2, 0.4, 0.6, 0.8)])
    scored = np.isfinite(steps).all(axis=0)
    in_order = (np.diff(steps[:, scored], axis=0) < 0).all(axis=0).mean()
    print(f"Faded in five steps: mean scores {steps[:, scored].mean(axis=1).round(2)}; ", end="")
    print(
        f"{in_order:.1%} of {scored.sum()} crops fall at every step; {(~scored).sum()} have no "
        "score."
    )
    halves = (
        np.where(np.arange(c.picture.shape[1]) < c.picture.shape[1] / 2, 0.5, 1) for c in crops
    )
    shaded = [
        face_condition(c.view(half[:, None]))[0] for c, half in zip(crops, halves, strict=True)
    ]
    for title, moved in (
        ("A stop darker", scores(gain=0.73)),
        ("A stop brighter", scores(gain=1.37)),
        ("Half in shade", shaded),
    ):
        print(f"{title}: the score moves by {np.nanmean(np.abs(moved - steps[0])):.3f} on average.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (types, own, fading)}
    for part_name in sys.argv[2:] or parts:
        parts[part_name](Path(sys.argv[1]))
