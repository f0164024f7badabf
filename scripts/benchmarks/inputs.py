"""Makes the inputs of algorithms.py, in the engine's Python. Prints their paths as JSON."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import shapely
from footage import Laps, lap
from road_asset_mapper.core.base.tables import GEOMETRY, Table, read_table, write_table
from road_asset_mapper.core.common.inventory.opening import reading
from road_asset_mapper.core.common.schema import LAYOUTS, Layout
from road_asset_mapper.core.survey.locating.records import Assets
from road_asset_mapper.core.survey.storing.write import write_inventory
from road_asset_mapper.core.training.synthesis.sign_faces import draw_face

ASSETS = 100_000


def footage(work: Path) -> dict[str, dict[str, str]]:
    (faces := work / "faces" / "stop").mkdir(parents=True, exist_ok=True)
    face = draw_face(np.random.default_rng(0), "stop").picture
    cv2.imwrite(str(faces / "regulatory--stop--g1.png"), face)
    inputs = {}
    for size, laps in (("small", Laps(work, 1)), ("large", Laps(work, 8))):
        write_table(truth := work / f"truth-{size}.gpkg", laps.truth()[0])
        paths = {
            "video": laps.video("front"),
            "log": laps.log(),
            "truth": truth,
            "faces": faces.parent,
        }
        inputs[size] = {name: str(path) for name, path in paths.items()}
    return inputs


def huge_inventory(small: Path, path: Path) -> None:
    """Copies of one sign along parallel roads, each with a close-up; every 100th has its frame."""
    numbers, rng = np.arange(ASSETS), np.random.default_rng(0)
    xy_m = np.c_[numbers % 1000 * 20.0, numbers // 1000 * 200.0]
    ids = dict.fromkeys(("asset_id", "support_id", "det_id", "frame_id"), numbers + 1)
    tables = {name: read_table(small, layout, name) for name, layout in LAYOUTS.items()}

    def copies(layout: Layout, north_m: float = 0) -> Table:
        table = tables[layout.name].take(numbers * 0)
        table[GEOMETRY][:] = shapely.points(lap().plane.to_degrees(xy_m + (0, north_m)))
        for name, values in (ids | {"drive_s": numbers * 2.0 + numbers // 1000 * 1e3}).items():
            if name in table.columns:
                table[name][:] = values
        return table

    signs, supports, detections = (
        copies(LAYOUTS[n], 3) for n in ("signs", "supports", "detections")
    )
    with reading(small) as inventory:
        whole, near, *_ = inventory.pictures(int(tables["signs"]["asset_id"][0]))
        settings = {row["key"]: json.loads(row["value"]) for row in inventory.rows("settings")}
        del settings["highest_ids"]
    pictures = (
        replace(picture, asset_id=number, det_id=number)
        for number in range(1, ASSETS + 1)
        for picture in ((whole, near) if number % 100 == 0 else (near,))
    )
    assets = Assets(
        signs,
        supports,
        tables["markings"],
        tables["lines"].take([]),
        tables["unlocated"].take([]),
        detections,
    )
    assets.markings["asset_id"][:] += ASSETS
    write_inventory(
        path,
        copies(LAYOUTS["track"]),
        copies(LAYOUTS["frames"]),
        assets,
        pictures,
        "EPSG:4326",
        settings,
    )
    signs[GEOMETRY][:] = shapely.points(lap().plane.to_degrees(xy_m + rng.normal(0, 2, xy_m.shape)))
    signs["thumb"][:] = ""
    write_table(path.with_name("huge-truth.gpkg"), signs)


if __name__ == "__main__":
    if len(sys.argv) > 2:
        huge_inventory(Path(sys.argv[1]), Path(sys.argv[2]))
    else:
        print(json.dumps(footage(Path(sys.argv[1]))))
