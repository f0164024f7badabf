from dataclasses import replace

import numpy as np
import pytest
from road_asset_mapper.core.base.roads import Roads
from road_asset_mapper.core.common.schema import BOX
from road_asset_mapper.core.products.parking.cues import METER
from road_asset_mapper.core.products.parking.evidence import Rule, pool
from road_asset_mapper.core.products.parking.findings import Drive as Placer
from road_asset_mapper.core.products.parking.kerbs import find_kerbs, read_colour
from road_asset_mapper.core.survey.camera.mount import Mount
from road_asset_mapper.core.survey.locating.poses import Poses
from road_asset_mapper.core.survey.locating.rig import Correction
from road_asset_mapper.core.survey.storing.cameras import camera_record
from road_asset_mapper.core.training.rendering.drive import Drive, front_camera
from road_asset_mapper.core.training.rendering.painter import Painter
from road_asset_mapper.core.training.rendering.world import KerbStretch, Panel, build_world
from road_asset_mapper.core.training.synthesis.sign_faces import Face
from road_asset_mapper.scripts.simulation.sightings import simulate_survey

ROAD, CAMERA = build_world(5, 200, empty=True), front_camera()


@pytest.mark.parametrize(
    ("sign", "meter", "kerb", "combined", "cue"),
    [
        (0.000, 0.722, 0.359, 0.433, "meter"),
        (0.148, 0.000, 0.407, 0.163, "kerb"),
        (0.000, 0.708, 0.539, 0.425, "meter"),
        (0.529, 0.394, 0.634, 0.529, "sign"),
        (0.395, 0.227, 0.426, 0.395, "sign"),
    ],
)
def test_the_worked_rows_come_out_of_the_rule(sign, meter, kerb, combined, cue):
    scores = {"sign": sign, "meter": meter, "kerb": kerb}
    assert Rule().combine(scores) == (pytest.approx(combined, abs=0.0005), cue)


@pytest.mark.parametrize(
    ("colour", "line"),
    [
        ("red", "white"),
        ("yellow", ""),
        ("green", ""),
        ("white", ""),
        ("grey", "yellow"),
        ("grey", "white"),
    ],
)
def test_a_kerb_has_its_own_colour_and_not_that_of_the_line_at_its_foot(colour, line):
    world = replace(ROAD, kerbs=[KerbStretch(-90, 290, 2.35, colour, 0.13, line, 0, 1)])
    picture = Painter(world, CAMERA)(world.place(5), float(world.heading_at(5)))
    (kerb,) = (kerb for kerb in find_kerbs(picture, CAMERA) if kerb.right_m > 0)
    assert (kerb.colour, kerb.right_m) == (colour, pytest.approx(2.35, abs=0.3))


def test_mixed_colours_are_unknown():
    pixels = np.array([(40, 40, 190)] * 11 + [(40, 190, 220)] * 9, float)
    assert read_colour(pixels, np.full(3, 85.0), np.full(3, 120.0))[0] == "unknown"
    assert read_colour(pixels[:13], np.full(3, 85.0), np.full(3, 120.0))[0] == "red"


def test_meters_are_told_from_poles_and_sides_and_unseen_roads_are_kept_apart():
    def standing(at_m, right_m, top_m, size_m, name):
        centre_m = np.r_[ROAD.place(at_m, right_m), top_m - size_m / 2]
        return Panel(Face(name, np.zeros((4, 2, 4))), centre_m, size_m, ROAD.heading_at(at_m) + 180)

    things = [standing(35, 3, 1.5, 0.6, METER), standing(85, 3, 3.5, 0.9, METER)]
    things += [standing(100, 3, 0.8, 0.6, METER), standing(140, -6, 2.6, 0.6, "no_parking")]
    drive = Drive(replace(ROAD, panels=things))
    frames, detections = simulate_survey([drive], CAMERA)
    seen = {row: {"boxes": [], "kerbs": []} for row in range(len(frames))}
    for found in map(detections.row, range(len(detections))):
        box = {name: found[name] for name in ("kind", "class", *BOX)} | {"score": 0.5}
        seen[int(found["frame_id"] - frames["frame_id"][0])]["boxes"].append(box)
    plane, record = drive.plane, camera_record(CAMERA, Correction(), Mount(), 0)
    placed = Placer(frames, Poses.of(frames, frames["drive_s"], plane), record, plane).place(seen)
    assert [meter["top_m"] for meter in placed.meters] == [pytest.approx(1.5, abs=0.1)]

    against_travel = [ROAD.place(np.arange(end, end - 61, -1.0), -1.75) for end in (60, 120, 180)]
    lines = np.array([plane.line(xy) for xy in (*against_travel, against_travel[0] + 500)], object)
    table = pool(Roads(lines, list("abcd"), {}), placed.findings, plane, Rule(), ["kerb"])
    assert list(table["side"][:2]) == ["left", "right"]
    assert list(table["cue"][:6]) == ["meter", "", "", "", "", "sign"]
    assert list(table["state"][[0, 1, 6, 7]]) == ["evidence", "no_evidence", "not_seen", "not_seen"]
    assert table["score"][[0, 1, 5]].tolist() == [0.3, 0, 0.5]
    assert np.isnan([*table["kerb"], table["score"][6]]).all()
