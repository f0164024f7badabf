import errno
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsDistanceArea,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameterFile,
    QgsProject,
    QgsSettings,
    QgsVectorLayer,
)
from road_asset_mapper.bridge import environment
from road_asset_mapper.bridge.set_up import EXIFTOOL_SETTING
from road_asset_mapper.core.common.errors import UserError
from road_asset_mapper.core.common.locations import ROOT

MEMORY = "TEMPORARY_OUTPUT"


def assert_same_assets(a, b, within_m=0.02):
    ruler = QgsDistanceArea()
    ruler.setEllipsoid("EPSG:7030")
    first, second = (list(layer.getFeatures()) for layer in (a, b))
    assert first
    assert [f["class"] for f in first] == [f["class"] for f in second]
    for pair in zip(first, second, strict=True):
        assert ruler.measureLine(*(f.geometry().centroid().asPoint() for f in pair)) < within_m


def reprojected(layer, crs):
    import processing

    values = {"INPUT": layer, "TARGET_CRS": QgsCoordinateReferenceSystem(crs), "OUTPUT": MEMORY}
    return processing.run("native:reprojectlayer", values)["OUTPUT"]


@pytest.mark.parametrize("name", ["signs", "markings"])
def test_the_four_steps_give_the_same_assets_as_map_survey(inventory, steps, name):
    assert_same_assets(
        QgsVectorLayer(f"{inventory}|layername={name}"), QgsVectorLayer(steps[name.upper()])
    )


def test_frames_in_another_crs_and_detections_from_a_csv(run, steps, tmp_path):
    import processing

    csv = str(tmp_path / "detections.csv")
    processing.run("native:savefeatures", {"INPUT": steps["DETECTIONS"], "OUTPUT": csv})
    frames = reprojected(steps["FRAMES"], "EPSG:3003")
    signs = run("georeference", FRAMES=frames, DETECTIONS=csv, CAMERA="hfov_deg=90", SIGNS=MEMORY)[
        "SIGNS"
    ]
    assert signs.crs().authid() == "EPSG:3003"
    assert_same_assets(reprojected(signs, "EPSG:4326"), QgsVectorLayer(steps["SIGNS"]), 0.05)


def test_only_selected_frames_are_looked_at(run, steps, feedback):
    frames = QgsProject.instance().addMapLayer(QgsVectorLayer(steps["FRAMES"]))
    frames.selectByExpression("frame_id BETWEEN 5 AND 10")
    selected = QgsProcessingFeatureSourceDefinition(frames.id(), True)
    found = run("detectassets", feedback, FRAMES=selected, DETECTIONS=MEMORY)["DETECTIONS"]
    assert set() < {f["frame_id"] for f in found.getFeatures()} <= set(range(5, 11))
    assert feedback.steps == sorted(feedback.steps)
    assert len(feedback.steps) >= 6


def test_times_stay_in_utc_and_a_point_layer_serves_as_the_log(run, rendered, steps, tmp_path):
    points = QgsVectorLayer(f"{rendered / 'drive.gpx'}|layername=track_points")
    track = run(
        "importtelemetry",
        INPUT=rendered / "front.mp4",
        GPS_LAYER=points,
        TRACK=MEMORY,
        GPX=tmp_path / "t.gpx",
    )["TRACK"]
    assert track.featureCount() == QgsVectorLayer(steps["TRACK"]).featureCount()
    assert next(track.getFeatures())["utc"].toSecsSinceEpoch() == 1_780_000_000
    assert "<trkpt" in (tmp_path / "t.gpx").read_text()


