"""From footage to an inventory, with the shipped models, through the command."""

import socket
from dataclasses import replace

import cv2
import numpy as np
import pyogrio
import pytest
from inventories import pictures, setting
from road_asset_mapper.core.base.tables import read_table
from road_asset_mapper.core.common.schema import LAYOUTS
from road_asset_mapper.core.jobs.cli import main
from road_asset_mapper.core.training.rendering.drive import Drive, Encoding, front_camera
from road_asset_mapper.core.training.rendering.world import build_world
from road_asset_mapper.scripts.simulation.scoring import score, score_lines


def layer(path, name):
    return read_table(path, LAYOUTS[name], name)


def mapped(output, *arguments):
    assert main(["map", *map(str, arguments), "--output", str(output)]) == 0
    return output


@pytest.fixture(scope="module")
def inventory(rendered, tmp_path_factory):
    output = tmp_path_factory.mktemp("survey") / "дорога #1.gpkg"
    attempts = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket.socket, "connect", lambda *where: attempts.append(where))
        patch.setattr(socket, "getaddrinfo", lambda *where: attempts.append(where))
        mapped(
            output,
            rendered / "front.mp4",
            "--gps",
            rendered / "drive.gpx",
            "--camera",
            "hfov_deg=90",
            *("--crs", "EPSG:32632", "--country", "DE"),
        )
    assert not attempts
    return output


@pytest.mark.parametrize("name", ["signs", "markings"])
def test_a_front_camera_alone_maps_a_rendered_drive(inventory, rendered, name):
    result = score(layer(inventory, name), layer(rendered / "truth.gpkg", name))
    assert result.truths >= 6
    assert min(result.recall, result.precision) >= 0.8
    assert np.mean(result.errors_m) < 0.4


def test_a_front_camera_alone_maps_the_lines(inventory, rendered):
    lines = layer(inventory, "lines")
    result = score_lines(lines, layer(rendered / "truth.gpkg", "lines"))
    assert result.shares_found.min() >= 0.9 and result.share_real >= 0.95
    assert sorted(set(lines["class"])) == ["edge_line", "lane_line"]
    assert (lines["screening"] > 0.7).all()


def test_a_rear_camera_alone_maps_the_markings_in_its_lane(rendered, tmp_path):
    output = mapped(
        tmp_path / "rear.gpkg",
        "--rear",
        rendered / "rear.mp4",
        "--gps",
        rendered / "drive.gpx",
        "--rear-camera",
        "hfov_deg=90",
    )
    result = score(layer(output, "markings"), layer(rendered / "truth.gpkg", "markings"))
    assert min(result.recall, result.precision) >= 0.8


def test_the_inventory_holds_its_layers_pictures_relations_and_settings(inventory):
    assert set(LAYOUTS) <= set(pyogrio.list_layers(inventory)[:, 0])
    assert pyogrio.read_info(inventory, "signs")["crs"] == "EPSG:32632"
    assert setting(inventory, "survey")["cameras"][0]["settings"] == {"hfov_deg": 90}
    ids = np.concatenate(
        [layer(inventory, n)["asset_id"] for n in ("signs", "markings", "lines", "unlocated")]
    )
    assert set(layer(inventory, "detections")["asset_id"]) == set(ids)
    for asset_id in ids:
        frame, *close_ups = pictures(inventory, asset_id)
        assert cv2.imdecode(np.frombuffer(frame.jpeg, np.uint8), 1).shape == (720, 1280, 3)
        assert close_ups
        assert sum(len(picture.jpeg) for picture in (frame, *close_ups)) < 350_000


def test_an_empty_road_filmed_upside_down_succeeds_and_says_so(tmp_path, capsys):
    drive = Drive(build_world(4, 60, empty=True))
    drive.film(tmp_path / "v.mp4", replace(front_camera(960), roll_deg=180), Encoding(fps=20))
    drive.write_log(tmp_path / "v.gpx")
    output = mapped(tmp_path / "empty.gpkg", tmp_path / "v.mp4")
    said = capsys.readouterr().err
    assert "upside down" in said
    assert "Found 0 signs on 0 supports, 0 markings" in said
    assert len(layer(output, "signs")) == len(layer(output, "markings")) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--sign-model", "absent.onnx"], "absent.onnx does not exist"),
        (["--crs", "EPSG:0"], "Choose a CRS"),
        (["--time-offset", "100000"], "does not overlap"),
    ],
)
def test_a_failure_is_a_message_and_keeps_the_earlier_file(
    rendered, tmp_path, capsys, arguments, message
):
    (output := tmp_path / "out.gpkg").write_bytes(b"earlier")
    inputs = [str(rendered / "front.mp4"), "--gps", str(rendered / "drive.gpx")]
    assert main(["map", *inputs, "-o", str(output), *arguments]) == 1
    assert message in capsys.readouterr().err
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [
        ("out.gpkg", b"earlier")
    ]


def test_each_sign_says_what_it_means_and_is_screened(inventory):
    signs = layer(inventory, "signs")
    plain = np.isin(signs["class"], ["stop", "give_way", "no_entry", "mandatory", "prohibition"])
    assert plain.any()
    assert all(rule.startswith("Traffic heading") for rule in signs["rule"][plain])
    assert all(signs["code"][plain])
    assert (signs["screening"][plain] > 0.6).all()


def test_real_photos_yield_the_stop_sign_and_the_bump_warning(real_data, tmp_path):
    signs = layer(mapped(tmp_path / "lund.gpkg", real_data / "surveys/drives/lund"), "signs")
    assert list(signs["class"]).count("stop") == 1
    assert "danger" in signs["class"]


def test_real_panoramas_yield_their_speed_limits_and_crossing(real_data, tmp_path):
    output = mapped(tmp_path / "360.gpkg", real_data / "surveys/drives/toulouse_360")
    assert list(layer(output, "signs")["legend"]).count("30") == 2
    assert "pedestrian_crossing" in layer(output, "markings")["class"]


def test_a_real_greyscale_video_gives_its_own_camera_height(real_data, tmp_path):
    output = mapped(tmp_path / "kitti.gpkg", real_data / "surveys/drives/kitti_00_clip/video.mp4")
    assert setting(output, "cameras")["1"]["height_m"] == pytest.approx(1.65, abs=0.12)
    assert len(layer(output, "track")) == 200
