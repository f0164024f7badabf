import json
import struct

import numpy as np
import pytest
from cameras import Log, add_gopro, record, write_video
from hypothesis import given, settings
from hypothesis import strategies as st
from road_asset_mapper.core.base.geodesy import Plane, distances_m, turn_deg
from road_asset_mapper.core.base.trajectory import Trajectory
from road_asset_mapper.core.common.camera_settings import parse_camera, presets
from road_asset_mapper.core.common.errors import UserError
from road_asset_mapper.core.survey.camera.choose import choose_lens
from road_asset_mapper.core.survey.camera.lens import Lens
from road_asset_mapper.core.survey.camera.mount import Camera

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)
LENSES = [
    Lens.from_hfov(90, 1920, 1080),
    Lens.from_hfov(360, 1920, 960, "panorama"),
    *(choose_lens(parse_camera(name), "", 1920, 1080).lens for name in presets()),
]


@quick
@given(st.sampled_from(LENSES), st.floats(0.03, 0.97), st.floats(0.03, 0.97))
def test_a_ray_returns_to_its_pixel(lens, across, down):
    pixel = np.array([across * lens.width, down * lens.height])
    assert lens.pixels(lens.rays(pixel)) == pytest.approx(pixel, abs=0.05)


@quick
@given(st.floats(-40, 5), st.floats(-180, 180), st.floats(-5, 5), st.floats(0.8, 3))
def test_a_point_on_the_road_returns_to_its_place(pitch, yaw, roll, height):
    camera = Camera(LENSES[0], height, pitch, yaw, roll)
    spot = 4 * np.array([np.sin(np.radians(yaw + 10)), np.cos(np.radians(yaw + 10))])
    assert camera.pixels_to_road(camera.road_to_pixels(spot)) == pytest.approx(spot, abs=0.01)


def test_angles_have_the_documented_signs():
    centre = np.array([960.0, 540.0])
    assert Camera(LENSES[0], 2, pitch_deg=-45).pixels_to_road(centre) == pytest.approx([0, 2])
    assert Camera(LENSES[0], 2, -45, yaw_deg=90).pixels_to_road(centre) == pytest.approx([2, 0])
    assert Camera(LENSES[0], roll_deg=10).directions(np.array([1900.0, 540.0]))[2] < 0


@quick
@given(st.floats(-180, 180), st.floats(-85, 85), st.floats(0, 6.28))
def test_the_plane_keeps_distances_anywhere(lon, lat, angle):
    plane = Plane(np.array([[lon, lat]]))
    ends = plane.to_degrees(np.array([[0, 0], [np.sin(angle), np.cos(angle)]]) * 500 + 3000)
    assert distances_m(ends[:1], ends[1:])[0] == pytest.approx(500, abs=0.01)


def test_heading_and_distance_hold_through_a_stop_with_wandering_fixes():
    times = np.arange(0, 100, 0.1)
    along = np.interp(times, [0, 20, 80, 100], [0, 200, 200, 400])
    wander = 1.5 * np.c_[np.sin(times / 6), np.cos(times / 9)]
    noise = np.random.default_rng(0).normal(0, 0.1, (len(times), 2))
    path = Trajectory.through(times, np.c_[along, 0 * along] + wander + noise)
    standing = np.arange(24, 76.0)
    assert np.ptp(path.distance_at(standing)) == 0
    assert abs(turn_deg(path.heading_at(standing) - 90)).max() < 15
    assert path.dist_m[-1] == pytest.approx(400, abs=6)


def test_reversing_does_not_turn_the_vehicle_round():
    times = np.arange(0, 40, 0.2)
    along = np.interp(times, [0, 10, 13, 23, 26, 40], [0, 80, 80, 60, 60, 170])
    path = Trajectory.through(times, np.c_[0 * along, along])
    assert abs(turn_deg(path.heading_at(np.array([5, 18, 35])))).max() < 1


def test_a_tight_turn_is_followed_from_a_one_hertz_log():
    def circle(times):
        return 12 * np.c_[1 - np.cos(times * 5 / 12), np.sin(times * 5 / 12)]

    path = Trajectory.through(np.arange(16.0), circle(np.arange(16.0)))
    between = np.arange(2.5, 13)
    assert np.hypot(*(path.position_at(between) - circle(between)).T).max() < 0.1
    assert abs(turn_deg(path.heading_at(between) - np.degrees(between * 5 / 12))).max() < 1


@pytest.mark.parametrize(
    "text",
    [
        "hfov_deg=90; height_m=1.3",
        "HFOV_DEG = 90, Height_m = 1,3",
        "hfov_deg=90 height_m=1.3",
        '{"hfov_deg": "90", "height_m": 1.3, "pitch_deg": null}',
    ],
)
def test_camera_values_as_people_type_them(text):
    assert parse_camera(text) == {"hfov_deg": 90, "height_m": 1.3}


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("height=1.3", "height_m"),
        ("pitch=-5", "pitch_deg"),
        ("height_m=130", "from 0.2 to 6"),
        ("hero", "name a preset"),
        ("missing.json", "does not exist"),
        ('{"fx": 1000', "Invalid JSON"),
    ],
)
def test_a_wrong_camera_is_explained(text, remedy):
    with pytest.raises(UserError, match=remedy):
        parse_camera(text)


def test_a_camera_file_finds_its_gyroflow_profile_and_names_unknown_keys(tmp_path):
    fit = {
        "camera_matrix": [[1800, 0, 1920], [0, 1800, 1080], [0, 0, 1]],
        "distortion_coeffs": [0] * 4,
    }
    profile = {"calib_dimension": {"w": 3840, "h": 2160}, "fisheye_params": fit}
    (tmp_path / "lens.json").write_text(json.dumps(profile))
    (tmp_path / "car.json").write_text(
        '{"lens": "lens.json", "owner": "roads"}', encoding="utf-8-sig"
    )
    log = Log()
    lens = choose_lens(parse_camera(str(tmp_path / "car.json"), log.progress), "", 1920, 1080).lens
    assert lens.hfov_deg == pytest.approx(np.degrees(3840 / 1800), abs=0.01)
    assert "owner" in log


def test_real_gyroflow_profiles_give_believable_lenses(real_data):
    for path in (real_data / "surveys" / "lenses").glob("*.json"):
        lens = choose_lens(parse_camera(str(path)), "", 1920, 1080).lens
        low, high = (80, 100) if "Linear" in path.name else (105, 140)
        assert low < lens.hfov_deg < high, path.name
        assert abs(lens.cx - 960) < 50, path.name


def test_a_gopro_gives_its_own_lens(tmp_path):
    keys = record(b"VFOV", b"c", b"W") + record(b"ZMPL", b"f", struct.pack(">f", 0.6), 4)
    keys += record(b"POLY", b"f", struct.pack(">4f", 0, 2, 0, -0.1), 4)
    video = add_gopro(write_video(tmp_path / "a.mp4", 1), settings=record(b"DEVC", b"\0", keys))
    corner = choose_lens({}, str(video), 1920, 1080).lens.rays(np.zeros(2))
    assert np.arccos(corner[2]) == pytest.approx(2 * 0.6 - 0.1 * 0.6**3, abs=1e-3)