def test_the_steps_chain_in_the_modeler(run, rendered, tmp_path):
    import processing

    source = QgsProcessingModelChildParameterSource
    model = QgsProcessingModelAlgorithm("chain", "tests")
    model.addModelParameter(QgsProcessingParameterFile("log"), QgsProcessingModelParameter("log"))
    for name, inputs in (
        ("importtelemetry", {"INPUT": source.fromModelParameter("log")}),
        (
            "sampleframes",
            {
                "TRACK": source.fromChildOutput("importtelemetry", "TRACK"),
                "SPACING": source.fromStaticValue(10),
            },
        ),
    ):
        child = QgsProcessingModelChildAlgorithm(f"roadassets:{name}")
        child.setChildId(name)
        for key, value in inputs.items():
            child.addParameterSources(key, [value])
        if name == "sampleframes":
            output = QgsProcessingModelOutput("frames")
            output.setChildOutputName("FRAMES")
            child.setModelOutputs({"frames": output})
        model.addChildAlgorithm(child)
    model.toFile(str(tmp_path / "chain.model3"))
    saved = QgsProcessingModelAlgorithm()
    assert saved.fromFile(str(tmp_path / "chain.model3"))
    name = saved.destinationParameterDefinitions()[0].name()
    assert (
        processing.run(saved, {"log": str(rendered / "drive.gpx"), name: MEMORY})[
            name
        ].featureCount()
        == 20
    )


