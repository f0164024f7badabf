from dataclasses import replace

import numpy as np
import pytest
import shapely
from cameras import Log
from road_asset_mapper.core.base.tables import Table
from road_asset_mapper.core.common.camera_settings import parse_camera
from road_asset_mapper.core.common.errors import UserError
from road_asset_mapper.core.common.schema import DETECTIONS
from road_asset_mapper.core.survey.camera.choose import choose_lens
from road_asset_mapper.core.survey.locating.georeference import georeference
from road_asset_mapper.core.training.rendering.drive import Drive, front_camera
from road_asset_mapper.core.training.rendering.world import Panel, build_world
from road_asset_mapper.core.training.synthesis.marking_shapes import draw_marking
from road_asset_mapper.core.training.synthesis.sign_faces import draw_face
from road_asset_mapper.scripts.simulation.scoring import score
from road_asset_mapper.scripts.simulation.sightings import simulate_detections, simulate_survey

CAMERA = front_camera(1920)
GIVEN = {"": {"hfov_deg": 90}}
WORLD = build_world(5, 450)


def assert_mapped(assets, drive, mean_m, radius_m=3.0):
    for found, truth in (
        (assets.signs, drive.true_signs()),
        (assets.markings, drive.true_markings()),
    ):
        result = score(found, truth, radius_m)
        assert min(result.recall, result.precision) == 1
        assert np.mean(result.errors_m) < mean_m


@pytest.mark.parametrize(
    "origin", [(11.35, 44.45), (179.9995, -16.8), (6.0, 78.2), (-0.001, 0.001)]
)
def test_assets_are_placed_anywhere_on_earth(origin):
    drive = Drive(WORLD, origin=origin)
    assets = georeference(*simulate_survey([drive], CAMERA), GIVEN)
    assert_mapped(assets, drive, 0.2)
    assert np.quantile(score(assets.signs, drive.true_signs()).facing_errors_deg, 0.9) < 15
    assert np.sort(assets.signs["height_m"]) == pytest.approx(
        np.sort(drive.true_signs()["height_m"]), abs=0.2
    )


def test_every_detection_is_traced_to_a_record():
    assets = georeference(*simulate_survey([Drive(WORLD)], CAMERA), GIVEN)
    tables = (assets.signs, assets.markings, assets.unlocated)
    views = {n: count for t in tables for n, count in zip(t["asset_id"], t["views"], strict=True)}
    assert views == dict(
        zip(*np.unique(assets.detections["asset_id"], return_counts=True), strict=True)
    )


def test_an_undeclared_mount_is_found_from_the_sightings():
    camera = replace(CAMERA, pitch_deg=-5, yaw_deg=5, height_m=1.8)
    assert_mapped(georeference(*simulate_survey([Drive(WORLD)], camera), GIVEN), Drive(WORLD), 0.25)


def test_a_fisheye_camera_away_from_the_antenna():
    given = parse_camera("lens=GoPro Wide, HERO9 and later; forward_m=2; right_m=-0.7")
    camera = replace(
        CAMERA, lens=choose_lens(given, "", 1920, 1080).lens, forward_m=2, right_m=-0.7
    )
    assert_mapped(
        georeference(*simulate_survey([Drive(WORLD)], camera), {"": given}), Drive(WORLD), 0.25
    )


def test_a_late_gps_clock_is_found_and_reported():
    log = Log()
    assets = georeference(*simulate_survey([Drive(WORLD)], CAMERA, late_s=1), GIVEN, log.progress)
    assert_mapped(assets, Drive(WORLD), 0.4)
    assert "off the GPS" in log


def test_frames_without_a_heading_from_a_slow_log():
    frames, detections = simulate_survey([Drive(WORLD)], CAMERA, rate_hz=1)
    frames["heading"][:] = np.nan
    assert_mapped(georeference(frames, detections, GIVEN), Drive(WORLD), 0.3)


def test_three_drifting_passes_give_one_record_each():
    drives = [Drive(WORLD, seed, start_utc_s=1.78e9 + 900 * seed) for seed in range(3)]
    assets = georeference(*simulate_survey(drives, CAMERA, cep_m=2), GIVEN)
    assert_mapped(assets, drives[0], 2.2, radius_m=6)
    assert set(assets.signs["passes"]) == {3}
    assert assets.signs["error_m"].max() < 3


def furnished(keep_left=False, panels=(), arrows=()):
    """Panels as (along, right, height, class), arrows as (along, right, turn)."""
    world, rng = build_world(2, 120, keep_left, empty=True), np.random.default_rng(0)
    for along_m, right_m, height_m, name in panels:
        centre_m = np.r_[world.place(along_m, right_m), height_m]
        world.panels.append(
            Panel(draw_face(rng, name), centre_m, 0.7, world.heading_at(along_m) + 180)
        )
    for along_m, right_m, turn_deg in arrows:
        arrow = draw_marking(np.random.default_rng(3), "arrow_straight")
        world.markings.append(
            arrow.moved(*world.place(along_m, right_m), world.heading_at(along_m) + turn_deg)
        )
    return Drive(world)


