"""Maps the real drives, and checks the signs against the model-labelled list in drive_signs.csv.

Usage: dev.py python scripts/benchmarks/real_drives.py ../shared/data/surveys/drives [FOLDER]

A record belongs to the listed panel whose boxes its detections cover. With FOLDER, the inventories
are kept there. The list was made by looking at the frames, before the models were tuned.
"""

import csv
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from road_asset_mapper.core.base.tables import Table, read_table
from road_asset_mapper.core.base.video.clip import nearest, open_clip
from road_asset_mapper.core.common.classes import SIGN
from road_asset_mapper.core.common.files import scratch_folder
from road_asset_mapper.core.common.progress import SILENT
from road_asset_mapper.core.common.schema import BOX, LAYOUTS
from road_asset_mapper.core.jobs import mapping
from road_asset_mapper.core.survey.recognition.boxes import ious

View = dict[str, str]
LEAST_IOU = 0.25  # a video's boxes are interpolated between every fifth frame
COLUMNS = ("panels", "located", "records", "false", "doubles", "unlocated", "junk")


def listed_panels(drive: str) -> dict[str, list[View]]:
    panels = defaultdict(list)
    with Path(__file__).with_name("drive_signs.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["drive"] == drive:
                panels[row["sign"]].append(row)
    return panels


def box_in(views: list[View], picture: int | str) -> np.ndarray:
    """Empty where the panel is not listed for that picture."""
    boxes = np.array([[float(view[name]) for name in BOX] for view in views])
    if isinstance(picture, str):
        return boxes[[picture.endswith(view["picture"]) for view in views]]
    numbers = np.array([int(view["picture"]) for view in views])
    order = np.argsort(numbers)
    if not numbers.min() - 2 <= picture <= numbers.max() + 2:
        return boxes[:0]
    return np.array([[np.interp(picture, numbers[order], edge[order]) for edge in boxes.T]])


def panel_of_each_record(inventory: Path, panels: dict[str, list[View]]) -> dict[float, str]:
    frames, detections = (layer(inventory, name) for name in ("frames", "detections"))
    source = Path(frames["source"][0])
    pictures = [Path(name).as_posix() for name in frames["source"]]
    if source.suffix == ".mp4":
        pictures = nearest(open_clip(source).times_s, frames["video_s"]).tolist()
    picture_of = dict(zip(frames["frame_id"], pictures, strict=True))
    votes: dict[float, Counter[str]] = defaultdict(Counter)
    for row in map(detections.row, np.flatnonzero(detections["kind"] == SIGN).tolist()):
        box, picture = np.array([[row[name] for name in BOX]]), picture_of[row["frame_id"]]
        overlaps = {n: ious(box, box_in(v, picture)).max(initial=0) for n, v in panels.items()}
        if max(overlaps.values()) >= LEAST_IOU:
            votes[row["asset_id"]][max(overlaps, key=overlaps.__getitem__)] += 1
    return {asset_id: counts.most_common(1)[0][0] for asset_id, counts in votes.items()}


def layer(inventory: Path, name: str) -> Table:
    return read_table(inventory, LAYOUTS[name], name)


def check(folder: Path, inventory: Path) -> Counter[str]:
    footage = next(folder.glob("*.mp4"), folder)
    inventory.unlink(missing_ok=True)
    mapping.survey({"FRONT": footage, "OUTPUT": inventory}, SILENT)
    panels = listed_panels(folder.name)
    counting = {name for name, views in panels.items() if views[0]["counts"] == "yes"}
    faces = {name for name, views in panels.items() if views[0]["counts"] != "back"}
    panel_of = panel_of_each_record(inventory, panels)
    unlocated = layer(inventory, "unlocated")
    of_records = [panel_of.get(asset_id) for asset_id in layer(inventory, "signs")["asset_id"]]
    of_unlocated = [panel_of.get(n) for n in unlocated["asset_id"][unlocated["kind"] == SIGN]]
    real = [name for name in of_records if name in faces]
    missed = [f"{name} ({panels[name][0]['what']})" for name in counting - set(real)]
    print(f"Not located in {folder.name}: {', '.join(sorted(missed)) or 'none'}", file=sys.stderr)
    return Counter(
        panels=len(counting),
        located=len(counting & set(real)),
        records=len(of_records),
        false=len(of_records) - len(real),
        doubles=len(real) - len(set(real)),
        unlocated=len(of_unlocated),
        junk=sum(name not in faces for name in of_unlocated),
    )


if __name__ == "__main__":
    with scratch_folder() as scratch:
        kept = Path(sys.argv[2]) if len(sys.argv) > 2 else scratch
        folders = sorted(Path(sys.argv[1]).iterdir())
        results = {folder.name: check(folder, kept / f"{folder.name}.gpkg") for folder in folders}
    results["All"] = sum(results.values(), Counter())
    print(f"| Drive | {' | '.join(COLUMNS)} |")
    for drive, counts in results.items():
        print(f"| {drive} | {' | '.join(str(counts[column]) for column in COLUMNS)} |")