def test_qgis_process_runs_with_relative_paths(rendered, tmp_path):
    shutil.copy(rendered / "drive.gpx", tmp_path)
    command = [
        sys.executable,
        ROOT / "scripts" / "dev.py",
        "process",
        "run",
        "roadassets:importtelemetry",
    ]
    done = subprocess.run(
        [*command, "--json", "--INPUT=drive.gpx", "--TRACK=t.gpkg"],
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    assert json.loads(done.stdout)["results"]["TRACK"].endswith("t.gpkg")
    assert QgsVectorLayer(str(tmp_path / "t.gpkg")).featureCount() > 100


def engine_processes():
    listing = subprocess.run(
        ["ps", "-ww", "-o", "args=", "--ppid", str(os.getpid())], capture_output=True, text=True
    )
    return [line for line in listing.stdout.splitlines() if "launch.py" in line]


def test_cancelling_is_quick_and_leaves_nothing(run, rendered, tmp_path, feedback):
    moments = []

    def cancel_midway():
        while feedback.progress() < 15:
            time.sleep(0.02)
        moments.extend([engine_processes(), time.monotonic()])
        feedback.cancel()

    threading.Thread(target=cancel_midway, daemon=True).start()
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run(
            "mapsurvey",
            feedback,
            FRONT=rendered / "front.mp4",
            GPS=rendered / "drive.gpx",
            OUTPUT=tmp_path / "o.gpkg",
        )
    assert time.monotonic() - moments[1] < 2
    assert (len(moments[0]), engine_processes(), list(tmp_path.iterdir())) == (1, [], [])


def test_bad_input_is_a_message_without_a_traceback(run, rendered):
    for parameters, message in (
        ({}, "front footage, rear footage or both"),
        ({"FRONT": rendered / "front.mp4"}, "front.mp4 has no GPS"),
    ):
        with pytest.raises(QgsProcessingException, match=message) as caught:
            run("mapsurvey", **parameters)
        assert "Traceback" not in str(caught.value)


def test_a_failed_set_up_says_what_to_do(run, rendered, tmp_path, monkeypatch):
    monkeypatch.setenv("ROAD_ASSET_MAPPER_HOME", str(tmp_path))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    with pytest.raises(QgsProcessingException, match="could not be set up.*internet connection"):
        run("importtelemetry", INPUT=rendered / "drive.gpx")


def test_a_layer_output_survives_files_that_qgis_has_not_closed_yet(run, rendered, monkeypatch):
    unlink, kept = os.unlink, []

    def as_on_windows(path, *arguments, **options):
        if str(path).endswith(".gpkg"):
            kept.append(path)
            raise PermissionError(errno.EACCES, "It is being used by another process")
        unlink(path, *arguments, **options)

    monkeypatch.setattr(os, "unlink", as_on_windows)
    track = run("importtelemetry", INPUT=rendered / "drive.gpx", TRACK=MEMORY)["TRACK"]
    assert kept
    assert track.featureCount() > 100


def test_the_exiftool_chosen_in_the_dialog_reaches_the_engine(run, rendered, tmp_path):
    (program := tmp_path / "own tool").write_text(f"#!/bin/sh\ntouch '{tmp_path}/used'\n")
    program.chmod(0o755)
    QgsSettings().setValue(EXIFTOOL_SETTING, str(program))
    try:
        with pytest.raises(QgsProcessingException, match="has no GPS"):
            run("importtelemetry", INPUT=rendered / "front.mp4")
    finally:
        QgsSettings().remove(EXIFTOOL_SETTING)
    assert (tmp_path / "used").exists()


def test_a_scheduler_address_installs_dask_by_itself(run, rendered, monkeypatch):
    def set_up(part, *further):
        if part == environment.CLUSTER:
            raise UserError("Dask was asked for")

    monkeypatch.setattr(environment, "is_ready", lambda part: part != environment.CLUSTER)
    monkeypatch.setattr(environment, "set_up", set_up)
    with pytest.raises(QgsProcessingException, match="Dask was asked for"):
        run("mapsurvey", FRONT=rendered / "front.mp4", SCHEDULER="tcp://127.0.0.1:8786")


def test_the_tests_write_no_qgis_profile_into_the_checkout():
    assert not Path(QgsApplication.qgisSettingsDirPath()).resolve().is_relative_to(ROOT)


def test_two_cameras_load_as_one_styled_and_linked_inventory(
    rendered, inventory, tmp_path, monkeypatch
):
    import processing

    monkeypatch.setattr(
        "processing.gui.Postprocessing.iface", None
    )  # a stand-in without a layer tree
    cameras = dict.fromkeys(("FRONT_CAMERA", "REAR_CAMERA"), "hfov_deg=90")
    footage = {"FRONT": "front.mp4", "REAR": "rear.mp4", "GPS": "drive.gpx"}
    values = {key: str(rendered / name) for key, name in footage.items()}
    processing.runAndLoadResults(
        "roadassets:mapsurvey", values | cameras | {"OUTPUT": str(tmp_path / "both.gpkg")}
    )
    layers = {layer.name(): layer for layer in QgsProject.instance().mapLayers().values()}
    assert set(layers) == {
        "track",
        "frames",
        "detections",
        "signs",
        "supports",
        "markings",
        "lines",
        "unlocated",
    }
    assert layers["signs"].renderer().classAttribute() == "class"
    assert layers["frames"].uniqueValues(layers["frames"].fields().indexOf("camera")) == {
        "front",
        "rear",
    }
    front_only = QgsVectorLayer(f"{inventory}|layername=markings")
    assert abs(layers["markings"].featureCount() - front_only.featureCount()) <= 1  # not doubled
    lengths_m = [
        sum(line["length_m"] for line in lines.getFeatures())
        for lines in (layers["lines"], QgsVectorLayer(f"{inventory}|layername=lines"))
    ]
    assert lengths_m[0] == pytest.approx(lengths_m[1], rel=0.1)
    sign = next(layers["signs"].getFeatures())
    (relation,) = QgsProject.instance().relationManager().referencedRelations(layers["signs"])
    assert len(list(relation.getRelatedFeatures(sign))) == sign["views"]


def test_styles_are_in_the_file_for_a_colleague_without_the_plugin(inventory):
    markings = QgsVectorLayer(f"{inventory}|layername=markings")
    assert "arrow_left" in [category.value() for category in markings.renderer().categories()]


def test_the_reference_page_is_current():
    script = ROOT / "scripts" / "release" / "reference.py"
    written = subprocess.run(
        [sys.executable, script], capture_output=True, check=True
    ).stdout.decode()
    assert written == (ROOT / "docs" / "reference.md").read_text(encoding="utf-8"), (
        "run: dev.py docs"
    )