def test_stacked_panels_share_a_support_and_twin_posts_do_not():
    stack = [(60, 3, height_m, "prohibition") for height_m in (2.0, 2.75, 3.5)]
    drive = furnished(panels=[*stack, (90, 3, 2.2, "stop"), (90, 4.2, 2.2, "stop")])
    assets = georeference(*simulate_survey([drive], CAMERA), GIVEN)
    assert score(assets.signs, drive.true_signs(), 0.4).recall == 1
    assert sorted(assets.supports["panels"]) == [1, 1, 3]


def test_sides_when_driving_on_the_left():
    drive = furnished(True, [(50, -3, 2, "stop"), (70, 6, 2, "danger"), (100, 0, 5.5, "mandatory")])
    signs = georeference(*simulate_survey([drive], CAMERA), GIVEN).signs
    assert dict(zip(signs["class"], signs["side"], strict=True)) == {
        "stop": "left",
        "danger": "right",
        "mandatory": "overhead",
    }


def test_neighbouring_arrows_stay_apart_and_point_their_own_ways():
    drive = furnished(arrows=[(50, 0, 0), (50, -3, 180), (59, 0, 0)])
    markings = georeference(*simulate_survey([drive], CAMERA), GIVEN).markings
    assert (len(markings), score(markings, drive.true_markings(), 0.5).recall) == (3, 1)
    along_road = np.cos(np.radians(markings["heading"] - drive.world.heading_at(52)))
    assert sorted(along_road.round()) == [-1, 1, 1]


def boxes_in(frame_ids):
    values = {"frame_id": frame_ids, "class": "Prohibition", "x_min": 990, "x_max": 1020}
    return Table.of(DETECTIONS, len(frame_ids), values | {"y_min": 470, "y_max": 500})


@pytest.mark.parametrize(("count", "reason"), [(1, "one frame only"), (15, "on a vehicle")])
def test_what_cannot_be_placed_is_kept_with_its_reason(count, reason):
    frames, _ = simulate_survey([furnished()], CAMERA)
    assets = georeference(frames, boxes_in(frames["frame_id"][:count]), GIVEN)
    assert len(assets.signs) == 0
    assert reason in assets.unlocated["reason"][assets.unlocated["views"].argmax()]
    assert assets.unlocated["views"].sum() == count


@pytest.mark.parametrize("speed_share", [0, 0.5, 0.8, 1])
def test_a_sign_on_a_lorry_ahead_is_no_asset(speed_share):
    drive = furnished(panels=[(20, 0.3, 1.8, "prohibition")])
    frames, _ = simulate_survey([drive], CAMERA)
    (panel,), sightings = drive.world.panels, []
    for row in np.flatnonzero(frames["dist_m"] < 45):
        at_m = 20 + speed_share * frames["dist_m"][row]
        moved = replace(panel, centre_m=np.r_[drive.world.place(at_m, 0.3), 1.8])
        now = replace(drive, world=replace(drive.world, panels=[moved]))
        sightings.append(simulate_detections(now, frames.take([row]), CAMERA, missed_share=0))
    detections = Table.joined(DETECTIONS, sightings)
    assert len(detections) >= 5
    assets = georeference(frames, detections, GIVEN)
    assert len(assets.signs) == 0
    assert assets.unlocated["views"].sum() == len(detections)


def test_drift_during_a_long_halt_does_not_double_a_sign():
    drive = furnished(panels=[(60, 3, 2.2, "traffic_light")])
    frames, detections = simulate_survey([drive], CAMERA)
    later = frames["dist_m"] > 42
    frames["drive_s"][later] += 60
    frames["video_s"][later] += 60
    frames["geometry"][later] = shapely.points(frames.lon_lat[later] + 2.5e-5)
    assert len(georeference(frames, detections, GIVEN).signs) == 1


def test_signs_on_a_hill_keep_their_height_above_the_road():
    drive = furnished(panels=[(60, 3, 2.2, "stop")])
    frames, detections = simulate_survey([drive], CAMERA)
    frames["alt_m"][:] = 0.09 * frames["dist_m"]  # a steady climb looks the same from the car
    signs = georeference(frames, detections, GIVEN).signs
    assert score(signs, drive.true_signs(), 0.5).recall == 1
    assert signs["height_m"][0] == pytest.approx(2.2, abs=0.2)


def test_tables_that_do_not_belong_together_are_refused():
    frames, _ = simulate_survey([furnished()], CAMERA)
    with pytest.raises(UserError, match="No detection belongs"):
        georeference(frames, boxes_in([9999]), GIVEN)
    frames["width"][3] = np.nan
    with pytest.raises(UserError, match="no `width` in row 4"):
        georeference(frames, boxes_in([1]), GIVEN)
