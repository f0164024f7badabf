"""The public pictures that the recipes train on, and how to get them out of their repositories.

Usage: dev.py python -m road_asset_mapper.models.sources CLONES PICTURES

CLONES holds a full clone of each repository below, under the repository's own name. Several sets
exist only in a repository's history. PICTURES gets one folder for each set.
"""

from __future__ import annotations

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ..core.base.video.photos import to_jpeg


@dataclass(frozen=True)
class Source:
    name: str
    repository: str  # on GitHub
    commit: str
    files: str  # a pattern for the whole path; it leaves out what is held back for testing
    rows: tuple[float, float] = (0, 1)  # the part that is kept, in shares of the height
    stretch: float = 1  # of the width
    path_parts: int = 1  # that make up a file's name, where the last alone would repeat


_CEYMO = ("jacob-macleod/RoadMarkResUNet", "6bd5cb1824e122d653db575123c7972e8193194a")
CEYMO_STRETCH = 16 / 9  # this copy was squeezed square
SOURCES = (
    Source(
        "gtsdb",
        "Tracer1337/praxisprojekt-fom",
        "e074269f4661c22be41111162353350a50cf1d5c",
        r"datasets/gtsdb/images/00[0-5]\d\d\.jpg",
    ),
    Source(
        "australia",
        "Latzi/object-centric-low-data-datasets",
        "44b9f8d1d4a9d089a1669254cde8cf2f45ee730b",
        r"traffic_signs/Train_Data/.*\.(jpg|txt)",
    ),
    Source(
        "madison",
        "iamtaehyunpark/infiniterace-model-input-demo",
        "6f65549558a9f0f9df69d02c648b918258629cec",
        r"mapillary_data/[^/]*\.jpg",
        rows=(0.3, 0.58),  # a panorama's street, without the sky and the car's roof
    ),
    Source(
        "streetscapes",
        "ualsg/global-streetscapes",
        "f3f673b1cc160af114cb66af816488a5b8038f32",
        r"global_streetscapes_tiny/images/.*\.jpeg",
    ),
    Source(
        "streetscapes",
        "ualsg/global-streetscapes",
        "6ddf0e6a3de63dc76a461c8d21f989195e0f585c",
        r"code/download_imgs/sample_output/all/.*\.jpeg",
    ),
    Source(
        "singapore",
        "winstonyym/mapillaryProject",
        "77713570b6c9c1d1499f8794c2ca15cd073ae456",
        r"data/\d+\.jpg",
    ),
    Source(
        "romania",
        "RobertLucian/license-plate-dataset",
        "f00f309e4564e7f386fd7641569d861e2910d65f",
        r"dataset/train/images/.*\.jpg",
    ),
    Source(
        "california",
        "peikexin9/deepxplore",
        "7ab6a0246c9244195f11ce37ed60b35a1132208e",
        r"Driving/testing/center/\d{10}[05][0-4]\d+\.jpg",  # two frames a second
    ),
    Source(
        "ceymo",
        *_CEYMO,
        # A file's number is its place. Places 80 to 99 of each hundred are held back. Under the
        # bare numbers below 100, this copy mixes in stock photographs of unknown licence.
        r"ROAD MARK\.v4i\.coco/\w+/(?!\d*[89]\d[a-z]?_jpg|\d\d?_jpg)\d+[a-z]?_jpg[^:]*\.jpg",
        stretch=CEYMO_STRETCH,
    ),
    Source(
        "ceymo_labels", *_CEYMO, r"ROAD MARK\.v4i\.coco/\w+/_annotations\.coco\.json", path_parts=2
    ),
)


def extract(source: Source, clones: Path, pictures: Path) -> None:
    git = ["git", "-C", str(clones / source.repository.split("/")[1])]
    (folder := pictures / source.name).mkdir(parents=True, exist_ok=True)
    listing = subprocess.check_output([*git, "ls-tree", "-rz", source.commit], text=True)
    missing = 0
    for entry in filter(None, listing.split("\0")):
        details, path = entry.split("\t")
        if re.fullmatch(source.files, path):
            blob = subprocess.run(
                [*git, "cat-file", "blob", details.split()[2]], capture_output=True
            )
            if blob.returncode:
                missing += 1
            else:
                name = "".join(Path(path).parts[-source.path_parts :])
                (folder / name).write_bytes(_reshaped(blob.stdout, source))
    print(f"{source.name}: {len(list(folder.iterdir()))} files; {missing} are not in the clone")


def _reshaped(data: bytes, source: Source) -> bytes:
    if source.rows == (0, 1) and source.stretch == 1:
        return data
    picture = np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR))
    top, bottom = (round(share * len(picture)) for share in source.rows)
    size = (round(picture.shape[1] * source.stretch), bottom - top)
    return to_jpeg(cv2.resize(picture[top:bottom], size, interpolation=cv2.INTER_CUBIC), 95)


if __name__ == "__main__":
    for each in SOURCES:
        extract(each, Path(sys.argv[1]), Path(sys.argv[2]))
