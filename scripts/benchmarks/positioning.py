"""Position errors on KITTI's real tracks and boxes, beside the source paper's method.

Usage: dev.py python scripts/benchmarks/positioning.py ../shared/data/surveys/positioning

Identities, camera poses and mounting angles are hidden. The tracks carry no GPS bias.
"""

import json
import sys
from pathlib import Path

import numpy as np
import shapely
from road_asset_mapper.core.base.geodesy import distances_m
from road_asset_mapper.core.base.tables import Table
from road_asset_mapper.core.common.schema import DETECTIONS, FRAMES
from road_asset_mapper.core.survey.locating.georeference import georeference


def load(path: Path) -> np.ndarray:
    return np.atleast_1d(np.genfromtxt(path, delimiter=",", names=True))


def run(folder: Path, all_boxes: bool) -> tuple[list[tuple[float, float]], int, int]:
    """Our error and the paper's for each sign with three boxes or more; misses; extra records."""
    track, boxes, truth = (load(folder / f"{n}.csv") for n in ("track", "observations", "truth"))
    boxes = boxes if all_boxes else boxes[np.isfinite(boxes["sign_id"])]
    rig = json.loads((folder / "camera.json").read_text())
    places = np.c_[track["lon"], track["lat"]]
    values = {"frame_id": track["frame"], "video_s": track["time"], "alt_m": track["alt"]}
    values |= {"width": rig["width"], "height": rig["height"], "geometry": shapely.points(places)}
    edges = {
        f"{axis}_{end}": boxes[centre] + sign * boxes[size] / 2
        for axis, centre, size in ("xuw", "yvh")
        for end, sign in (("min", -1), ("max", 1))
    }
    camera = {key: rig[key] for key in ("fx", "fy", "cx", "cy")}
    camera |= {f"{way}_m": rig["offset_from_track_point_m"][way] for way in ("forward", "right")}
    assets = georeference(
        Table.of(FRAMES, len(track), values),
        Table.of(DETECTIONS, len(boxes), {"frame_id": boxes["frame"], **edges}),
        {"": camera},
    )
    owners, located = assets.detections["asset_id"], assets.signs["asset_id"].tolist()
    errors, missed, used = [], 0, set()
    for sign in truth:
        mine = boxes["sign_id"] == sign["sign_id"]
        if not mine.any():
            continue
        owner = np.bincount(owners[mine].astype(int)).argmax()
        if mine.sum() >= 3 and owner in located and owner not in used:
            last_seen = places[track["frame"] == boxes["frame"][mine].max()][0]
            guesses = np.array([assets.signs.lon_lat[located.index(owner)], last_seen])
            ours, papers = distances_m(guesses, np.tile([sign["lon"], sign["lat"]], (2, 1)))
            errors.append((ours, papers))
        else:
            missed += mine.sum() >= 3
        used.add(owner)
    # A record is an extra one if most of its boxes show a sign that already has its record.
    named = np.isfinite(boxes["sign_id"])
    return errors, missed, sum(named[owners == n].mean() > 0.5 for n in set(located) - used)


if __name__ == "__main__":
    print("| Boxes | Signs | Missed | Extra | Mean m | Median m | Paper's method, mean m |")
    for title, all_boxes in (("With a `sign_id`", False), ("All", True)):
        results = [run(folder, all_boxes) for folder in sorted(Path(sys.argv[1]).glob("kitti_*"))]
        ours, papers = np.array([pair for errors, _, _ in results for pair in errors]).T
        missed, extra = np.sum([result[1:] for result in results], axis=0)
        print(f"| {title} | {len(ours)} | {missed} | {extra} | {ours.mean():.2f} ", end="")
        print(f"| {np.median(ours):.2f} | {papers.mean():.2f} |")
