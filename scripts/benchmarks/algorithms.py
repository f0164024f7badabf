"""Times every algorithm through Processing on a small and a large input, and then the dock.

Usage: dev.py pyqgis scripts/benchmarks/algorithms.py WORK_FOLDER [survey] [training] [huge]

The later parts use what `survey` leaves in the work folder. Nothing is remembered between runs.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsProcessingUtils, QgsVectorLayer
from road_asset_mapper import classFactory
from road_asset_mapper.bridge import engine

HERE, WORK = Path(__file__).parent, Path(sys.argv[1]).resolve()
TIMES: dict[str, list[str]] = {}
TEMPORARY = "TEMPORARY_OUTPUT"


def in_engine(*arguments: object) -> str:
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("PROJ", "GDAL"))}
    variables["PYTHONPATH"] = str(Path(engine.__file__).parents[2])
    words = [str(word) for word in (engine.python(), HERE / "inputs.py", *arguments)]
    return subprocess.check_output(words, env=variables, text=True)


def run(name: str, **values: Any) -> Any:
    import processing

    with tempfile.TemporaryDirectory() as work:
        os.environ["ROAD_ASSET_MAPPER_WORK"], began = work, time.perf_counter()
        plain = {key: str(v) if isinstance(v, Path) else v for key, v in values.items()}
        result = processing.run(f"roadassets:{name}", plain)
        TIMES.setdefault(name, []).append(f"{time.perf_counter() - began:.1f}")
    return result


def of_an_inventory(path: Path, truth: str) -> None:
    import processing

    signs, track = (f"{path}|layername={name}" for name in ("signs", "track"))
    run("assessaccuracy", INVENTORY=signs, TRUTH=truth, REPORT=TEMPORARY, MATCHED=TEMPORARY)
    roads = run("samplesegments", TRACK=track, COUNT=1000, LENGTH=100, SEGMENTS=TEMPORARY)[
        "SEGMENTS"
    ]
    roads = processing.run("native:savefeatures", {"INPUT": roads, "OUTPUT": TEMPORARY})["OUTPUT"]
    run("attachtoroads", ASSETS=signs, ROADS=roads, ROAD_ID="segment_id", OUTPUT=TEMPORARY)
    run("surveysummary", INVENTORY=path, REPORT=TEMPORARY)
    run("handover", INVENTORY=path, OUTPUT=TEMPORARY)
    run("speedlimits", INVENTORY=path, OUTPUT=TEMPORARY)
    run("exportosm", INVENTORY=path, COUNTRY="DE", OUTPUT=TEMPORARY)


def survey(size: str, inputs: dict[str, str]) -> None:
    given, camera, mapped = {"GPS": inputs["log"]}, "hfov_deg=90", WORK / f"{size}.gpkg"
    track = run("importtelemetry", INPUT=inputs["video"], **given, TRACK=TEMPORARY)["TRACK"]
    frames = run("sampleframes", TRACK=track, FRAMES=TEMPORARY)["FRAMES"]
    found = run("detectassets", FRAMES=frames, CAMERA=camera, DETECTIONS=TEMPORARY)["DETECTIONS"]
    run("georeference", FRAMES=frames, DETECTIONS=found, CAMERA=camera, SIGNS=TEMPORARY)
    run("mapsurvey", FRONT=inputs["video"], **given, FRONT_CAMERA=camera, OUTPUT=mapped)
    run("describeassets", INVENTORY=mapped, COUNTRY="DE", OUTPUT=TEMPORARY)
    run("mapparking", INVENTORY=mapped, SEGMENTS=TEMPORARY)
    if size == "small":
        of_an_inventory(mapped, inputs["truth"])
        return
    run("mapparking", INVENTORY=WORK / "small.gpkg", USE_METERS=True, SEGMENTS=TEMPORARY)
    TIMES["mapparking, with meters"] = [TIMES["mapparking"].pop()]
    run("updateinventory", INVENTORY=WORK / "small.gpkg", SURVEY=mapped, OUTPUT=TEMPORARY)


def training(size: str, inputs: dict[str, str]) -> None:
    mapped, count = WORK / f"{size}.gpkg", {"small": 20, "large": 200}[size]
    layers = {name.upper(): f"{mapped}|layername={name}" for name in ("frames", "detections")}
    real = run("exportdataset", **layers, OUTPUT=TEMPORARY)["OUTPUT"]
    scenes = run("synthesize", DATASET=real, COUNT=count, OUTPUT=TEMPORARY)["OUTPUT"]
    run("train", DATASET=scenes, EPOCHS=1, OUTPUT=TEMPORARY)
    run("evaluate", DATASET=real, SPLIT="train", REPORT=TEMPORARY)
    run("traintypes", TEMPLATES=inputs["faces"], DATASET=real, MINUTES=0.05, OUTPUT=TEMPORARY)
    run("findowntypes", INVENTORY=mapped, EXAMPLES=inputs["faces"], MATCHES=TEMPORARY)


def huge(size: str, _: dict[str, str]) -> None:
    if size == "small":
        return
    if not (path := WORK / "huge.gpkg").exists():
        in_engine(WORK / "small.gpkg", path)
    of_an_inventory(path, str(WORK / "huge-truth.gpkg"))
    run("updateinventory", INVENTORY=path, SURVEY=WORK / "large.gpkg", OUTPUT=TEMPORARY)
    desk = import_module("desk").Desk()
    (signs,) = desk.load(shutil.copy(path, WORK / "reviewed.gpkg"), "signs")
    desk.canvas.setRenderFlag(False)
    spent: dict[str, list[float]] = {"click to picture": [], "confirm": [], "next in the queue": []}
    for fid in range(100, 100_000, 5000):
        for title, times in spent.items():
            began = time.perf_counter()
            desk.click_on(signs.getFeature(fid)) if "click" in title else desk.press(
                title[0].upper()
            )
            desk.viewer.frame_view.viewport().repaint()
            times.append((time.perf_counter() - began) * 1000)
            if "click" in title and desk.record["asset_id"] != fid:
                sys.exit("The click showed another asset.")
    for title, times in spent.items():
        print(
            f"Dock, {title}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms."
        )
    desk.close()


def main() -> None:
    from processing.core.Processing import Processing

    Processing.initialize()
    QgsVectorLayer()  # as in a running QGIS, where the libraries are loaded already
    sys.path.append(str(HERE.parents[1] / "tests" / "support"))
    iface, began = import_module("desk").Interface(), time.perf_counter()
    plugin = classFactory(iface)
    plugin.initGui()
    print(f"Plugin load: {(time.perf_counter() - began) * 1000:.0f} ms.")
    inputs, parts = json.loads(in_engine(WORK)), {p.__name__: p for p in (survey, training, huge)}
    for name in sys.argv[2:] or parts:
        for size in ("small", "large"):
            parts[name](size, inputs[size])
    print("| Algorithm | Small, s | Large, s |")
    for name, times in TIMES.items():
        print(f"| `{name}` | {' | '.join(times)} |", flush=True)
    shutil.rmtree(QgsProcessingUtils.tempFolder())
    os._exit(0)  # QGIS's own shutdown is slow, and not what is measured


if __name__ == "__main__":
    application = QgsApplication([], True)
    application.initQgis()
    main()
