"""CeyMo's pictures and polygons, and the places that are kept out of training."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from ...core.base.video.photos import pictures_in
from ...core.common.classes import BOX_JUNCTION, CYCLE, DIAMOND, LINE, MARKING_CLASSES, OTHER, WORD
from ...core.training.synthesis.labels import Label, Photo
from ..sources import CEYMO_STRETCH

# This copy's names for the classes, and our class and type for each.
_NAMES = {
    "Strelka vpered": ("arrow_straight", ""),
    "Strelka vlevo": ("arrow_left", ""),
    "Strelka vpravo": ("arrow_right", ""),
    "Strelka vpered - vlevo": ("arrow_straight_left", ""),
    "Strelka vpered - vpravo": ("arrow_straight_right", ""),
    "Perehod": ("pedestrian_crossing", ""),
    "Romb": (OTHER, DIAMOND),
    "Jeltaya razmetka": (OTHER, BOX_JUNCTION),
    "Velosiped": (OTHER, CYCLE),
    "BUS LANE": (OTHER, WORD),
    "SLOW": (OTHER, WORD),
    "Liniya": (LINE, ""),
}
_HELD_OUT = range(70, 80)  # of each hundred places; neighbouring places show the same street


def place_of(photo: Photo) -> int:
    return int(re.split(r"\D", photo.path.name)[0])


def is_held_out(photo: Photo) -> bool:
    return place_of(photo) % 100 in _HELD_OUT


def ceymo_photos(pictures: Path) -> list[Photo]:
    """`pictures` is the folder that `models.sources` filled. Half have their lines labelled."""
    labels = defaultdict(list)
    for file in sorted((pictures / "ceymo_labels").glob("*.json")):
        coco = json.loads(file.read_bytes())
        names = {category["id"]: category["name"] for category in coco["categories"]}
        files = {picture["id"]: picture["file_name"] for picture in coco["images"]}
        for entry in coco["annotations"]:
            asset_class, kind = _NAMES[names[entry["category_id"]]]
            for ring in entry["segmentation"][:1]:
                points = np.reshape(ring, (-1, 2)) * (CEYMO_STRETCH, 1)
                labels[files[entry["image_id"]]].append(Label(asset_class, points, kind))
    photos = []
    for path in pictures_in(pictures / "ceymo"):
        own = tuple(labels[path.name])
        complete = {*MARKING_CLASSES, *(label.asset_class for label in own)}
        photos.append(Photo(path, own, frozenset(complete)))
    return photos
